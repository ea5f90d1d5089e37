// Generated Jobs and sets of injectors, and what can go wrong in a Pod that has met them.
import fc from "fast-check";
import { PROBES } from "./injectors.js";
import { job, names, owner, PROXY, script, sharing, WORK } from "./workloads.js";

export const VAULT = "vault.hashicorp.com/agent";
export const SHIPPER = { name: "logs", image: "fluent/fluent-bit:3.2" };
export const CACHE = { name: "cache", image: "redis:7" };
export const GATED = { ...CACHE, startupProbe: { tcpSocket: { port: 6379 } } };
export const WATCHED = { name: "web", image: "nginx:1.27", livenessProbe: { httpGet: { path: "/", port: 80 } } };
const HOOKED = {
  ...PROXY,
  name: "hooked",
  args: ["--port=5433", "a:b:c"],
  lifecycle: { postStart: { exec: { command: ["/cloud-sql-proxy", "wait"] } } },
};
export const ON_BUCKET = { ...PROXY, name: "reader", volumeMounts: [{ name: "bucket", mountPath: "/bucket" }] };
export const QUITS_ISTIO = script("work", "./run; curl -XPOST localhost:15020/quitquitquit");
export const volumes = [
  { name: "bucket", csi: { driver: "gcsfuse.csi.storage.gke.io" } },
  { name: "shared", emptyDir: {} },
];

export const podOf = ({ spec: { template } }) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "task", ...template.metadata, ...owner("batch/v1", "Job") },
  spec: template.spec,
});

const everyContainer = ({ spec }) => [...(spec.initContainers ?? []), ...spec.containers];
const mounts = (container, volume) => container.volumeMounts?.some(({ name }) => name === volume) ?? false;
export const withSecrets = (pod) => names(everyContainer(pod).filter((one) => mounts(one, "vault-secrets"))).sort();

const PROXIES = ["istio-proxy", "linkerd-proxy", "consul-dataplane", "kuma-sidecar"];

/** What keeps a Pod from starting or from staying up, by what upstream does. */
export function faultsOf(pod) {
  const all = everyContainer(pod);
  const place = (name) => all.findIndex((one) => one.name === name);
  const faults = new Set(names(all)).size < all.length ? ["a name occurs twice"] : [];
  for (const [index, container] of (pod.spec.initContainers ?? []).entries()) {
    const { name, startupProbe, restartPolicy } = container;
    const isLater = (other) => place(other) > index;
    if (PROXIES.includes(name) && !restartPolicy) faults.push(`${name} has no policy`);
    if (startupProbe && !startupProbe.exec && PROXIES.some(isLater))
      faults.push(`${name} is probed before the proxy is up`);
    if (mounts(container, "bucket") && isLater("gke-gcsfuse-sidecar")) faults.push(`${name} starts before its mounter`);
    if (place("consul-dataplane") >= 0 && PROBES.some((key) => container[key]?.httpGet))
      faults.push(`Consul does not expose the probe of ${name}`);
  }
  return faults;
}

const maybe = (...values) => fc.constantFrom({}, ...values);
const merged = (...parts) => fc.tuple(...parts).map((values) => Object.assign({}, ...values));
const installedAs = (...injectors) =>
  maybe(...injectors.flatMap((name) => [{ [name]: { old: true } }, { [name]: { old: false } }]));

const annotations = merged(
  maybe({ "sidecar.istio.io/nativeSidecar": "false" }, { "sidecar.istio.io/inject": "true" }),
  maybe({ "config.alpha.linkerd.io/proxy-wait-before-exit-seconds": "5" }),
  maybe({ "config.linkerd.io/enable-debug-sidecar": "true" }, { "consul.hashicorp.com/connect-inject": "true" }),
  maybe({ [`${VAULT}-inject`]: "true" }, { [`${VAULT}-inject`]: "true", [`${VAULT}-inject-containers`]: "work,db" }),
  maybe(
    { [`${VAULT}-pre-populate`]: "false" },
    { [`${VAULT}-init-first`]: "true" },
    { [`${VAULT}-enable-quit`]: "true" },
  ),
  maybe({}, { "dapr.io/enabled": "true" }, { "azure.workload.identity/inject-proxy-sidecar": "true" }),
  maybe(
    { "gke-gcsfuse/volumes": "true" },
    { "gke-gcsfuse/volumes": "true", "gke-gcsfuse/enable-native-sidecar": "false" },
  ),
  maybe({ "native-sidecars/wait-for": "*" }, { "native-sidecars/helpers": "cache" }),
);
const killSwitched = sharing({
  name: "old",
  image: "nginx:1.27",
  livenessProbe: { exec: { command: ["test", "!", "-f", "/shared/done"] } },
});
const containers = fc
  .tuple(
    fc.constantFrom(WORK, QUITS_ISTIO, sharing(script("work", "./run; touch /shared/done"))),
    fc.constantFrom(CACHE, GATED),
    fc.subarray([PROXY, SHIPPER, WATCHED, ON_BUCKET, killSwitched]),
  )
  .chain(([work, cache, others]) => fc.shuffledSubarray([work, cache, ...others], { minLength: others.length + 2 }));
/** Jobs with labels and annotations for the injectors. */
export const jobs = fc
  .tuple(
    containers,
    annotations,
    maybe({ labels: { "agent.datadoghq.com/sidecar": "fargate" } }),
    maybe({ initContainers: [script("setup", "./setup")] }),
  )
  .map(([list, annotations, ...rest]) => job(list, Object.assign({ annotations, volumes }, ...rest)));
/** Jobs with none, whose mesh the namespace or its installation asks for. */
export const silentJobs = fc
  .tuple(
    fc.shuffledSubarray([CACHE, PROXY, SHIPPER], { minLength: 1 }),
    fc.constantFrom([], [], [WATCHED], [{ ...GATED, name: "gated" }], [HOOKED]),
    maybe({ initContainers: [script("setup", "./setup")] }),
  )
  .map(([helpers, checked, init]) =>
    job([WORK, ...helpers, ...checked], {
      ...init,
      annotations: checked.includes(HOOKED) ? { "native-sidecars/helpers": "hooked" } : undefined,
    }),
  );

export const meshes = installedAs("istio", "linkerd", "consul", "kuma");
export const clusters = merged(
  meshes,
  installedAs("dapr"),
  installedAs("azure"),
  fc.constant({ vault: {}, datadog: {}, gcsfuse: {} }),
  maybe({}, { oldLibrary: {} }),
);
