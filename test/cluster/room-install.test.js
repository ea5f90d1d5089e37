// The placeholders through an installation's life: Helm's objects, with the watcher run beside the cluster on the chart's
// account. The tests build on each other.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { checkOutRelease } from "../release/support/build.js";
import { connect, until } from "./support/cluster.js";
import { loadSlowHelper, placeholdersOf, startHung, untilReleased } from "./support/full-node.js";
import { nodeFolder, startIndexed } from "./support/indexed.js";
import { stateOf } from "./support/jobs.js";
import { kubeconfigOf, PLACEHOLDERS, startWatcher, untilRoomCanBeHeld } from "./support/watcher.js";
import { cronJob } from "./support/install-objects.js";
import { ROOT } from "./support/webhook.js";

const cluster = connect(inject("clusterFolder"));

/** The shell blocks of one section of the manual. */
function commandsOf(page, heading) {
  const text = readFileSync(join(ROOT, "docs/reference", page), "utf8");
  const section = text.split(/^## /m).find((one) => one.startsWith(heading));
  return [...section.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
}

describe.skipIf(!cluster.folder)("placeholders and the installation (needs the local node)", () => {
  const namespaces = [];
  let home;
  let watcher;

  const helm = (...args) => cluster.must("helm", ["-n", home.name, ...args]);
  const upgrade = (...flags) =>
    helm("upgrade", "native-sidecars", join(ROOT, "manifests/chart"), "--reset-then-reuse-values", ...flags);

  const install = (root) =>
    helm(
      "install",
      "native-sidecars",
      join(root, "manifests/chart"),
      "--set=replicas=0,watcher.replicas=0,watcher.finish=true",
    );

  async function start() {
    const [kubeconfig] = await Promise.all([kubeconfigOf(cluster, home), untilRoomCanBeHeld(cluster)]);
    watcher = await startWatcher(cluster, [`--kubeconfig=${kubeconfig}`, "--finish", "--delay-seconds=1"]);
  }

  async function namespace() {
    namespaces.push(await cluster.namespace("convert"));
    return namespaces.at(-1);
  }

  /** A finished Pod whose helper has yet to stop. */
  async function inMidFinish() {
    const space = await namespace();
    const hung = await startHung(cluster, space);
    await until("the finish", async () => (await hung.read()).status.phase === "Succeeded");
    expect(await placeholdersOf(cluster, space)).toHaveLength(1);
    return { space, hung };
  }

  beforeAll(async () => {
    const release = await checkOutRelease("e71b695");
    [home] = await Promise.all([cluster.namespace(), loadSlowHelper(cluster)]);
    await install(release).finally(() => rmSync(release, { recursive: true }));
  });

  afterAll(async () => {
    await Promise.all(namespaces.map((one) => one.remove()));
    await watcher?.stop();
    await helm("uninstall", "native-sidecars", "--ignore-not-found", "--wait");
    await home.remove();
  });

  test("an upgrade from the last release brings them, with no new value", async () => {
    await upgrade();
    await start();
    const { space, hung } = await inMidFinish();
    hung.letStop();
    await untilReleased(cluster, space);
  });

  test.for([
    ["the webhooks", /delete mutatingwebhookconfigurations/],
    ["the right to finish", /delete clusterrolebinding/],
  ])("the emergency command that deletes %s leaves none", async ([, pattern]) => {
    const { space, hung } = await inMidFinish();
    await cluster.must("sh", ["-ec", commandsOf("outages.md", "In an emergency").find((one) => pattern.test(one))]);
    expect(await placeholdersOf(cluster, space)).toHaveLength(1);
    hung.letStop();
    await untilReleased(cluster, space);
    await upgrade();
  });

  test("the webhook is not taken from a converted CronJob, and the watcher alone has an emergency command", async () => {
    const converted = cronJob("converted", undefined, { suspend: true });
    converted.spec.jobTemplate.spec.template.metadata = { annotations: { "native-sidecars/converted": "helper" } };
    const owner = await namespace();
    await owner.apply(converted);
    await expect(upgrade("--set=webhook.enabled=false")).rejects.toThrow(/is stored converted.*revert -A/);
    await owner.kubectl(["delete", "cronjob/converted"]);
    await upgrade("--set=webhook.enabled=false");
    expect((await cluster.get("validatingwebhookconfigurations")).items).toEqual([]);

    const { space, hung } = await inMidFinish();
    const command = commandsOf("outages.md", "In an emergency").find((one) => one.includes("switched-off=true"));
    await cluster.must("sh", ["-ec", command]);
    const isOff = async () => /^native_sidecars_switched_off 1$/m.test(await watcher.metrics());
    await until("it to be switched off", isOff);
    hung.letStop();
    await untilReleased(cluster, space);

    await upgrade("--set=webhook.enabled=true");
    expect(await isOff()).toBe(true);
    await cluster.must("sh", ["-ec", command.replace("=true", "-")]);
    await until("it to be on again", async () => !(await isOff()));
  });

  test("the documented uninstall waits for the finishes under way, so no index runs twice, and leaves none", async () => {
    const busy = await namespace();
    const [{ hung }, indexed] = await Promise.all([
      inMidFinish(),
      startIndexed(cluster, busy, { completions: 40, parallelism: 4 }),
    ]);
    const finished = async () =>
      (await indexed.pods()).filter(({ metadata }) => metadata.labels["native-sidecars/finished"]);
    await until("the Job to be under way", async () => (await finished()).length > 0);

    const [stopFinishing] = commandsOf("installation.md", "Uninstall").filter((one) => one.includes("kubectl wait"));
    const stopping = cluster.must("sh", ["-ec", stopFinishing]).then(() => hung.read());
    const isWaiting = async () =>
      (await cluster.must("busybox", ["ps"])).stdout.match(/^\s*\d+ \S+\s+(\d+:\d+ )?kubectl wait/m);
    await until("it to wait", isWaiting, { every: 1000 });
    hung.letStop();
    expect(stateOf(await stopping, "db").terminated).toMatchObject({ exitCode: 143 });

    await helm("uninstall", "native-sidecars", "--wait");
    await cluster.kubectl(["wait", "--for=delete", `namespace/${PLACEHOLDERS}`, "--timeout=90s"]);
    const runs = nodeFolder(cluster, `indexed-${busy.name}`).lines("runs");
    expect(runs).toEqual([...new Set(runs)]);
    expect(new Set((await finished()).map(({ status }) => status.phase))).toEqual(new Set(["Succeeded"]));
  });

  test("an uninstall that does not wait leaves none either", async () => {
    await Promise.all([watcher.stop(), ...namespaces.splice(0).map((one) => one.remove())]);
    await install(ROOT);
    await start();
    const { space, hung } = await inMidFinish();
    await watcher.stop("SIGKILL");
    await helm("uninstall", "native-sidecars");
    await untilReleased(cluster, space);
    hung.letStop();
  });
});
