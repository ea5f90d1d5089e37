import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { admit, analyze, convert, ShapeError, validate } from "../../src/index.ts";

const ROOT = join(import.meta.dirname, "../..");
const load = (name) => parse(readFileSync(join(ROOT, "test/cases", `${name}.yaml`), "utf8"));

test("analyze gives each container its verdict and place", () => {
  expect(analyze(load("sql-proxy"))).toMatchObject([
    { name: "migrate", verdict: "work" },
    { name: "db", verdict: "helper", role: "proxy", path: ["spec", "template", "spec", "containers", 1] },
  ]);
  expect(analyze({ apiVersion: "v1", kind: "ConfigMap" })).toEqual([]);
});

test("convert moves the helper in a copy, and dates stay dates", () => {
  const job = load("sql-proxy");
  job.metadata.creationTimestamp = new Date(0);
  const before = structuredClone(job);
  const { object, moved } = convert(job);
  expect(job).toEqual(before);
  expect(moved).toEqual(["db"]);
  expect(object.spec.template.spec.initContainers).toMatchObject([{ name: "db", restartPolicy: "Always" }]);
  expect(object.metadata.creationTimestamp).toBeInstanceOf(Date);
  expect(convert(object).object).toBe(object);
});

test("convert reaches every Job of a JobSet", () => {
  const replicatedJobs = ["a", "b"].map((name) => ({ name, template: { spec: load("sql-proxy").spec } }));
  const { object } = convert({ apiVersion: "jobset.x-k8s.io/v1alpha2", kind: "JobSet", spec: { replicatedJobs } });
  expect(analyze(object).map(({ verdict }) => verdict)).toEqual(["sidecar", "work", "sidecar", "work"]);
});

test("an item of a list has no kind, and gets none", () => {
  const { apiVersion, kind, ...item } = load("sql-proxy");
  const { object, moved } = convert(item);
  expect(moved).toEqual(["db"]);
  expect(Object.keys(object)).toEqual(Object.keys(item));
});

test("validate follows the mode, the config and the previous version", () => {
  const job = load("sql-proxy");
  expect(validate(job)).toMatchObject({ valid: false, findings: [{ rule: "blocking-helper", container: "db" }] });
  expect(validate(job, { mode: "convert" })).toEqual({ valid: true, findings: [] });
  expect(validate(job, { config: { rules: { "blocking-helper": "warning" } } }).valid).toBe(true);

  const withInit = (fields) => {
    const version = load("sql-proxy");
    const { spec } = version.spec.template;
    spec.containers.pop();
    spec.initContainers = [{ name: "private", image: "example.com/private", ...fields }];
    return version;
  };
  expect(validate(withInit()).valid).toBe(true);
  const { findings } = validate(withInit(), { previous: withInit({ restartPolicy: "Always" }) });
  expect(findings).toMatchObject([{ rule: "lost-restart-policy" }]);
});

test("admit answers a review", () => {
  const request = { uid: "1", operation: "CREATE", object: load("sql-proxy") };
  expect(admit("validate", "enforce", { request }).review.response).toMatchObject({ uid: "1", allowed: false });
});

test("bad arguments are named", () => {
  expect(() => analyze(null)).toThrow(ShapeError);
  expect(() => analyze({ spec: {} })).toThrow("kind must be set");
  expect(() => convert({ kind: "Pod", spec: { containers: 1 } })).toThrow("spec.containers must be a list");
  expect(() => validate(load("sql-proxy"), { mode: "enforced" })).toThrow("mode must be one of");
});

test("importing the package starts nothing, and loads neither fastify nor the Kubernetes client", () => {
  const hooks = `
    import { writeSync } from "node:fs";
    export async function resolve(specifier, context, next) {
      writeSync(1, specifier + "\\n");
      return next(specifier, context);
    }`;
  const script = `
    import { register } from "node:module";
    register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hooks)}`)});
    await import("native-sidecars");`;
  // Anything left running would keep the process from ending.
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd: ROOT, timeout: 50_000 });
  const packages = new Set(String(output).match(/^(?!node:)[^.\n].*/gm));
  expect([...packages].sort()).toEqual(["ajv", "fast-json-patch", "native-sidecars", "unbash"]);
});

test("the published types take the Kubernetes client's objects", () => {
  const options = { strict: true, noEmit: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, types: [] };
  const program = ts.createProgram([join(import.meta.dirname, "client-types.ts")], options);
  const messages = ts
    .getPreEmitDiagnostics(program)
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"));
  expect(messages).toEqual([]);
}, 180_000);
