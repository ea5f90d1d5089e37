// `doctor` and `revert` with the real webhook, and after it is gone.
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { LAST_APPLIED } from "../../src/convert/last-applied.ts";
import { connect, until } from "./support/cluster.js";
import { commandOn } from "./support/command.js";
import { cronJob, idler, job, SITUATIONS, work } from "./support/situations.js";
import { startWebhook } from "./support/webhook.js";

const cluster = connect(inject("clusterFolder"));
const { run, json } = commandOn(cluster);

const RESTRICTED = { "pod-security.kubernetes.io/enforce": "restricted" };
const APPLIES = { client: [], server: ["--server-side"] };
const pod = SITUATIONS["kill-switch"].spec.template.spec;
const templateOf = ({ spec }) => spec.jobTemplate.spec.template;

const namespaces = [];
let webhook, leftBehind;

async function namespace(...args) {
  const made = await cluster.namespace(...args);
  namespaces.push(made);
  return made;
}

/** A namespace with a converted CronJob for each way to apply. */
async function withConverted() {
  const made = await namespace("convert");
  for (const [name, flags] of Object.entries(APPLIES)) {
    await made.apply(cronJob(name, pod), ...flags);
    expect(templateOf(await made.get("cronjob", name)).spec.initContainers).toMatchObject([{ name: "web" }]);
  }
  return made;
}

/** The CronJobs are as the API server would have stored them, and a changed or removed helper applies. */
async function expectAsWritten(made) {
  const plain = ["create", "--dry-run=server", "-o", "json", "-n", "default", "-f", "-"];
  const written = templateOf(JSON.parse((await cluster.kubectl(plain, cronJob("plain", pod))).stdout));
  const [helper, main] = pod.containers;
  for (const [name, flags] of Object.entries(APPLIES)) {
    const stored = await made.get("cronjob", name);
    expect(templateOf(stored)).toEqual(written);
    if (name === "client")
      expect(templateOf(JSON.parse(stored.metadata.annotations[LAST_APPLIED])).spec).toEqual(
        templateOf(cronJob(name, pod)).spec,
      );
    const images = async (containers) => {
      const { stdout } = await made.apply(
        cronJob(name, { ...pod, containers }),
        ...flags,
        "--dry-run=server",
        "-o",
        "json",
      );
      return templateOf(JSON.parse(stdout)).spec.containers.map(({ image }) => image);
    };
    expect(await images([{ ...helper, image: "busybox:2" }, main])).toEqual(["busybox:2", "busybox"]);
    expect(await images([main])).toEqual(["busybox"]);
    await made.apply(cronJob(name, pod), ...flags);
  }
}

const statuses = ({ cronJobs }) => cronJobs.map(({ status }) => status);
const troubles = ({ checks }) => checks.filter(({ status }) => status !== "ok");

beforeAll(async () => {
  webhook = await startWebhook(cluster);
  leftBehind = await withConverted();
  await leftBehind.apply(job("migrate", { containers: [work, idler] }, { suspend: true }));
});

afterAll(async () => {
  await webhook?.stop();
  await Promise.all(namespaces.map((made) => made.remove()));
});

describe.concurrent("while the webhook is there", () => {
  test.for(["convert", "convert-pods", "enforce", "warn"])(
    "doctor passes in mode %s, and stores nothing",
    async (mode) => {
      const made = await namespace(mode, RESTRICTED);
      const report = await json("doctor", "-n", made.name);
      expect(troubles(report)).toEqual([]);
      expect(report.checks.filter(({ topic }) => topic === "canary")).toHaveLength(2);
      expect((await made.get("jobs,pods")).items).toEqual([]);
    },
  );

  test("doctor finds a mistyped mode", async () => {
    const { name } = await namespace("Convert");
    const report = await json("doctor");
    expect(troubles(report)).toMatchObject([{ status: "error", remedy: expect.stringContaining(`namespace/${name}`) }]);
    expect(report.code).toBe(1);
  });

  test.for(["convert-pods", "enforce", "off"])(
    "revert is blocked in mode convert, and works in mode %s",
    async (mode) => {
      const made = await withConverted();
      const blocked = await json("revert", "-n", made.name, "--write");
      expect([blocked.code, ...statuses(blocked)]).toEqual([1, "blocked", "blocked"]);

      await cluster.kubectl(["label", "--overwrite", `namespace/${made.name}`, `native-sidecars/mode=${mode}`]);
      expect(statuses(await json("revert", "-n", made.name, "--write"))).toEqual(["reverted", "reverted"]);
      await expectAsWritten(made);
    },
  );
});

describe("when it is not", () => {
  test("doctor sees that nothing answers, and the place of another webhook", async () => {
    const late = await cluster.get("mutatingwebhookconfiguration", "zz-native-sidecars");
    const other = { ...late, metadata: { name: "zzz-injector" } };
    // The same server, at a path that it does not serve.
    for (const { clientConfig } of late.webhooks) clientConfig.url = clientConfig.url.replace("/mutate/", "/absent/");
    await cluster.kubectl(["replace", "-f", "-"], late);
    await cluster.kubectl(["create", "-f", "-"], other);
    try {
      const found = await until("the change to take effect", async () => {
        const all = troubles(await json("doctor", "-n", leftBehind.name));
        return all.length > 2 && all;
      });
      expect(found.map(({ status, topic }) => `${status} ${topic}`)).toEqual([
        "warning order",
        "error canary",
        "error canary",
      ]);
    } finally {
      await cluster.kubectl(["delete", "-f", "-"], other);
    }
  });

  test("after an uninstall, a server-side apply fails until revert has run", async () => {
    await webhook.stop();
    webhook = undefined;
    expect((await run(["doctor"])).stdout).toContain("is not installed");
    const apply = (name = "server") =>
      leftBehind.attempt(["apply", ...APPLIES[name], "--dry-run=server", "-f", "-"], cronJob(name, pod));
    // kubectl's own copy of the source has the sidecar, so a client-side apply removes it.
    expect((await apply("client")).code).toBe(0);
    expect((await apply()).stderr).toContain("Duplicate value");

    const preview = await json("revert", "-n", leftBehind.name);
    expect(preview).toMatchObject({
      code: 0,
      jobs: [{ name: "migrate" }],
      cronJobs: [{ probes: ["web"] }, { probes: ["web"] }],
    });
    expect((await apply()).code).toBe(1);

    expect(statuses(await json("revert", "-n", leftBehind.name, "--write"))).toEqual(["reverted", "reverted"]);
    await expectAsWritten(leftBehind);
    expect((await json("revert", "-n", leftBehind.name)).cronJobs).toEqual([]);
  });
});
