// What `finish` and the watcher offer, as lists of facts.
import { expect, vi } from "vitest";
import { fileWith, mockApi, refusal } from "../../support/mock-api.js";
import { configurations, namespace, run as recordedRun } from "../../commands/objects.js";
import { json, watch } from "./programs.js";
import { metricsIn, shapeOf } from "./shape.js";

const DENIAL = "ValidatingAdmissionPolicy 'native-sidecars-hold-phase' with binding denied request";

function hung(situation, name, minutes = 60) {
  const [job, pod] = recordedRun(situation, { name, minutes, requests: { cpu: "250m", memory: "256Mi" } });
  job.metadata.uid = pod.metadata.ownerReferences[0].uid = `job-${name}`;
  Object.assign(pod.metadata, { uid: `pod-${name}`, resourceVersion: "1" });
  return [job, pod];
}

const hungRuns = () => [
  ...hung("blocking-helper", "succeeds"),
  ...hung("failed-beside-helper", "fails"),
  ...hung("unknown-helper", "unknown"),
  ...hung("blocking-helper", "recent", 0),
];

/** A cluster in which the caller has only the rights that finishing took when it was first released. */
function clusterWith({ policy }) {
  const objects = [namespace("shop", "convert"), ...configurations(), ...hungRuns()];
  function intercept({ method, path, resource, query, body }) {
    if (query.watch) return "silence";
    if (path.startsWith("/version")) return { body: { gitVersion: "v1.33.1" } };
    if (["nodes", "leases"].includes(resource) || (resource === "pods" && method !== "GET"))
      return refusal(403, "forbidden");
    if (method === "GET") return undefined;
    if (!path.endsWith("/status")) return { body };
    if (query.dryRun) return policy ? refusal(422, DENIAL) : { body: {} };
    const pod = objects.find(({ metadata }) => metadata.uid === body.metadata.uid);
    pod.status.phase = body.status.phase;
    return { body: pod };
  }
  return mockApi(objects, { intercept });
}

/** The marks on finished Pods, and the Events. */
function writesIn({ requests }) {
  const writes = requests.filter(({ method, query }) => method !== "GET" && !query.dryRun);
  const marks = writes
    .filter(({ body }) => body?.status?.phase)
    .flatMap(({ body: { metadata, status } }) => [
      ...Object.entries(metadata.labels).map(([key, value]) => `${status.phase} Pod: label ${key}=${value}`),
      ...Object.keys(metadata.annotations).map((key) => `${status.phase} Pod: annotation ${key}`),
    ]);
  const events = writes.filter(({ resource }) => resource === "events");
  return [...marks, ...events.map(({ body }) => `Event ${body.type} ${body.reason} on a ${body.involvedObject.kind}`)];
}

export async function finishReports(root) {
  const [bare, held] = [await clusterWith({ policy: false }), await clusterWith({ policy: true })];
  const on = ({ kubeconfig }, ...args) => json(root, ["finish", ...args, "--kubeconfig", kubeconfig]);
  const reports = [
    await json(root, ["finish", "--delay=30m", "-f", fileWith({ apiVersion: "v1", kind: "List", items: hungRuns() })]),
    await on(bare, "-n", "shop"),
    await on(held, "-n", "shop", "--write"),
    await on(held, "job/unknown", "--helpers=companion", "--remember", "--write"),
  ];
  return [...shapeOf("finish", reports), ...writesIn(held)];
}

export async function watcher(root) {
  const mock = await clusterWith({ policy: true });
  const { healthPort } = await watch(root, ["--finish", "--kubeconfig", mock.kubeconfig]);
  const events = () => mock.requests.filter(({ resource }) => resource === "events");
  await vi.waitFor(() => expect(events().length).toBeGreaterThanOrEqual(3), 30_000);
  const get = (path) => fetch(`http://127.0.0.1:${healthPort}${path}`);
  const facts = [];
  for (const path of ["/healthz", "/readyz", "/metrics"]) facts.push(`GET ${path}: ${(await get(path)).status}`);
  return [...facts, ...writesIn(mock), ...metricsIn(await (await get("/metrics")).text())];
}
