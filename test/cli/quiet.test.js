// What a large repository holds besides manifests neither fails the run nor fills its log.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BLOCKED, CONVERTED, folderWith } from "../support/files.js";
import { check, cli } from "./support.js";

const BROKEN = "apiVersion: v1\nkind: Pod\nspec: [\n";
const times = (count, filesOf) => Object.assign({}, ...Array.from({ length: count }, (_, i) => filesOf(i)));

describe("a file that does not parse", () => {
  const CHART = { "c/Chart.yaml": "name: c\n" };

  test.each([
    ["has no kind", "a.yaml", "apiVersion: v1\na: [\n"],
    ["has the keys only in comments", "a.yaml", "# apiVersion: v1\n# kind: Pod\na: [\n"],
    ["is not text", "a.json", Buffer.from([1, 2, 0, 0, 3])],
    ["is a chart's values", "c/values.yaml", "a: [\n"],
  ])("and %s is passed over, unless it is named", (_, name, text) => {
    const cwd = folderWith({ ...CHART, [name]: text, "job.yaml": CONVERTED });
    expect(check(["."], { cwd })).toMatchObject({ status: 0, stderr: "" });
    expect(check([name], { cwd }).status).toBe(2);
  });

  test.each([
    ["YAML", BROKEN],
    ["JSON on one line", '{"kind":"Pod","apiVersion":"v1",'],
    ["UTF-32", Buffer.from([...BROKEN].flatMap((it) => [it.charCodeAt(0), 0, 0, 0]))],
  ])("is an error if it is a manifest in %s", (_, text) => {
    expect(check(["."], { cwd: folderWith({ "a.yaml": text }) }).status).toBe(2);
  });

  test("in a chart gets a note, and fix leaves all of it", () => {
    const text = `${BLOCKED}---\n{{ if .Values.more }}\n${BLOCKED}{{ end }}\n`;
    const cwd = folderWith({ ...CHART, "c/files/a.yaml": text, "c/files/b.yaml": BLOCKED });
    expect(check(["."], { cwd })).toMatchObject({
      status: 1,
      workloads: [{ file: "c/files/b.yaml" }],
      problems: [{ file: "c/files/a.yaml", severity: "note" }],
    });
    expect(cli(["fix", "--write", "."], { cwd }).status).toBe(0);
    expect(readFileSync(join(cwd, "c/files/a.yaml"), "utf8")).toBe(text);
  });

  test("outside a chart is not sent to --render", () => {
    const { stderr } = check(["."], { cwd: folderWith({ "a.yaml": BLOCKED.replace("migrate", "{{NAME}}-x") }) });
    expect(stderr).toContain("error: it is an unrendered template; pipe what it renders");
  });
});

describe("problems of one kind", () => {
  const charts = times(45, (i) => ({ [`c${i}/Chart.yaml`]: "name: c\n", [`c${i}/templates/job.yaml`]: BLOCKED }));
  const note = "skipped Helm templates in 45 places; add --render to judge them (--verbose lists each)";

  test("are one line, but for --verbose and JSON", () => {
    const cwd = folderWith({ ...charts, "job.yaml": CONVERTED });
    expect(cli(["check", ".", "--format", "github"], { cwd })).toMatchObject({
      stderr: `native-sidecars: note: ${note}\n`,
      stdout: `::notice title=native-sidecars::${note}\n`,
    });
    expect(cli(["fix", "--diff", "."], { cwd }).stderr).toBe(`native-sidecars: note: ${note}\n`);
    const { stderr, problems } = check([".", "--verbose"], { cwd });
    expect([stderr.match(/: note: /g).length, problems.length]).toEqual([45, 45]);
  });

  test("are one line as warnings, and each its own as errors", () => {
    const cwd = folderWith({ ...times(5, (i) => ({ [`${i}.yaml`]: BROKEN })), "job.yaml": CONVERTED });
    expect(cli(["check", ".", "--keep-going"], { cwd }).stderr).toBe(
      "native-sidecars: warning: 5 files cannot be parsed: 0.yaml, 1.yaml, 2.yaml and 2 more (--verbose lists each)\n",
    );
    expect(cli(["check", "."], { cwd }).stderr.match(/: error: broken YAML/g)).toHaveLength(5);
  });
});
