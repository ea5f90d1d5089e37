import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BLOCKED, CONVERTED, folderWith, job, PROXY, valuesOf, writeFiles } from "../support/files.js";
import { check, CLI, cli, commitAll } from "./support.js";

const SUSPECT = BLOCKED.replace("name: db", "name: auth-sidecar").replace(PROXY, "example.com/auth-proxy:1");

describe("the command", () => {
  test("has help with examples, and the package's version", () => {
    for (const command of [[], ["check"], ["fix"]])
      expect(cli([...command, "--help"])).toMatchObject({ status: 0, stdout: expect.stringContaining("Examples:") });
    expect(cli(["--version"]).stdout.trim()).toBe(JSON.parse(readFileSync("package.json", "utf8")).version);
  });

  test.each([[["chekc"]], [["check", "--mode", "on"]], [["fix", "--write", "--diff"]], [["check", "absent.yaml"]]])(
    "exits 2 for %j",
    (args) => {
      expect(cli(args, { input: BLOCKED })).toMatchObject({ status: 2, stderr: expect.stringContaining("error") });
    },
  );

  test("keeps its exit code, and is quiet, when the reader goes away", async () => {
    const child = spawn(process.execPath, [CLI, "check", "-"]);
    child.stdout.destroy();
    child.stdin.end(BLOCKED);
    const [[code], stderr] = await Promise.all([once(child, "close"), child.stderr.toArray()]);
    expect([code, stderr]).toEqual([1, []]);
  });
});

describe("exit codes", () => {
  test.each([
    ["no finding", CONVERTED, [], 0],
    ["an error", BLOCKED, [], 1],
    ["a warning", SUSPECT, [], 0],
    ["a warning with --strict", SUSPECT, ["--strict"], 1],
    ["a duplicate key with --strict", `${CONVERTED}kind: Job\n`, ["--strict"], 1],
    ["an error in mode warn", BLOCKED, ["--mode", "warn"], 0],
    ["an error beside broken YAML", `${BLOCKED}---\na: [\n`, [], 2],
    ["an empty stdin", "\n", [], 2],
  ])("%s", (_, input, flags, status) => {
    expect(cli(["check", "-", ...flags], { input }).status).toBe(status);
  });

  test("no workload at all is said on stderr", () => {
    const result = check(["-"], { input: "apiVersion: v1\nkind: ConfigMap\n" });
    expect(result).toMatchObject({ status: 0, workloads: [], stderr: expect.stringContaining("no workloads found") });
  });

  test("mode convert says what it would move", () => {
    const result = cli(["check", "--mode", "convert"], { input: BLOCKED });
    expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining('would convert "db"') });
  });
});

describe("formats", () => {
  const rendered = `---\n# Source: shop/templates/job.yaml\n${BLOCKED}`;
  const run = (format) =>
    cli(["check", "a b,c.yaml", "--format", format], { cwd: folderWith({ "a b,c.yaml": rendered }), env: {} });

  test("text shows the place, the template and the source, with no colour in a pipe", () => {
    const { stdout } = run("text");
    expect(stdout).toContain('a b,c.yaml:14: error blocking-helper in Job "migrate" from shop/templates/job.yaml');
    expect(stdout).toContain("14 |       - name: db\n");
    expect(stdout).not.toContain("\u001b");
  });

  test("--verbose gives each container's verdict", () => {
    const { stdout } = cli(["check", "--verbose"], { input: BLOCKED });
    expect(stdout).toMatch(/"work" in containers is work.*\n {2}"db" in containers is helper: .+/);
  });

  test("JSON lists every container and finding", () => {
    expect(JSON.parse(run("json").stdout).workloads).toMatchObject([
      {
        file: "a b,c.yaml",
        line: 3,
        source: "shop/templates/job.yaml",
        kind: "Job",
        name: "migrate",
        containers: [
          { name: "work", list: "containers", verdict: "work" },
          { name: "db", list: "containers", verdict: "helper", evidence: expect.arrayContaining([expect.any(String)]) },
        ],
        findings: [
          { rule: "blocking-helper", severity: "error", container: "db", line: 14, remedy: expect.any(String) },
        ],
      },
    ]);
  });

  test("SARIF has the rule, the line and a valid URI", () => {
    const { version, runs } = JSON.parse(run("sarif").stdout);
    const [{ ruleIndex, level, locations }] = runs[0].results;
    expect([version, runs[0].tool.driver.rules[ruleIndex].id, level]).toEqual(["2.1.0", "blocking-helper", "error"]);
    expect(locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: "a%20b%2Cc.yaml" },
      region: { startLine: 14 },
    });
  });

  test("GitHub annotations escape their properties", () => {
    expect(run("github").stdout).toMatch(
      /^::error file=a b%2Cc.yaml,line=14,title=blocking-helper::Job "migrate".*\n$/,
    );
  });

  test.each(["text", "json", "sarif", "github"])("%s keeps hostile names as text", (format) => {
    const hostile = String.raw`"x\e[2J\x9b\u202e\n::error::y"`;
    const text = `# Source: \u001b[2J\n${BLOCKED.replace("migrate", hostile).replace("name: db", `name: ${hostile} # \u001b[2J`)}`;
    const cwd = folderWith({ "\u001b[2J\n::error::y.yaml": `${text}${hostile}: 1\n${hostile}: 2\n` });
    const { status, stdout, stderr } = cli(["check", ".", "--verbose", "--format", format], { cwd });
    expect(status).toBe(1);
    expect(stdout + stderr).not.toMatch(/(?!\n)\p{Cc}|\u202e|^::error::y/mu);
  });

  test("source lines hide env values and Secret data", () => {
    const [object] = valuesOf(BLOCKED);
    const { containers } = object.spec.template.spec;
    containers[1] = { env: [{ name: "KEY", value: "hunter2" }], ...containers[1] };
    const input = [
      JSON.stringify({ kind: "List", items: [object, { kind: "Secret", data: { a: "hunter2" } }] }),
      job(
        `containers:\n- {name: work}\n- env:\n  - value: |\n      hunter2\n    name: KEY\n  name: db\n  image: ${PROXY}\n`,
      ),
      job(`containers:\n- {name: work}\n- {name: db, x: &p hunter2, env: [{name: KEY, value: *p}], image: ${PROXY}}\n`),
    ].join("\n---\n");
    const { stdout } = cli(["check"], { input });
    expect(stdout.match(/\*\*\*/g).length).toBeGreaterThanOrEqual(3);
    expect(stdout).not.toContain("hunter2");
  });
});

