import { printable } from "../../base/text.ts";
import { diagnose } from "../diagnosis.ts";
import { jobOutcome } from "../job.ts";
import type { Observed } from "../observed.ts";
import type { Outcome } from "../outcome.ts";
import { podOutcome } from "../pod.ts";
import { awaitedInit, runsOf } from "../runs.ts";
import { isOwnedBy, nameOf, newestFirst } from "../status.ts";
import type { BatchKind, CronJob, Job, LiveObject, Pod } from "../status.ts";
import type { Cause, CauseId, WhyContext, Coverage } from "./cause.ts";
import { exitCauses } from "./exits.ts";
import { earlyCallCauses } from "./init.ts";
import { jobCauses, podsRefused, scheduleCauses, suspended } from "./jobs.ts";
import { keptCauses, skippedBy, skippedCauses, stoppingCause } from "./left-alone.ts";
import { lingeringCauses } from "./lingering.ts";
import { namespaceCauses } from "./namespace.ts";
import { obstacleCauses } from "./next-step.ts";
import { restartCauses } from "./restarts.ts";
import { tooEarlyCauses } from "./too-early.ts";
import { waitingCauses } from "./waiting.ts";

/** The object in question, and the objects around it. The lists may hold unrelated objects. */
export interface Surroundings {
  readonly kind: BatchKind;
  readonly subject: LiveObject;
  readonly cronJobs: readonly CronJob[];
  readonly jobs: readonly Job[];
  readonly pods: readonly Pod[];
  /** By the uid of a Job: why the API server last refused its Pod. */
  readonly refusals?: ReadonlyMap<string | undefined, string>;
  readonly coverage?: Coverage;
  /** For the Pods that a finish could end. */
  readonly observed?: ReadonlyMap<Pod, Observed>;
}

export interface Explanation {
  readonly kind: BatchKind;
  readonly namespace: string;
  readonly name: string;
  readonly outcome: Outcome;
  readonly causes: readonly Cause[];
}

type Answer = Pick<Explanation, "outcome" | "causes">;

export function explain(surroundings: Surroundings, context: WhyContext): Explanation {
  const { kind, subject, coverage } = surroundings;
  const answer = { Pod: explainPod, Job: explainJob, CronJob: explainCronJob }[kind];
  const { outcome, causes } = answer(subject as Pod & Job & CronJob, surroundings, context);
  const all = distinct([...causes, ...(coverage ? namespaceCauses(causes, coverage, context) : [])]);
  return { kind, namespace: context.namespace, name: nameOf(subject), outcome, causes: all };
}

export const isProblem = ({ severity }: Cause): boolean => severity === "problem";

/** Pods of one template fail alike, so the first Pod with a cause stands for the rest. Problems come before notes. */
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

const FINDERS = [
  lingeringCauses,
  keptCauses,
  earlyCallCauses,
  waitingCauses,
  exitCauses,
  tooEarlyCauses,
  restartCauses,
  skippedCauses,
];

function podCauses(pod: Pod, { observed, jobs }: Surroundings, given: WhyContext): Cause[] {
  const context = { ...given, job: jobs.find((candidate) => isOwnedBy(pod, candidate)) };
  // The reader will name the object, so nothing waits for the watcher's delay.
  const diagnosis = diagnose(pod, { ...context, delaySeconds: 0, asker: "names-pod" }, observed?.get(pod));
  const causes = [...FINDERS.flatMap((find) => find(pod, context, diagnosis)), ...obstacleCauses(diagnosis)];
  return causes.map((cause) => ({ ...cause, pod: nameOf(pod) }));
}

/** The library calls work that cannot start a failure that is not final, and a skipped Pod running. */
function headline(outcome: Outcome, pod: Pod | undefined, context: WhyContext): Outcome {
  if (outcome.final || !pod) return outcome;
  if (outcome.state === "failed" && awaitedInit(runsOf(pod)))
    return { ...outcome, state: "stuck", message: `${outcome.message}, so the Pod stays in Init` };
  const by = outcome.state === "running" ? skippedBy(pod, context) : undefined;
  if (by === undefined) return outcome;
  return { ...outcome, reason: "Skipped", message: `it is skipped for ${printable(by)}; ${outcome.message}` };
}

function explainPod(pod: Pod, surroundings: Surroundings, context: WhyContext): Answer {
  const job = surroundings.jobs.find((candidate) => isOwnedBy(pod, candidate));
  const causes = [...(job ? jobCauses(job, [pod], context) : []), ...podCauses(pod, surroundings, context)];
  return { outcome: headline(podOutcome(pod, context), pod, context), causes };
}

function explainRun(job: Job, surroundings: Surroundings, context: WhyContext): Answer {
  const pods = newestFirst(surroundings.pods.filter((pod) => isOwnedBy(pod, job)));
  const outcome = jobOutcome(job, pods, context);
  // Attempts that failed before the one that succeeded are no longer of interest.
  const relevant = pods.filter(
    (pod) => outcome.state !== "succeeded" || podOutcome(pod, context).state === "succeeded",
  );
  const refusal = outcome.final || job.status?.active ? undefined : surroundings.refusals?.get(job.metadata?.uid);
  const causes = [
    ...jobCauses(job, pods, context),
    ...(refusal === undefined ? [] : [podsRefused(refusal)]),
    ...relevant.flatMap((pod) => {
      const stopped = outcome.final ? undefined : stoppingCause(pod);
      return stopped ? [{ ...stopped, pod: nameOf(pod) }] : podCauses(pod, surroundings, context);
    }),
  ];
  const deciding = pods.find((pod) => nameOf(pod) === outcome.pod);
  return { outcome: headline(outcome, deciding, context), causes };
}

/** Work that has failed for good still holds its Job while a helper runs beside it. */
const isHung = ({ outcome, causes }: Answer): boolean =>
  causes.filter(isProblem).some(({ id }) => LINGERING.has(id) || (!outcome.final && !PAST.has(id)));

const LINGERING = new Set<CauseId>(["helper-still-running", "likely-helper", "may-still-work", "awaits-controller"]);

/** Causes that lie in an attempt that is over, and hold nothing up, or that only explain another cause. */
const PAST = new Set<CauseId>([
  "dials-later-container",
  "work-failed",
  "kill-switch-probe",
  "refused-by-kubelet",
  "helper-not-stopped",
]);

function explainJob(job: Job, surroundings: Surroundings, context: WhyContext): Answer {
  const run = explainRun(job, surroundings, context);
  const cronJob = surroundings.cronJobs.find((candidate) => isOwnedBy(job, candidate));
  return cronJob && isHung(run) ? { ...run, causes: [...run.causes, ...scheduleCauses(cronJob, [job], context)] } : run;
}

const NO_JOBS: Outcome = { state: "pending", reason: "NoJobs", message: "the CronJob has no Job", final: false };

function explainCronJob(cronJob: CronJob, surroundings: Surroundings, context: WhyContext): Answer {
  const jobs = newestFirst(surroundings.jobs.filter((job) => isOwnedBy(job, cronJob)));
  const runs = jobs.map((job) => ({ job, ...explainRun(job, surroundings, context) }));
  const hung = runs.filter(isHung);
  const shown = hung.at(-1) ?? runs[0];
  const hungJobs = hung.map(({ job }) => job);
  const causes = [
    ...scheduleCauses(cronJob, hungJobs, context),
    ...(shown?.causes ?? []),
    ...(cronJob.spec?.suspend ? [suspended("CronJob")] : []),
  ];
  return { outcome: shown?.outcome ?? NO_JOBS, causes };
}
