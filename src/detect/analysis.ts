import type { Catalog } from "../catalog/catalog.ts";
import type { Account } from "../shell/budget.ts";
import type { ScriptCache } from "../shell/cache.ts";
import type { Workload } from "../workload/workload.ts";
import type { WasSidecar } from "./evidence/previous.ts";
import type { Pod } from "./model/pod.ts";
import type { Annotations } from "./scope/annotations.ts";
import type { Config } from "./scope/config.ts";
import type { Scope } from "./scope/scope.ts";
import type { ContainerVerdict } from "./verdict.ts";

/** What is known apart from the workload itself. */
export interface Knowledge {
  readonly config?: Config;
  /** The default is the built-in one. */
  readonly catalog?: Catalog;
  /** Keeps analyses of scripts from one workload to the next. It changes no verdict. */
  readonly scripts?: ScriptCache;
}

/** All that bears on the verdict of one container. */
export interface Context {
  readonly pod: Pod;
  readonly scope: Scope;
  readonly annotations: Annotations;
  readonly config: Config;
  readonly wasSidecar?: WasSidecar;
}

export interface Analysis extends Context {
  readonly workload: Workload;
  /** Pays for every edit that is tried on this workload, or on its edited copies. */
  readonly trials: Account;
  /**
   * Analyses an edited copy of the workload with the same knowledge, for a trial alone.
   * @throws Unreadable once `trials` is spent, and so may a later question about that copy's commands
   */
  readonly analyzeEdited: (edited: Workload) => Analysis;
  /** Init containers first, then the regular ones, each in its written order. */
  readonly containers: readonly ContainerVerdict[];
}
