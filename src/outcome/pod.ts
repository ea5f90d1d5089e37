import { printable, quote } from "../base/text.ts";
import { instantOf, latest } from "../base/time.ts";
import { FINISHED } from "../workload/annotations.ts";
import { analyzeAs, isHelper, judgedRuns, mayBeStopped } from "./analysis.ts";
import { diagnose } from "./diagnosis.ts";
import { describeHang, listNames, type Hang } from "./hang.ts";
import type { Outcome, OutcomeOptions } from "./outcome.ts";
import {
  awaitedInit,
  hasStarted,
  isUnaccounted,
  isWork,
  lastExit,
  runsOf,
  startFailureOf,
  type ContainerRun,
} from "./runs.ts";
import { conditionOf, hasEnded, type Pod } from "./status.ts";

/** How a Pod's work stands. It is known before the sidecars have stopped, and their exit codes never count. */
export function podOutcome(pod: Pod, options: OutcomeOptions = {}): Outcome {
  const runs = runsOf(pod);
  const ended = endOf(pod, runs, options);
  if (ended) return ended;
  const hang = lastingHang(pod, options);
  // The other waits in Init have the kubelet's own reasons, which say more.
  if (hang && hang.reason !== "InitWaiting" && hang.reason !== "SidecarKeepsExiting") return stuckBy(hang);
  return restartedWork(pod, runs) ?? startFailure(runs) ?? progress(pod, runs);
}

/** A certain hang counts at once, and one that may pass only if the caller has set `afterSeconds`. */
export function lastingHang(pod: Pod, options: OutcomeOptions): Hang | undefined {
  const { config, catalog, scripts, afterSeconds = Infinity, now = new Date() } = options;
  const diagnosis = diagnose(pod, { config, catalog, scripts, now, afterSeconds, delaySeconds: 0 });
  return diagnosis?.isHung ? diagnosis.hang : undefined;
}

/** Whether `finish` or the watcher gave a Pod its phase. */
export const wasFinished = (pod: Pod): boolean =>
  hasEnded(pod) && pod.metadata?.annotations?.[FINISHED] === pod.status?.phase;

export const stuckBy = (hang: Hang): Outcome => ({
  state: "stuck",
  reason: hang.reason,
  message: describeHang(hang),
  container: hang.lingering[0].name,
  final: false,
});

function endOf(pod: Pod, runs: readonly ContainerRun[], options: OutcomeOptions): Outcome | undefined {
  const { phase, reason, message } = pod.status ?? {};
  const failed = (reason: string, message: string, container?: string, exitCode?: number): Outcome => {
    return { state: "failed", reason, message: printable(message), container, exitCode, final: true };
  };
  const work = runs.filter(isWork);
  const mains = runs.filter(({ part }) => part === "main");
  const allPassed = work.length > 0 && (hasEnded(pod) ? work : mains).every(({ end }) => end?.exitCode === 0);
  if (phase === "Succeeded" || allPassed) {
    const interruption = wasFinished(pod) ? undefined : interruptionOf(pod, work);
    if (interruption) return failed(interruption, message ?? "the Pod was stopped before its work had ended");
    const container = work[0]?.name;
    return { state: "succeeded", reason: "Completed", message: "the work succeeded", container, final: true };
  }

  const crashed = finishedFor(pod, runs);
  if (crashed) {
    const problem = `sidecar ${quote(crashed.name)} kept exiting, so the work never started`;
    return failed("CrashLoopBackOff", problem, crashed.name, lastExit(crashed)?.exitCode);
  }
  const culprit = failedBeforeItRan(pod, runs) ? undefined : culpritOf(pod, runs, options);
  if (culprit?.end) {
    const { name, end } = culprit;
    const exit = `container ${quote(name)} exited with code ${end.exitCode}`;
    return failed(reason ?? end.reason ?? "Error", exit, name, end.exitCode);
  }
  return phase === "Failed" ? failed(reason ?? "Error", message ?? "the Pod failed") : undefined;
}

/** A Pod that the kubelet refused shows exit code 137 for containers that never ran. Its own reason is the cause. */
const failedBeforeItRan = ({ status }: Pod, runs: readonly ContainerRun[]): boolean =>
  status?.phase === "Failed" && status.reason !== undefined && runs.every((run) => !run.end || isUnaccounted(run));

/** The sidecar for which a Pod was finished in Init. Its work may show exit code 137, though it never started. */
function finishedFor(pod: Pod, runs: readonly ContainerRun[]): ContainerRun | undefined {
  if (!wasFinished(pod) || runs.some((run) => isWork(run) && lastExit(run)?.startedAt)) return undefined;
  return runs.find(({ part, status }) => part === "sidecar" && status?.restartCount);
}

