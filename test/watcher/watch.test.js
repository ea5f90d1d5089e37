import { describe, test } from "vitest";
import { ApiError } from "../../src/kube/api.ts";
import { PRIVATE, PROXY, WORK } from "../support/objects.js";
import { configMap, eventually, fakeCluster, hungPod, namespace, WEBHOOKS } from "./support.js";

const reasons = (cluster) => cluster.events().map(({ reason }) => reason);
const isPatch = ({ method, query }) => method === "PATCH" && !query.dryRun;
const withUnknown = { containers: [WORK, PRIVATE] };

/** Pods are visited in turn, so once a later one is finished, those before it have had their visit. */
async function settle(cluster) {
  cluster.put(namespace("last", "convert"));
  cluster.put(hungPod("last", { namespace: "last" }));
  await eventually(() => cluster.events().find(({ message }) => message.includes("Pod last")).reason);
  return cluster.finished.filter((line) => !line.startsWith("last"));
}

describe.concurrent("finishing", () => {
  test("gives each Pod its work's result, and its Job an Event for each", async ({ expect, onTestFinished }) => {
    const containers = [WORK, { ...PROXY, resources: { requests: { cpu: "250m", memory: "1Ki" } } }];
    const cluster = fakeCluster(hungPod("good", { containers }), hungPod("bad", { containers, exitCode: 2 }));
    const { metrics, log } = await cluster.start({ onTestFinished });
    await eventually(() => expect(cluster.events()).toHaveLength(2));
    expect(cluster.finished).toEqual(["good Succeeded", "bad Failed"]);
    const involvedObject = { kind: "Job", name: "parent", uid: "uid-1" };
    expect(cluster.events()).toMatchObject([
      { type: "Normal", reason: "PodFinished", involvedObject, message: expect.stringContaining("kubectl logs good") },
      { type: "Warning", reason: "PodFinished", involvedObject, message: expect.stringContaining("exit code 2") },
    ]);
    expect(await metrics()).toContain('native_sidecars_pods_finished_total{namespace="shop",phase="Failed"} 1');
    expect(await metrics()).toContain('native_sidecars_freed_cpu_cores_total{namespace="shop"} 0.5');
    expect(await metrics()).toContain('native_sidecars_freed_memory_bytes_total{namespace="shop"} 2048');
    expect(await metrics()).not.toContain("native_sidecars_pods_hung{");
    expect(log).toContainEqual(expect.objectContaining({ msg: "finished", name: "good", stops: ["db"] }));
  });

  test("waits for the delay, with no further change of the Pod", async ({ expect, onTestFinished }) => {
    const cluster = fakeCluster();
    await cluster.start({ onTestFinished });
    const due = Date.now() + 500;
    cluster.put(hungPod("a", { seconds: 59.5 }));
    cluster.put(hungPod("b", { seconds: 0 }));
    await eventually(() => expect(cluster.finished).toEqual(["a Succeeded"]));
    expect(Date.now()).toBeGreaterThanOrEqual(due);
  });

  test("goes ahead of reports that came due a moment earlier", async ({ expect, onTestFinished }) => {
    const cluster = fakeCluster();
    const { log } = await cluster.start({ onTestFinished }, { podsPerSecond: 5 });
    const certain = hungPod("a", { seconds: 59.4 });
    for (let index = 0; index < 50; index++) cluster.put(hungPod(`b${index}`, { ...withUnknown, seconds: 599.5 }));
    cluster.put(certain);
    await eventually(() => expect(cluster.finished).toEqual(["a Succeeded"]));
    expect(log.filter(({ msg }) => msg === "hung").length).toBeLessThan(40);
  });

  test("goes by the Pod as it is now, when the watch is behind", async ({ expect, onTestFinished }) => {
    const [evicted, replaced, gone] = ["evicted", "replaced", "gone"].map((name) => hungPod(name));
    const cluster = fakeCluster();
    await cluster.start({ onTestFinished });
    for (const pod of [evicted, replaced, gone]) cluster.put(pod);
    cluster.isSilent = true;
    cluster.put({ ...evicted, metadata: { ...evicted.metadata, deletionTimestamp: new Date().toISOString() } });
    cluster.put({ ...replaced, metadata: { ...replaced.metadata, uid: "other" } });
    cluster.remove(gone);
    cluster.isSilent = false;
    expect(await settle(cluster)).toEqual([]);
  });

  test("judges a Pod again that changed just before the patch", async ({ expect, onTestFinished }) => {
    const cluster = fakeCluster(hungPod("a"));
    cluster.before = (request) => {
      if (!isPatch(request)) return;
      cluster.before = undefined;
      cluster.put(hungPod("a", { exitCode: 1 }));
    };
    await cluster.start({ onTestFinished });
    await eventually(() => expect(cluster.finished).toEqual(["a Failed"]));
  });

  test("is done once by two watchers, and reported once after a restart", async ({ expect, onTestFinished }) => {
    const cluster = fakeCluster();
    const watchers = await Promise.all([cluster.start({ onTestFinished }), cluster.start({ onTestFinished })]);
    for (const name of "abcde") cluster.put(hungPod(name));
    cluster.put(hungPod("unknown", withUnknown));
    await eventually(() => expect(cluster.events()).toHaveLength(6));
    await Promise.all(watchers.map(({ stop }) => stop()));
    const { log } = await cluster.start({ onTestFinished });
    await eventually(() => expect(log.map(({ msg }) => msg)).toContain("hung"));
    expect([cluster.finished.length, cluster.events().length]).toEqual([5, 6]);
  });

  test("a watcher that is stopped still sends the Event of its last finish", async ({ expect, onTestFinished }) => {
    const cluster = fakeCluster();
    const { stop } = await cluster.start({ onTestFinished });
    const stopped = new Promise((resolve) => {
      cluster.before = (request) => void (isPatch(request) && resolve(stop()));
    });
    cluster.put(hungPod("a"));
    await stopped;
    expect(reasons(cluster)).toEqual(["PodFinished"]);
  });
});

