import { printable } from "../base/text.ts";
import { planPatch } from "../convert/patch.ts";
import { patchUnder, type Patch } from "../base/patch.ts";
import { planConversion } from "../convert/plan.ts";
import type { Plan } from "../convert/steps.ts";
import { removeWorkarounds } from "../unwrap/remove.ts";
import { analyze } from "../detect/analyze.ts";
import type { Workload } from "../workload/workload.ts";
import { rewrite } from "../yaml/edit/rewrite.ts";
import { configFor, type FileKnowledge } from "./knowledge.ts";
import { documentsIn, type SourceText } from "./documents.ts";
import type { FileProblem, ProblemSink } from "../disk/problem.ts";
import { SourceError } from "../yaml/source-error.ts";
import { applyEdits, type Edit } from "../base/edits.ts";
import { lineOf } from "../yaml/locate.ts";
import { lineAt } from "../yaml/split.ts";

export interface FixOptions extends FileKnowledge {
  /** Makes the work wait for every helper, and gives a log shipper its drain hook. */
  readonly wait?: boolean;
  readonly removeWorkarounds?: boolean;
  /** The kustomizations that may patch the file. They name the patch that a fix would break, if there is one. */
  readonly overlays?: { patchBrokenBy(file: string, planned: PlannedFix): string | undefined };
}

export interface PlannedFix {
  readonly workload: Workload;
  readonly plan: Plan;
  /** All that changes in the workload's object. It may be empty. */
  readonly patch: Patch;
  /** A phrase for each workaround that goes. */
  readonly removed: readonly string[];
  readonly cautions: readonly string[];
}

export interface FixedText {
  /** The fixed text. If a part could not be read or an edit was not safe, the original text. */
  readonly text: string;
  readonly plans: readonly PlannedFix[];
  /** The edits that were not safe. */
  readonly refusals: readonly FileProblem[];
  /** A part of the text could not be read. */
  readonly unread: boolean;
}

export function fixText(source: SourceText, options: FixOptions, onProblem: ProblemSink): FixedText {
  const { file, text } = source;
  const edits: Edit[] = [];
  const plans: PlannedFix[] = [];
  const refusals: FileProblem[] = [];
  const refuse = (line: number, why: string) =>
    refusals.push({ file, line, severity: "error", message: `left as it is: ${why}` });
  const problems: FileProblem[] = [];
  for (const { document, manifests } of documentsIn(source, (problem) => problems.push(problem))) {
    const patch = manifests.flatMap(({ workload, path }) => {
      const planned = planFix(workload, file, options);
      if (planned.patch.length + planned.cautions.length > 0) plans.push(planned);
      const broken = planned.patch.length > 0 ? options.overlays?.patchBrokenBy(file, planned) : undefined;
      if (broken !== undefined)
        refuse(lineOf(document, path), `${printable(broken)} patches its containers; fix --render edits both together`);
      return patchUnder(path, planned.patch);
    });
    if (patch.length === 0) continue;
    try {
      const { start } = document;
      edits.push({ start, end: start + document.text.length, text: rewrite(document, patch) });
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      refuse(lineAt(document, error.offset), `${error.message}; make this change by hand`);
    }
  }
  problems.forEach(onProblem);
  const unread = problems.some(({ severity }) => severity === "error");
  if (unread || refusals.length > 0) return { text, plans: [], refusals, unread };
  return { text: applyEdits(text, edits), plans, refusals, unread };
}

export function planFix(workload: Workload, file: string, options: FixOptions): PlannedFix {
  const { previousOf, scripts, wait = false } = options;
  const config = { ...configFor(workload, options), ...(wait && { waitFor: true }) };
  const knowledge = { config, scripts, previous: previousOf?.(workload, file) };
  const { analysis, patch, removed, cautions } = options.removeWorkarounds
    ? removeWorkarounds(workload, knowledge)
    : { analysis: analyze(workload, knowledge), patch: [], removed: [], cautions: [] };
  const plan = planConversion(analysis, "source", { sleepHook: wait });
  return {
    workload,
    plan,
    patch: [...patch, ...planPatch(analysis.workload, plan)],
    removed,
    cautions: [...cautions, ...plan.cautions],
  };
}
