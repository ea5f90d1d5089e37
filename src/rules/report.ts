// The findings on a workload, as they stand in one mode.
import { NO_PLAN, planConversion, type PlanOptions } from "../convert/plan.ts";
import { namesOf, type Plan } from "../convert/steps.ts";
import type { Analysis } from "../detect/analysis.ts";
import { analyze, type AnalysisOptions } from "../detect/analyze.ts";
import { curedInPods } from "../detect/injectors/awaited.ts";
import { hasFault } from "../detect/verdict.ts";
import { convertsPods, type Mode } from "../workload/mode.ts";
import { writtenAt, type Workload } from "../workload/workload.ts";
import { canBeFinished } from "./blocking-helper.ts";
import { invalidAnnotation } from "./invalid-annotation.ts";
import type { Circumstances, Finding, RuleId } from "./rule.ts";
import { RULES } from "./rules.ts";

export interface ReportOptions extends AnalysisOptions {
  /** The default is `enforce`, which judges the workload as it is written. */
  readonly mode?: Mode;
  /** The watcher runs with `--finish`. It finishes Pods only in the modes that convert. */
  readonly watcherFinishes?: boolean;
  /** Nothing will convert the workload any more, whatever the mode. */
  readonly isFinal?: boolean;
}

export interface Report {
  readonly analysis: Analysis;
  readonly findings: Finding[];
  /** The containers that this mode makes sidecars, in the template or in its Pods. */
  readonly moved: string[];
  /** If a helper keeps a Pod of this workload from completing, the watcher will finish that Pod. */
  readonly willBeFinished: boolean;
}

/** What admission would say of a workload, whoever made it. */
export function report(workload: Workload, options: ReportOptions = {}): Report {
  const { mode = "enforce", watcherFinishes = false, isFinal } = options;
  const analysis = analyze(workload, options);
  if (mode === "off") return { analysis, findings: [], moved: [], willBeFinished: false };
  const converts = convertsPods(mode) && !isFinal;
  const moved = converts ? namesOf(foreseenPlan(analysis, mode)) : [];
  const cured = new Set(converts ? [...moved, ...curedInPods(analysis)] : []);
  const isFinishing = watcherFinishes && convertsPods(mode);
  const willBeFinished = isFinishing && canBeFinished(analysis);
  const isInjected = workload.kind === "Pod" && (isFinal === true || wasAdmitted(workload));
  const findings = findingsOf(analysis, { isFinishing, isInjected }).filter(
    ({ rule, container = "" }) => !(CURABLE.has(rule) && cured.has(container)),
  );
  return { analysis, findings: mode === "warn" ? findings.map(asWarning) : findings, moved, willBeFinished };
}

/** Only the API server gives a uid, so a Pod with none is still as its author wrote it. */
const wasAdmitted = ({ metadata }: Workload): boolean => Boolean(metadata.uid);

const CURABLE = new Set<RuleId>([
  "blocking-helper",
  "misplaced-restart-policy",
  "lost-restart-policy",
  "legacy-workaround",
  "injected-helper",
]);

export const asWarning = (finding: Finding): Finding => ({ ...finding, severity: "warning" });

export function findingsOf(analysis: Analysis, circumstances: Circumstances = { isFinishing: false }): Finding[] {
  const findings: Finding[] = [];
  for (const rule of analysis.scope.reach === "none" ? [invalidAnnotation] : RULES) {
    const severity = analysis.config.rules?.[rule.id] ?? rule.severity;
    if (severity === "off") continue;
    for (const problem of rule.check(analysis, circumstances))
      findings.push({ rule: rule.id, severity, ...problem, path: writtenAt(analysis.workload, problem.path) });
  }
  return findings;
}

/** Whether a mode rewrites this template itself, and not only its Pods. */
export const rewritesTemplate = ({ workload: { kind, operator }, scope }: Analysis, mode: Mode): boolean =>
  mode === "convert" && (kind === "Job" || kind === "CronJob") && !operator && scope.managedBy === undefined;

/** What will have been done by the time that a Pod of this workload runs. */
export function foreseenPlan(analysis: Analysis, mode: Mode, options?: PlanOptions): Plan {
  if (!convertsPods(mode)) return NO_PLAN;
  const plan = planConversion(analysis, "pod", options);
  if (analysis.workload.kind === "Pod") return plan;
  // Only its author can mend a template's lost policy, and a misplaced policy may be dropped before any Pod has it.
  const rewritten = rewritesTemplate(analysis, mode);
  const left = new Set(
    analysis.containers
      .filter((one) => hasFault(one, "lost-policy") || (hasFault(one, "misplaced-policy") && !rewritten))
      .map(({ name }) => name),
  );
  if (left.size === 0) return plan;
  const { moves, repairs } = plan;
  return {
    ...plan,
    moves: moves.filter(({ name }) => !left.has(name)),
    repairs: repairs.filter(({ name }) => !left.has(name)),
  };
}
