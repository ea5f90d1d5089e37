import type { Patch } from "../base/patch.ts";
import type { PlanOptions } from "../convert/plan.ts";
import type { Knowledge } from "../detect/analysis.ts";
import type { Finding } from "../rules/rule.ts";
import type { Mode } from "../workload/mode.ts";
import type { Workload } from "../workload/workload.ts";

export interface AdmissionOptions extends Knowledge, PlanOptions {
  /** Why this cluster cannot run native sidecars, if it cannot. Nothing is then converted. */
  readonly unsupported?: string;
  /** The watcher runs with `--finish`, so a helper that it will stop is no reason to reject a workload. */
  readonly watcherFinishes?: boolean;
}

/** One Job, CronJob or Pod on its way into the cluster. */
export interface Admission extends AdmissionOptions {
  readonly mode: Mode;
  readonly workload: Workload;
  /** For an update: the object as it is stored. */
  readonly stored?: Workload;
  readonly fieldManager?: string;
}

/** An Event for a Job whose Pod is admitted though it will keep that Job from completing. */
export interface JobWarning {
  readonly job: { readonly name: string; readonly uid: string };
  readonly message: string;
}

export interface HandlerResult {
  readonly patch?: Patch;
  readonly warnings?: readonly string[];
  /** The message of a rejection. */
  readonly refusal?: string;
  readonly audit?: Readonly<Record<string, string>>;
  readonly moved?: string[];
  readonly findings?: Finding[];
  readonly hang?: JobWarning;
}

export type Handler = (admission: Admission) => HandlerResult;
