// The library's functions. They take whole objects from a caller, so each checks what it is given.
import { admit as admitReview, type AdmissionOptions, type Decision, type Route } from "./admission/admit.ts";
import { isFault, validateConfig } from "./config/validate.ts";
import { applyPlan } from "./convert/apply.ts";
import { planConversion } from "./convert/plan.ts";
import { namesOf } from "./convert/steps.ts";
import { analyze as analyzeWorkload } from "./detect/analyze.ts";
import type { Config } from "./detect/scope/config.ts";
import type { Role } from "./catalog/roles.ts";
import { phrasesOf } from "./detect/evidence/evidence.ts";
import type { Verdict } from "./detect/verdict.ts";
import { diagnose, type FinishOptions } from "./outcome/diagnosis.ts";
import { decisionOf, type FinishDecision } from "./outcome/finish.ts";
import { jobOutcome as outcomeOfJob } from "./outcome/job.ts";
import type { Outcome, OutcomeOptions } from "./outcome/outcome.ts";
import { podOutcome as outcomeOfPod } from "./outcome/pod.ts";
import { assertStatusShape } from "./outcome/status-schema.ts";
import type { Job, Pod } from "./outcome/status.ts";
import { report } from "./rules/report.ts";
import type { Finding } from "./rules/rule.ts";
import { isList, isRecord, valueAt, withValue, type Path } from "./base/json.ts";
import { isMode, MODES, type Mode } from "./workload/mode.ts";
import type { ContainerList, KubeObject } from "./workload/objects.ts";
import { assertShape, listOf, ShapeError, string } from "./base/schema.ts";
import { reread, workloadsOf, writtenAt, type Workload } from "./workload/workload.ts";

export interface Options {
  /** What a config file would hold. */
  readonly config?: Config;
}

export interface ContainerReport {
  readonly name: string;
  readonly list: ContainerList;
  /** Leads from the root of the object to the container. */
  readonly path: Path;
  readonly verdict: Verdict;
  readonly evidence: readonly string[];
  readonly role?: Role;
}

export interface Converted<T> {
  /** The given object is never changed. Where nothing is moved, this is that object. */
  readonly object: T;
  /** The containers that became sidecars. */
  readonly moved: string[];
  readonly warnings: string[];
}

export interface ValidationOptions extends Options {
  /** The default, `enforce`, judges the object as it is written. */
  readonly mode?: Mode;
  /** The cluster's watcher finishes Pods, so in a mode that converts, a helper that it will stop is only a warning. */
  readonly watcherFinishes?: boolean;
  /** An earlier version of the object, which shows what used to be a sidecar. */
  readonly previous?: KubeObject;
}

export interface Validation {
  /** No finding is an error. */
  readonly valid: boolean;
  readonly findings: Finding[];
}

/** A misspelt key, such as `works`, must not be passed over: the work that it names would be moved. */
function checkedConfig({ config }: Options = {}): Config | undefined {
  if (config == null) return undefined;
  const checked = validateConfig(config, "library");
  if (isFault(checked)) throw new ShapeError(["config", ...checked.path], checked.expected);
  return checked;
}

/** The items of a list from the API server have no `kind`. Only a Job's template may have these two policies. */
function impliedKind(object: KubeObject): string {
  if (valueAt(object, ["spec", "jobTemplate"])) return "CronJob";
  if (valueAt(object, ["spec", "containers"])) return "Pod";
  const policy = valueAt(object, ["spec", "template", "spec", "restartPolicy"]);
  if (policy === "Never" || policy === "OnFailure") return "Job";
  throw new ShapeError(["kind"], "set, unless the object is a Job, a CronJob or a Pod");
}

function workloadsIn(object: KubeObject): Workload[] {
  if (!isRecord(object)) throw new ShapeError(["the argument"], "a Kubernetes object");
  return workloadsOf(object.kind ? object : { ...object, kind: impliedKind(object) });
}

