// Jobs that fill the node, whose helpers are slow to stop.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { amountOf, requestOf } from "../../../src/workload/requests.ts";
import { job, PROXY, sharing } from "../../support/objects.js";
import { callApi } from "./api.js";
import { until } from "./cluster.js";
import { nodeFolder } from "./indexed.js";
import { busybox, podOf, stateOf } from "./jobs.js";
import { PLACEHOLDERS } from "./watcher.js";

const IMAGE = PROXY.image.replace(/:.*/, ":2.14.1-slow");
const SLOW = `trap 'sleep 3; while [ -f /shared/linger ]; do sleep 1; done; exit 143' TERM
sleep 2147483647 & wait`;

export const loadSlowHelper = (cluster) => cluster.standIn(IMAGE, SLOW);

/** Those that hold the room of this namespace's Pods. */
export const placeholdersOf = async (cluster, { name }) =>
  (await cluster.get("-n", PLACEHOLDERS, "pods")).items.filter(({ metadata }) =>
    metadata.annotations["native-sidecars/holds-room-of"].startsWith(`${name}/`),
  );

export const untilReleased = (cluster, namespace) =>
  until("the placeholders to go", async () => (await placeholdersOf(cluster, namespace)).length === 0);

/** A container's `resources`, such that `count` Pods fill the node. An extended resource is added to the node. */
export async function roomFor(cluster, count, resource) {
  const call = (...args) => callApi(cluster.folder, ...args);
  if (resource.includes("/")) {
    const amounts = { [resource]: String(count) };
    await call("PATCH", "/api/v1/nodes/node/status", { status: { capacity: amounts, allocatable: amounts } });
    return { limits: { [resource]: "1" } };
  }
  const { allocatable } = (await call("GET", "/api/v1/nodes/node")).status;
  const { items } = await call("GET", "/api/v1/pods?fieldSelector=status.phase!=Succeeded,status.phase!=Failed");
  const free = items.reduce((rest, one) => rest - requestOf(one, resource), amountOf(allocatable[resource]));
  const each = free / (count + 0.5);
  return { requests: { [resource]: resource === "cpu" ? `${Math.floor(each * 1000)}m` : String(Math.floor(each)) } };
}

/** A Job whose helper takes 3 s to stop. Its work has the `resources` and the `ports`: a helper with a host port may serve other Pods. */
function slowJob(cluster, namespace, name, { resources, ports, ...options }) {
  const { volumes } = nodeFolder(cluster, namespace.name);
  const work = sharing(busybox("work", "echo $JOB_COMPLETION_INDEX >> /shared/runs", { resources, ports }));
  const helper = sharing({ ...PROXY, image: IMAGE });
  return job([work, helper], { name, volumes, terminationGracePeriodSeconds: 300, ...options });
}

/** Starts the Job `hung`, and waits until its work has exited. Its helper does not stop before `letStop` is called. */
export async function startHung(cluster, namespace, options = {}) {
  const object = slowJob(cluster, namespace, "hung", options);
  const file = join(cluster.folder, namespace.name, "linger");
  writeFileSync(file, "");
  await namespace.apply(object);
  const isHung = (one) => stateOf(one, "work")?.terminated && stateOf(one, PROXY.name)?.running;
  const { metadata } = await podOf(namespace, "hung", isHung);
  return { name: metadata.name, read: () => namespace.get("pod", metadata.name), letStop: () => rmSync(file) };
}

/** Starts an Indexed Job with a slow helper, and a third as many Pods of a Job with none. Both always have Pods waiting. */
export async function startCompeting(cluster, namespace, { completions, ...options }) {
  const { resources, priorityClassName } = options;
  const jobSpec = { completionMode: "Indexed", completions, parallelism: 6, backoffLimit: 0 };
  const plainSpec = { completions: completions / 3, parallelism: 2, backoffLimit: 0 };
  const items = [
    slowJob(cluster, namespace, "indexed", { ...options, jobSpec }),
    job([busybox("work", "sleep 1", { resources })], { name: "plain", priorityClassName, jobSpec: plainSpec }),
  ];
  await namespace.apply({ apiVersion: "v1", kind: "List", items });

  return async function result() {
    const endOf = ({ status }) => status.conditions?.find(({ type }) => /^(Complete|Failed)$/.test(type))?.type;
    const ends = async () => (await namespace.get("jobs")).items.map(endOf);
    await until("both Jobs to end", async () => (await ends()).every(Boolean), { seconds: 400, every: 1000 });
    await untilReleased(cluster, namespace);
    const { items: pods } = await namespace.get("pods");
    return {
      ends: await ends(),
      refused: pods.flatMap(({ status }) => status.reason ?? []),
      pods: pods.length,
      runs: nodeFolder(cluster, namespace.name)
        .lines("runs")
        .map(Number)
        .sort((a, b) => a - b),
    };
  };
}

/** The result of `startCompeting` if no finish cost anything. */
export const unharmed = (completions) => ({
  ends: ["Complete", "Complete"],
  refused: [],
  pods: completions + completions / 3,
  runs: Array.from({ length: completions }, (_, index) => index),
});
