import { jobOutcome } from "../job.ts";
import type { Outcome } from "../outcome.ts";
import { podOutcome } from "../pod.ts";
import { isOwnedBy, nameOf, newestFirst, type CronJob, type Job, type LiveObject, type Pod } from "../status.ts";
import type { Cause, CauseId, Context, Coverage } from "./cause.ts";
import { exitCauses } from "./exits.ts";
import { jobCauses, podsRefused, scheduleCauses, suspended } from "./jobs.ts";
import { lingeringCauses, restartCauses } from "./lingering.ts";
import { namespaceCauses } from "./namespace.ts";
import { waitingCauses } from "./waiting.ts";

export type SubjectKind = "CronJob" | "Job" | "Pod";

/** The object in question, and what is known of its surroundings. The lists may hold unrelated objects. */
export interface Evidence {
  readonly kind: SubjectKind;
  readonly subject: LiveObject;
  readonly cronJobs: readonly CronJob[];
  readonly jobs: readonly Job[];
  readonly pods: readonly Pod[];
  /** By the uid of a Job: why the API server last refused its Pod. */
  readonly refusals?: ReadonlyMap<string | undefined, string>;
  readonly coverage?: Coverage;
}

export interface Explanation {
  readonly kind: SubjectKind;
  readonly namespace: string;
  readonly name: string;
  readonly outcome: Outcome;
  readonly causes: readonly Cause[];
}

type Answer = Pick<Explanation, "outcome" | "causes">;

export function explain(evidence: Evidence, context: Context): Explanation {
  const { kind, subject, coverage } = evidence;
  const answer = { Pod: explainPod, Job: explainJob, CronJob: explainCronJob }[kind];
  const { outcome, causes } = answer(subject as Pod & Job & CronJob, evidence, context);
  const all = distinct([...causes, ...(coverage ? namespaceCauses(causes, coverage, context) : [])]);
  return { kind, namespace: context.namespace, name: nameOf(subject), outcome, causes: all };
}

export const isProblem = ({ severity }: Cause): boolean => severity === "problem";

/** Pods of one template fail alike, so the first stands for the rest. Problems come before notes. */
function distinct(causes: readonly Cause[]): Cause[] {
  const byKey = new Map<string, Cause>();
  for (const cause of [...causes.filter(isProblem), ...causes.filter((cause) => !isProblem(cause))]) {
    const key = `${cause.id} ${cause.container ?? ""}`;
    if (!byKey.has(key)) byKey.set(key, cause);
  }
  // An exit code that a failure policy matched was not harmless.
  const wasMatched = ({ container }: Cause) => byKey.has(`pod-failure-policy ${container ?? ""}`);
  return [...byKey.values()].filter((cause) => cause.id !== "harmless-exit-code" || !wasMatched(cause));
}

const podCauses = (pod: Pod, context: Context): Cause[] =>
  [lingeringCauses, waitingCauses, exitCauses, restartCauses]
    .flatMap((find) => find(pod, context))
    .map((cause) => ({ ...cause, pod: nameOf(pod) }));

function explainPod(pod: Pod, { jobs }: Evidence, context: Context): Answer {
  const job = jobs.find((candidate) => isOwnedBy(pod, candidate));
  const causes = [...(job ? jobCauses(job, [pod], context) : []), ...podCauses(pod, context)];
  return { outcome: podOutcome(pod, context), causes };
}

function explainRun(job: Job, evidence: Evidence, context: Context): Answer {
  const pods = newestFirst(evidence.pods.filter((pod) => isOwnedBy(pod, job)));
  const outcome = jobOutcome(job, pods, context);
  // Attempts that failed before the one that succeeded are no longer of interest.
  const telling = pods.filter((pod) => outcome.state !== "succeeded" || podOutcome(pod).state === "succeeded");
  const refusal = outcome.final || job.status?.active ? undefined : evidence.refusals?.get(job.metadata?.uid);
  const causes = [
    ...jobCauses(job, pods, context),
    ...(refusal === undefined ? [] : [podsRefused(refusal)]),
    ...telling.flatMap((pod) => podCauses(pod, context)),
  ];
  return { outcome, causes };
}

/** Work that has failed for good still holds its Job while a helper runs beside it. */
const isHung = ({ outcome, causes }: Answer): boolean =>
  causes.filter(isProblem).some(({ id }) => id === "helper-still-running" || (!outcome.final && !PAST.has(id)));

/** Causes that lie in an attempt that is over, and hold nothing up. */
const PAST = new Set<CauseId>(["work-failed", "kill-switch-probe"]);

function explainJob(job: Job, evidence: Evidence, context: Context): Answer {
  const run = explainRun(job, evidence, context);
  const cronJob = evidence.cronJobs.find((candidate) => isOwnedBy(job, candidate));
  return cronJob && isHung(run) ? { ...run, causes: [...run.causes, ...scheduleCauses(cronJob, [job], context)] } : run;
}

const NO_JOBS: Outcome = { state: "pending", reason: "NoJobs", message: "the CronJob has no Job", final: false };

function explainCronJob(cronJob: CronJob, evidence: Evidence, context: Context): Answer {
  const jobs = newestFirst(evidence.jobs.filter((job) => isOwnedBy(job, cronJob)));
  const runs = jobs.map((job) => ({ job, ...explainRun(job, evidence, context) }));
  const hung = runs.filter(isHung);
  const telling = hung.at(-1) ?? runs[0];
  const hungJobs = hung.map(({ job }) => job);
  const causes = [
    ...scheduleCauses(cronJob, hungJobs, context),
    ...(telling?.causes ?? []),
    ...(cronJob.spec?.suspend ? [suspended("CronJob")] : []),
  ];
  return { outcome: telling?.outcome ?? NO_JOBS, causes };
}
