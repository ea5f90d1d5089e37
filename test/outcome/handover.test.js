import { expect, test } from "vitest";
import { diagnose } from "../../src/outcome/diagnosis.ts";
import { jobFacts } from "../../src/outcome/observed.ts";
import { PRIVATE, PROXY, WORK } from "../support/objects.js";
import { at, exited, podWith, running } from "./pods.js";

const limits = { mayAnnotate: true, watcher: { delaySeconds: 60, afterSeconds: 600 } };
const hung = (exitCode, others, options) =>
  podWith([[WORK, exited(exitCode)], ...others.map((one) => [one, running])], options);
const ask = (pod, helpers, observed) =>
  diagnose(pod, { now: at(3600), asker: "names-pod", delaySeconds: 0, helpers }, { limits, ...observed });

test("a person's word is added to the annotation, and a certain helper needs none", () => {
  const annotated = hung(0, [PROXY, PRIVATE], { metadata: { annotations: { "native-sidecars/helpers": PROXY.name } } });
  expect(ask(annotated, [PRIVATE.name])).toMatchObject({
    mayFinish: true,
    handover: { annotation: `${PROXY.name},${PRIVATE.name}`, isSure: true },
  });
  expect(ask(hung(0, [PROXY]))).toMatchObject({ mayFinish: true, handover: { annotation: undefined } });
  expect(ask(hung(0, [PRIVATE])).mayFinish).toBe(false);
});

test("what only a person may overrule is not handed over", () => {
  const rules = [{ action: "FailJob", onExitCodes: { operator: "In", values: [137] } }];
  const debugged = hung(0, [PROXY]);
  debugged.spec.ephemeralContainers = [{ name: "debugger" }];
  const mistaken = hung(0, [PRIVATE], { metadata: { annotations: { "native-sidecars/mains": "misspelt" } } });
  for (const diagnosis of [
    ask(hung(1, [PROXY]), [], { job: jobFacts({ spec: { podFailurePolicy: { rules } } }) }),
    ask(debugged, ["debugger"]),
    ask(mistaken, [PRIVATE.name]),
  ]) {
    expect(diagnosis).toMatchObject({ mayFinish: false, obstacle: { id: "no-right" } });
    expect(diagnosis.advice.text).toContain("which the role edit lacks:");
  }
});
