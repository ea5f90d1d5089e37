// Every step of what a real cluster wrote for each situation.
import { describe, expect, test } from "vitest";
import { jobOutcome, podOutcome } from "../../src/index.ts";
import { SITUATIONS } from "../cluster/support/situations.js";
import { replay } from "./replay.js";

/** The states that the Job goes through, those of its first Pod, and what the Job's last outcome says. */
const EXPECTED = {
  "sidecar-143": ["pending running succeeded", "pending running succeeded", { reason: "Completed" }],
  "sidecar-137": ["pending running succeeded", "pending running succeeded", { reason: "Completed" }],
  "work-fails": ["pending running failed", "pending running failed", { container: "work", exitCode: 1 }],
  "work-fails-twice": ["pending running failed", "pending running failed", { reason: "BackoffLimitExceeded" }],
  "two-completions": ["pending running succeeded", "pending running succeeded", { final: true }],
  "two-workers": ["pending running succeeded", "pending running succeeded", { final: true }],
  "init-fails": ["pending failed", "pending failed", { container: "setup", exitCode: 3 }],
  "restarted-work": ["pending running succeeded", "pending running succeeded", { final: true }],
  "work-crash-loop": ["pending running failed", "pending running failed", { reason: "BackoffLimitExceeded" }],
  // Its work exits 0 on SIGTERM, and Kubernetes too calls that Pod Succeeded.
  deadline: ["pending running failed", "pending running succeeded", { reason: "DeadlineExceeded" }],
  "failure-policy": ["pending running failed", "pending running failed", { reason: "PodFailurePolicy" }],
  "kill-switch": ["pending running failed", "pending running failed", { container: "web", exitCode: 137 }],
  "blocking-helper": ["pending running stuck", "pending running stuck", { container: "helper", final: false }],
  "failed-beside-helper": ["pending running failed", "pending running failed", { container: "work", final: true }],
  "unknown-helper": ["pending running", "pending running", { container: "companion" }],
  "lost-policy": ["pending stuck", "pending stuck", { reason: "LostRestartPolicy", container: "helper" }],
  "init-waits": ["pending", "pending", { reason: "PodInitializing", container: "wait" }],
  "sidecar-crash-loop": ["pending failed", "pending failed", { reason: "CrashLoopBackOff", container: "proxy" }],
  // A crash loop is a failure that is not final. How often the sidecar comes back depends on the recording.
  "sidecar-crashes-beside-work": [
    "pending running (failed (running )?)+succeeded",
    "pending running (failed (running )?)+succeeded",
    { reason: "Completed" },
  ],
  "sidecar-probe-fails": ["pending", "pending", { container: "proxy" }],
  "sidecar-image": ["pending failed", "pending failed", { container: "proxy", final: false }],
  "sidecar-config": ["pending failed", "pending failed", { reason: "CreateContainerConfigError", container: "proxy" }],
  unschedulable: ["pending", "pending", { reason: "Unschedulable" }],
  suspended: ["pending", "", { reason: "Suspended" }],
};

const statesOf = (outcomes) =>
  outcomes
    .map(({ state }) => state)
    .filter((state, index, all) => state !== all[index - 1])
    .join(" ");

describe.each(Object.keys(SITUATIONS))("%s", (name) => {
  const [jobStates, podStates, ending] = EXPECTED[name];
  const steps = replay(name);
  const outcomes = steps.map(({ job, pods }) => jobOutcome(job, pods));

  test("the Job's states", () => {
    expect(statesOf(outcomes)).toMatch(new RegExp(`^${jobStates}$`));
    expect(outcomes.at(-1)).toMatchObject(ending);
  });

  test("the first Pod's states", () => {
    expect(statesOf(steps.flatMap(({ pods }) => pods.slice(0, 1)).map((pod) => podOutcome(pod)))).toMatch(
      new RegExp(`^${podStates}$`),
    );
  });

  test("a final answer is the last one, however far the Job or the Pods lag behind", () => {
    const early = steps.flatMap(({ job }) => steps.map(({ pods }) => jobOutcome(job, pods)));
    const finals = new Set(early.filter(({ final }) => final).map(({ state }) => state));
    expect([...finals]).toEqual(outcomes.at(-1).final ? [outcomes.at(-1).state] : []);
  });

  test("a final answer stays while only one of the two watches moves on", () => {
    const takenBack = (answers) => answers.some(({ final }, index) => !final && answers[index - 1]?.final);
    for (const fixed of steps) {
      expect(takenBack(steps.map(({ job }) => jobOutcome(job, fixed.pods)))).toBe(false);
      expect(takenBack(steps.map(({ pods }) => jobOutcome(fixed.job, pods)))).toBe(false);
    }
  });
});

test("success is known while the sidecar is still being stopped", () => {
  const { job, pods } = replay("sidecar-137").find((step) => jobOutcome(step.job, step.pods).state === "succeeded");
  expect(job.status.conditions).toBeUndefined();
  expect(pods[0].status.initContainerStatuses[0].state).toHaveProperty("running");
});
