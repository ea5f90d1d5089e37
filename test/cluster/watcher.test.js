// The watcher, with real containers. install.test.js has it as the chart installs it.
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { job, native, pod, PROXY, sharing } from "../support/objects.js";
import { connect, until } from "./support/cluster.js";
import { loadSlowHelper, roomFor, startCompeting, unharmed } from "./support/full-node.js";
import { eachOnce, nodeFolder, startIndexed } from "./support/indexed.js";
import { busybox, endOf, IDLE, podOf, stateOf } from "./support/jobs.js";
import { renewLease, withoutKubelet } from "./support/kubelet.js";
import { startCluster } from "./support/local-cluster.js";
import { eventsOf, POLICY, prepareForWatcher } from "./support/watcher.js";

const FLAGS = ["--finish", "--delay-seconds=1", "--after-seconds=4"];
const work = busybox("work", "echo done");
const helper = busybox("helper", IDLE, { resources: { requests: { cpu: "10m", memory: "8Mi" } } });
const unknown = busybox("companion", 'eval "$RUN"', { env: [{ name: "RUN", value: IDLE }] });

const oneTry = (name, containers, options) =>
  job(containers, { name, terminationGracePeriodSeconds: 2, jobSpec: { backoffLimit: 0 }, ...options });

const firstEvent = (namespace, name) => until(`an Event on ${name}`, async () => (await eventsOf(namespace, name))[0]);

async function expectUntouched(namespace, name) {
  const { metadata, status } = await podOf(namespace, name);
  expect(metadata.labels).not.toHaveProperty(["native-sidecars/finished"]);
  expect(status.phase).toMatch(/Running|Pending/);
}

/** A watcher for the tests of one `describe`, on the shared cluster or on one of its own from that set of tools. */
function useWatcher(set) {
  const namespaces = [];
  const it = {
    async namespace(mode = "convert") {
      const made = await it.cluster.namespace(mode);
      namespaces.push(made);
      return made;
    },
  };
  let own;
  beforeAll(async () => {
    own = set && (await startCluster({ set }));
    it.cluster = connect(own?.folder ?? inject("clusterFolder"));
    it.installation = await prepareForWatcher(it.cluster);
    it.watcher = await it.installation.start(...FLAGS);
  });
  afterAll(async () => {
    try {
      await it.installation?.remove();
      await it.cluster.kubectl(["delete", "--ignore-not-found", "-f", POLICY]);
      await Promise.all(namespaces.map((namespace) => namespace.remove()));
    } finally {
      await own?.stop();
    }
  });
  return it;
}

const KEEPING_RECORD = PROXY.image.replace(/:.*/, ":2.14.1-recording");

/** Finishes a Job whose helper needs `seconds` after TERM, and returns what the helper wrote down meanwhile. */
async function stoppingOf({ cluster, namespace }, { seconds, grace, ttlSecondsAfterFinished }) {
  const space = await namespace();
  const { volumes, lines } = nodeFolder(cluster, space.name);
  const lifecycle = { preStop: { exec: { command: ["sh", "-c", "echo preStop >> /shared/record"] } } };
  const env = [{ name: "TAKES", value: String(seconds) }];
  const containers = [work, sharing({ ...PROXY, image: KEEPING_RECORD, env, lifecycle })];
  const jobSpec = { ttlSecondsAfterFinished };
  await space.apply(job(containers, { volumes, terminationGracePeriodSeconds: grace, jobSpec }));
  await until("the helper to be told", () => lines("record").length > 0);
  await until("the helper to exit", async () =>
    (await space.get("pods")).items.every((one) => stateOf(one, PROXY.name).terminated),
  );
  return { record: lines("record"), pods: (await space.get("pods")).items, space };
}

