// Control planes of their own, with no node: the oldest that is supported, and one that is too old.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { connect, until } from "./support/cluster.js";
import { cronJob, dryRun, isConverted, job, WORK } from "./support/install-objects.js";
import { startCluster, tools } from "./support/local-cluster.js";
import { ROOT, startWebhook } from "./support/webhook.js";

/** Starts the control plane of that set of tools, and the webhook beside it, for the tests of one `describe`. */
function useControlPlane(set) {
  const plane = {};
  let stop;
  beforeAll(async () => {
    const started = await startCluster({ set, node: false });
    stop = started.stop;
    const cluster = connect(started.folder);
    // Its own kubectl may be too old for `wait --for=create`, and Jobs need no service account here.
    const namespace = async (mode) => {
      const metadata = { name: mode, labels: { "native-sidecars/mode": mode } };
      await cluster.kubectl(["create", "-f", "-"], { apiVersion: "v1", kind: "Namespace", metadata });
      return { kubectl: (args, input) => cluster.kubectl(["-n", mode, ...args], input) };
    };
    Object.assign(plane, { cluster, convert: await namespace("convert"), enforce: await namespace("enforce") });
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

const installChart = ({ cluster }) =>
  cluster.run(join(tools("kube"), "helm"), ["install", "a", join(ROOT, "manifests/chart"), "-n", "kube-public"]);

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
      await cluster.kubectl(["label", "namespace/convert", "native-sidecars/mode-"]);
      await until("the CronJob to be as written", async () => !isConverted(await apply()));
      await cluster.kubectl(["label", "namespace/convert", "native-sidecars/mode=convert"]);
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

    test("accepts the chart", async () => {
      await plane.webhook.stop();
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
