// Each file in these folders is a manifest that states its own answers in comments. A line that is left out allows anything.
//   native:   the containers that `fix` makes sidecars, in their new order
//   errors:   all the errors, each "rule" or "rule container"
//   warnings: some of the warnings, or "none"
//   starts:   after `fix`, none of these starts before one that is named ahead of it
//   spared:   work, which is neither moved nor finished
//   keeps:    text that the Pod spec, as JSON, still holds after `fix --remove-workarounds`
//   cured:    helpers, each of which is moved or finished
//   never-probes: text that no startup probe holds after `fix --wait`
//   allows:   the seconds that each startup probe allows at least after `fix --wait`
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { applyPlan } from "../src/convert/apply.ts";
import { planConversion } from "../src/convert/plan.ts";
import { report } from "../src/rules/report.ts";
import { verdicts } from "./detect/support.js";
import { call } from "./support/admission.js";
import { names, sidecarsOf, specOf, workloadOf } from "./support/workloads.js";
import { withoutWorkarounds } from "./unwrap/support.js";

const files = ["cases", "cases-safe", "cases-cure", "cases-harm", "cases-review", "cases-reports"].flatMap((folder) =>
  readdirSync(join(import.meta.dirname, folder)).map((file) => `${folder}/${file}`),
);
const label = ({ rule, container }) => `${rule} ${container}`;

describe.each(files)("%s", (file) => {
  const text = readFileSync(join(import.meta.dirname, file), "utf8");
  const stated = (key) =>
    text
      .match(new RegExp(`^# ${key}: (.*)$`, "m"))?.[1]
      .split(", ")
      .filter((item) => item !== "none");
  const object = parse(text);
  const workload = workloadOf(object);
  const { analysis, findings } = report(workload);
  const fixed = applyPlan(workload, planConversion(analysis, "source"));
  /** A case names a finding by its rule, or by its rule and container. */
  const found = (severity, expected) =>
    findings
      .filter((one) => one.severity === severity)
      .map((one) => (expected.includes(one.rule) ? one.rule : label(one)));
  const given = (key, title, check) => stated(key) && test(title, () => check(stated(key)));

  given("native", "makes the stated containers native", (native) => {
    expect(sidecarsOf(fixed).filter((name) => !sidecarsOf(object).includes(name))).toEqual(native);
  });

  given("starts", "starts them in the stated order", (order) => {
    const { initContainers, containers } = specOf(fixed);
    expect([...names(initContainers), ...names(containers)].filter((name) => order.includes(name))).toEqual(order);
  });

  given("spared", "never touches the work", (work) => {
    for (const name of work) expect(verdicts(object)[name]).toMatchObject({ move: "never", finish: "never" });
  });

  given("cured", "can stop each helper", (helpers) => {
    for (const name of helpers) expect(verdicts(object)[name].finish).toMatch(/^after-/);
  });

  const probesAfterWait = () => {
    const plan = planConversion(report(workload, { config: { waitFor: true } }).analysis, "source");
    return (specOf(applyPlan(workload, plan)).initContainers ?? []).flatMap(({ startupProbe }) => startupProbe ?? []);
  };

  given("never-probes", "adds no probe that cannot pass", (texts) => {
    for (const text of texts) expect(JSON.stringify(probesAfterWait())).not.toContain(text);
  });

  given("allows", "allows a slow helper its time", ([least]) => {
    const seconds = probesAfterWait().map(({ periodSeconds, failureThreshold }) => periodSeconds * failureThreshold);
    expect(seconds).not.toEqual([]);
    expect(Math.min(...seconds)).toBeGreaterThanOrEqual(Number(least));
  });

  given("keeps", "loses nothing else with its workaround", (texts) => {
    const spec = JSON.stringify(withoutWorkarounds(object).spec);
    for (const text of texts) expect(spec).toContain(text);
  });

  given("errors", "gives just the stated errors", (errors) => {
    expect(found("error", errors).sort()).toEqual(errors.sort());
  });

  given("warnings", "gives the stated warnings", (warnings) => {
    expect(found("warning", warnings)).toEqual(warnings.length > 0 ? expect.arrayContaining(warnings) : []);
  });

  if (findings.length > 0)
    test("names the container and a remedy in each finding", () => {
      for (const { container = "", message, remedy } of findings) {
        expect(message).toContain(container);
        expect(remedy).toMatch(/^[A-Z].*\.$/);
      }
    });

  if (["Job", "CronJob", "Pod"].includes(workload.kind) && !workload.operator)
    test("gets the same findings from the webhook", () => {
      // The validating webhook sees a Pod after the injectors, so it expects no further container.
      const expected = findings.filter(({ rule }) => workload.kind !== "Pod" || rule !== "injected-helper");
      expect(call("validate", "enforce", object).findings.map(label)).toEqual(expected.map(label));
    });
});
