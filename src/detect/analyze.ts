import { BUILT_IN_CATALOG } from "../catalog/catalog.ts";
import { TRIAL_BUDGET, type Account } from "../shell/budget.ts";
import { commandReader, trialReader, type CommandReader } from "../shell/reader.ts";
import { SKIP } from "../workload/annotations.ts";
import type { ContainerList } from "../workload/objects.ts";
import type { Workload } from "../workload/workload.ts";
import type { Analysis, Context, Knowledge } from "./analysis.ts";
import { certain, isAtLeast } from "./evidence/evidence.ts";
import { sidecarsOf } from "./evidence/previous.ts";
import { blockBesideInjectors } from "./injectors/neighbours.ts";
import { judgeInit } from "./judge-init.ts";
import { judgeRegular } from "./judge-regular.ts";
import { judgeSkipped } from "./judge-skipped.ts";
import { Pod } from "./model/pod.ts";
import type { Process } from "./model/process.ts";
import { pickWork } from "./pick-work.ts";
import { blockDependents } from "./safety/dependents.ts";
import { blockForOperator } from "./safety/operators.ts";
import { requireKnownWork } from "./safety/own-work.ts";
import { annotationsOf } from "./scope/annotations.ts";
import type { Config } from "./scope/config.ts";
import { scopeOf, type Scope } from "./scope/scope.ts";
import { placed, work, type ContainerVerdict } from "./verdict.ts";

export interface AnalysisOptions extends Knowledge {
  /** An earlier version of the workload, which shows what used to be a sidecar. */
  readonly previous?: Workload;
  /** Who is writing the object, as an admission request says. */
  readonly fieldManager?: string;
  /** What may be spent on trying to take workarounds out. With 0, no remedy offers that. */
  readonly trialBudget?: number;
}

const NO_CONFIG: Config = {};

/** Gives every container of a workload its verdict. */
export function analyze(workload: Workload, options: AnalysisOptions = {}): Analysis {
  const trials = { limit: options.trialBudget ?? TRIAL_BUDGET, spent: 0 };
  return analyzeWith(commandReader(options.scripts), trials, workload, options);
}

function analyzeWith(read: CommandReader, trials: Account, workload: Workload, options: AnalysisOptions): Analysis {
  const { config = NO_CONFIG, catalog = BUILT_IN_CATALOG, scripts, previous, fieldManager } = options;
  const annotations = annotationsOf(workload);
  const found = scopeOf(workload, config, fieldManager);
  const scope: Scope = annotations.skip ? { ...found, reach: "none", skippedBy: SKIP, finishesInjected: false } : found;
  const pod = new Pod(workload, catalog, read);
  const wasSidecar = previous && sidecarsOf(previous, workload);
  const context = { pod, scope, annotations, config, wasSidecar };
  const containers = scope.reach === "none" ? judgeSkipped(context) : judged(context);
  const analyzeEdited = (edited: Workload) => analyzeWith(trialReader(trials, scripts), trials, edited, options);
  return { workload, pod, scope, annotations, config, wasSidecar, containers, trials, analyzeEdited };
}

function judged(context: Context): readonly ContainerVerdict[] {
  const { pod, scope, annotations } = context;
  const { spec, malformed } = pod.workload;
  const judgeAll = (list: ContainerList, processes: readonly Process[], judge: typeof judgeInit) =>
    processes.map((process, index) => {
      const error = malformed.get(spec[list]?.[index] ?? process.container);
      const judgement = error
        ? work(certain("pod", `cannot be judged, since ${error.message}`))
        : judge(process, context);
      return placed(judgement, list, index, process.container);
    });

  const init = judgeAll("initContainers", pod.init, judgeInit);
  const regular = judgeAll("containers", pod.regular, scope.reach === "service" ? () => IN_SERVICE : judgeRegular);
  const all = [...init, ...requireKnownWork(pickWork(regular, pod), annotations)].map(blockForRestartRules);
  return blockForOperator(
    blockDependents(blockBesideInjectors(blockForController(all, scope), pod), pod),
    pod.workload,
  );
}

const RESTART_RULES = {
  kind: "restart-rules",
  reason: "the API server may refuse a sidecar with restartPolicyRules",
} as const;

/** This holds for an annotated helper too, since no annotation changes what the API server accepts. */
const blockForRestartRules = (one: ContainerVerdict): ContainerVerdict =>
  one.verdict === "helper" && one.container.restartPolicyRules?.length ? { ...one, moveBlocker: RESTART_RULES } : one;

function blockForController(all: readonly ContainerVerdict[], { initAwaitedBy }: Scope): readonly ContainerVerdict[] {
  if (initAwaitedBy === undefined) return all;
  const reason = `${initAwaitedBy} may wait for every init container to exit before it lets the Pod end`;
  return all.map((one) =>
    one.verdict === "helper" && one.list === "containers" && !isAtLeast("stated", one)
      ? { ...one, moveBlocker: { kind: "controller-awaits-init", reason } }
      : one,
  );
}

const IN_SERVICE = work(certain("restart-policy", "is in a Pod that is not meant to complete"));
