import { printable } from "../base/text.ts";
import { controllerOf } from "../workload/workload.ts";
import { isInInit } from "./hang.ts";
import type { Outcome, OutcomeOptions } from "./outcome.ts";
import { lastingHang, podOutcome, stuckBy } from "./pod.ts";
import { runsOf } from "./runs.ts";
import { conditionOf, hasEnded, isOwnedBy, isStopping, newestFirst, type Job, type Pod } from "./status.ts";

const DEFAULT_BACKOFF_LIMIT = 6;
const INDEX = "batch.kubernetes.io/job-completion-index";

interface Attempt {
  readonly pod: Pod;
  readonly outcome: Outcome;
}

/**
 * How a Job stands, given its Pods; those of other owners are ignored. The Job's status lags behind its Pods', and
 * either may be stale, so an end is predicted from the Pods only if the Job controller cannot decide otherwise.
 */
export function jobOutcome(job: Job, pods: readonly Pod[], options: OutcomeOptions = {}): Outcome {
  const attempts = newestFirst(pods)
    .filter((pod) => isOwnedBy(pod, job))
    .map(asPodOfJob)
    .map((pod) => ({ pod, outcome: { ...podOutcome(pod, options), pod: pod.metadata?.name } }));
  return (
    recordedEnd(job, attempts) ??
    predictedEnd(job, attempts) ??
    blocked(job, attempts, options) ??
    progress(job, attempts)
  );
}

/** A database counts as a helper only in a Job's Pod, and a Pod in a caller's test may lack its owner reference. */
function asPodOfJob(pod: Pod): Pod {
  if (controllerOf(pod.metadata ?? {})) return pod;
  const ownerReferences = [{ apiVersion: "batch/v1", kind: "Job", controller: true }];
  return { ...pod, metadata: { ...pod.metadata, ownerReferences } };
}

const SUCCEEDED: Outcome = { state: "succeeded", reason: "Completed", message: "the work succeeded", final: true };

/** `SuccessCriteriaMet` and `FailureTarget` are set while Pods still terminate, and are never taken back. */
function recordedEnd(job: Job, attempts: readonly Attempt[]): Outcome | undefined {
  const failure = conditionOf(job, "Failed", "FailureTarget");
  if (failure) return failed(failure.reason ?? "Failed", failure.message ?? "the Job failed", attempts);
  return conditionOf(job, "Complete", "SuccessCriteriaMet") && SUCCEEDED;
}

function failed(reason: string, message: string, attempts: readonly Attempt[]): Outcome {
  const last = attempts.find(({ outcome }) => outcome.state === "failed")?.outcome;
  // Past the deadline, an exit code only shows that the container was killed.
  const cause = reason === "DeadlineExceeded" ? undefined : last;
  return { ...cause, state: "failed", reason, message: printable(cause?.message ?? message), final: true };
}

/** The Job may already have counted a Pod that is given here, so the larger count is taken and not the sum. */
function counted({ status }: Job, result: "succeeded" | "failed", seen: number): number {
  return Math.max(seen, (status?.[result] ?? 0) + (status?.uncountedTerminatedPods?.[result]?.length ?? 0));
}

function predictedEnd(job: Job, attempts: readonly Attempt[]): Outcome | undefined {
  const { spec = {} } = job;
  const limit = spec.backoffLimit ?? DEFAULT_BACKOFF_LIMIT;
  // With these a failure may not count, and a podFailurePolicy also reads exit codes that the sidecars have yet to give.
  // A successPolicy may have been met before the failure.
  const everyFailureCounts =
    !spec.podFailurePolicy && !spec.successPolicy && spec.backoffLimitPerIndex == null && !spec.suspend;
  const failures = attempts.filter(
    ({ pod, outcome }) => outcome.state === "failed" && outcome.final && !isStopping(pod),
  );
  if (everyFailureCounts && counted(job, "failed", failures.length) > limit)
    return failed("BackoffLimitExceeded", "the Job has no retries left", attempts);

  // A deadline can still fail the Job while its sidecars stop.
  if (spec.activeDeadlineSeconds != null) return undefined;
  const passed = attempts.filter((attempt) => willCountAsSuccess(attempt, limit));
  const indexes = new Set(passed.map(({ pod }) => pod.metadata?.annotations?.[INDEX]));
  const done = spec.completionMode === "Indexed" ? indexes.size : passed.length;
  const needed = Math.max(1, spec.completions ?? spec.parallelism ?? 1);
  return counted(job, "succeeded", done) >= needed ? SUCCEEDED : undefined;
}

function willCountAsSuccess({ pod, outcome }: Attempt, backoffLimit: number): boolean {
  // The Job controller counts a Pod that is deleted before it has ended as failed, whatever its exit codes.
  if (outcome.state !== "succeeded" || pod.metadata?.deletionTimestamp) return false;
  if (hasEnded(pod)) return pod.status?.phase === "Succeeded";
  if (pod.spec?.activeDeadlineSeconds != null) return false;
  // Under OnFailure it counts the restarts in a running Pod against the limit, those of sidecars too.
  const restarts = runsOf(pod).reduce((sum, { status }) => sum + (status?.restartCount ?? 0), 0);
  return pod.spec?.restartPolicy !== "OnFailure" || restarts < Math.max(1, backoffLimit);
}

function blocked(job: Job, attempts: readonly Attempt[], options: OutcomeOptions): Outcome | undefined {
  // A Pod that is on its way out speaks for the Job only until another has replaced it.
  const staying = attempts.filter(({ pod }) => !isStopping(pod) && !hasEnded(pod));
  for (const { pod, outcome } of staying.length > 0 || job.spec?.suspend ? staying : attempts) {
    if (outcome.state === "stuck" || (outcome.state === "failed" && !outcome.final)) return outcome;
    // Failed work beside a helper: the Pod does not end, so the retry never comes.
    const hang = outcome.state === "failed" && lastingHang(pod, options);
    if (hang && !isInInit(hang)) return { ...stuckBy(hang), pod: outcome.pod };
  }
  return undefined;
}

function progress(job: Job, attempts: readonly Attempt[]): Outcome {
  if (job.spec?.suspend)
    return { state: "pending", reason: "Suspended", message: "the Job is suspended", final: false };
  const find = (state: Outcome["state"]) => attempts.find(({ outcome }) => outcome.state === state)?.outcome;
  const running = find("running");
  if (running) return running;
  // Between two Pods a Job is still running: it does not go back to pending.
  if (counted(job, "failed", 0) + counted(job, "succeeded", 0) > 0 || attempts.some(({ outcome }) => outcome.final)) {
    const message = "a Pod has ended, and the Job has not";
    return { state: "running", reason: "BetweenPods", message, final: false };
  }
  if (attempts.length === 0 && (job.status?.ready ?? job.status?.active))
    return { state: "running", reason: "Running", message: "the Job has a Pod that runs", final: false };
  return find("pending") ?? { state: "pending", reason: "NoPods", message: "no Pod of the Job is known", final: false };
}
