// `check` and `fix` beside the programs that they are used with.
import { spawn } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { freePort } from "../../scripts/start-server.js";
import { CLI, commitAll } from "../cli/support.js";
import { SPELLINGS } from "../yaml/spellings.js";
import { BLOCKED, CONVERTED, valuesOf } from "../support/files.js";
import { until } from "./support/cluster.js";
import { tools } from "./support/local-cluster.js";
import { folderWith, output, PATH, run } from "./support/run-tools.js";

const HELM_3 = join(tools("helm-3"), "helm");

/** Only the first keeps the proxy from being a helper. */
const TWO_CONFIGS = { "a.yaml": "work: [{name: db}]\n", "b.yaml": "work: [{name: other}]\n" };

const check = async (input) =>
  JSON.parse((await run("node", [CLI, "check", "-", "--format", "json"], { input })).stdout);
const throughKubectl = (format, input) =>
  output("kubectl", ["label", "--local", "-f", "-", "absent-", "-o", format], { input });

describe.concurrent("kubectl", () => {
  test.each(Object.entries(SPELLINGS))("reads %s as we do", async (_, [text, value]) => {
    const printed = await throughKubectl(
      "json",
      `apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n${text}`,
    );
    expect(JSON.parse(printed).a).toEqual(value);
  });

  test.each(["yaml", "json"])("prints %s that check reads", async (format) => {
    const { workloads } = await check(await throughKubectl(format, BLOCKED));
    expect(workloads.map(({ findings }) => findings.length)).toEqual([1]);
  });
});

test("kustomize's output is checked", async () => {
  const folder = folderWith({
    "job.yaml": BLOCKED,
    "kustomization.yaml": "namePrefix: prod-\nresources: [job.yaml]\n",
  });
  const { workloads } = await check(await output("kustomize", ["build", folder]));
  expect(workloads).toMatchObject([{ name: "prod-migrate", findings: [{ container: "db" }] }]);
});

describe("Helm", () => {
  const chart = folderWith({
    "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "templates/job.yaml": BLOCKED.replace("migrate", "{{ .Release.Name }}"),
  });
  const bin = folderWith();
  symlinkSync(CLI, join(bin, "native-sidecars"));
  const env = { PATH: bin + delimiter + PATH, HELM_DATA_HOME: folderWith() };
  const template = (helm, ...flags) => output(helm, ["template", "migrate", chart, ...flags], { env });

  test("its output is checked, with the template's name", async () => {
    const { workloads } = await check(await template("helm"));
    expect(workloads).toMatchObject([{ source: "shop/templates/job.yaml", findings: [{ line: 14 }] }]);
  });

  test.for(["helm", HELM_3])("%s takes fix as a post-renderer", async (helm, { skip }) => {
    skip(helm === HELM_3 && !existsSync(helm), "install-tools has not installed Helm 3");
    const isThree = (await output(helm, ["version", "--short"])).startsWith("v3");
    if (!isThree) await output(helm, ["plugin", "install", resolve("helm-plugin")], { env });
    const flags = [
      "--post-renderer",
      "native-sidecars",
      ...(isThree ? ["--post-renderer-args=fix", "--post-renderer-args=--allow-empty"] : []),
    ];
    expect(valuesOf(await template(helm, ...flags))).toEqual(valuesOf(CONVERTED));
    const configs = ["a.yaml", "b.yaml"].map((name) => `--post-renderer-args=--config=${name}`);
    const cwd = folderWith(TWO_CONFIGS);
    const configured = await output(helm, ["template", "migrate", chart, ...flags, ...configs], { env, cwd });
    expect(valuesOf(configured)).toEqual(valuesOf(BLOCKED));
  });
});

