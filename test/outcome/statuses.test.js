// Statuses that are easy to misread. The first line of each file has the right answer.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { decideFinish, jobOutcome, podOutcome } from "../../src/index.ts";
import { explainJob, summary } from "./explain.js";

function read(name) {
  const [job, ...pods] = parse(readFileSync(join(import.meta.dirname, "statuses", `${name}.yaml`), "utf8")).items;
  return { job, pods };
}

test.each([
  ["create-error", { state: "failed", reason: "CreateContainerError", final: false }, "container-cannot-start"],
  ["drain-exit0", { state: "running", reason: "BetweenPods" }, "(pod-stopped)"],
  ["drain-helper-terminating", { state: "running", pod: "b" }, "(pod-stopped)"],
  ["run-error-sidecar", { state: "failed", reason: "RunContainerError", final: false }, "sidecar-cannot-start"],
  ["sleep-ignores-term", { state: "succeeded" }, "(harmless-exit-code)"],
  ["success-policy-stale", { state: "running", final: false }, "work-failed"],
  ["suspend-terminating", { state: "pending", reason: "Suspended" }, "(suspended) (pod-stopped)"],
  ["wrong-culprit", { state: "failed", container: "work", exitCode: 2 }, "work-failed"],
])("%s", (name, outcome, causes) => {
  const step = read(name);
  expect(jobOutcome(step.job, step.pods)).toMatchObject(outcome);
  expect(summary(explainJob(step, 60).causes)).toBe(causes);
  for (const pod of step.pods) expect(decideFinish(pod, { delaySeconds: 0 }).action).toBe("leave");
});

test("exit code 0 after a drain or a deletion is no success, but work that had ended before it stands", () => {
  const [drained] = read("drain-exit0").pods;
  expect(podOutcome(drained)).toMatchObject({ state: "failed", reason: "EvictionByEvictionAPI" });
  drained.status.conditions = [];
  expect(podOutcome(drained)).toMatchObject({ state: "failed", reason: "Deleted" });
  drained.metadata.deletionGracePeriodSeconds = 0;
  expect(podOutcome(drained).state).toBe("succeeded");
});

test("the work is the culprit even if a helper failed first", () => {
  const [pod] = read("wrong-culprit").pods;
  pod.status.containerStatuses[0].state.terminated.finishedAt = "2026-12-25T10:01:00Z";
  expect(podOutcome(pod).container).toBe("work");
});
