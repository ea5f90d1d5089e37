// A namespace's config that changes while the watcher runs.
import { test } from "vitest";
import { PROXY } from "../support/objects.js";
import { configMap, eventually, fakeCluster, hungPod, namespace } from "./support.js";

const PROXY_IS_WORK = `work: [{name: ${PROXY.name}}]`;
/** The watcher logs each version of this config that it parses. */
const logged = (more = "") => configMap(`helpers: [{image: "*"}]\n${more}`);
const parses = (log) => log.filter(({ msg }) => msg === "a config entry is ignored").length;

async function finishElsewhere(cluster, expect, name) {
  cluster.put(hungPod(name, { namespace: "lab" }));
  await eventually(() => expect(cluster.finished).toContain(`${name} Succeeded`));
}

test("of many quick edits only the last is parsed, and no Pod is finished by an earlier one", async ({
  expect,
  onTestFinished,
}) => {
  const cluster = fakeCluster(namespace("lab", "convert"));
  const { log } = await cluster.start({ onTestFinished });
  cluster.put(logged());
  await eventually(() => expect(parses(log)).toBe(1));

  for (let edit = 0; edit < 200; edit++) cluster.put(logged(`# ${edit}`));
  cluster.put(logged(PROXY_IS_WORK));
  cluster.put(hungPod("a"));
  await finishElsewhere(cluster, expect, "meanwhile");
  await eventually(() => expect(parses(log)).toBe(2));
  await finishElsewhere(cluster, expect, "later");
  expect(cluster.finished).not.toContain("a Succeeded");

  cluster.remove(logged());
  await eventually(() => expect(cluster.finished).toContain("a Succeeded"));
  expect(parses(log)).toBe(2);
});

test("a config that comes into force between the decision and the patch stops the finish", async ({
  expect,
  onTestFinished,
}) => {
  const cluster = fakeCluster(namespace("lab", "convert"));
  const { log } = await cluster.start({ onTestFinished });
  cluster.before = async ({ query }) => {
    if (!query?.dryRun) return;
    cluster.before = undefined;
    cluster.put(logged(PROXY_IS_WORK));
    await eventually(() => expect(parses(log)).toBe(1));
  };
  cluster.put(hungPod("a"));
  await eventually(() => expect(parses(log)).toBe(1));
  await finishElsewhere(cluster, expect, "later");
  await finishElsewhere(cluster, expect, "last");
  expect(cluster.finished).not.toContain("a Succeeded");
});
