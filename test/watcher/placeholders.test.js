import { test } from "vitest";
import { ApiError } from "../../src/kube/api.ts";
import { eventually, fakeCluster, hungPod, WEBHOOKS } from "./support.js";

const lease = () => ({
  kind: "Lease",
  metadata: { namespace: "kube-node-lease", name: "a" },
  spec: { renewTime: new Date(), leaseDurationSeconds: 3600 },
});

function onNode(name) {
  const pod = hungPod(name);
  return { ...pod, spec: { ...pod.spec, nodeName: "a" } };
}

/** The finished Pod, once its helper has got this status. */
function stopped(pod, terminated) {
  const [work, helper] = pod.status.containerStatuses;
  const annotations = {
    "native-sidecars/finished": "Succeeded",
    "native-sidecars/finished-at": new Date().toISOString(),
  };
  const status = { phase: "Succeeded", containerStatuses: [work, { ...helper, state: { terminated } }] };
  return { ...pod, metadata: { ...pod.metadata, annotations }, status };
}

async function inMidFinish(context) {
  const pod = onNode("task");
  const cluster = fakeCluster(lease(), pod);
  const watcher = await cluster.start(context);
  await eventually(() => context.expect(cluster.finished).toEqual(["task Succeeded"]));
  context.expect(cluster.placeholders()).toHaveLength(1);
  return { pod, cluster, watcher };
}

test("a watcher that is switched off and told to stop still deletes its placeholder", async (context) => {
  const { pod, cluster, watcher } = await inMidFinish(context);
  cluster.remove(WEBHOOKS);
  const stopping = watcher.stop();
  cluster.put(stopped(pod, { exitCode: 143 }));
  await stopping;
  context.expect(cluster.placeholders()).toEqual([]);
});

test("a helper that the kubelet has lost track of gets an Event", async (context) => {
  const { pod, cluster } = await inMidFinish(context);
  cluster.put(stopped(pod, { exitCode: 137, reason: "ContainerStatusUnknown" }));
  await eventually(() => context.expect(cluster.placeholders()).toEqual([]));
  context.expect(cluster.events().map(({ reason }) => reason)).toEqual(["PodFinished", "HelperNotStopped"]);
});

test("with no placeholder, a Pod is left for as long as another waits for its room", async (context) => {
  const { expect } = context;
  const rival = { ...hungPod("rival"), status: { phase: "Pending" } };
  const cluster = fakeCluster(lease(), onNode("task"), rival);
  cluster.before = ({ method, path }) => {
    if (method === "POST" && path.endsWith("/pods")) throw new ApiError(404, {});
  };
  await cluster.start(context);
  const message = await eventually(() => cluster.events()[0].message);
  expect(message).toMatch(/room on the node cannot be held.*native-sidecars finish job\/parent -n shop --write$/);
  expect(cluster.finished).toEqual([]);
  cluster.remove(rival);
  await eventually(() => expect(cluster.finished).toEqual(["task Succeeded"]));
});
