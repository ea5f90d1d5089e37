// Writes recorded/COMMIT/ from a built copy of a release. It needs what the cluster tests need. To pin a release, add
// it to RELEASES in support/build.js, write a config.yaml with all its keys into that folder, and run:
//
//   git worktree add ../release COMMIT && (cd ../release && npm ci)
//   RELEASE=../release npx vitest run --config test/release/record.config.js
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { connect, until } from "../cluster/support/cluster.js";
import { busybox, endOf, IDLE, stateOf } from "../cluster/support/jobs.js";
import { startCluster } from "../cluster/support/local-cluster.js";
import { startWebhook } from "../cluster/support/webhook.js";
import { job } from "../support/objects.js";
import { APPLIED, AWAITED } from "./support/cronjobs.js";
import { effectOfConfig, outcomesOf } from "./support/effects.js";
import { KEY_FIELDS, pemOf } from "./support/keys.js";
import { offeredBy, PARTS } from "./support/offers.js";
import { recordedPath } from "./support/stored.js";

if (!process.env.RELEASE) throw new Error("set RELEASE to a built copy of the release");
const root = resolve(process.env.RELEASE);
const release = execFileSync("git", ["rev-parse", "HEAD"], { cwd: root, encoding: "utf8" }).slice(0, 7);

const write = (name, value) =>
  writeFileSync(recordedPath(release, `${name}.json`), `${JSON.stringify(value, null, 1)}\n`);

async function cronJobsIn(cluster) {
  const { stop } = await startWebhook(cluster, { root, args: ["--cluster"] });
  try {
    const spaces = [await cluster.namespace("convert"), await cluster.namespace()];
    const all = [];
    for (const { source, flags } of [...APPLIED, ...AWAITED]) {
      const stored = spaces.map(async ({ name, apply }) => {
        const { stdout } = await apply(source, ...flags, "--show-managed-fields", "-o=json");
        return JSON.parse(stdout.replaceAll(name, "shop"));
      });
      const [converted, twin] = await Promise.all(stored);
      all.push({ name: source.metadata.name, converted, twin });
    }
    return all;
  } finally {
    await stop();
  }
}

async function secretIn(cluster) {
  const flags = ["--host=127.0.0.1", "--port=0", "--health-port=0", "--cert-secret=default/native-sidecars-tls"];
  const program = ["--import", join(import.meta.dirname, "support/named-keys.js"), join(root, "dist/cli/main.js")];
  const child = cluster.start(process.execPath, [...program, "serve", ...flags], { detached: true });
  try {
    const find = async () => (await cluster.get("secrets")).items.find(({ data }) => data?.["tls.crt"]);
    const secret = await until("the Secret", find, { seconds: 30 });
    for (const field of KEY_FIELDS) {
      expect(atob(secret.data[field])).toBe(pemOf(field));
      delete secret.data[field];
    }
    return secret;
  } finally {
    process.kill(-child.pid, "SIGTERM");
    await once(child, "close");
  }
}

/** Two Jobs with a private helper, before and after `finish --remember`. */
async function finishedIn(cluster) {
  await cluster.kubectl(["apply", "-f", join(root, "manifests/finish/hold-phase.yaml")]);
  const space = await cluster.namespace();
  const inShop = (value) => JSON.parse(JSON.stringify(value).replaceAll(space.name, "shop"));
  const snapshot = async () => inShop(JSON.parse((await space.kubectl(["get", "jobs,pods", "-o=json"])).stdout).items);
  const helper = busybox("companion", 'eval "$RUN"', { env: [{ name: "RUN", value: IDLE }] });
  const scripts = { fails: "exit 3", succeeds: "echo result" };
  for (const [name, text] of Object.entries(scripts))
    await space.apply(
      job([busybox("work", text), helper], { name, jobSpec: { backoffLimit: 0 }, terminationGracePeriodSeconds: 2 }),
    );
  const untilBoth = (container, state) =>
    until(
      `${container} to be ${state}`,
      async () => {
        const { items } = await space.get("pods");
        return items.filter((pod) => stateOf(pod, container)?.[state]).length === 2;
      },
      { seconds: 240 },
    );

  await untilBoth("work", "terminated");
  await untilBoth("companion", "running");
  const hung = await snapshot();
  for (const name of Object.keys(scripts)) {
    const args = ["finish", `job/${name}`, "-n", space.name, "--helpers=companion", "--remember", "--write"];
    await cluster.must(process.execPath, [join(root, "dist/cli/main.js"), ...args]);
    await endOf(space, name);
  }
  await untilBoth("companion", "terminated");
  const finished = await snapshot();
  const outcomes = outcomesOf(await import(pathToFileURL(join(root, "dist/index.js")).href), finished);
  return { hung, finished, outcomes, configMap: inShop(await space.get("configmap", "native-sidecars")) };
}

test("what it stores", async () => {
  const { folder, stop } = await startCluster();
  onTestFinished(stop, 60_000);
  write("cronjobs", await cronJobsIn(connect(folder)));
  write("secret", await secretIn(connect(folder)));
  write("finished", await finishedIn(connect(folder)));
});

test("what it offers", async () => {
  const offered = {};
  for (const part of Object.keys(PARTS)) offered[part] = await offeredBy(root, part);
  write("offered", offered);
});

test("what its config does", async () => {
  write("config-effect", await effectOfConfig(root, recordedPath(release, "config.yaml")));
});
