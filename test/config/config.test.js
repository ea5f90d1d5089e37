import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { ROLES } from "../../src/catalog/roles.ts";
import { findConfig, loadConfig } from "../../src/disk/config-files.ts";
import { RULES } from "../../src/rules/rules.ts";
import { folderWith, valuesOf } from "../support/files.js";

const load = (text) => loadConfig(join(folderWith({ "c.yaml": text }), "c.yaml"));

test("the schema is valid, and knows every rule and role", () => {
  const schema = JSON.parse(readFileSync("config.schema.json", "utf8"));
  expect(new Ajv().validateSchema(schema)).toBe(true);
  expect(Object.keys(schema.properties.rules.properties).sort()).toEqual(RULES.map(({ id }) => id).sort());
  expect(schema.properties.helpers.items.properties.role.enum).toEqual(Object.keys(ROLES));
});

test("the manual's example loads", async () => {
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync("docs/reference/config.md", "utf8"));
  const [{ rules, ...rest }] = valuesOf(example);
  expect(await load(example)).toMatchObject(rest);
});

test("an empty file or section is no mistake, and an unquoted off is a severity", async () => {
  expect(await load("# nothing yet\n")).toEqual({});
  expect(await load("helpers:\n# - name: a\nwork:\ncontrollers:\nrules:\n")).toEqual({});
  expect(await load("rules:\n  never-completes: off\n")).toEqual({ rules: { "never-completes": "off" } });
});

test.each([
  ["work: []\nhelper: []\n", ':2: the config has the unknown key "helper"; the keys are helpers, '],
  ["helpers:\n- image: a\n- nme: b\n", ':3: helpers[1] has the unknown key "nme"'],
  ["helpers:\n- role: proxy\n", ":2: helpers[0] needs one of image, name"],
  ["helpers:\n- name: a\n  role: prxy\n", ":3: helpers[0].role must be one of mesh, "],
  ["work:\n- image: host:5000/a\n- image: a:1\n", ":3: work[1].image must be an image name with no tag"],
  ["controllers:\n- name: a\n  labels: [b]\n", ":2: controllers[0] needs the key policy"],
  ["rules:\n  blocking-helper: fatal\n", ":2: rules.blocking-helper must be one of error, warning, off"],
  ["rules:\n  __proto__: error\n", ':2: rules has the unknown key "__proto__"'],
  ["charts:\n- values: [a.yaml]\n", ":2: charts[0] needs the key path"],
  ["\nhelpers: a\n", ":2: helpers must be a list"],
  ["work: []\nwork: []\n", ':2: "work" is already set on line 1'],
  ["work: []\n---\nwork: []\n", ":3: a config has one document only"],
  ["work: []\nhelpers: [\n", ":2: broken YAML"],
])("%j is an error with its line", async (text, message) => {
  await expect(load(text)).rejects.toThrow(`c.yaml${message}`);
});

test("a missing file is named", async () => {
  await expect(loadConfig("absent.yaml")).rejects.toThrow("absent.yaml: cannot read the config: no such file");
});

test("the search stops at the top of the repository", () => {
  const folder = folderWith({ ".native-sidecars.yaml": "", "repo/.git": "", "repo/a/b": "", "plain/a/b": "" });
  expect(findConfig(join(folder, "plain/a"))).toBe(join(folder, ".native-sidecars.yaml"));
  expect(findConfig(join(folder, "repo/a"))).toBeUndefined();
});
