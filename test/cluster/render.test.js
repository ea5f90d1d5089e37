// `--render` with the real helm and kustomize. No cluster is used.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLI } from "../cli/support.js";
import { HELPERS, jobTemplate, TEMPLATES, VALUES } from "../projects/charts.js";
import { ADDING, BASE, BREAKABLE, filesOf, mergePatch, UNAFFECTED } from "../projects/overlays.js";
import { job, PROXY, valuesOf } from "../support/files.js";
import { folderWith, output, run } from "./support/run-tools.js";

const cli = (cwd, ...args) => run(process.execPath, [CLI, ...args], { cwd });
const fix = (cwd, ...args) => cli(cwd, "fix", "--render", "--write", ...args);
const fixed = (cwd, ...args) => output(process.execPath, [CLI, "fix", "--render", "--write", ...args], { cwd });
const check = async (cwd, ...args) =>
  JSON.parse((await cli(cwd, "check", "--render", "--format=json", ...args)).stdout);
const read = (cwd, name) => readFileSync(join(cwd, name), "utf8");
const contentsOf = (cwd) =>
  readdirSync(cwd, { recursive: true }).flatMap((name) => (/\.\w+$/.test(name) ? [[name, read(cwd, name)]] : []));

const CHART = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";
const WORK = "containers:\n- name: work\n  image: example.com/work:1\n";
const chartWith = (lines, files = {}) =>
  folderWith({
    "Chart.yaml": CHART,
    "values.yaml": VALUES,
    "templates/_helpers.tpl": HELPERS,
    "templates/job.yaml": jobTemplate(lines),
    ...files,
  });

