import { convertPod, convertTemplate, type Conversion } from "../convert/conversion.ts";
import { NO_PLAN } from "../convert/plan.ts";
import { reconcile } from "../convert/reapply/reconcile.ts";
import { namesOf } from "../convert/steps.ts";
import type { Analysis } from "../detect/analysis.ts";
import { analyze } from "../detect/analyze.ts";
import { findingsOf, foreseenPlan, rewritesTemplate } from "../rules/report.ts";
import { convertsPods } from "../workload/mode.ts";
import type { Workload } from "../workload/workload.ts";
import type { Admission, Handler, HandlerResult } from "./handler.ts";
import { announce, orderCaution, podConversionNotices, warningOf } from "./wording.ts";

const UNCHANGED: Conversion = { plan: NO_PLAN, patch: [] };

export const mutate: Handler = (admission) => {
  const { workload, stored, fieldManager, unsupported } = admission;
  const mode = unsupported && admission.mode !== "off" ? "warn" : admission.mode;
  let last: Analysis | undefined;
  const converter = {
    analyze: (version: Workload) => (last = analyze(version, admission)),
    converts: (analysis: Analysis) => rewritesTemplate(analysis, mode),
    sleepHook: admission.sleepHook,
  };

  if (workload.kind === "Pod")
    return convertsPods(mode) ? resultOf(convertPod(converter.analyze(workload), admission), []) : {};
  if (!stored && mode === "off") return {};
  const create = (analysis: Analysis) =>
    converter.converts(analysis) ? convertTemplate(analysis, admission) : UNCHANGED;
  const conversion = stored
    ? reconcile({ incoming: workload, stored, fieldManager }, converter)
    : create(converter.analyze(workload));
  return resultOf(conversion, last && mode !== "off" ? notes(last, conversion, { ...admission, mode }) : []);
};

/** What the author should know about the helpers that stay in the template. */
function notes(analysis: Analysis, { plan }: Conversion, admission: Admission): string[] {
  const { containers, annotations } = analysis;
  const staying =
    containers.filter(({ verdict }) => verdict === "helper").length > plan.moves.length + plan.repairs.length;
  if (!staying && annotations.converted.size + annotations.waitFor.size === 0) return [];
  const done = new Set(namesOf(plan));
  const later = foreseenPlan(analysis, admission.mode, admission);
  // Most API servers drop a misplaced policy before validation, so this is the only place where it can be seen.
  const misplaced = (staying ? findingsOf(analysis) : []).filter(
    ({ rule, container = "" }) => rule === "misplaced-restart-policy" && !done.has(container),
  );
  return [
    ...podConversionNotices(
      analysis,
      later.moves.filter(({ name }) => !done.has(name)),
    ),
    ...later.cautions.filter((caution) => !plan.cautions.includes(caution)),
    ...misplaced.map(warningOf),
    ...orderCaution(analysis, later),
  ];
}

function resultOf({ plan, patch, warnings = [] }: Conversion, remarks: readonly string[]): HandlerResult {
  if (patch.length === 0) return { warnings: [...warnings, ...plan.cautions, ...remarks] };
  const moved = namesOf(plan);
  return {
    patch,
    moved,
    warnings: [...warnings, ...announce(plan), ...remarks],
    audit: moved.length > 0 ? { moved: moved.join(",") } : undefined,
  };
}