function testStopping(it) {
  beforeAll(() =>
    it.cluster.standIn(
      KEEPING_RECORD,
      `trap 'echo TERM >> /shared/record; sleep $TAKES; echo stopped >> /shared/record; exit 143' TERM
      sleep 2147483647 & wait`,
    ),
  );

  test("the helper gets its preStop, TERM and grace period, and the logs stay", async ({ expect }) => {
    const { record, pods, space } = await stoppingOf(it, { seconds: 5, grace: 30 });
    expect(record).toEqual(["preStop", "TERM", "stopped"]);
    expect([pods[0].status.phase, await endOf(space, "task")]).toEqual(["Succeeded", "Complete"]);
    expect((await space.kubectl(["logs", pods[0].metadata.name, "-c", "work"])).stdout).toBe("done\n");
    expect(await eventsOf(space, "task")).toMatchObject([{ type: "Normal", reason: "PodFinished" }]);
  });

  test("it gets them with ttlSecondsAfterFinished: 0 too", async ({ expect }) => {
    const { pods, space } = await stoppingOf(it, { seconds: 5, grace: 30, ttlSecondsAfterFinished: 0 });
    const record = () => nodeFolder(it.cluster, space.name).lines("record");
    await until("the helper's last line", () => record().length >= 3, { seconds: 30 });
    expect([pods, record()]).toEqual([[], ["preStop", "TERM", "stopped"]]);
  });

  test("one that outstays its grace period is killed, and the Pod has still succeeded", async ({ expect }) => {
    const { record, pods } = await stoppingOf(it, { seconds: 600, grace: 4 });
    expect(record).toEqual(["preStop", "TERM"]);
    expect([pods[0].status.phase, stateOf(pods[0], PROXY.name).terminated.exitCode]).toEqual(["Succeeded", 137]);
  });
}

