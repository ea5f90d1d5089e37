// A chart, under each of its sets of values, as something to check and fix.
import { counted, quote } from "../../base/text.ts";
import type { ProblemSink } from "../../disk/problem.ts";
import type { Change } from "../render/change.ts";
import { RenderError } from "../render/program.ts";
import { Refusal, workloadsIn, type Planner, type Project } from "../render/project.ts";
import { shownPath, type Workspace } from "../render/workspace.ts";
import { renderChart, type ChartRendering } from "./chart.ts";
import { subchartOf, subchartsOf } from "./dependencies.ts";
import { editChart, targetsOf } from "./edit.ts";
import { chartFileOf, MissingDependencies, withValuesOf, type Chart } from "./run.ts";
import { splitValues, templateStepsOf } from "./split.ts";
import { showKey } from "./values.ts";
import { verifyChart, verifyOther } from "./verify.ts";

/**
 * `others` are the other charts of the run, which may share a values file or a subchart with it. `throughParent` are the
 * folders of the charts that would be rendered by themselves if no chart depended on them.
 */
export function chartProject(
  sets: readonly Chart[],
  others: readonly Chart[],
  throughParent: ReadonlySet<string>,
): Project {
  return {
    file: chartFileOf(sets[0] as Chart),
    render(workspace, onProblem) {
      const renderings = sets.flatMap((chart) => renderSet(chart, workspace, onProblem) ?? []);
      noteUnjudged(sets[0] as Chart, renderings, throughParent, onProblem);
      return renderings;
    },
    fix: (workspace, renderings, changes, plan) =>
      fixChart({ workspace, renderings: renderings as readonly ChartRendering[], changes, plan, others }),
  };
}

/** What is wrong under one set of values hides nothing of the others, nor a missing subchart the rest of the chart. */
function renderSet(chart: Chart, workspace: Workspace, onProblem?: ProblemSink): ChartRendering | undefined {
  const rendering = tryRender(chart, workspace, onProblem);
  if (!(rendering instanceof RenderError)) return rendering;
  const rest =
    rendering instanceof MissingDependencies
      ? tryRender(chart, workspace, onProblem, { withoutMissing: true })
      : rendering;
  const isPartial = !(rest instanceof RenderError) && rest.documents.some(({ objects }) => objects > 0);
  const message = `cannot render ${isPartial ? "all of it" : "it"}${withValuesOf(chart)}: ${rendering.message}`;
  const kind = rendering instanceof MissingDependencies ? "missing-dependencies" : "render-failed";
  onProblem?.({ file: rendering.file, severity: "error", message, kind });
  return isPartial ? rest : undefined;
}

function tryRender(...args: Parameters<typeof renderChart>): ChartRendering | RenderError {
  try {
    return renderChart(...args);
  } catch (error) {
    if (error instanceof RenderError) return error;
    throw error;
  }
}

const MAX_LISTED = 3;

