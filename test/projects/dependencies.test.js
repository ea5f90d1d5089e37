import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { folderOf, readChart } from "../../src/projects/helm/dependencies.ts";
import { chartProjects } from "../../src/projects/helm/find.ts";
import { stageChart } from "../../src/projects/helm/stage.ts";
import { Workspace } from "../../src/projects/render/workspace.ts";
import { folderWith } from "../support/files.js";

const chart = (name, ...dependencies) => JSON.stringify({ name, dependencies });
const local = (name, more) => ({ name, repository: `file://../${name}`, ...more });
const appIn = (files) => readChart(new Workspace(), join(folderWith(files), "app"));

test.each([
  ["local", { "db/Chart.yaml": chart("db") }],
  ["vendored", { "db/Chart.yaml": chart("db"), "app/charts/db-1.2.0-rc.1.tgz": "" }],
  ["vendored", { "app/charts/any/Chart.yaml": chart("db") }],
  ["vendored", { "app/charts/renamed.tgz": "" }],
  ["missing", { "db/Chart.yaml": chart("another") }],
  ["missing", { "db/Chart.yaml": "name: [" }],
  ["missing", {}],
])("a dependency is %s beside %j", (place, files) => {
  expect(appIn({ "app/Chart.yaml": chart("app", local("db")), ...files }).dependencies).toMatchObject([{ place }]);
});

test("requirements.yaml lists them too, and an alias leads to the folder", () => {
  const requirements = JSON.stringify({ dependencies: [local("db", { alias: "store" })] });
  const app = appIn({
    "app/Chart.yaml": "name: app",
    "app/requirements.yaml": requirements,
    "db/Chart.yaml": "name: db",
  });
  expect(relative(app.folder, folderOf(app, "app/charts/store/templates/job.yaml"))).toBe("../db");
});

test("the copy has a local chart less what it ignores, and a schema less what is remote", () => {
  const remote = { $ref: "https://schemas.invalid/a.json" };
  const app = appIn({
    "app/Chart.yaml": chart("app", local("db"), local("db", { alias: "second" })),
    "app/values.schema.json": JSON.stringify({ required: ["a"], items: remote, oneOf: [remote, remote] }),
    "db/Chart.yaml": chart("db"),
    "db/.helmignore": "dump/\n",
    "db/dump/large.sql": "",
  });
  const copy = join(folderWith({}), "copy");
  stageChart(new Workspace(), app, copy, false);
  const [only, ...others] = readdirSync(join(copy, "charts"));
  expect([readdirSync(join(copy, "charts", only)), others]).toEqual([["Chart.yaml"], []]);
  expect(JSON.parse(readFileSync(join(copy, "values.schema.json"), "utf8"))).toEqual({ required: ["a"], items: {} });
});

test.each([
  [{ $schema: "https://schemas.invalid/dialect" }, {}],
  [
    { $id: "https://schemas.invalid/a.json", items: { $ref: "b.json" }, not: { $ref: "#/a" } },
    { $id: "https://schemas.invalid/a.json", items: {}, not: { $ref: "#/a" } },
  ],
])("the copy of the schema %j leaves Helm nothing to download", (schema, offline) => {
  const app = appIn({ "app/Chart.yaml": chart("app"), "app/values.schema.json": JSON.stringify(schema) });
  const copy = join(folderWith({}), "copy");
  stageChart(new Workspace(), app, copy, false);
  expect(JSON.parse(readFileSync(join(copy, "values.schema.json"), "utf8"))).toEqual(offline);
});

test("a chart's ignore file hides its own files, and none of a local chart's", () => {
  const app = appIn({
    "app/Chart.yaml": chart("app", local("db")),
    "app/.helmignore": "tests/\n",
    "app/tests/a.yaml": "",
    "db/Chart.yaml": chart("db", { name: "inner" }),
    "db/.helmignore": "charts/\n",
    "db/tests/a.yaml": "",
    "db/charts/inner/Chart.yaml": chart("inner"),
    "db/charts/inner/values.schema.json": '{"$ref": "https://schemas.invalid/a.json"}',
  });
  const copy = join(folderWith({}), "copy");
  stageChart(new Workspace(), app, copy, false);
  expect(readdirSync(copy)).toEqual(["Chart.yaml", "charts"]);
  expect(readdirSync(join(copy, "charts/native-sidecars-0"))).toEqual(["Chart.yaml", "tests"]);
});

async function rendered(files, named = ["app", "db"]) {
  const root = folderWith({
    ".git": "",
    "app/Chart.yaml": chart("app", local("db")),
    "db/Chart.yaml": chart("db"),
    ...files,
  });
  const projects = await chartProjects(new Set(named.map((name) => join(root, name))), {});
  return projects.map(({ file }) => relative(root, file).split("/")[0]);
}

test("a subchart is left to its parent, unless it is named alone or the config lists it", async () => {
  expect(await rendered({})).toEqual(["app"]);
  expect(await rendered({}, ["db"])).toEqual(["db"]);
  expect(await rendered({ ".native-sidecars.yaml": "charts: [{path: db}]" })).toEqual(["app", "db"]);
});

test("charts that depend on each other are both rendered", async () => {
  expect(await rendered({ "db/Chart.yaml": chart("db", local("app")) })).toEqual(["app", "db"]);
});

test("an entry of the config that names no chart is an error", async () => {
  await expect(rendered({ ".native-sidecars.yaml": "charts: [{path: ap}]" })).rejects.toThrow(
    ".native-sidecars.yaml: charts[0].path names no chart",
  );
});

test("a values file of the config that is missing is an error, also where a link leads to the chart", async () => {
  const root = folderWith({
    "real/app/Chart.yaml": chart("app"),
    "real/c.yaml": "charts: [{path: app, values: [prod.yaml]}]",
  });
  symlinkSync("real", join(root, "link"));
  const found = chartProjects(new Set([join(root, "link/app")]), { config: [join(root, "real/c.yaml")] });
  await expect(found).rejects.toThrow(/a values file that is not there: .*prod\.yaml/);
});
