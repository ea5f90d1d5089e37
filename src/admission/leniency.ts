// Which errors may reject an object. Switching the product on must stop no schedule and block no edit.
import { undoConversion } from "../convert/undo.ts";
import type { Analysis } from "../detect/analysis.ts";
import { hasFault } from "../detect/verdict.ts";
import { asWarning, report, type Report } from "../rules/report.ts";
import type { Finding } from "../rules/rule.ts";
import { convertsPods } from "../workload/mode.ts";
import { reread } from "../workload/workload.ts";
import type { Admission } from "./handler.ts";

/** The findings of a report, with every error that may not reject turned into a warning. */
export function lenient({ analysis, findings }: Report, admission: Admission): Finding[] {
  if (!findings.some(({ severity }) => severity === "error")) return findings;
  // No person reads the rejection of what a controller creates, so that is rejected only if it could never start.
  const isFromController = analysis.workload.kind === "Pod" || analysis.scope.byController;
  const blockingStart = isFromController ? containersBlockingStart(analysis, admission) : undefined;
  const known = storedErrors(admission);
  const mayReject = (finding: Finding) =>
    !known.has(identity(finding)) &&
    !(admission.unsupported && finding.rule === "blocking-helper") &&
    (!blockingStart || (finding.rule === "lost-restart-policy" && blockingStart.has(finding.container)));
  return findings.map((finding) => (mayReject(finding) ? finding : asWarning(finding)));
}

/** The init containers that certainly keep the Pod from starting. */
function containersBlockingStart({ workload, containers, annotations }: Analysis, { mode }: Admission): Set<unknown> {
  const restoredInPods = workload.kind !== "Pod" && convertsPods(mode);
  const certain = containers.filter(
    (one) =>
      hasFault(one, "lost-policy") &&
      one.evidence[0]?.source !== "previous-version" &&
      !(restoredInPods && annotations.converted.has(one.name)),
  );
  return new Set(certain.map(({ name }) => name));
}

const identity = ({ rule, container, path }: Finding) => JSON.stringify([rule, container ?? path]);

/**
 * The errors of the stored object, both converted and as written, so that an apply still works after leaving
 * `convert`.
 */
function storedErrors(admission: Admission): Set<string> {
  const { stored } = admission;
  if (!stored) return new Set();
  const versions = [stored, reread(stored, undoConversion(stored))];
  // Nobody reads the remedies of these findings, so no edit is tried for them.
  const options = { ...admission, watcherFinishes: false, trialBudget: 0 };
  const findings = versions.flatMap((version) => report(version, options).findings);
  return new Set(findings.filter(({ severity }) => severity === "error").map(identity));
}