/** A chart that is left to a parent which switches it off, or does not render, is not judged at all. */
function noteUnjudged(
  parent: Chart,
  renderings: readonly ChartRendering[],
  folders: ReadonlySet<string>,
  onProblem?: ProblemSink,
): void {
  const sources = renderings.flatMap(({ text }) => text.match(/^# Source: .+/gm) ?? []);
  const printed = new Set(sources.map((source) => subchartOf(source).join("/")));
  const subcharts = subchartsOf(parent).filter(({ chart }) => folders.has(chart.folder));
  const unjudged = new Set(subcharts.map(({ chart }) => chart.folder));
  for (const { chart, keys } of subcharts) if (printed.has(keys.join("/"))) unjudged.delete(chart.folder);
  if (unjudged.size === 0) return;
  const names = [...[...unjudged].slice(0, MAX_LISTED).map(shownPath), ...(unjudged.size > MAX_LISTED ? ["…"] : [])];
  const what = `${counted(unjudged.size, "subchart")} (${names.join(", ")})`;
  const message = `with these values it renders nothing of ${what}; to judge one by itself, name it alone or list it under charts in the config`;
  onProblem?.({ file: chartFileOf(parent), severity: "note", message, kind: "unjudged-subchart" });
}

interface Fix {
  readonly workspace: Workspace;
  readonly renderings: readonly ChartRendering[];
  readonly changes: readonly Change[];
  readonly plan: Planner;
  readonly others: readonly Chart[];
}

function changesIn({ documents }: ChartRendering, changes: readonly Change[]): Change[] {
  const workloads = new Set(workloadsIn(documents));
  return changes.filter(({ workload }) => workloads.has(workload));
}

function fixChart(fix: Fix): Workspace {
  const targets = fix.renderings.flatMap((rendering) => targetsOf(rendering, changesIn(rendering, fix.changes)));
  const fromValues = targets.flatMap((target) => (target.list ? [target] : []));
  // A chart may have several keys for init containers, and some affect other workloads too. Each key is tried.
  const attempts = Math.max(1, ...fromValues.map(({ keys }) => keys.length));
  const refusals: Refusal[] = [];
  for (let attempt = 0; attempt < attempts; attempt++) {
    const edited = orRefusal(() => verified(fix, edit(fix, fix.workspace, attempt)));
    if (!(edited instanceof Refusal)) return edited;
    refusals.push(edited);
  }
  const [{ message }] = refusals as [Refusal];
  const [first] = fromValues;
  if (!first) throw new Refusal(message);
  const steps = orRefusal(() => stepsByHand(fix));
  if (!(steps instanceof Refusal)) throw new Refusal(message, steps);
  const { name, list } = first;
  throw new Refusal(`${message} (${quote(name)} is in ${showKey(list.path)} of ${quote(shownPath(list.file))})`);
}

function orRefusal<T>(attempt: () => T): T | Refusal {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

const setsOf = ({ renderings }: Fix): Chart[] => renderings.map(({ chart }) => chart);

const edit = (fix: Fix, start: Workspace, attempt: number): Workspace =>
  underEachSet(fix, start, (rendering, changes) => editChart(setsOf(fix), rendering, changes, attempt));

/**
 * Each set of values is planned anew after the edits for those before it, which may have done its work. Sets with more
 * files come first: until a file that overrides a list is edited too, the edit of that list may double a container.
 */
function underEachSet(
  { workspace: original, renderings, changes, plan }: Fix,
  start: Workspace,
  editOne: (rendering: ChartRendering, changes: readonly Change[]) => Workspace,
): Workspace {
  let workspace = start;
  for (const before of renderings.toSorted((a, b) => b.chart.values.length - a.chart.values.length)) {
    const planned = changesIn(before, changes);
    if (planned.length === 0) continue;
    const rendering = workspace === original ? before : tryRender(before.chart, workspace);
    if (rendering instanceof RenderError)
      throw new Refusal(`the chart would not render after the edit${withValuesOf(before.chart)}`);
    const left = rendering === before ? planned : workloadsIn(rendering.documents).flatMap((it) => plan(it) ?? []);
    if (left.length > 0) workspace = editOne(rendering, left);
  }
  return workspace;
}

/** @throws Refusal unless every set of values, and every other chart, renders just what is planned. */
function verified({ workspace, renderings, changes, plan, others }: Fix, edited: Workspace): Workspace {
  for (const rendering of renderings) {
    const planned = changesIn(rendering, changes);
    const traces = targetsOf(rendering, planned).flatMap((target) => (target.list ? [] : [target.trace]));
    verifyChart(rendering.chart, [workspace, edited], rendering.documents, planned, traces);
  }
  for (const other of others) verifyOther(other, [workspace, edited], plan);
  return edited;
}

/** Edits that copy a container or give the chart a new key, which are a person's to decide on. @throws Refusal */
function stepsByHand(fix: Fix): string[] {
  const steps: string[] = [];
  const split = underEachSet(fix, fix.workspace, (rendering, changes) =>
    splitValues(setsOf(fix), rendering, changes, (step) => steps.push(step)),
  );
  const whole = verified(fix, edit(fix, split, 0));
  const rest = whole === split ? [] : ["run this command again, which makes the rest of the change"];
  return [...templateStepsOf(setsOf(fix)[0] as Chart, fix.workspace, split), ...steps, ...rest];
}