describe.concurrent("it finishes nothing, says why, and tries again", () => {
  const refusing = (isRefused) => (cluster) => {
    cluster.before = (request) => {
      if (isRefused(request)) throw new ApiError(403, { message: "forbidden" });
    };
  };

  test.for([
    ["without the policy", (cluster) => (cluster.hasPolicy = false), "hold-phase is not in force"],
    ["without the right to patch", refusing(({ method }) => method === "PATCH"), "call to the API server failed"],
    ["without the right to read configs", refusing(({ path }) => path.endsWith("configmaps")), "may not read"],
  ])("%s", async ([, spoil, cause], { expect, onTestFinished }) => {
    const cluster = fakeCluster(hungPod("a"));
    spoil(cluster);
    const { metrics } = await cluster.start({ onTestFinished });
    await eventually(() => expect(reasons(cluster)).toEqual(["PodHung"]));
    expect(cluster.events()[0].message).toContain(cause);
    expect(await metrics()).toContain('native_sidecars_pods_unfinishable{namespace="shop"} 1');
    expect(cluster.finished).toEqual([]);

    Object.assign(cluster, { hasPolicy: true, before: undefined });
    await eventually(() => expect(cluster.finished).toEqual(["a Succeeded"]));
  });
});

describe.concurrent("reporting", () => {
  test.for([
    ["convert", false],
    ["enforce", true],
    ["warn", true],
  ])("is all under %s with finish=%s", async ([mode, finish], { expect, onTestFinished }) => {
    const resources = { requests: { cpu: "250m", memory: "1Ki" } };
    const pods = ["a", "b"].map((name) => hungPod(name, { containers: [WORK, { ...PROXY, resources }] }));
    const cluster = fakeCluster(namespace("shop", mode), ...pods);
    const { metrics, log } = await cluster.start({ onTestFinished }, { finish });
    await eventually(() => expect(log.filter(({ msg }) => msg === "hung")).toHaveLength(2));
    await eventually(() => expect(reasons(cluster)).toEqual(["PodHung"]));
    expect(cluster.events()[0].message).toMatch(
      /"db" still runs.*: native-sidecars finish job\/parent -n shop --write$/,
    );
    const labels = '{namespace="shop",reason="HelperStillRunning"}';
    for (const line of [`hung${labels} 2`, `cores${labels} 0.5`, `bytes${labels} 2048`])
      expect(await metrics()).toContain(line);
    expect(cluster.finished).toEqual([]);

    for (const pod of pods) cluster.remove(pod);
    expect(await metrics()).not.toContain('reason="');
  });

  test.for([
    ["on 1.29", { version: "v1.29.4" }, /finishing needs 1.30.*: native-sidecars why job\/parent -n shop$/],
    ["without the policy", { hasPolicy: false }, /is not in force.*: native-sidecars finish job\/parent -n shop$/],
  ])("advises no finish of failed work %s", async ([, facts, message], { expect, onTestFinished }) => {
    const cluster = Object.assign(fakeCluster(hungPod("a", { exitCode: 2 })), facts);
    await cluster.start({ onTestFinished }, { finish: false });
    await eventually(() => expect(cluster.events()[0].message).toMatch(message));
  });

  test("an Event that fails is sent again", async ({ expect, onTestFinished }) => {
    const cluster = fakeCluster(hungPod("a"), hungPod("b", withUnknown));
    const failed = new Set();
    cluster.before = ({ method, body }) => {
      if (method === "POST" && !failed.has(body.reason) && failed.add(body.reason)) throw new ApiError(500, {});
    };
    await cluster.start({ onTestFinished });
    await eventually(() => expect(reasons(cluster).sort()).toEqual(["LikelyHelper", "PodFinished"]));
  });

  test("the command fits in the Event, however many containers linger", async ({ expect, onTestFinished }) => {
    const proxies = Array.from({ length: 30 }, (_, index) => ({ ...PROXY, name: `${"p".repeat(60)}${index}` }));
    const cluster = fakeCluster(hungPod("a", { containers: [WORK, ...proxies] }));
    await cluster.start({ onTestFinished }, { finish: false });
    await eventually(() => expect(cluster.events()[0].message).toMatch(/-n shop --write$/));
  });

  test("a Pod that cannot be judged keeps no other waiting", async ({ expect, onTestFinished }) => {
    const cluster = fakeCluster({ ...hungPod("odd"), status: { containerStatuses: 7 } }, hungPod("a"));
    const { log } = await cluster.start({ onTestFinished });
    expect(await settle(cluster)).toEqual(["a Succeeded"]);
    expect(log[0].reason).toContain("cannot judge Pod shop/odd");
  });
});

