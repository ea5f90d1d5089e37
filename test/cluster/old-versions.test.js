// Control planes of their own, with no node: the oldest that is supported, and one that is too old.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { connect, until } from "./support/cluster.js";
import { cronJob, dryRun, isConverted, job, WORK } from "./support/install-objects.js";
import { podOf } from "./support/jobs.js";
import { startCluster, tools } from "./support/local-cluster.js";
import { eventsOf, prepareForWatcher } from "./support/watcher.js";
import { ROOT, startWebhook } from "./support/webhook.js";

/** Starts the control plane of that set of tools, and the webhook beside it, for the tests of one `describe`. */
function useControlPlane(set) {
  const plane = {};
  let stop;
  beforeAll(async () => {
    const started = await startCluster({ set, node: false });
    stop = started.stop;
    const cluster = connect(started.folder);
    const [convert, enforce] = await Promise.all([cluster.namespace("convert"), cluster.namespace("enforce")]);
    Object.assign(plane, { cluster, convert, enforce });
    plane.webhook = await startWebhook(cluster, { args: ["--cluster"] });
  });
  afterAll(async () => {
    try {
      await plane.webhook?.stop();
    } finally {
      await stop?.();
    }
  });
  return plane;
}

const installChart = ({ cluster }, ...flags) =>
  cluster.run(join(tools("kube"), "helm"), [
    "install",
    "a",
    join(ROOT, "manifests/chart"),
    "-n",
    "kube-public",
    ...flags,
  ]);

async function expectStandingAside({ convert, enforce, webhook }, reason) {
  for (const namespace of [convert, enforce]) {
    expect(await dryRun(namespace)).toEqual({ converted: false, warnings: expect.stringContaining(reason) });
  }
  expect(webhook.log).toContainEqual(
    expect.objectContaining({ level: "warn", reason: expect.stringContaining(reason) }),
  );
  expect(await webhook.metrics()).toContain("native_sidecars_cluster_supported 0\n");
}

describe.skipIf(!inject("clusterFolder"))("old versions (need the local cluster's tools)", () => {
  describe("1.29", () => {
    const plane = useControlPlane("kube-1.29");

    test("converts, and evaluates every match condition", async () => {
      const { cluster, convert, enforce, webhook } = plane;
      expect((await dryRun(convert)).converted).toBe(true);
      expect(await webhook.metrics()).toContain("native_sidecars_cluster_supported 1\n");
      await expect(dryRun(enforce)).rejects.toThrow(/"validate-templates.enforce.native-sidecars" denied/);
      await enforce.kubectl(["apply", "-f", "-"], job("fine", [WORK], { suspend: true }));
      await enforce.kubectl(["label", "job/fine", "a=b"]);

      const apply = async () => {
        const source = cronJob("report", undefined, { suspend: true });
        return JSON.parse((await convert.kubectl(["apply", "-o=json", "-f", "-"], source)).stdout);
      };
      expect(isConverted(await apply())).toBe(true);
      await cluster.kubectl(["label", "namespace", convert.name, "native-sidecars/mode-"]);
      await until("the CronJob to be as written", async () => !isConverted(await apply()));
      await cluster.kubectl(["label", "namespace", convert.name, "native-sidecars/mode=convert"]);
    });

    test("stands aside for as long as one node is older", async () => {
      const status = { nodeInfo: { kubeletVersion: "v1.28.9" } };
      await plane.cluster.kubectl(["create", "-f", "-"], {
        apiVersion: "v1",
        kind: "Node",
        metadata: { name: "old" },
        status,
      });
      await until("the node to be noticed", () => plane.webhook.log.some(({ level }) => level === "warn"));
      await expectStandingAside(plane, "v1.28.9");
      await plane.cluster.kubectl(["delete", "node/old"]);
      await until("conversion", async () => (await dryRun(plane.convert)).converted, { every: 1500 });
    });

    test("has no admission policies, so a watcher that is told to finish only reports", async () => {
      const { cluster, webhook, convert: space } = plane;
      await webhook.stop();
      const installation = await prepareForWatcher(cluster, { holdsRoom: false });
      try {
        await space.apply(job("hung"));
        const { metadata } = await podOf(space, "hung");
        const containerStatuses = [
          { name: "work", state: { terminated: { exitCode: 0, finishedAt: "2020-01-01T00:00:00Z" } } },
          { name: "helper", state: { running: {} } },
        ];
        const patch = JSON.stringify({ status: { phase: "Running", containerStatuses } });
        await space.kubectl(["patch", "pod", metadata.name, "--subresource=status", "--type=merge", "-p", patch]);
        await installation.start("--finish");
        const { message } = await until("an Event", async () => (await eventsOf(space, "hung"))[0]);
        expect(message).toContain("is not in force");
        expect((await podOf(space, "hung")).status.phase).toBe("Running");
      } finally {
        await installation.remove();
      }
    });

    test("accepts the chart, but not with watcher.finish", async () => {
      const refusal = { code: 1, stderr: expect.stringContaining("needs Kubernetes 1.30") };
      expect(await installChart(plane, "--set=watcher.finish=true")).toMatchObject(refusal);
      expect(await installChart(plane)).toMatchObject({ code: 0 });
    });
  });

  describe("1.25", () => {
    const plane = useControlPlane("kube-1.25");

    test("the chart refuses it", async () => {
      expect(await installChart(plane)).toMatchObject({ code: 1, stderr: expect.stringContaining(">=1.29.0-0") });
    });

    test("a server that runs there anyway converts nothing, rejects nothing, and says why", async () => {
      await expectStandingAside(plane, "v1.25.3");
    });
  });
});
