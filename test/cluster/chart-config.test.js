// The values `config` and `configFile`, with the real Helm. No cluster is used.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { parseConfig } from "../../src/config/parse.ts";
import { tools } from "./support/local-cluster.js";
import { folderWith, run } from "./support/run-tools.js";
import { ROOT } from "./support/webhook.js";

function template({ file = "", config = {}, helm = "helm" }) {
  const cwd = folderWith({ "file.yaml": file, "values.yaml": JSON.stringify({ config }) });
  const flags = ["--kube-version=1.30.0", "--set-file=configFile=file.yaml", "--values=values.yaml"];
  return run(helm, ["template", "a", join(ROOT, "manifests/chart"), ...flags], { cwd });
}

/** The config of each Deployment, from the annotation that every release's CLI reads. */
async function installed(options) {
  const { stdout, stderr } = await template(options);
  expect(stderr).toBe("");
  const deployments = parseAllDocuments(stdout)
    .map((document) => document.toJS())
    .filter(({ kind }) => kind === "Deployment");
  return deployments.map(({ spec }) =>
    parseConfig(spec.template.metadata.annotations["native-sidecars/config"], "cluster"),
  );
}

const FILE = `# A comment.
---
helpers:
  - {image: "a/b", command: [], args: ["8080", "on", "{{ .Values }}", "a\\n---\\nb"], role: proxy}
work:
  # - {name: a}
shipperSeconds: 0
rules: {suspected-helper: off, sidecar-order: error}
controllers: [{name: Tekton, policy: convert, labels: [a]}]
charts: [{path: shop}, {path: shop, values: [prod.yaml]}]
---
`;

describe.concurrent("configFile", () => {
  test.for(["helm", "helm-3"])("is installed as the CLI reads it, by %s", async (name) => {
    const helm = name === "helm" ? name : join(tools(name), "helm");
    const config = parseConfig(FILE, "cluster");
    expect(await installed({ file: FILE, helm })).toEqual([config, config]);
  });

  test("may hold nothing but comments", async () => {
    expect(await installed({ file: "# Nothing yet.\n" })).toEqual([{}, {}]);
  });

  test("is added to by config, and an entry that both have is kept once", async () => {
    const file =
      "helpers: [{name: a}, {name: b}]\nwaitFor: true\nrules: {sidecar-order: error, never-completes: error}";
    const config = { helpers: [{ name: "b" }, { name: "c" }], waitFor: false, rules: { "sidecar-order": false } };
    expect((await installed({ file, config }))[0]).toEqual({
      helpers: [{ name: "a" }, { name: "b" }, { name: "c" }],
      waitFor: false,
      rules: { "sidecar-order": "off", "never-completes": "error" },
    });
  });

  test("has a skipped controller's Pods sent, if it replaces that policy", async () => {
    const { stdout } = await template({ file: FILE });
    expect([stdout.includes("tekton.dev"), stdout.includes("argoproj.io")]).toEqual([false, true]);
  });

  test.for([
    ["helpers: [", "is not a YAML map"],
    ["- a", "is not a YAML map"],
    ["work: [{name: a}]\nwork: []", 'has the key "work" twice'],
    ["helpers: []\n---\nwork: [{name: a}]", "one document only"],
  ])("fails for the text %j", async ([file, message]) => {
    expect(parseConfig(file, "cluster")).toHaveProperty("line");
    expect(await template({ file })).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });
});

test.concurrent.for([
  [{ works: [] }, 'configFile has the unknown key "works"'],
  [{ helpers: [{ name: "a", rol: "proxy" }] }, 'configFile.helpers[0] has the unknown key "rol"'],
  [{ helpers: [{ name: "a", role: "proxi" }] }, "configFile.helpers[0].role must be one of mesh, vpn"],
  [{ helpers: [{ image: "a:1" }] }, "image must be an image name with no tag"],
  [{ helpers: [{ name: "a", args: [80] }] }, "args[0] must be of type string"],
  [{ work: [{ args: [] }] }, "configFile.work[0] needs one of image, name"],
  [{ work: [{ name: "" }] }, "name must not be empty"],
  [{ controllers: [{ name: "a", labels: ["a"] }] }, "needs the key policy"],
  [{ shipperSeconds: -1 }, "must be at least 0"],
])("the typo in %j fails helm template, in config and in configFile", async ([config, message]) => {
  const file = JSON.stringify(config);
  expect(parseConfig(file, "cluster")).toHaveProperty("line");
  expect(await template({ file })).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(await template({ config })).toMatchObject({ code: 1, stderr: expect.stringMatching(/schema[^]*config/) });
});