describe.concurrent("a chart", () => {
  const [[conditional]] = Object.values(TEMPLATES);

  test("check points at the template's line, and takes values", async () => {
    const cwd = chartWith(conditional, { "off.yaml": "proxy: {enabled: false}\n" });
    expect((await check(cwd)).workloads).toMatchObject([{ file: "templates/job.yaml", findings: [{ line: 15 }] }]);
    expect((await check(cwd, "templates/job.yaml", "--values=off.yaml")).workloads).toMatchObject([{ findings: [] }]);
    expect((await cli(cwd, "check", "--render", "--set=proxy.enabled=false")).code).toBe(0);
  });

  test("a namespace's ConfigMap that one chart renders applies to another chart and to a plain file", async () => {
    const inShop = job(`${WORK}- name: own\n  image: example.com/own:1\n`).replace(
      "metadata:",
      "$&\n  namespace: shop",
    );
    const cwd = folderWith({
      "a/Chart.yaml": CHART,
      "a/templates/job.yaml": inShop,
      "plain.yaml": inShop,
      "z/Chart.yaml": CHART,
      "z/templates/config.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: native-sidecars, namespace: {{ .Chart.Name }} }
data: {config.yaml: "helpers: [{name: own}]"}
`,
    });
    const blocked = { findings: [{ rule: "blocking-helper" }] };
    expect((await check(cwd)).workloads).toMatchObject([blocked, blocked]);
    await fixed(cwd);
    for (const name of ["a/templates/job.yaml", "plain.yaml"]) expect(read(cwd, name)).toContain("initContainers");
  });

  test.each(Object.entries(TEMPLATES))("fix moves a container with %s", async (_, [before, after]) => {
    const cwd = chartWith(before, { "templates/secret.yaml": "kind: Secret\nstringData:\n  a: x{{ randAlpha 9 }}\n" });
    await fixed(cwd);
    expect(read(cwd, "templates/job.yaml")).toBe(jobTemplate(after));
  });

  test("--remove-workarounds edits the script and the Pod in the template", async () => {
    const work = (last) =>
      `containers:\n- name: work\n  image: {{ .Chart.Name }}:1\n  command: [sh, -c]\n  args:\n  - |\n${last}    migrate\n`;
    const proxy = "- name: db\n  image: {{ .Values.proxy.image }}\n";
    const cwd = chartWith(`shareProcessNamespace: true\n${work("    trap 'pkill cloud-sql-proxy' EXIT\n")}${proxy}`);
    await fixed(cwd, "--remove-workarounds");
    expect(read(cwd, "templates/job.yaml")).toBe(
      jobTemplate(`initContainers:\n${proxy}  restartPolicy: Always\n${work("")}`),
    );
  });

  const FROM_VALUES = `${WORK}{{- with .Values.job.sidecars }}\n{{- toYaml . | nindent 6 }}\n{{- end }}\n`;
  const INIT =
    "{{- with .Values.job.extraInitContainers }}\ninitContainers:\n{{- toYaml . | nindent 6 }}\n{{- end }}\n";
  const files = {
    "values.yaml": "job: {}\n",
    "prod.yaml": `job:\n  sidecars:\n  # Private.\n  - name: db\n    image: ${PROXY}\n`,
  };

  test("a container from values goes to the key for init containers", async () => {
    const cwd = chartWith(INIT + FROM_VALUES, files);
    await fixed(cwd, "--values=prod.yaml");
    expect(read(cwd, "prod.yaml")).toBe(
      `job:\n  sidecars: []\n  extraInitContainers:\n  # Private.\n  - name: db\n    image: ${PROXY}\n    restartPolicy: Always\n`,
    );
  });

  test.each([
    ["it has no such key", FROM_VALUES, {}, "{{- with .Values.job.nativeSidecars }}"],
    [
      "a Deployment would change too",
      INIT + FROM_VALUES,
      { "templates/web.yaml": jobTemplate(INIT + WORK).replace("batch/v1\nkind: Job", "apps/v1\nkind: Deployment") },
      'of Deployment "release-name"',
    ],
    [
      "another chart would lose the container",
      INIT + FROM_VALUES,
      { "other/Chart.yaml": CHART, "other/templates/job.yaml": jobTemplate(FROM_VALUES) },
      'may also change the chart "other"',
    ],
    [
      "the edit is wrong with a condition off",
      `${WORK}{{- if .Values.job }}\n- name: db\n  image: ${PROXY}\n{{- else }}\n- name: db\n  image: example.com/db:1\n{{- end }}\n`,
      {},
      'when ".Values.job" is off',
    ],
  ])("nothing is written, and the change is printed, if %s", async (_, lines, more, reason) => {
    const cwd = chartWith(lines, { ...files, ...more });
    const before = contentsOf(cwd);
    const { code, stderr } = await fix(cwd, "--values=prod.yaml");
    expect(stderr).toContain(reason);
    expect(stderr).toContain('move container "db" to the end of initContainers');
    expect([code, contentsOf(cwd)]).toEqual([1, before]);
  });

  /** Does to the templates what the printed steps say. */
  function followTemplateSteps(cwd, stderr) {
    const STEP = /^ {4}in (\S+), (?:add above|(replace|remove)) lines? (\d+)(?: to (\d+))?.*\n((?: {6}.*\n)*)/gm;
    for (const [, file, takesOut, first, last = first, added] of stderr.matchAll(STEP)) {
      const lines = read(cwd, file).split(/(?<=\n)/);
      lines.splice(first - 1, takesOut ? last - first + 1 : 0, added.replace(/^ {6}/gm, ""));
      writeFileSync(join(cwd, file), lines.join(""));
    }
  }
  const asDeployment = (lines) => jobTemplate(lines).replace("batch/v1\nkind: Job", "apps/v1\nkind: Deployment");
  const fromKey = (key) => `{{- with .Values.${key} }}\n{{- toYaml . | nindent 6 }}\n{{- end }}\n`;
  const SETUP =
    "{{- if .Values.job.setup }}\ninitContainers:\n- name: setup\n  image: example.com/setup:1\n{{- end }}\n";

  test.each([
    [
      "keys of their own",
      [INIT + FROM_VALUES, FROM_VALUES + fromKey("job.webContainers")],
      ["extraInitContainers", "webContainers"],
    ],
    ["no other keys", [SETUP + FROM_VALUES, FROM_VALUES], ["nativeSidecars", "sidecarContainers"]],
  ])(
    "the steps leave a Deployment its proxy, if it shares a list with the Job and they have %s",
    async (_, [ofJob, ofWeb], [moved, kept]) => {
      const cwd = chartWith(ofJob, { ...files, "templates/web.yaml": asDeployment(ofWeb) });
      const { code, stderr } = await fix(cwd, "--values=prod.yaml");
      expect(code).toBe(1);
      expect(stderr).toContain(`in job.${kept}, as it is\n      in job.${moved}, changed as above\n`);
      followTemplateSteps(cwd, stderr);
      const db = { name: "db", image: PROXY };
      const sidecar = { ...db, restartPolicy: "Always" };
      writeFileSync(join(cwd, "prod.yaml"), JSON.stringify({ job: { [moved]: [sidecar], [kept]: [db] } }));
      const rendered = valuesOf(await output("helm", ["template", ".", "--values=prod.yaml"], { cwd }));
      expect(rendered.map(({ kind, spec }) => ({ kind, ...spec.template.spec }))).toMatchObject([
        { kind: "Deployment", containers: [{ name: "work" }, db] },
        { kind: "Job", containers: [{ name: "work" }], initContainers: [sidecar] },
      ]);
    },
  );

  test("no steps are printed that would take the container from another chart", async () => {
    const other = { "other/Chart.yaml": CHART, "other/templates/web.yaml": asDeployment(FROM_VALUES) };
    const { stderr } = await fix(chartWith(FROM_VALUES, { ...files, ...other }), "--values=prod.yaml");
    expect(stderr).toContain('"db" is in job.sidecars of "prod.yaml"');
    expect(stderr).not.toContain("nativeSidecars");
  });

  describe("with sets of values in the config", () => {
    const listing = (...sets) => ({
      ".native-sidecars.yaml": JSON.stringify({ charts: sets.map((values) => ({ path: ".", values })) }),
    });

    test("each is judged and named, and one that does not render hides no other", async () => {
      const sets = { "broken.yaml": "job: [\n", ...listing([], ["broken.yaml"], ["prod.yaml"]) };
      const cwd = chartWith(FROM_VALUES, { ...files, ...sets });
      const { workloads, problems } = await check(cwd);
      expect(workloads.map(({ values, findings }) => [values, findings.length])).toEqual([
        [undefined, 0],
        [["prod.yaml"], 1],
      ]);
      expect(problems).toMatchObject([{ severity: "error", message: expect.stringContaining("broken.yaml") }]);
    });

    test("fix moves what each of them switches on", async () => {
      const [a, b] = ["a", "b"].map((it) => `{{- if .Values.${it} }}\n- name: ${it}\n  image: ${PROXY}\n{{- end }}\n`);
      const sets = { "a.yaml": "a: true\n", "b.yaml": "b: true\n", ...listing(["a.yaml"], ["b.yaml"]) };
      const cwd = chartWith(WORK + a + b, sets);
      await fixed(cwd);
      expect((await check(cwd)).workloads).toMatchObject(
        ["a", "b"].map((name) => ({
          containers: expect.arrayContaining([expect.objectContaining({ name, list: "initContainers" })]),
        })),
      );
    });

    test("fix edits a list in values.yaml together with the set that overrides it", async () => {
      const cwd = chartWith(INIT + FROM_VALUES, {
        "values.yaml": files["prod.yaml"],
        "values-prod.yaml": files["prod.yaml"],
        ...listing([], ["values-prod.yaml"]),
      });
      await fixed(cwd);
      for (const name of ["values.yaml", "values-prod.yaml"]) expect(read(cwd, name)).toContain("extraInitContainers");
    });

    test("fix writes nothing if the edit is wrong under a set that has nothing to fix", async () => {
      const cwd = chartWith(INIT + FROM_VALUES, {
        "values.yaml": files["prod.yaml"],
        "local.yaml": "job: {sidecars: []}\n",
        ...listing([], ["local.yaml"]),
      });
      const before = contentsOf(cwd);
      expect(await fix(cwd)).toMatchObject({ code: 1, stderr: expect.stringContaining("as planned with local.yaml") });
      expect(contentsOf(cwd)).toEqual(before);
    });
  });

  describe("with dependencies", () => {
    const chart = (name, ...dependencies) => JSON.stringify({ apiVersion: "v2", name, version: "1.0.0", dependencies });
    const local = (name, more) => ({ name, version: "*", repository: `file://../${name}`, ...more });
    const family = {
      "app/Chart.yaml": chart("app", local("jobs", { alias: "batch", condition: "batch.enabled" })),
      "app/values.yaml": "global: {given: true}\n",
      "jobs/Chart.yaml": chart("jobs", local("common")),
      "jobs/values.yaml": VALUES,
      "jobs/templates/job.yaml": `{{- $_ := required "no parent" .Values.global.given }}\n${jobTemplate(`${WORK}{{- include "proxy" . | nindent 6 }}\n`)}`,
      "common/Chart.yaml": "apiVersion: v2\nname: common\nversion: 1.0.0\ntype: library\n",
      "common/templates/_helpers.tpl": HELPERS,
    };

    test("a local one is judged and fixed through its parents, and nothing else is written", async () => {
      const second = { "two/Chart.yaml": chart("two", local("jobs")), "two/values.yaml": family["app/values.yaml"] };
      const cwd = folderWith({ ...family, ...second });
      const names = () => readdirSync(cwd, { recursive: true });
      const before = names();
      const file = "jobs/templates/job.yaml";
      expect(await check(cwd)).toMatchObject({
        problems: [],
        workloads: ["app/charts/batch", "two/charts/jobs"].map((chart) => ({
          file,
          source: `${chart}/templates/job.yaml`,
          findings: [{ line: 13 }],
        })),
      });
      const { stdout } = await cli(cwd, "fix", "--render", "--diff");
      expect(stdout.match(/^\+\+\+ /gm)).toHaveLength(1);
      await fixed(cwd);
      expect(read(cwd, file)).toContain("initContainers");
      expect(names()).toEqual(before);
    });

    test("a local one that is switched off is named in a note", async () => {
      const { problems } = await check(folderWith(family), "--set=batch.enabled=false");
      expect(problems).toMatchObject([{ severity: "note", message: expect.stringContaining("1 subchart (jobs)") }]);
    });

    test("a chart that has nothing but a missing one fails even with --keep-going", async () => {
      const cwd = folderWith({ "Chart.yaml": chart("shop", local("gone")) });
      expect((await cli(cwd, "check", "--render", "--keep-going")).code).toBe(2);
    });

    test("only those that the values switch on are asked for, and the rest of the chart is judged", async () => {
      const remote = (name, more) => ({ name, version: ">2.0.0", repository: "https://charts.invalid", ...more });
      const cwd = chartWith(WORK, {
        "Chart.yaml": chart(
          "shop",
          remote("pg", { alias: "db", condition: "db.enabled" }),
          remote("mq", { tags: ["queue"] }),
        ),
        "values.yaml": "db: {enabled: false}\ntags: {queue: false}\n",
        "values.schema.json": '{"properties": {"db": {"$ref": "https://schemas.invalid/db.json"}}}',
      });
      expect(await check(cwd)).toMatchObject({ problems: [], workloads: [{}] });
      expect(await check(cwd, "--set=db.enabled=true")).toMatchObject({
        problems: [{ severity: "error", message: expect.stringContaining("missing (pg)") }],
        workloads: [{}],
      });
    });
  });

  test.each([
    ["renders a broken Job", { "templates/job.yaml": jobTemplate("containers: 1\n") }, "from shop/templates/job.yaml"],
    ["does not render", { "templates/a.yaml": '{{ required "set a" .Values.a }}' }, "set a"],
    [
      "lacks a dependency",
      { "Chart.yaml": `${CHART}dependencies: [{name: pg, version: 1.0.0}]\n` },
      "helm dependency build .",
    ],
  ])("one that %s gives one line", async (_, more, cause) => {
    const { code, stderr } = await cli(chartWith(WORK, more), "check", "--render");
    expect([code, stderr.trimEnd().split("\n")]).toEqual([2, [expect.stringContaining(cause)]]);
  });
});

describe.concurrent("kustomizations", () => {
  const podOf = async (cwd, name) =>
    valuesOf(await output("kustomize", ["build", name], { cwd }))[0].spec.template.spec;
  const sidecar = (args) => ({ name: "db", image: PROXY, restartPolicy: "Always", args });

  test("fix edits a base and the patches of all its overlays, though only one is named", async () => {
    const { work, first } = UNAFFECTED;
    const cwd = folderWith({ ...BASE, ...filesOf({ ...BREAKABLE, work, first }) });
    await fixed(cwd, "name");
    expect(read(cwd, "name/patch.yaml")).toBe(BREAKABLE.name.patch.replace("containers", "initContainers"));
    expect(read(cwd, "index/kustomization.yaml")).toContain("/initContainers/0/args/0 # the instance\n");
    expect(read(cwd, "work/patch.yaml")).toBe(work.patch);
    expect((await podOf(cwd, "name")).initContainers).toEqual([sidecar(["prod"])]);
    expect((await podOf(cwd, "index")).initContainers).toEqual([sidecar(["stage"])]);
  });

  test("a proxy that an overlay adds is reported and fixed in its patch", async () => {
    const base = job(`initContainers:\n- name: setup\n  image: example.com/setup:1\n${WORK}`);
    const cwd = folderWith({ ...BASE, "base/job.yaml": base, ...filesOf(ADDING) });
    expect((await check(cwd)).workloads).toMatchObject([
      { source: "appended", findings: [{ rule: "blocking-helper", file: "appended/kustomization.yaml", line: 8 }] },
      { source: "base", findings: [] },
      { source: "merged", findings: [{ rule: "blocking-helper", file: "merged/patch.yaml", line: 9 }] },
    ]);
    await fixed(cwd);
    expect(read(cwd, "base/job.yaml")).toBe(base);
    expect((await podOf(cwd, "merged")).initContainers).toMatchObject([{ name: "setup" }, { restartPolicy: "Always" }]);
  });

  test("one that does not build gives one line, without the text of its patch", async () => {
    const cwd = folderWith({ "kustomization.yaml": "patches:\n- patch: |\n    kind: Job\n     env: hunter2\n" });
    const { code, stderr } = await cli(cwd, "check", "--render");
    expect([code, stderr.trimEnd().split("\n")]).toEqual([2, [expect.stringContaining("unable to parse")]]);
    expect(stderr).not.toContain("hunter2");
  });

  test("nothing is written if an overlay keeps the proxy where it is", async () => {
    const patch = mergePatch("").replace(
      "    spec:\n",
      "    metadata:\n      annotations: {native-sidecars/mains: 'work,db'}\n",
    );
    const cwd = folderWith({ ...BASE, ...filesOf({ name: BREAKABLE.name, kept: { ...BREAKABLE.name, patch } }) });
    const before = contentsOf(cwd);
    expect(await fix(cwd)).toMatchObject({ code: 1, stderr: expect.stringContaining("in kept/kustomization.yaml") });
    expect(contentsOf(cwd)).toEqual(before);
  });
});
