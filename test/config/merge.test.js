import { join } from "node:path";
import { expect, test } from "vitest";
import { mergeConfigs } from "../../src/config/merge.ts";
import { loadConfigs } from "../../src/disk/config-files.ts";
import { cliFor } from "../../src/outcome/kubectl.ts";
import { folderWith } from "../support/files.js";

function load(files, onIgnoredEntries) {
  const folder = folderWith(files);
  return loadConfigs(
    Object.keys(files).map((name) => join(folder, name)),
    onIgnoredEntries,
  );
}

const configMap = (data) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: native-sidecars}\ndata:\n  ${data}\n`;

test("lists are joined without repeats, and the later setting wins", () => {
  const first = { helpers: [{ name: "a", role: "proxy" }], waitFor: true, rules: { a: "off", b: "off" } };
  const second = { helpers: [{ name: "b" }, { role: "proxy", name: "a" }], waitFor: false, rules: { b: "error" } };
  expect(mergeConfigs([first, second, { work: [{ name: "c" }] }])).toEqual({
    helpers: [{ name: "a", role: "proxy" }, { name: "b" }],
    work: [{ name: "c" }],
    waitFor: false,
    rules: { a: "off", b: "error" },
  });
  expect(first.helpers).toHaveLength(1);
});

test("an empty file or section takes nothing away", async () => {
  const config = await load({ a: "work: [{name: a}]\nrules: {never-completes: off}", b: "work:\nrules:\n", c: "" });
  expect(config).toEqual({ work: [{ name: "a" }], rules: { "never-completes": "off" } });
});

test("a mistake or an ignored entry is placed in its own file", async () => {
  await expect(load({ a: "work: []", b: "\nworks: []" })).rejects.toThrow(/\/b:2: the config has the unknown key/);
  const ignored = [];
  await load({ a: "helpers: [{name: a}]", b: 'helpers: [{name: "*"}]' }, (...it) => ignored.push(it.join(" ")));
  expect(ignored).toEqual([expect.stringContaining("/b helpers[0] is ignored")]);
});

test("a namespace's ConfigMap is a config too", async () => {
  const files = { a: "helpers: [{name: a}]", b: configMap("config.yaml: |\n    helpers: [{name: b}]") };
  expect(await load(files)).toEqual({ helpers: [{ name: "a" }, { name: "b" }] });
});

test.each([
  ['config.yaml: "waitFor: true"', ':5: the ConfigMap, config.yaml, line 1: the config has the unknown key "waitFor"'],
  ['config.yml: ""', "the ConfigMap has no key config.yaml"],
  ["config.yaml: {helpers: []}", "config.yaml: it must be text"],
])("a ConfigMap with %s is refused, as the cluster would not use it", async (data, message) => {
  await expect(load({ a: configMap(data) })).rejects.toThrow(message);
});

test("a printed command repeats every file", () => {
  expect(cliFor({ config: ["a.yaml", "b c.yaml"] })("why")).toBe(
    "native-sidecars why --config=a.yaml '--config=b c.yaml'",
  );
});
