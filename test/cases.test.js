// Each file in cases/ is a manifest that states its own answers in comments.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { applyPlan } from "../src/convert/apply.ts";
import { planConversion } from "../src/convert/plan.ts";
import { report } from "../src/rules/report.ts";
import { call } from "./support/admission.js";
import { sidecarsOf, workloadOf } from "./support/workloads.js";

const folder = join(import.meta.dirname, "cases");
const label = ({ rule, container }) => `${rule} ${container}`;

describe.each(readdirSync(folder).filter((file) => file.endsWith(".yaml")))("%s", (file) => {
  const text = readFileSync(join(folder, file), "utf8");
  const stated = (key) =>
    text
      .match(new RegExp(`^# ${key}: (.*)$`, "m"))?.[1]
      .split(", ")
      .filter((item) => item !== "none");
  const object = parse(text);
  const workload = workloadOf(object);
  const { analysis, findings } = report(workload);
  /** A case names a finding by its rule, or by its rule and container. */
  const found = (severity, expected) =>
    findings
      .filter((one) => one.severity === severity)
      .map((one) => (expected.includes(one.rule) ? one.rule : label(one)));

  test("makes the stated containers native", () => {
    const fixed = applyPlan(workload, planConversion(analysis, "source"));
    expect(sidecarsOf(fixed).filter((name) => !sidecarsOf(object).includes(name))).toEqual(stated("native"));
  });

  test("gives the stated findings, each with its container and a remedy", () => {
    const [errors, warnings] = [stated("errors"), stated("warnings")];
    expect(found("error", errors).sort()).toEqual(errors.sort());
    if (warnings)
      expect(found("warning", warnings)).toEqual(warnings.length > 0 ? expect.arrayContaining(warnings) : []);
    for (const { container = "", message, remedy } of findings) {
      expect(message).toContain(container);
      expect(remedy).toMatch(/^[A-Z].*\.$/);
    }
  });

  test.runIf(workload.kind !== "Deployment")("gets the same findings from the webhook", () => {
    expect(call("validate", "enforce", object).findings.map(label)).toEqual(findings.map(label));
  });
});
