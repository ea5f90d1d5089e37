import { describe, expect, test } from "vitest";
import { admit, analyze, convert, decideFinish, jobOutcome, podOutcome, validate } from "../../src/index.ts";
import { ShapeError } from "../../src/index.ts";
import { BLOCKED, valuesOf } from "../support/files.js";

const [job] = valuesOf(BLOCKED);
const pod = { kind: "Pod", spec: job.spec.template.spec };
const review = {
  apiVersion: "admission.k8s.io/v1",
  kind: "AdmissionReview",
  request: { uid: "1", operation: "CREATE", object: job },
};

const CALLS = {
  analyze: (options) => analyze(job, options),
  convert: (options) => convert(job, options),
  validate: (options) => validate(job, options),
  admit: (options) => admit("mutate", "convert", review, options),
  podOutcome: (options) => podOutcome(pod, options),
  jobOutcome: (options) => jobOutcome(job, [], options),
  decideFinish: (options) => decideFinish(pod, options),
};

describe.each(Object.entries(CALLS))("%s", (_name, call) => {
  test("refuses a misspelt key, and takes the right one", () => {
    expect(() => call({ config: { works: [{ name: "db" }] } })).toThrow(ShapeError);
    expect(call({ config: { work: [{ name: "db" }] } })).toBeDefined();
  });
});

test.each([
  [{ works: [] }, ["works"], "config.works must be one of the keys helpers, work, "],
  [{ helpers: [{ name: "a", role: "prxy" }] }, ["helpers", 0, "role"], "must be one of mesh, "],
  [{ helpers: [{ role: "proxy" }] }, ["helpers", 0], "must be a map with one of image, name"],
  [{ work: [{ image: "db:1" }] }, ["work", 0, "image"], "must be an image name with no tag"],
  [{ rules: { "blocking-helpers": "off" } }, ["rules", "blocking-helpers"], "must be one of the keys"],
  [{ shipperSeconds: -1 }, ["shipperSeconds"], "must be at least 0"],
  ["work: []", [], "config must be a map"],
])("%j is refused, with the path to the mistake", (config, path, message) => {
  expect(() => convert(job, { config })).toThrow(
    expect.objectContaining({ path: ["config", ...path], message: expect.stringContaining(message) }),
  );
});

test.each([
  [{ annotationsOnly: true }, []],
  [{ work: [{ args: [] }] }, []],
  [{ work: [{ name: "db", image: undefined }], helpers: undefined, rules: { "sidecar-order": undefined } }, []],
  [{ $schema: "config.schema.json", helpers: null, controllers: null }, ["db"]],
  [null, ["db"]],
])("%j is accepted, and acts", (config, moved) => {
  expect(convert(job, { config }).moved).toEqual(moved);
});

test("a rule that a YAML 1.1 parser read as false is off", () => {
  expect(validate(job, { config: { rules: { "blocking-helper": false } } }).findings).toEqual([]);
});

test("a config that is changed between two calls is checked again", () => {
  const config = { work: [] };
  expect(convert(job, { config }).moved).toEqual(["db"]);
  config.work.push({ nam: "db" });
  expect(() => convert(job, { config })).toThrow(ShapeError);
});
