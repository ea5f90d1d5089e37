import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BLOCKED, CONVERTED, folderWith } from "../support/files.js";
import { check, cli } from "./support.js";

const BROKEN = "apiVersion: v1\nkind: Pod\nspec: [\n";
const MISSHAPEN = "apiVersion: batch/v1\nkind: Job\nspec: {template: {spec: {containers: 1}}}\n";
const INCOMPLETE = "incomplete: 1 input could not be read or rendered";
const run = (files, ...args) => cli([...args, ".", "--keep-going"], { cwd: folderWith(files) });

test.each([
  ["a sound Job", { "b.yaml": CONVERTED }, 0],
  ["a hang", { "b.yaml": BLOCKED }, 1],
  ["a hang in the same file", { "a.yaml": `${BLOCKED}---\n${BROKEN}` }, 1],
  ["an object that is no workload", { "b.yaml": "apiVersion: v1\nkind: Service\n" }, 0],
  ["nothing", {}, 2],
  ["only another tool's YAML", { "b.yaml": "on: push\n" }, 2],
  ["only an object that cannot be read", { "b.yaml": MISSHAPEN }, 2],
  ["a broken config", { "b.yaml": CONVERTED, ".native-sidecars.yaml": "helper: []\n" }, 2],
])("the exit code of a broken file beside %s", (_, files, status) => {
  expect(run({ "a.yaml": BROKEN, ...files }, "check").status).toBe(status);
});

test("--strict is decided by the rest too", () => {
  expect(run({ "a.yaml": BROKEN, "b.yaml": CONVERTED }, "check", "--strict").status).toBe(0);
});

test("an earlier version that cannot be read stays an error", () => {
  expect(run({ "a.yaml": BROKEN, "b.yaml": CONVERTED }, "check", "--against", "a.yaml").status).toBe(2);
});

test("every format counts what was not read, once a file", () => {
  const files = { "a.yaml": `${BROKEN}---\n${MISSHAPEN}`, "b.yaml": CONVERTED };
  const report = (format) => run(files, "check", "--format", format).stdout;
  const line = `1 workload checked: 0 errors, 2 warnings; ${INCOMPLETE}`;
  const summary = { workloads: 1, errors: 0, warnings: 2, unread: 1 };
  expect(report("text")).toBe(`${line}\n`);
  expect(report("github").split("\n")[0]).toBe(`::warning title=native-sidecars::${line}`);
  const problems = Array(2).fill({ file: "a.yaml", severity: "warning", unread: true });
  expect(JSON.parse(report("json"))).toMatchObject({ summary, problems });
  const [{ properties, invocations }] = JSON.parse(report("sarif")).runs;
  expect([properties, invocations[0].toolExecutionNotifications.at(-1).message.text]).toEqual([{ summary }, line]);
});

test("a chart that cannot be rendered is a warning", () => {
  const bin = folderWith({ helm: "#!/bin/sh\necho 'Error: no' >&2; exit 1\n" });
  chmodSync(join(bin, "helm"), 0o755);
  const cwd = folderWith({ "c/Chart.yaml": "name: c\n", "c/templates/job.yaml": BLOCKED, "b.yaml": CONVERTED });
  const options = { cwd, env: { PATH: bin } };
  const problems = [{ file: "c/Chart.yaml", severity: "warning", unread: true }];
  expect(check(["--render", "--keep-going"], options)).toMatchObject({ status: 0, problems });
  expect(check(["--render", "--keep-going", "c"], options)).toMatchObject({ status: 2, problems });
  expect(cli(["fix", "--diff", "--render", "--keep-going"], options).status).toBe(0);
});

test("fix changes the other files, and says that it is incomplete", () => {
  const cwd = folderWith({ "a.yaml": BROKEN, "b.yaml": BLOCKED });
  const stderr = expect.stringContaining(`native-sidecars: ${INCOMPLETE}\n`);
  expect(cli(["fix", "--write", "--keep-going", "."], { cwd })).toMatchObject({ status: 0, stderr });
  expect(["a.yaml", "b.yaml"].map((name) => readFileSync(join(cwd, name), "utf8"))).toEqual([BROKEN, CONVERTED]);
});

test.each([
  ["a sound Job", CONVERTED, 0],
  ["a hang", BLOCKED, 1],
])("fix loses nothing of a stream with a broken document and %s", (_, text, status) => {
  const input = `${text}---\n${BROKEN}`;
  const result = cli(["fix", "--keep-going"], { input });
  expect(result).toMatchObject({ status, stdout: input });
  expect(result.stderr.includes("left as it is, since a part")).toBe(status === 1);
});
