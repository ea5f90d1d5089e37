// Where the watcher takes its modes from, and the state "switched off".
import { test } from "vitest";
import { ApiError } from "../../src/kube/api.ts";
import { PRIVATE, WORK } from "../support/objects.js";
import { published } from "../support/published.js";
import { eventually, fakeCluster, hungPod, namespace, WEBHOOKS } from "./support.js";

const ALONE = { "webhook.enabled": "false" };
const MARK = { "native-sidecars/switched-off": "true" };

test("alone, it goes by the labels and the published values", async ({ expect, onTestFinished }) => {
  const spaces = { legacy: "convert", quiet: "off", typo: "Convert", plain: undefined };
  const cluster = fakeCluster(
    published({ ...ALONE, defaultMode: "convert-pods", excludedNamespaces: "kube-system,legacy" }),
    ...Object.entries(spaces).flatMap(([name, mode]) => [namespace(name, mode), hungPod(name, { namespace: name })]),
  );
  cluster.remove(WEBHOOKS);
  const { metrics, stop } = await cluster.start({ onTestFinished });
  await eventually(() => expect(cluster.finished).toEqual(["plain Succeeded"]));
  const text = await metrics();
  expect(text).toContain("native_sidecars_switched_off 0");
  expect(text).not.toMatch(/"(legacy|quiet|typo)"/);
  await stop();
  expect(cluster.finished).toHaveLength(1);
});

test.for([
  ["deleting the webhooks", {}, (cluster) => cluster.remove(WEBHOOKS), (cluster) => cluster.put(WEBHOOKS)],
  ...[{}, ALONE].map((data) => [
    `the annotation, with ${JSON.stringify(data)},`,
    data,
    (cluster) => cluster.put(published(data, MARK)),
    (cluster) => cluster.put(published(data)),
  ]),
])("%s switches it off until that is undone", async ([, data, off, on], { expect, onTestFinished }) => {
  const cluster = fakeCluster(published(data));
  if (data === ALONE) cluster.remove(WEBHOOKS);
  const { metrics } = await cluster.start({ onTestFinished });
  off(cluster);
  cluster.put(hungPod("a"));
  const text = await metrics();
  expect(text).toMatch(/^native_sidecars_switched_off 1$/m);
  expect(text).toMatch(/watcher_pods 1\n[^]*watcher_queued_pods 0\n/);
  expect(cluster.finished).toEqual([]);
  on(cluster);
  await eventually(() => expect(cluster.finished).toEqual(["a Succeeded"]));
  expect(await metrics()).toContain("native_sidecars_switched_off 0");
});

test("an account that may not read the ConfigMap goes by the webhooks", async ({ expect, onTestFinished }) => {
  const cluster = fakeCluster(hungPod("a"));
  cluster.before = ({ path }) => {
    if (path.includes("kube-public")) throw new ApiError(403, {});
  };
  const { metrics } = await cluster.start({ onTestFinished });
  await eventually(() => expect(cluster.finished).toEqual(["a Succeeded"]));
  expect(await metrics()).toContain('errors_total{task="modes"} 0');
});

test.for([
  ["convert", true, false],
  ["convert", false, true],
  ["warn", true, true],
])("in mode %s with finish %s, an Event says who can run its command: %s", async ([mode, finish, says], context) => {
  const cluster = fakeCluster(namespace("shop", mode), hungPod("a", { containers: [WORK, PRIVATE] }));
  await cluster.start(context, { finish });
  const message = await eventually(() => cluster.events()[0].message);
  context.expect(message).toMatch(/: native-sidecars finish job\/parent -n shop --helpers \S+ --remember$/);
  context.expect(message.includes("which the role edit lacks")).toBe(says);
});