describe.skipIf(!inject("clusterFolder"))("the watcher (needs the local node)", () => {
  describe("on the newest version", () => {
    const it = useWatcher();

    test("refuses while the policy is not in force, says so, and goes on once it is", async () => {
      const space = await it.namespace();
      await space.apply(oneTry("task", [work, helper]));
      expect(await firstEvent(space, "task")).toMatchObject({
        reason: "PodHung",
        message: expect.stringContaining("native-sidecars-hold-phase is not in force"),
      });
      await expectUntouched(space, "task");
      expect(await it.watcher.metrics()).toContain(`native_sidecars_pods_unfinishable{namespace="${space.name}"} 1`);

      await it.cluster.kubectl(["apply", "-f", POLICY]);
      expect(await endOf(space, "task")).toBe("Complete");
      expect(await it.watcher.metrics()).toContain(`finished_total{namespace="${space.name}",phase="Succeeded"} 1`);
    });

    describe.concurrent("with the policy", () => {
      testStopping(it);

      test("never touches what may be work, and reports each once", async ({ expect }) => {
        const space = await it.namespace();
        const volumes = [{ name: "shared", emptyDir: {} }];
        const dump = sharing(busybox("dump", "echo rows > /shared/db.sql; touch /shared/ready"));
        const upload =
          "until [ -f /shared/ready ]; do sleep 1; done; sleep 600; cp /shared/db.sql /tmp/; sleep infinity";
        const jobs = {
          uploader: [oneTry("uploader", [dump, sharing(busybox("upload", upload))], { volumes }), "PodMayBeHung"],
          holder: [
            oneTry("holder", [dump, sharing(busybox("results", "httpd -f -p 8080 -h /shared"))], { volumes }),
            expect.stringMatching(/^(PodMayBeHung|LikelyHelper)$/),
          ],
          migration: [
            oneTry("migration", [work, helper], { initContainers: [busybox("migrate", "sleep 600")] }),
            "PodStuckInInit",
          ],
          unknown: [oneTry("unknown", [work, helper, unknown]), "LikelyHelper"],
        };
        await space.apply({ apiVersion: "v1", kind: "List", items: Object.values(jobs).map(([object]) => object) });
        // The Event comes after `afterSeconds`, which is the last moment at which a Pod is finished.
        for (const name of Object.keys(jobs)) await firstEvent(space, name);
        for (const [name, [, reason]] of Object.entries(jobs)) {
          const message = expect.stringMatching(`native-sidecars \\w+ job/${name} -n ${space.name}`);
          expect(await eventsOf(space, name)).toMatchObject([{ reason, message }]);
          await expectUntouched(space, name);
        }

        const data = { "config.yaml": "helpers: [{name: companion, image: busybox}]" };
        await space.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "native-sidecars" }, data });
        expect(await endOf(space, "unknown")).toBe("Complete");
        for (const name of ["uploader", "holder", "migration"]) await expectUntouched(space, name);
      });

      test("only reports under warn, does nothing under off, and follows the label", async ({ expect }) => {
        const [warn, off] = await Promise.all([it.namespace("warn"), it.namespace("off")]);
        await off.apply(oneTry("task", [work, helper]));
        await podOf(off, "task", (one) => stateOf(one, "work")?.terminated);
        await warn.apply(oneTry("task", [work, helper]));
        expect((await firstEvent(warn, "task")).message).toContain(`finish job/task -n ${warn.name} --write`);
        const labels = `{namespace="${warn.name}",reason="HelperStillRunning"}`;
        const lines = (await it.watcher.metrics()).split("\n");
        expect(lines.filter((line) => line.includes(warn.name) || line.includes(off.name))).toEqual([
          `native_sidecars_pods_hung${labels} 1`,
          `native_sidecars_pods_hung_cpu_cores${labels} 0.01`,
          `native_sidecars_pods_hung_memory_bytes${labels} 8388608`,
        ]);
        expect(await eventsOf(off, "task")).toEqual([]);
        for (const space of [warn, off]) await expectUntouched(space, "task");

        await it.cluster.kubectl([
          "label",
          "--overwrite",
          `namespace/${off.name}`,
          "native-sidecars/mode=convert-pods",
        ]);
        expect(await endOf(off, "task")).toBe("Complete");
      });

      test("fails a Pod whose moved sidecar keeps exiting", async ({ expect }) => {
        const space = await it.namespace();
        const startupProbe = { tcpSocket: { port: 1 }, periodSeconds: 1, failureThreshold: 600 };
        const initContainers = [native(busybox("proxy", "exit 1", { startupProbe }))];
        const annotations = { "native-sidecars/converted": "proxy" };
        await space.apply(oneTry("task", [work], { initContainers, annotations }));
        expect(await endOf(space, "task")).toBe("Failed");
        expect(await firstEvent(space, "task")).toMatchObject({ message: expect.stringContaining("keeps exiting") });
      });

      test("a copy of a finished Pod runs, and is finished in its turn", async ({ expect }) => {
        const space = await it.namespace();
        const mark = { "native-sidecars/finished": "Succeeded" };
        const annotations = { ...mark, "native-sidecars/helpers": "helper" };
        await space.apply(pod([busybox("work", "exit 3"), helper], { labels: mark, annotations }));
        const stopped = async () => stateOf(await space.get("pod", "task"), "helper")?.terminated;
        await until("the helper to stop", stopped);
        expect((await space.get("pod", "task")).status.phase).toBe("Failed");
        expect(await eventsOf(space, "task")).toMatchObject([{ type: "Warning", involvedObject: { kind: "Pod" } }]);
      });
    });

    test("every index runs once, with two watchers, one of them killed, and the kubelet killed", async () => {
      const space = await it.namespace();
      const second = await it.installation.start(...FLAGS);
      const { pods, result } = await startIndexed(it.cluster, space, { completions: 20, parallelism: 5 });
      const finished = async () => (await pods()).filter(({ status }) => status.phase === "Succeeded").length;
      await until("the first Pods to be finished", async () => (await finished()) >= 3);
      await Promise.all([it.watcher.stop("SIGKILL"), second.stop()]);

      // These hang while no watcher runs, and are finished while the kubelet is away but its Lease is still fresh.
      const isHung = (one) => one.status.phase === "Running" && stateOf(one, "work").terminated;
      const hung = await until("a Pod to hang", async () => (await pods()).find(isHung));
      await withoutKubelet(it.cluster, async () => {
        await renewLease(it.cluster, 300);
        it.watcher = await it.installation.start(...FLAGS);
        const phase = async () => (await space.get("pod", hung.metadata.name)).status.phase;
        await until("it to be finished", async () => (await phase()) === "Succeeded");
      });
      expect(await result()).toEqual(eachOnce(20));
      expect([...second.log, ...it.watcher.log].filter(({ level }) => level !== "info")).toEqual([]);
    });
  });

  describe("on 1.30", () => {
    const it = useWatcher("kube-1.30");
    beforeAll(() => it.cluster.kubectl(["apply", "-f", POLICY]));

    describe.concurrent("with the policy", () => {
      testStopping(it);

      test("every index runs once", async ({ expect }) => {
        const { result } = await startIndexed(it.cluster, await it.namespace(), { completions: 6, parallelism: 3 });
        expect(await result()).toEqual(eachOnce(6));
      });

      test("on a node with room for four, no Pod is refused", { timeout: 480_000 }, async ({ expect }) => {
        const [resources] = await Promise.all([roomFor(it.cluster, 4, "cpu"), loadSlowHelper(it.cluster)]);
        const result = await startCompeting(it.cluster, await it.namespace(), { completions: 9, resources });
        expect(await result()).toEqual(unharmed(9));
      });
    });
  });
});
