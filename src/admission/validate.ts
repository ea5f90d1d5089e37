import { belongsToJob } from "../detect/scope/scope.ts";
import { report } from "../rules/report.ts";
import type { Finding, RuleId } from "../rules/rule.ts";
import { convertsPods } from "../workload/mode.ts";
import { printable, quote } from "../base/text.ts";
import { controllerOf, type Workload } from "../workload/workload.ts";
import type { Handler, JobWarning } from "./handler.ts";
import { lenient } from "./leniency.ts";
import { refusalOf, warningOf } from "./wording.ts";

const HANG_RULES = new Set<RuleId>([
  "blocking-helper",
  "lost-restart-policy",
  "misplaced-restart-policy",
  "never-completes",
]);

export const validate: Handler = (admission) => {
  const { workload, stored, unsupported } = admission;
  if (admission.mode === "off") return {};
  // Nothing will convert a Pod after this, nor a template's Pods on a cluster that has no native sidecars.
  const isFinal = workload.kind === "Pod" || unsupported !== undefined;
  const judged = report(workload, { isFinal, ...admission, previous: stored });
  if (judged.analysis.scope.reach === "service" || judged.findings.length === 0) return {};

  const mode = isFinal && convertsPods(admission.mode) ? "enforce" : admission.mode;
  const findings = lenient(judged, { ...admission, mode });
  const errors = findings.filter(({ severity }) => severity === "error");
  const warnings = findings.filter(({ severity }) => severity === "warning").map(warningOf);
  if (unsupported && findings.some(({ rule }) => HANG_RULES.has(rule)))
    warnings.unshift(`nothing is converted: ${printable(unsupported)}`);
  const audit = { findings: [...new Set(findings.map(({ rule }) => rule))].join(",") };
  if (errors.length > 0) return { findings, warnings, audit, refusal: refusalOf(workload, errors) };
  const lasting = findings.filter(({ rule }) => !(judged.willBeFinished && rule === "blocking-helper"));
  return { findings, warnings, audit, hang: jobWarningOf(workload, lasting) };
};

function jobWarningOf(workload: Workload, findings: readonly Finding[]): JobWarning | undefined {
  const cause = findings.find(({ rule }) => HANG_RULES.has(rule));
  const { name, uid } = controllerOf(workload.metadata) ?? {};
  if (!cause || workload.kind !== "Pod" || !belongsToJob(workload) || !name || !uid) return undefined;
  return { job: { name, uid }, message: `Pod ${quote(workload.name)} was admitted, but ${warningOf(cause)}` };
}