describe("files", () => {
  const filesOf = ({ workloads }) => workloads.map(({ file }) => file);

  test("a folder is read by .gitignore, and what is not Kubernetes is passed over", () => {
    const cwd = folderWith({
      ".git/HEAD": "",
      ".gitignore": "build/\n*.gen.yaml\n",
      "k8s/.gitignore": "!kept.gen.yaml\n",
      "k8s/a.yml": CONVERTED,
      "k8s/b.json": JSON.stringify(valuesOf(CONVERTED)[0]),
      "k8s/kept.gen.yaml": CONVERTED,
      "k8s/other.gen.yaml": BLOCKED,
      "k8s/build/c.yaml": BLOCKED,
      "k8s/node_modules/d.yaml": BLOCKED,
      "k8s/stack.yaml": "Resources: !Ref other\n",
      "k8s/playbook.yaml": "{% if x %}\n- name: {{ y }}\n",
      "k8s/tsconfig.json": '{\n// comment\n"a": [}',
    });
    const result = check(["k8s", "k8s/a.yml"], { cwd });
    expect(filesOf(result)).toEqual(["k8s/a.yml", "k8s/b.json", "k8s/kept.gen.yaml"]);
    expect(result).toMatchObject({ status: 0, stderr: "" });
    expect(filesOf(check(["k8s/build"], { cwd }))).toEqual(["k8s/build/c.yaml"]);
    expect(filesOf(check(["**/*.{yml,json}", "--exclude", "b.*"], { cwd }))).toEqual(["k8s/a.yml"]);
  });

  test("a chart's templates are skipped in a folder, and refused by name", () => {
    const cwd = folderWith({
      "my chart/Chart.yaml": "name: c\n",
      "my chart/templates/job.yaml": job("", "{{ .Release.Name }}"),
    });
    const stderr = expect.stringContaining("render it first: helm template 'my chart' | native-sidecars check -");
    expect(check(["."], { cwd })).toMatchObject({ status: 0, stderr });
    expect(check(["my chart/templates/job.yaml"], { cwd })).toMatchObject({ status: 2, stderr });
    expect(check(["--only-manifests", "my chart/templates/job.yaml"], { cwd })).toMatchObject({ status: 0, stderr });
  });

  test("broken and oversized files are named, and the others are still reported", () => {
    const cwd = folderWith({ "a.yaml": "apiVersion: v1\nkind:\n\tc: 1\n", "b.yaml": "", "c.yaml": BLOCKED });
    truncateSync(join(cwd, "b.yaml"), 64 * 1024 * 1024 + 1);
    const result = check(["."], { cwd });
    expect([result.status, filesOf(result)]).toEqual([2, ["c.yaml"]]);
    expect(result.stderr).toMatch(/^a.yaml:3: error: broken YAML: a tab .*\nb.yaml: error: .*64 MiB\n$/);
  });

  test("an oversized stdin is refused", () => {
    const result = cli(["check", "-"], { input: Buffer.alloc(65 * 1024 * 1024, "#") });
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("64 MiB") });
  });

  test("each kind with a Pod template is found", () => {
    const jobSpec = valuesOf(BLOCKED)[0].spec;
    const lost = {
      template: { spec: { initContainers: [{ name: "db", image: PROXY }], containers: [{ name: "app" }] } },
    };
    const items = [
      { apiVersion: "v1", kind: "Pod", spec: jobSpec.template.spec },
      { apiVersion: "batch/v1", kind: "CronJob", spec: { jobTemplate: { spec: jobSpec } } },
      {
        apiVersion: "jobset.x-k8s.io/v1alpha2",
        kind: "JobSet",
        spec: { replicatedJobs: [{ template: { spec: jobSpec } }] },
      },
      { apiVersion: "keda.sh/v1alpha1", kind: "ScaledJob", spec: { jobTargetRef: jobSpec } },
      ...["Deployment", "StatefulSet", "DaemonSet"].map((kind) => ({ apiVersion: "apps/v1", kind, spec: lost })),
    ];
    const input = JSON.stringify({ kind: "List", items }, null, 2);
    const rulesOf = (text) =>
      check([], { input: text }).workloads.map(({ findings }) => findings.map(({ rule }) => rule));
    expect(rulesOf(input)).toEqual([...Array(4).fill(["blocking-helper"]), ...Array(3).fill(["lost-restart-policy"])]);
    expect(rulesOf(cli(["fix"], { input }).stdout)).toEqual(Array(7).fill([]));
  });
});

