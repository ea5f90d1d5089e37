import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ApiError } from "../../src/kube/api.ts";
import { messageWith, SERVING } from "../inspection/pods.js";
import { PRIVATE, WORK } from "../support/objects.js";
import { eventually, fakeCluster, hungPod, namespace } from "./support.js";

const OPTIONS = { inspect: true, inspectSeconds: 60, inspectImage: "mirror/busybox" };
const DENIAL = { message: "ValidatingAdmissionPolicy 'native-sidecars-inspect-only' denied request" };
const SERVICE = { kind: "Service", metadata: { namespace: "shop", name: "api" }, spec: { selector: { app: "api" } } };

/** A cluster with one Pod in which an unknown container outlives the work. The test plays its kubelet. */
function clusterWithPod(...objects) {
  const pod = hungPod("a", { containers: [WORK, PRIVATE] });
  pod.metadata.labels = { app: "api" };
  Object.assign(pod.status.containerStatuses[1], { ...SERVING, state: { running: {} } });
  const cluster = fakeCluster(pod, ...objects);
  const inspectors = () => cluster.pod("a").spec.ephemeralContainers ?? [];
  cluster.limitsInspectors = true;
  cluster.patchInspectors = (stored, { query, body }) => {
    if (body.metadata.resourceVersion !== stored.metadata.resourceVersion) throw new ApiError(409, {});
    const [added] = body.spec.ephemeralContainers;
    if (added.env && cluster.limitsInspectors) throw new ApiError(422, DENIAL);
    if (cluster.refusal) throw new ApiError(403, { message: cluster.refusal });
    if (!query.dryRun)
      cluster.put({ ...stored, spec: { ...stored.spec, ephemeralContainers: [...inspectors(), added] } });
    return {};
  };
  function report(state) {
    const stored = cluster.pod("a");
    const ephemeralContainerStatuses = [{ name: inspectors().at(-1).name, state }];
    cluster.put({ ...stored, status: { ...stored.status, ephemeralContainerStatuses } });
  }
  function end(readings, secondsAgo = 0) {
    const time = (seconds) => new Date(Date.now() - (secondsAgo + seconds) * 1000).toISOString();
    const message = messageWith({ seconds: 60, ...readings });
    report({ terminated: { exitCode: 0, startedAt: time(60), finishedAt: time(0), message } });
  }
  const added = (count) => eventually(() => expect(inspectors()).toHaveLength(count));
  const eventFor = (reason) => eventually(() => cluster.events().find((one) => one.reason === reason).message);
  return { cluster, inspectors, added, report, end, eventFor };
}

/** Long enough for a watcher with no rate limit to do what it should not. */
const settle = () => sleep(300);

test("two watchers and a restart add one inspector, and finish the Pod that is at rest", async (context) => {
  const { cluster, inspectors, added, end, eventFor } = clusterWithPod();
  const first = await Promise.all([1, 2].map(() => cluster.start(context, OPTIONS)));
  await added(1);
  await Promise.all(first.map(({ stop }) => stop()));
  const { metrics } = await cluster.start(context, OPTIONS);
  await settle();
  expect(inspectors()).toMatchObject([{ image: "mirror/busybox", targetContainerName: "extra" }]);

  end();
  expect(await eventFor("PodFinishedByInspection")).toMatch(/idle for 1m\..*helpers: \[\{image: "registry.example/);
  expect(cluster.finished).toEqual(["a Succeeded"]);
  expect(await metrics()).toContain('finished_by_inspection_total{namespace="shop",phase="Succeeded"} 1');
});

test("a busy Pod is named in an Event, and looked at again after the pause", async (context) => {
  const { cluster, inspectors, added, end, eventFor } = clusterWithPod();
  await cluster.start(context, OPTIONS);
  await added(1);
  end({ opened: 2 }, 58);
  expect(await eventFor("PodInspected")).toContain("opened 2 connections in a window of 1m, so it may be work");
  expect(inspectors()).toHaveLength(1);
  await added(2);
  expect(cluster.finished).toEqual([]);
});

test.for([true, false])(
  "a stale result is not acted on, and is renewed only to finish: %s",
  async (finish, context) => {
    const { cluster, inspectors, added, end, eventFor } = clusterWithPod();
    await cluster.start(context, { ...OPTIONS, finish });
    await added(1);
    end({}, 200);
    expect(await eventFor("PodInspected")).toContain("helpers: [");
    await (finish ? added(2) : settle());
    expect([inspectors().length, cluster.finished]).toEqual([finish ? 2 : 1, []]);
  },
);

test("a Service that comes during the window stops the finish", async (context) => {
  const { cluster, added, end, eventFor } = clusterWithPod();
  const { log } = await cluster.start(context, OPTIONS);
  await added(1);
  cluster.put(SERVICE);
  // The watcher keeps a namespace's Services for a second.
  await sleep(1100);
  end();
  await eventually(() => expect(log.find(({ msg }) => msg === "not finished").reason).toBe("other Pods may use it"));
  expect([cluster.finished, await eventFor("LikelyHelper")]).toEqual([[], expect.any(String)]);
});

test("an image that cannot be pulled gets one Event with the value to set", async (context) => {
  const { cluster, inspectors, added, report, eventFor } = clusterWithPod();
  await cluster.start(context, OPTIONS);
  await added(1);
  report({ waiting: { reason: "ErrImagePull", message: "not found" } });
  expect(await eventFor("PodNotInspected")).toMatch(/ErrImagePull: not found.*Set watcher\.inspectImage/);
  report({ waiting: { reason: "ImagePullBackOff" } });
  await settle();
  expect([inspectors().length, cluster.events().length]).toEqual([1, 2]);
});

test.for([
  ["the policy is not in force", { limitsInspectors: false }, /inspect-only.*is not in force/],
  ["admission refuses the image", { refusal: "only our registry" }, /only our registry.*watcher\.inspectImage/],
  ["a Service selects the Pod", { objects: [SERVICE] }, /behind the Service "api"/],
])("nothing is added if %s, and an Event says so", async ([, { objects = [], ...setting }, words], context) => {
  const { cluster, inspectors, eventFor } = clusterWithPod(...objects);
  await Object.assign(cluster, setting).start(context, OPTIONS);
  expect(await eventFor("PodNotInspected")).toMatch(words);
  expect(inspectors()).toEqual([]);
});

test.for([
  ["by default", {}, "convert"],
  ["in mode warn", OPTIONS, "warn"],
])("nothing is added %s", async ([, options, mode], context) => {
  const { cluster, inspectors, eventFor } = clusterWithPod(namespace("shop", mode));
  await cluster.start(context, options);
  await eventFor("LikelyHelper");
  let calls = 0;
  await settle();
  cluster.before = () => void calls++;
  await settle();
  expect([inspectors(), calls]).toEqual([[], 0]);
});