describe.concurrent("what applies in a namespace", () => {
  test("nothing while it is off, and its label takes effect at once", async ({ expect, onTestFinished }) => {
    const cluster = fakeCluster(namespace("shop", "off"), hungPod("a"));
    const { metrics } = await cluster.start({ onTestFinished });
    expect([await settle(cluster), cluster.events().length]).toEqual([[], 1]);
    expect(await metrics()).not.toContain('"shop"');
    cluster.put(namespace("shop", "convert-pods"));
    await eventually(() => expect(cluster.finished).toContain("a Succeeded"));
    cluster.remove(namespace("shop"));
    expect(await metrics()).not.toContain('"shop"');
  });

  test("deleting the webhooks stops it, even in the middle of a visit", async ({ expect, onTestFinished }) => {
    const cluster = fakeCluster(hungPod("a"), hungPod("b"));
    cluster.before = ({ query }) => {
      if (!query?.dryRun) return;
      cluster.before = undefined;
      cluster.remove(WEBHOOKS);
    };
    const { log, stop } = await cluster.start({ onTestFinished });
    await eventually(() => expect(log.at(-1).msg).toContain("doing nothing"));
    await stop();
    expect([cluster.finished, cluster.events()]).toEqual([[], []]);
  });

  test("its config can name a helper of a Pod that hangs already", async ({ expect, onTestFinished }) => {
    const cluster = fakeCluster(hungPod("a", withUnknown));
    await cluster.start({ onTestFinished });
    await eventually(() => expect(reasons(cluster)).toEqual(["LikelyHelper"]));
    cluster.put(
      configMap(/helpers: \[\{image: .*, command: \[\], args: \[\]\}\]/.exec(cluster.events()[0].message)[0]),
    );
    await eventually(() => expect(cluster.finished).toEqual(["a Succeeded"]));
  });

  test.for([
    ["names the helper as work", "work: [{name: db}]"],
    ["is broken", "work: ["],
  ])("a Pod is left while its config %s", async ([, text], { expect, onTestFinished }) => {
    const cluster = fakeCluster(configMap(text), hungPod("a"));
    await cluster.start({ onTestFinished });
    expect(await settle(cluster)).toEqual([]);
    cluster.remove(configMap(""));
    await eventually(() => expect(cluster.finished).toContain("a Succeeded"));
  });
});

test("it finishes nothing while a node's Lease is stale, nor just after", async ({ expect, onTestFinished }) => {
  const metadata = { namespace: "kube-node-lease", name: "a" };
  const lease = (seconds) => ({ kind: "Lease", metadata, spec: { renewTime: new Date(Date.now() - seconds * 1000) } });
  const pod = hungPod("a");
  const cluster = fakeCluster(lease(35), { ...pod, spec: { ...pod.spec, nodeName: "a" } });
  const { metrics } = await cluster.start({ onTestFinished });
  await eventually(() => expect(cluster.events()[0].message).toContain('node "a" has not renewed its Lease'));
  expect(await metrics()).toContain('native_sidecars_pods_unfinishable{namespace="shop"} 1');

  cluster.put(lease(0));
  let reads = 0;
  cluster.before = ({ path }) => void (reads += Number(path.includes("/leases/")));
  await eventually(() => expect(reads).toBeGreaterThan(0));
  expect(await settle(cluster)).toEqual([]);
});
