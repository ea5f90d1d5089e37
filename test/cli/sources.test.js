// Charts and kustomizations, as far as neither helm nor kustomize is needed.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ADDING, BASE, BREAKABLE, filesOf } from "../projects/overlays.js";
import { BLOCKED, folderWith } from "../support/files.js";
import { check, cli } from "./support.js";

const CHART = { "Chart.yaml": "name: shop\n", "templates/job.yaml": BLOCKED };

test("fix leaves a base whose overlay would break, and says why", () => {
  const cwd = folderWith({ ...BASE, ...filesOf({ prod: BREAKABLE.name }) });
  const { status, stderr } = cli(["fix", "--write", "base/job.yaml"], { cwd });
  expect(stderr).toContain(
    "base/job.yaml:1: error: left as it is: prod/patch.yaml patches its containers; fix --render",
  );
  expect([status, readFileSync(join(cwd, "base/job.yaml"), "utf8")]).toEqual([1, BASE["base/job.yaml"]]);
});

test("a patch is not a workload", () => {
  const cwd = folderWith(filesOf({ a: ADDING.merged, b: BREAKABLE.replaced }));
  expect(check(["."], { cwd })).toMatchObject({
    workloads: [],
    problems: [{ severity: "note" }, { severity: "note" }],
  });
});

test("fix prints a patch as it is", () => {
  const cwd = folderWith(filesOf({ a: BREAKABLE.name }));
  expect(cli(["fix", "a/patch.yaml"], { cwd })).toMatchObject({ status: 0, stdout: BREAKABLE.name.patch });
});

test("--strict fails if templates are all that there is, and names --render", () => {
  const { status, stderr } = cli(["check", "--strict", "."], { cwd: folderWith(CHART) });
  expect([status, stderr.trimEnd().split("\n").at(-1)]).toEqual([1, expect.stringContaining("add --render")]);
});

test("--render without helm gives one line", () => {
  const cwd = folderWith(CHART);
  expect(cli(["check", "--render"], { cwd, env: { PATH: cwd } })).toMatchObject({
    status: 2,
    stderr: "native-sidecars: --render needs helm, which is not on the PATH\n",
  });
});
