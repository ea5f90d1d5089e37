// `fix --remove-workarounds`: the patch that takes a Pod's workarounds out, and the words for it. `detect/removal.ts`
// says what they take up, and whether they can go.
import type { Patch } from "../base/patch.ts";
import { quote } from "../base/text.ts";
import type { Analysis } from "../detect/analysis.ts";
import { analyze, type AnalysisOptions } from "../detect/analyze.ts";
import { removalOf, withHelpersNamed } from "../detect/removal.ts";
import { MustStay } from "../detect/workarounds/must-stay.ts";
import { HELPERS } from "../workload/annotations.ts";
import type { Workload } from "../workload/workload.ts";

export interface Unwrapped {
  /** Takes the workarounds out. It moves nothing. */
  readonly patch: Patch;
  /** Of the workload after that patch. Its plan moves the helpers. */
  readonly analysis: Analysis;
  /** One line for each thing that was removed. */
  readonly removed: readonly string[];
  readonly cautions: readonly string[];
}

const BY_HAND = `If it only serves the work, take the workaround out by hand, and name the helper in ${HELPERS}.`;

export function removeWorkarounds(workload: Workload, options: AnalysisOptions = {}): Unwrapped {
  const analysis = analyze(workload, options);
  const removal = removalOf(analysis);
  if (!removal) return { patch: [], analysis, removed: [], cautions: [] };

  const { helpers, outcome } = removal;
  if (outcome instanceof MustStay) {
    const names = helpers.map(({ name }) => quote(name)).join(", ");
    const caution = `the workaround for ${names} stays, because ${outcome.message}. ${outcome.remedy ?? BY_HAND}`;
    return { patch: [], analysis, removed: [], cautions: [caution] };
  }
  return {
    patch: outcome.patch,
    analysis: { ...analyze(withHelpersNamed(outcome.workload, outcome.named), options), workload: outcome.workload },
    removed: [...new Set(outcome.changes.map(({ what }) => what))],
    cautions: outcome.cautions,
  };
}
