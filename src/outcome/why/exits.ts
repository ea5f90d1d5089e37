// What the exit codes in a Pod mean.
import { hasKillSwitch } from "../../detect/verdict.ts";
import { printable, quote } from "../../base/text.ts";
import { graceSecondsOf } from "../../workload/workload.ts";
import { analyzeAs, isHelper } from "../analysis.ts";
import { podOutcome, wasFinished } from "../pod.ts";
import { couldNotRun, isWork, lastExit, runsOf, type ContainerRun } from "../runs.ts";
import { nameOf, type Pod } from "../status.ts";
import { unstoppedIn } from "../unstopped.ts";
import { latest, secondsBetween, showDuration } from "../../base/time.ts";
import type { Cause, WhyContext } from "./cause.ts";
import { deafSidecarRemedy } from "./deaf-sidecar.ts";
import { makeNative, nativeRemedy } from "./make-native.ts";
import { logsCommand, MEND_COMMAND } from "./waiting.ts";

const SIGKILL = 137;
const SIGTERM = 143;

/** Failures whose cause is not in a log. */
const REMEDIES = new Map([
  ["OOMKilled", "Raise its memory limit."],
  ["Evicted", "Raise its requests or limits for the resource that ran short."],
  ["DeadlineExceeded", "Raise the Pod's activeDeadlineSeconds, unless a helper kept it from ending."],
]);

const FINISHED: Cause = {
  id: "finished",
  severity: "note",
  message: "native-sidecars ended this Pod, which was hung. kubectl may show Error for a helper that it stopped.",
  remedy: "Only the phase counts. Run native-sidecars check on the manifest, to see why it hung.",
};

export function exitCauses(pod: Pod, context: WhyContext): Cause[] {
  if (wasFinished(pod)) return [...failure(pod, context), ...notStopped(pod, context), FINISHED];
  if (wasRefused(pod)) return [refused(pod)];
  const runs = runsOf(pod);
  const killed = killedByProbe(pod, runs, context);
  return killed.length > 0 ? killed : [...failure(pod, context), ...stoppedSidecars(pod, runs, context)];
}

function notStopped(pod: Pod, { now, kubectl, namespace }: WhyContext): Cause[] {
  const found = unstoppedIn(pod, now);
  if (!found) return [];
  const { containers, message, remedy } = found;
  const snippets = [kubectl("delete", "-n", namespace, `pod/${nameOf(pod)}`)];
  return [{ id: "helper-not-stopped", severity: "problem", container: containers[0], message, remedy, snippets }];
}

/** The scheduler chose the node, and its kubelet would not take the Pod. */
const wasRefused = ({ status }: Pod): boolean =>
  status?.phase === "Failed" && (/^OutOf/.test(status.reason ?? "") || /^Pod was rejected/.test(status.message ?? ""));

function refused({ status: { reason = "", message = "" } = {} }: Pod): Cause {
  const wasFull = reason.startsWith("OutOf") || reason === "NodePorts";
  return {
    id: "refused-by-kubelet",
    severity: "problem",
    message: `The kubelet refused the Pod (${printable(reason)}), so its work never ran: ${printable(message)}`,
    remedy: wasFull
      ? "The node had less room than the scheduler thought. That happens when another Pod is finished and its room is " +
        "not held: native-sidecars doctor says whether it can be."
      : "Mend what the message names, in the Pod or on its node.",
  };
}

export const killSwitchCause = (container: string, message: string): Cause => ({
  id: "kill-switch-probe",
  severity: "problem",
  container,
  message: `${message} Kubernetes counts that as a failure, and may run the work again.`,
  remedy: `${makeNative(container)} Remove the probe: a sidecar is stopped when the work ends, and its exit code does not count.`,
  convertible: true,
});

function killedByProbe(pod: Pod, runs: readonly ContainerRun[], context: WhyContext): Cause[] {
  const verdicts = analyzeAs("Pod", pod, context)?.containers ?? [];
  const switched = new Set(verdicts.filter(hasKillSwitch).map(({ name }) => name));
  const work = runs.filter((run) => isWork(run) && !switched.has(run.name));
  if (work.length === 0 || work.some(({ end }) => end?.exitCode !== 0)) return [];
  return runs.flatMap((run) => {
    const exit = lastExit(run);
    if (!isWork(run) || !switched.has(run.name) || !exit?.exitCode || exit.reason === "OOMKilled") return [];
    const killed = `the liveness probe of ${quote(run.name)} then killed it, with exit code ${exit.exitCode}`;
    return killSwitchCause(run.name, `The work succeeded, and ${killed}.`);
  });
}

function failure(pod: Pod, context: WhyContext): Cause[] {
  const { state, final, reason, message, container } = podOutcome(pod, context);
  if (state !== "failed" || !final) return [];
  const cause = { id: "work-failed", severity: "problem", container } as const;
  const failed = `The Pod failed (${printable(reason)}): ${message}.`;
  const refusal = runsOf(pod).flatMap((run) => (run.name === container && couldNotRun(run)) || [])[0];
  if (refusal?.message) return [{ ...cause, message: `${failed} ${printable(refusal.message)}`, remedy: MEND_COMMAND }];
  const analysis = analyzeAs("Pod", pod, context);
  const verdict = analysis?.containers.find(({ name }) => name === container);
  const remedy =
    analysis && verdict?.list === "containers" && isHelper(verdict)
      ? `It is a helper, and its exit code counts only because it is in containers. ${nativeRemedy(verdict, analysis, context)}`
      : "Read its log for the cause.";
  // An eviction or a refusal by the kubelet can fail a Pod in which no container has a log.
  const look =
    container === undefined || refusal
      ? context.kubectl("describe", "-n", context.namespace, `pod/${nameOf(pod)}`)
      : logsCommand(pod, container, context);
  const advice =
    REMEDIES.get(reason) ?? (container === undefined || refusal ? "Read its Events for the cause." : remedy);
  return [{ ...cause, message: failed, remedy: advice, snippets: [look] }];
}

function stoppedSidecars(pod: Pod, runs: readonly ContainerRun[], context: WhyContext): Cause[] {
  if (!podOutcome(pod, context).final) return [];
  const workEnded = latest(runs.filter(({ part }) => part !== "sidecar").map(({ end }) => end?.finishedAt));
  const grace = showDuration(graceSecondsOf(pod));
  return runs.flatMap(({ name, part, status }): Cause[] => {
    const exit = status?.state?.terminated;
    if (part !== "sidecar" || !exit || exit.reason === "OOMKilled") return [];
    const cause = { id: "harmless-exit-code", severity: "note", container: name } as const;
    const harmless = `Exit code ${exit.exitCode} of sidecar ${quote(name)} is harmless: only the work decides the result.`;
    if (exit.exitCode === SIGTERM)
      return [{ ...cause, message: `${harmless} It was stopped with SIGTERM.`, remedy: "Nothing needs to change." }];
    if (exit.exitCode !== SIGKILL) return [];
    const analysis = analyzeAs("Pod", pod, context);
    const verdict = analysis?.containers.find((one) => one.name === name);
    const seconds = secondsBetween(workEnded, exit.finishedAt);
    const wasted = seconds > 0 ? ` ${showDuration(seconds)}` : "";
    return [
      {
        ...cause,
        message: `${harmless} But it ignored SIGTERM, so the Pod waited${wasted} to kill it (the grace period is ${grace}).`,
        remedy: deafSidecarRemedy(analysis && verdict && analysis.pod.processOf(verdict), pod),
      },
    ];
  });
}
