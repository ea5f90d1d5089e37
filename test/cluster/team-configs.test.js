// What a team's own config can and cannot do, with the webhook and a watcher that finishes.
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { job, PROXY, sidecarsOf, WORK } from "../support/workloads.js";
import { connect, until } from "./support/cluster.js";
import { busybox, endOf, IDLE, podOf, stateOf } from "./support/jobs.js";
import { eventsOf, POLICY, prepareForWatcher } from "./support/watcher.js";
import { startWebhook } from "./support/webhook.js";

const cluster = connect(inject("clusterFolder"));
const work = busybox("work", "echo done");
const companion = busybox("companion", 'eval "$RUN"', { env: [{ name: "RUN", value: IDLE }] });

const configMap = (text) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "native-sidecars" },
  data: { "config.yaml": text },
});
const dryRun = (space, object) => space.attempt(["create", "--dry-run=server", "-o=json", "-f", "-"], object);
const moved = async (space) => sidecarsOf(JSON.parse((await dryRun(space, job([WORK, PROXY]))).stdout)).join();

const namespaces = [];
let installation, watcher, webhook;

async function namespaceWith(config, mode = "convert") {
  const space = await cluster.namespace(mode);
  namespaces.push(space);
  await space.kubectl(["create", "-f", "-"], configMap(config));
  return space;
}

beforeAll(async () => {
  if (!cluster.folder) return;
  installation = await prepareForWatcher(cluster);
  await cluster.kubectl(["apply", "-f", POLICY]);
  [webhook, watcher] = await Promise.all([
    startWebhook(cluster, { args: ["--cluster", "--watcher-finishes"] }),
    installation.start("--finish", "--delay-seconds=1"),
  ]);
});

afterAll(async () => {
  await webhook?.stop();
  await installation?.remove();
  await cluster.kubectl(["delete", "--ignore-not-found", "-f", POLICY]);
  await Promise.all(namespaces.map((space) => space.remove()));
});

const onLocalCluster = test.skipIf(!cluster.folder).concurrent;

onLocalCluster(
  "a Job with a move: false helper is admitted with a warning and completes, but not in enforce",
  async () => {
    const config = "helpers: [{name: companion, move: false}]";
    const [shop, strict] = await Promise.all([namespaceWith(config), namespaceWith(config, "enforce")]);
    const rules = [{ action: "FailJob", onExitCodes: { operator: "In", values: [137] } }];
    const object = job([work, companion], { jobSpec: { podFailurePolicy: { rules } } });
    const untilRead = (space) =>
      until("the config", async () => (await dryRun(space, object)).stderr.includes("move: false"));
    await Promise.all([shop, strict].map(untilRead));
    expect((await dryRun(strict, object)).stderr).toContain("denied the request");

    const { stderr } = await shop.apply(object);
    expect(stderr).toMatch(/Warning: .*"companion" never exits, so the watcher will finish the Pod/);
    expect(stderr).toMatch(/Warning: .*podFailurePolicy rule 0 .* helper "companion"/);
    expect(await endOf(shop, "task")).toBe("Complete");
    const reasons = async () => (await eventsOf(shop, "task")).map(({ reason }) => reason);
    await until("the Event", async () => (await reasons()).includes("PodFinished"));
    expect(await reasons()).not.toContain("PodWillHang");
  },
);

onLocalCluster('an entry image: "*" gets an Event, and the slower work runs to its end', async () => {
  const shop = await namespaceWith('helpers: [{image: "*"}]');
  const event = await until("the Event", async () => (await eventsOf(shop, "native-sidecars"))[0]);
  expect(event).toMatchObject({ reason: "IgnoredConfigEntry", message: expect.stringContaining("helpers[0]") });
  await until("the watcher to say so", () => watcher.log.some(({ namespace }) => namespace === shop.name));

  const slow = busybox("slow", "", { command: ["awk", 'BEGIN { system("sleep 8"); print "stored" }'] });
  await shop.apply(job([work, slow]));
  expect(await endOf(shop, "task")).toBe("Complete");
  const pod = await podOf(shop, "task");
  expect([sidecarsOf(pod), stateOf(pod, "slow").terminated?.exitCode]).toEqual([[], 0]);
  expect((await shop.kubectl(["logs", pod.metadata.name, "-c", "slow"])).stdout).toBe("stored\n");
});

onLocalCluster(
  "of 200 quick edits few are parsed, the last takes effect, and other Jobs are converted meanwhile",
  async () => {
    const [busy, quiet] = await Promise.all([namespaceWith(""), namespaceWith("")]);
    // The ignored entry makes each process log every version that it parses.
    const large = `helpers:\n  - name: "*"\n${"  - { image: example.com/team/helper-1000 }\n".repeat(660)}`;
    const items = Array.from({ length: 200 }, (_, edit) =>
      configMap(`${large}${edit === 199 ? "work: [{name: db}]" : `# ${edit}`}`),
    );

    const start = Date.now();
    let isEditing = true;
    const editing = busy
      .kubectl(["replace", "--validate=false", "-f", "-"], { apiVersion: "v1", kind: "List", items })
      .finally(() => (isEditing = false));
    while (isEditing) expect(await moved(quiet)).toBe("db");
    await editing;
    await until("the last version", async () => (await moved(busy)) === "");

    for (const { log } of [webhook, watcher]) {
      const parsed = log.filter(({ namespace, msg }) => namespace === busy.name && msg === "a config entry is ignored");
      expect(parsed.length).toBeGreaterThan(0);
      expect(parsed.length).toBeLessThanOrEqual((Date.now() - start) / 1000 + 1);
    }
  },
);
