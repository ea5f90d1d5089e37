// The signs that existing ways to stop a helper leave in a manifest.

/** Pod annotations of sidecar killers. `helpers` and `mains` list names; `switch` covers every helper. */
export const KILLER_ANNOTATIONS = new Map<string, "helpers" | "mains" | "switch">([
  ["riskified.com/sidecars", "helpers"],
  ["lemonade.com/sidecars", "helpers"],
  ["nrmitchi.com/sidecars", "helpers"],
  ["riskified.com/main_sidecars", "mains"],
  ["k8s-job-sidekiller.killmeplz.github.com/main-container", "mains"],
  ["ginuudan.nais.io/dwindle", "switch"],
]);

export const KILLER_LABELS = ["nais.io/naisjob"];

/** Followed by a container's name. */
export const ARGO_KILL_COMMAND = "workflows.argoproj.io/kill-cmd-";

/** Variables on the helper itself, with the value that they must have if not any will do. */
export const KILLER_VARIABLES = new Map<string, { readonly by: string; readonly value?: string }>([
  ["KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT", { by: "OpenKruise" }],
  ["KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT_WITH_IMAGE", { by: "OpenKruise" }],
  ["KUBEXIT_DEATH_DEPS", { by: "kubexit" }],
  ["__ECI_CONTAINER_TYPE__", { by: "Alibaba ECI", value: "sidecar" }],
]);

export interface Quitter {
  readonly name: string;
  /** It is there if the container runs this program (with one of `flags`), or sets one of `variables`. */
  readonly program?: string;
  readonly flags?: readonly string[];
  readonly variables?: readonly string[];
  readonly disarmedBy?: readonly string[];
  /** Catalog ids of what it stops. With none, it may stop any helper. */
  readonly stops?: readonly string[];
}

const MESH_PROXIES = ["istio-proxy", "envoy"];

/** Programs of one container that tell another to quit. */
export const QUITTERS: readonly Quitter[] = [
  { name: "scuttle", variables: ["GENERIC_QUIT_ENDPOINTS"] },
  {
    name: "scuttle",
    program: "scuttle",
    variables: ["ENVOY_ADMIN_API", "ISTIO_QUIT_API"],
    disarmedBy: ["NEVER_KILL_ISTIO"],
    stops: MESH_PROXIES,
  },
  {
    name: "linkerd-await",
    program: "linkerd-await",
    flags: ["--shutdown", "-S"],
    disarmedBy: ["LINKERD_AWAIT_DISABLED", "LINKERD_DISABLED"],
    stops: ["linkerd-proxy"],
  },
  { name: "pilot-agent", program: "pilot-agent", flags: ["quitquitquit", "/quitquitquit"], stops: MESH_PROXIES },
  { name: "cloud-sql-proxy", program: "cloud-sql-proxy", flags: ["shutdown"], stops: ["cloud-sql-proxy"] },
  { name: "alloydb-auth-proxy", program: "alloydb-auth-proxy", flags: ["shutdown"], stops: ["alloydb-auth-proxy"] },
  { name: "redis-cli", program: "redis-cli", flags: ["shutdown", "SHUTDOWN"], stops: ["redis"] },
  { name: "valkey-cli", program: "valkey-cli", flags: ["shutdown", "SHUTDOWN"], stops: ["redis", "valkey"] },
  { name: "mysqladmin", program: "mysqladmin", flags: ["shutdown"], stops: ["mysql"] },
  { name: "mariadb-admin", program: "mariadb-admin", flags: ["shutdown"], stops: ["mysql"] },
];

/** A URL that asks a process to stop. Either group may hold its port. */
export const QUIT_URL =
  /(?:(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::([\w${}()]{1,40}))?(?:\/[\w.-]{1,40}){0,4}?\/(?:quitquitquit|quit|kill|exit|stop|terminate|close|_?shutdown|graceful_shutdown)\b)|(?::(\d{1,5}))?\/quitquitquit/g;

/** The helpers that listen for one on each well-known port. */
export const QUIT_PORTS = new Map<string, readonly string[]>([
  ["15020", ["istio-proxy"]],
  ["15000", MESH_PROXIES],
  ["4191", ["linkerd-proxy"]],
  ["20600", ["consul-dataplane"]],
  ["3500", ["daprd"]],
]);

/** An image or container that exists to stop the others. */
export const KILLER_NAME = /(sidecar|proxy|envoy|istio|linkerd)-(terminator|killer|stopper|shutdown|helper|controller)/;
