// The CronJobs that a release is given to convert.
import { cronJob, PROXY, script, sharing, WORK } from "../../support/objects.js";

const proxy = { ...PROXY, env: [{ name: "CSQL_PROXY_QUIET", value: "true" }] };
const killSwitch = { exec: { command: ["test", "!", "-f", "/shared/done"] } };

const CONTAINERS = {
  // The helper is last and loses nothing, so a release writes no `original`.
  plain: [WORK, proxy],
  original: [
    sharing({ name: "web", image: "nginx:1.27", livenessProbe: killSwitch }),
    sharing(script("work", "./dump; touch /shared/done")),
    proxy,
    { name: "logs", image: "fluent/fluent-bit:3.2" },
  ],
};

/** Each source, with the flags of its `kubectl apply`. */
const applied = (kind, containers, annotations) =>
  Object.entries({ client: [], server: ["--server-side"] }).map(([side, flags]) => ({
    source: cronJob(containers, {
      name: `${kind}-${side}-side`,
      volumes: [{ name: "shared", emptyDir: {} }],
      annotations,
    }),
    flags,
  }));

export const APPLIED = Object.entries(CONTAINERS).flatMap(([kind, containers]) => applied(kind, containers));

/** The proxy gets a startup probe, which takes version 2 of `original`. */
export const AWAITED = applied("awaited", [proxy, WORK], { "native-sidecars/wait-for": proxy.name });