/** Of the containers that failed, the work before a helper, and then the first to exit: the rest may only follow. */
function culpritOf(pod: Pod, runs: readonly ContainerRun[], options: OutcomeOptions): ContainerRun | undefined {
  const hasFailed = (run: ContainerRun) => (run.part === "init" || isWork(run)) && Boolean(run.end?.exitCode);
  if (!runs.some(hasFailed)) return undefined;
  const judged = judgedRuns(pod, analyzeAs("Pod", pod, options));
  const helpers = judged.filter(({ verdict }) => isHelper(verdict));
  const rank = ({ name }: ContainerRun) => Number(helpers.some((helper) => helper.name === name));
  const exitedAt = ({ end }: ContainerRun) => instantOf(end?.finishedAt) ?? Number.MAX_SAFE_INTEGER;
  const [culprit] = runs.filter(hasFailed).sort((a, b) => rank(a) - rank(b) || exitedAt(a) - exitedAt(b));
  // Beside another helper the Pod ends only if it is finished, and then a helper's exit code does not count.
  const stoppable = helpers.filter(({ verdict }) => mayBeStopped(verdict));
  const isUndecided = stoppable.some(({ name }) => name === culprit?.name) && stoppable.some(({ end }) => !end);
  return isUndecided ? undefined : culprit;
}

/** What cut the work short, if anything did. Such work may well exit 0. Work that had ended before then stands. */
function interruptionOf(pod: Pod, work: readonly ContainerRun[]): string | undefined {
  const { phase, reason, startTime } = pod.status ?? {};
  const finished = latest(work.map(({ end }) => end?.finishedAt))?.getTime() ?? Infinity;
  if (phase === "Failed" && reason === "DeadlineExceeded") {
    const deadline = (instantOf(startTime) ?? 0) + 1000 * (pod.spec?.activeDeadlineSeconds ?? 0);
    return finished >= deadline ? reason : undefined;
  }
  const disruption = conditionOf(pod, "DisruptionTarget");
  const cause = (phase === "Failed" ? reason : undefined) ?? (disruption && (disruption.reason ?? "Disrupted"));
  if (cause) return finished >= (instantOf(disruption?.lastTransitionTime) ?? 0) ? cause : undefined;
  const deleted = deletedAt(pod);
  return deleted !== undefined && finished >= deleted ? "Deleted" : undefined;
}

/** The timestamp is the end of the grace period, and the containers were told to stop at its start. */
function deletedAt({ metadata = {} }: Pod): number | undefined {
  const end = instantOf(metadata.deletionTimestamp);
  return end === undefined ? undefined : end - 1000 * (metadata.deletionGracePeriodSeconds ?? 0);
}

function restartedWork(pod: Pod, runs: readonly ContainerRun[]): Outcome | undefined {
  if (pod.spec?.restartPolicy !== "Always") return undefined;
  const again = runs.find((run) => isWork(run) && !run.end && lastExit(run)?.exitCode === 0);
  if (!again) return undefined;
  const message = `container ${quote(again.name)} exited with code 0, and restartPolicy: Always starts it again`;
  return { state: "stuck", reason: "RestartPolicyAlways", message, container: again.name, final: false };
}

function startFailure(runs: readonly ContainerRun[]): Outcome | undefined {
  for (const run of runs) {
    const reason = startFailureOf(run);
    if (!reason) continue;
    const problem = reason === "CrashLoopBackOff" ? "keeps exiting" : "cannot start";
    const message = `${run.part === "sidecar" ? "sidecar" : "container"} ${quote(run.name)} ${problem}`;
    return { state: "failed", reason, message, container: run.name, exitCode: lastExit(run)?.exitCode, final: false };
  }
  return undefined;
}

function progress(pod: Pod, runs: readonly ContainerRun[]): Outcome {
  const mains = runs.filter(({ part }) => part === "main");
  const unfinished = mains.filter(({ end }) => !end);
  if (pod.status?.phase === "Running" || mains.some(hasStarted)) {
    const message = unfinished.length > 0 ? `still running: ${listNames(unfinished)}` : "the Pod is running";
    return { state: "running", reason: "Running", message, container: unfinished[0]?.name, final: false };
  }
  const pending = (reason: string, message: string, container?: string) =>
    ({ state: "pending", reason, message, container, final: false }) as const;
  const unscheduled = pod.status?.conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False");
  if (unscheduled) return pending(unscheduled.reason ?? "Unschedulable", printable(unscheduled.message ?? "no node"));
  const awaited = awaitedInit(runs);
  if (awaited) return pending("PodInitializing", `the work waits for ${quote(awaited.name)}`, awaited.name);
  return pending("Starting", "no container has started yet");
}
