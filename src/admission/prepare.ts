// The early pass. It shows the injectors the Pod that its author wrote, and asks them for native sidecars.
import { annotationPatch } from "../convert/patch.ts";
import { losesStoredProbe } from "../convert/plan.ts";
import { undoPatch } from "../convert/undo-patch.ts";
import { undoConversion } from "../convert/undo.ts";
import { addedProbesOf } from "../convert/wait-for.ts";
import type { Analysis } from "../detect/analysis.ts";
import { analyze } from "../detect/analyze.ts";
import { annotationsForInjectors } from "../detect/injectors/before-injection.ts";
import { takesInjectedHelpers } from "../detect/injectors/awaited.ts";
import { treatmentOf } from "../detect/treatment.ts";
import { CONVERTED, namesIn } from "../workload/annotations.ts";
import { reread } from "../workload/workload.ts";
import type { Admission, Handler } from "./handler.ts";

export const prepare: Handler = (admission) => {
  const { workload, unsupported } = admission;
  if (workload.kind !== "Pod" || unsupported) return {};
  const written = asWritten(admission);
  const analysis = written ?? analyze(workload, admission);
  const annotations = takesInjectedHelpers(analysis) ? annotationsForInjectors(analysis) : {};
  const undoing = written ? undoPatch(workload, written.workload) : [];
  const patch = [...undoing, ...annotationPatch(workload, annotations)];
  return patch.length > 0 ? { patch } : {};
};

/**
 * The Pod of a converted template, with its helpers back in `containers`. Injectors treat the two lists differently:
 * in who gets secrets and variables, whose probes are rewritten, and what starts first. Since the late pass converts
 * the Pod afresh, it ends up as it would under `convert-pods`. If that pass would not move them all again, or would
 * drop a startup probe that the template has, they are not put back.
 */
function asWritten(admission: Admission): Analysis | undefined {
  const { workload } = admission;
  const recorded = new Set(namesIn(workload.podMetadata.annotations, CONVERTED));
  if (recorded.size === 0) return undefined;
  const analysis = analyze(reread(workload, undoConversion(workload)), admission);
  const moving = analysis.containers.filter((one) => recorded.has(one.name) && treatmentOf(one).move !== "never");
  return moving.length === recorded.size && !losesStoredProbe(analysis, addedProbesOf(workload)) ? analysis : undefined;
}