describe("the GitHub Action", () => {
  const action = readFileSync("action.yml", "utf8");

  test("passes actionlint, as do the manual's workflows", async () => {
    const blocks = [...readFileSync("docs/reference/ci.md", "utf8").matchAll(/```yaml\n(on: .*?)```/gs)];
    expect(blocks).not.toEqual([]);
    const workflows = blocks.map(([, text], index) => [
      `.github/workflows/${index}.yml`,
      text.replace(/OWNER\/native-sidecars@\S+/, "./"),
    ]);
    const cwd = folderWith({ "action.yml": action, ...Object.fromEntries(workflows) });
    commitAll(cwd);
    expect(await run("actionlint", [], { cwd })).toMatchObject({ code: 0, stdout: "" });
  });

  function runAction(cwd, inputs) {
    const { inputs: declared, runs } = parse(action);
    const step = runs.steps.at(-1);
    const filled = Object.entries(step.env).map(([variable, text]) => {
      const [, name] = /inputs\.(\S+)/.exec(text);
      return [variable, inputs[name] ?? declared[name].default];
    });
    const env = { ...Object.fromEntries(filled), GITHUB_ACTION_PATH: resolve("."), GITHUB_WORKSPACE: "." };
    return run("bash", ["-euo", "pipefail", "-c", step.run], { cwd, env });
  }

  test("annotates the line", async () => {
    const cwd = folderWith({ "my jobs/a.yaml": BLOCKED, "b.yaml": CONVERTED });
    const result = await runAction(cwd, { paths: "my jobs\nb.yaml\n", strict: "true", against: "b.yaml" });
    expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining("::error file=my jobs/a.yaml,line=12,") });
  });

  test("adds up its configs", async () => {
    const cwd = folderWith({ ...TWO_CONFIGS, "job.yaml": BLOCKED });
    expect(await runAction(cwd, { paths: "job.yaml", config: "a.yaml\nb.yaml\n" })).toMatchObject({
      code: 0,
      stderr: "",
    });
  });

  test("renders a chart with values", async () => {
    const cwd = folderWith({
      "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
      "chart/templates/a.yaml": `{{ if and .Values.a .Values.b }}\n${BLOCKED}{{ end }}\n`,
      "my values.yaml": "a: 1\n",
    });
    const { stdout } = await runAction(cwd, { render: "true", values: "my values.yaml\n", set: "b=1" });
    expect(stdout).toContain("::error file=chart/templates/a.yaml,line=13,");
  });
});

describe.concurrent("installed outside the checkout", () => {
  const QUIET = ["--prefer-offline", "--no-audit", "--no-fund"];

  /** The project's files with no build, so that packing it cannot disturb the tests that run this one's. */
  async function copyOfProject() {
    const folder = folderWith();
    for (const file of (await output("git", ["ls-files", "-co", "--exclude-standard", "-z"]))
      .split("\0")
      .filter(Boolean)) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      cpSync(file, join(folder, file));
    }
    return folder;
  }

  const origins = {
    async "npm pack"(cwd) {
      symlinkSync(resolve("node_modules"), join(cwd, "node_modules"));
      return join(cwd, (await output("npm", ["pack", "--silent"], { cwd })).trim().split("\n").at(-1));
    },
    "a git URL"(cwd) {
      commitAll(cwd);
      return `git+file://${cwd}`;
    },
  };

  test.each(Object.keys(origins))("from %s, check, fix and serve run", async (origin) => {
    const cwd = folderWith({ "package.json": "{}", "job.yaml": BLOCKED, ".native-sidecars.yaml": "work: []\n" });
    await output("npm", ["install", ...QUIET, await origins[origin](await copyOfProject())], { cwd });
    const command = join(cwd, "node_modules/.bin/native-sidecars");
    expect(await run(command, ["check", "job.yaml"], { cwd })).toMatchObject({ code: 1, stderr: "" });
    await output(command, ["fix", "--write", "job.yaml"], { cwd });
    expect(readFileSync(join(cwd, "job.yaml"), "utf8")).toBe(CONVERTED);

    const [port, healthPort] = await Promise.all([freePort(), freePort()]);
    const flags = ["--host", "127.0.0.1", "--port", port, "--health-port", healthPort];
    const server = spawn(command, ["serve", ...flags], { cwd, stdio: "ignore" });
    try {
      const ready = () =>
        fetch(`http://127.0.0.1:${healthPort}/readyz`).then(
          ({ ok }) => ok,
          () => false,
        );
      await until("serve to be ready", ready, { seconds: 40 });
    } finally {
      server.kill("SIGKILL");
    }
  });
});