describe("the config", () => {
  const own = BLOCKED.replace(PROXY, "example.com/bridge:1");
  const config = "helpers:\n- image: example.com/bridge\n";

  test("is found above the manifest, or named", () => {
    const cwd = folderWith({ "team/.native-sidecars.yaml": config, "team/k8s/a.yaml": own, "z.yaml": own });
    const verdicts = (...flags) =>
      check([".", ...flags], { cwd }).workloads.map(({ containers }) => containers[1].verdict === "helper");
    expect(verdicts()).toEqual([true, false]);
    expect(verdicts("--config", "team/.native-sidecars.yaml")).toEqual([true, true]);
  });

  test("with a mistake stops the run", () => {
    const cwd = folderWith({ ".native-sidecars.yaml": `${config}helper: []\n` });
    const stderr = expect.stringContaining(".native-sidecars.yaml:3: ");
    expect(cli(["check"], { cwd, input: own })).toMatchObject({ status: 2, stderr });
  });
});

describe("--against", () => {
  const hide = (text, name) => text.replace(PROXY, "example.com/private:1").replace("migrate", name);
  const before = hide(CONVERTED, "migrate-20240101");
  const lost = hide(CONVERTED, "migrate-9f8e7d6").replace(/ *restartPolicy: Always\n/, "");
  const errorsOf = ({ workloads }) =>
    workloads[0].findings.filter((it) => it.severity === "error").map((it) => it.rule);

  test.each([
    ["lost its policy", lost, "lost-restart-policy"],
    ["went back to containers", hide(BLOCKED, "migrate-9f8e7d6"), "blocking-helper"],
  ])("finds a private sidecar that %s, in a moved and renamed Job", (_, after, rule) => {
    const cwd = folderWith({ "old/job.yaml": before, "old/broken.yaml": "containers: [\n" });
    commitAll(cwd);
    writeFiles(cwd, { "new/moved.yaml": after });
    expect(errorsOf(check(["new"], { cwd }))).toEqual([]);
    expect(errorsOf(check(["new", "--against", "old"], { cwd }))).toEqual([rule]);
    rmSync(join(cwd, "old"), { recursive: true });
    const result = check([join(cwd, "new"), "--against", "HEAD"]);
    expect([result.status, errorsOf(result)]).toEqual([1, [rule]]);
  });

  test("lets fix restore the policy", () => {
    const cwd = folderWith({ "old.yaml": before });
    expect(cli(["fix", "--against", "old.yaml"], { cwd, input: lost }).stdout).toBe(hide(CONVERTED, "migrate-9f8e7d6"));
  });

  test("says when there is nothing to compare with", () => {
    const cwd = folderWith({ "empty.yaml": "" });
    commitAll(cwd);
    const run = (against) => cli(["check", `--against=${against}`], { cwd, input: lost });
    expect(run("HEAD")).toMatchObject({ status: 0, stderr: expect.stringContaining("found no workload") });
    for (const against of ["absent", "--all"])
      expect(run(against)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("neither a path nor a git revision"),
      });
  });
});