/**
 * The verdict on each container. Empty for a kind that holds no Pod template.
 * @throws ShapeError if a field on the way to the containers has the wrong type, or the config is not valid.
 */
export function analyze(object: KubeObject, options?: Options): ContainerReport[] {
  const config = checkedConfig(options);
  return workloadsIn(object).flatMap((workload) =>
    analyzeWorkload(workload, { config }).containers.map(({ name, list, index, verdict, evidence, role }) => {
      return {
        name,
        list,
        path: writtenAt(workload, [...workload.path, "spec", list, index]),
        verdict,
        evidence: phrasesOf({ evidence }),
        role,
      };
    }),
  );
}

/**
 * Makes the certain helpers native sidecars, and repairs lost restart policies.
 * @throws ShapeError as `analyze` does.
 */
export function convert<T extends KubeObject>(object: T, options?: Options): Converted<T> {
  const config = checkedConfig(options);
  const moved: string[] = [];
  const warnings: string[] = [];
  let current: KubeObject | undefined;
  for (const found of workloadsIn(object)) {
    const workload = current ? reread(found, current) : found;
    const plan = planConversion(analyzeWorkload(workload, { config }), "source");
    moved.push(...namesOf(plan));
    warnings.push(...plan.cautions);
    current = applyPlan(workload, plan);
  }
  return { object: moved.length > 0 ? (withValue(current, ["kind"], object.kind) as T) : object, moved, warnings };
}

/**
 * The findings on an object, whoever made it.
 * @throws ShapeError as `analyze` does.
 */
export function validate(object: KubeObject, options: ValidationOptions = {}): Validation {
  const { mode = "enforce", watcherFinishes, previous } = options;
  const config = checkedConfig(options);
  if (!isMode(mode)) throw new ShapeError(["mode"], `one of ${MODES.join(", ")}`);
  const earlier = previous ? workloadsIn(previous) : [];
  const findings = workloadsIn(object).flatMap(
    (workload, index) => report(workload, { config, mode, watcherFinishes, previous: earlier[index] }).findings,
  );
  return { valid: findings.every(({ severity }) => severity !== "error"), findings };
}

/**
 * The answer to an AdmissionReview.
 * @throws ShapeError if the review is malformed or the config is not valid. Whatever else goes wrong, it is admitted.
 */
export function admit(route: Route, mode: Mode, review: unknown, options?: AdmissionOptions): Decision {
  return admitReview(route, mode, review, { ...options, config: checkedConfig(options) });
}

/**
 * How a Pod's work stands. It is known before the sidecars have stopped, and their exit codes never count.
 * @throws ShapeError if a field of the status has the wrong type, or the config is not valid.
 */
export function podOutcome(pod: Pod, options?: OutcomeOptions): Outcome {
  assertStatusShape("Pod", pod, ["pod"]);
  return outcomeOfPod(pod, { ...options, config: checkedConfig(options) });
}

/**
 * How a Job stands, given its Pods. Those of other owners are passed over.
 * @throws ShapeError as `podOutcome` does.
 */
export function jobOutcome(job: Job, pods: readonly Pod[] = [], options?: OutcomeOptions): Outcome {
  assertStatusShape("Job", job, ["job"]);
  if (!isList(pods)) throw new ShapeError(["pods"], "a list, such as the items of a PodList");
  for (const [index, pod] of pods.entries()) assertStatusShape("Pod", pod, ["pods", index]);
  return outcomeOfJob(job, pods, { ...options, config: checkedConfig(options) });
}

/**
 * Whether a Pod that would not end by itself may be ended now, and with which phase. It changes nothing.
 * @throws ShapeError as `podOutcome` does.
 */
export function decideFinish(pod: Pod, options: Partial<FinishOptions> = {}): FinishDecision {
  assertStatusShape("Pod", pod, ["pod"]);
  assertShape(listOf(string), options.helpers ?? [], ["helpers"]);
  const complete = { ...options, config: checkedConfig(options), now: options.now ?? new Date() };
  return decisionOf(pod, diagnose(pod, complete), complete);
}
