// The signs that existing ways to stop a helper leave in a manifest.

/** Pod annotations of sidecar killers. `helpers` and `mains` list names; `switch` covers every helper. */
export const KILLER_ANNOTATIONS = new Map<string, "helpers" | "mains" | "switch">([
  ["riskified.com/sidecars", "helpers"],
  ["lemonade.com/sidecars", "helpers"],
  ["nrmitchi.com/sidecars", "helpers"],
  ["pod.kubernetes.io/sidecars", "helpers"],
  ["riskified.com/main_sidecars", "mains"],
  ["k8s-job-sidekiller.killmeplz.github.com/main-container", "mains"],
  ["ginuudan.nais.io/dwindle", "switch"],
]);

export const KILLER_LABELS = ["nais.io/naisjob"];

/** Followed by a container's name. */
export const ARGO_KILL_COMMAND = "workflows.argoproj.io/kill-cmd-";

/** Variables on the helper itself, each with the value that it must have, if that matters. */
export const KILLER_VARIABLES = new Map<string, { readonly by: string; readonly value?: string }>([
  ["KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT", { by: "OpenKruise" }],
  ["KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT_WITH_IMAGE", { by: "OpenKruise" }],
  ["KUBEXIT_DEATH_DEPS", { by: "kubexit" }],
  ["__ECI_CONTAINER_TYPE__", { by: "Alibaba ECI", value: "sidecar" }],
]);

export interface Quitter {
  readonly name: string;
  /** It is there if the container runs one of these programs (with an argument that `says` so), or sets a variable. */
  readonly programs?: readonly string[];
  readonly says?: RegExp;
  readonly variables?: readonly string[];
  readonly disarmedBy?: readonly string[];
  /** Catalog ids of what it stops. Without this list, it may stop any helper. */
  readonly stops?: readonly string[];
}

const MESH_PROXIES = ["istio-proxy", "envoy"];

const client = (programs: string, ...stops: string[]): Quitter => ({
  name: "a shutdown command",
  programs: programs.split(" "),
  says: /\b(shutdown|stop\b|quit)/i,
  stops,
});

/** Programs of one container that tell another to quit. */
export const QUITTERS: readonly Quitter[] = [
  { name: "scuttle", variables: ["GENERIC_QUIT_ENDPOINTS"] },
  {
    name: "scuttle",
    programs: ["scuttle"],
    variables: ["ENVOY_ADMIN_API", "ISTIO_QUIT_API"],
    disarmedBy: ["NEVER_KILL_ISTIO"],
    stops: MESH_PROXIES,
  },
  {
    name: "linkerd-await",
    programs: ["linkerd-await"],
    says: /^(--shutdown|-S)$/,
    disarmedBy: ["LINKERD_AWAIT_DISABLED", "LINKERD_DISABLED"],
    stops: ["linkerd-proxy"],
  },
  { name: "kubectl exec", programs: ["kubectl", "oc"], says: /\b(p?kill|killall)\b|(^| )(quit|stop|shutdown)$/ },
  client("pilot-agent", ...MESH_PROXIES),
  client("cloud-sql-proxy", "cloud-sql-proxy"),
  client("alloydb-auth-proxy", "alloydb-auth-proxy"),
  client("rclone", "rclone"),
  client("pg_ctl", "postgres"),
  client("rabbitmqctl", "rabbitmq"),
  { ...client("mc", "minio"), says: /^stop$/ },
  { ...client("nodetool", "cassandra"), says: /^stopdaemon$/ },
  client("mongosh mongo", "mongodb"),
  { ...client("redis-cli valkey-cli", "redis", "valkey"), says: /^shutdown$/i },
  { ...client("mysql mysqladmin mariadb mariadb-admin", "mysql"), says: /\bshutdown\b/i },
];

/** A URL that asks a process to stop, on loopback or on a host in a variable. Either group may hold its port. */
export const QUIT_URL =
  /(?:(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?<![/\w])\$[{(]?\w{1,60}[})]?"?|(?<=:\/\/)\$[{(]?\w{1,60}[})]?)(?::([\w${}()]{1,40}))?(?:\/[\w.-]{1,40}){0,4}?\/(?:quitquitquit|quit|kill|exit|stop|terminate|close|_?shutdown|graceful_shutdown)\b)|(?::(\d{1,5}))?\/quitquitquit/gi;

/** The helpers that listen for a quit call on each well-known port. */
export const QUIT_PORTS = new Map<string, readonly string[]>([
  ["15020", ["istio-proxy"]],
  ["15000", MESH_PROXIES],
  ["9901", ["envoy"]],
  ["9091", ["cloud-sql-proxy", "alloydb-auth-proxy", "pushgateway"]],
  ["4191", ["linkerd-proxy"]],
  ["20600", ["consul-dataplane"]],
  ["3500", ["daprd"]],
]);

/** The name of an image or container that exists to stop the others. Its last word counts: `sidecar-killer-tests` is work. */
export const KILLER_NAME =
  /((sidecar|proxy|envoy|istio|linkerd)s?-(terminator|killer|stopper|shutdown)|sidecars?-(helper|controller))(-container|-?\d+)?$/;
