// A Pod that is not meant to end.
import { quote } from "../../base/text.ts";
import { controllerOf } from "../../workload/workload.ts";
import { listNames } from "../hang.ts";
import { podOutcome } from "../pod.ts";
import { awaitedInit, runsOf } from "../runs.ts";
import { hasEnded, type Pod } from "../status.ts";
import type { Cause, WhyContext } from "./cause.ts";

export function restartCauses(pod: Pod, context: WhyContext): Cause[] {
  const runs = runsOf(pod);
  // In Init the policy is not what holds the Pod up.
  if (pod.spec?.restartPolicy !== "Always" || hasEnded(pod) || awaitedInit(runs)) return [];
  const outcome = podOutcome(pod, context);
  const restarted = outcome.reason === "RestartPolicyAlways";
  const inits = runs.filter(({ part }) => part === "init");
  // A Deployment's Pod is meant to go on, and may have no other policy.
  const isOwned = controllerOf(pod.metadata ?? {}) !== undefined;
  const forWork = isOwned
    ? "For work that ends, use a Job. "
    : "For work that ends, use a Job, or restartPolicy: Never or OnFailure. ";
  const sentences = [
    "The Pod has restartPolicy: Always, so it never completes: a container that exits is started again.",
    restarted && `That is what happens to ${quote(outcome.container ?? "")}, which exited with code 0.`,
    `Its init containers${inits.length > 0 ? ` (${listNames(inits)})` : ""} do not run again when a container restarts.`,
  ];
  return [
    {
      id: "restart-policy-always",
      severity: restarted ? "problem" : "note",
      container: restarted ? outcome.container : undefined,
      message: sentences.filter(Boolean).join(" "),
      remedy: `${isOwned && !restarted ? "" : forWork}Put a step that each restart needs in the container's own command.`,
    },
  ];
}
