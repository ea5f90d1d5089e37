// A namespace's ConfigMap among the inputs of `check` and `fix`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runCheck } from "../../src/commands/check/run.ts";
import { runFix } from "../../src/commands/fix/run.ts";
import { configMapsIn, namespaceConfigFinder } from "../../src/manifests/config-maps.ts";
import { folderWith } from "../support/files.js";

const WORK = { name: "work", image: "example.com/work:1" };
const OWN = { name: "own", image: "example.com/own:1" };
const PROXY = { name: "db", image: "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.14.1" };
const HELPER = "helpers: [{name: own}]";

const job = (name, namespace, other = OWN) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name, namespace },
  spec: { template: { spec: { restartPolicy: "Never", containers: [WORK, other] } } },
});

const configMap = (namespace, text = HELPER, name = "native-sidecars") => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, namespace },
  data: { "config.yaml": text },
});

const textOf = (...objects) => objects.map((object) => JSON.stringify(object)).join("\n---\n");

function silence() {
  const spies = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, "write").mockReturnValue(true));
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  return spies[0];
}

/** Checks the files in the order given. `blocked` names the Jobs whose second container is a helper. */
async function check(files, configs = {}) {
  const folder = folderWith({ ...files, ...configs });
  const [paths, config] = [files, configs].map((some) => Object.keys(some).map((name) => join(folder, name)));
  const stdout = silence();
  const code = await runCheck(paths, { format: "json", mode: "enforce", config }, "");
  const { workloads, problems } = JSON.parse(stdout.mock.lastCall[0]);
  const blocked = workloads.filter(({ containers }) => containers[1].verdict === "helper").map(({ name }) => name);
  return { code, problems, blocked: blocked.sort() };
}

const JOBS = textOf(job("shop", "shop"), job("lab", "lab"), job("none"));

test.each([
  ["in an earlier file", { a: textOf(configMap("shop")), b: JOBS }],
  ["in a later file", { a: JOBS, b: textOf(configMap("shop")) }],
  ["later in the same file", { a: `${JOBS}\n---\n${textOf(configMap("shop"))}` }],
  ["in a List", { a: JOBS, b: textOf({ apiVersion: "v1", kind: "List", items: [configMap("shop")] }) }],
  ["twice", { a: textOf(configMap("shop")), b: JOBS, c: textOf(configMap("shop", `# again\n${HELPER}`)) }],
])("%s, it applies to its own namespace alone", async (_where, files) => {
  expect(await check(files)).toEqual({ code: 1, problems: [], blocked: ["shop"] });
});

test("with no namespace, it applies to the workloads that have none", async () => {
  expect((await check({ a: JOBS, b: textOf(configMap()) })).blocked).toEqual(["none"]);
});

test("a ConfigMap of another name or group is not read", async () => {
  const others = textOf(configMap("shop", HELPER, "other"), { ...configMap("shop"), apiVersion: "example.com/v1" });
  expect(await check({ a: JOBS, b: others })).toEqual({ code: 0, problems: [], blocked: [] });
});

test("it adds to every --config, and its work beats their helpers", async () => {
  const files = { a: JOBS, b: textOf(configMap("shop", "work: [{name: own}]")) };
  expect((await check(files, { first: HELPER, second: "waitFor: true" })).blocked).toEqual(["lab", "none"]);
});

test("a broken one is an error, and only annotations act in its namespace", async () => {
  const jobs = textOf(job("shop", "shop", PROXY), job("lab", "lab", PROXY));
  expect(await check({ a: jobs, b: `\n${textOf(configMap("shop", "works: []"))}` })).toMatchObject({
    code: 2,
    blocked: ["lab"],
    problems: [{ line: 2, severity: "error", message: expect.stringContaining('unknown key "works"') }],
  });
});

test("of several for one namespace the nearest applies, and none if two that differ are as near", async () => {
  const files = {
    "dev/job": textOf(job("dev", "shop")),
    "dev/config": textOf(configMap("shop")),
    "prod/config": textOf(configMap("shop", "")),
    "prod/job": textOf(job("prod", "shop")),
    "stage/job": textOf(job("stage", "shop", PROXY), job("stage-2", "shop")),
  };
  for (const entries of [Object.entries(files), Object.entries(files).reverse()])
    expect(await check(Object.fromEntries(entries))).toMatchObject({
      blocked: ["dev"],
      problems: [{ severity: "warning", message: expect.stringContaining("differs from the one in") }],
    });
});

test("a rendered one reaches other renderings only if it names its namespace", async () => {
  const found = [...configMapsIn({ file: "a/Chart.yaml", text: textOf(configMap(), configMap("shop")) }, true)];
  const lookupFor = await namespaceConfigFinder(found, expect.unreachable);
  const applies = (file, namespace) => lookupFor(file)({ metadata: { namespace } }) !== undefined;
  expect([applies("a/Chart.yaml"), applies("b/Chart.yaml"), applies("b/Chart.yaml", "shop")]).toEqual([
    true,
    false,
    true,
  ]);
});

test("fix moves the namespace's helper, and leaves what a later file calls work", async () => {
  const files = {
    "a.json": textOf(job("shop", "shop")),
    "b.json": textOf(job("shop-db", "shop", PROXY)),
    "c.json": textOf(job("lab", "lab")),
    "z.json": textOf(configMap("shop", `${HELPER}\nwork: [{name: db}]`)),
  };
  const folder = folderWith(files);
  silence();
  expect(await runFix([folder], { write: true })).toBe(0);
  const changed = Object.keys(files).filter((name) => readFileSync(join(folder, name), "utf8") !== files[name]);
  expect(changed).toEqual(["a.json"]);
});
