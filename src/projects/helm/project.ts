// A chart as something to check and fix.
import { join } from "node:path";
import type { Path } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { pointer } from "../../base/patch.ts";
import { namesOfItems, type Change } from "../render/change.ts";
import { Refusal, type Project } from "../render/project.ts";
import { shownPath, type Workspace } from "../render/workspace.ts";
import { lineBreakOf } from "../../yaml/text.ts";
import { applyEdits, type Edit } from "../../base/edits.ts";
import { renderChart, type Chart, type ChartRendering, type Trace } from "./chart.ts";
import { patchTemplate, withFields } from "./fields.ts";
import { moveEdits, type Move } from "./move.ts";
import { includedBy } from "./template.ts";
import {
  assertNotOverridden,
  editValues,
  findInValues,
  initKeysFor,
  newKeyAdvice,
  showKey,
  subchartOf,
  type ValuesList,
} from "./values.ts";
import { verifyChart, verifyUntouched } from "./verify.ts";

/** One container that changes, and where it is written. */
type Target = { readonly change: Change; readonly name: string } & (
  | { readonly trace: Trace; readonly list?: undefined }
  | { readonly trace?: Trace; readonly list: ValuesList; readonly subchart: Path; readonly keys: readonly Path[] }
);

/** `others` are the charts that are given the same `--values`. */
export function chartProject(chart: Chart, others: readonly Chart[]): Project {
  return {
    file: shownPath(join(chart.folder, "Chart.yaml")),
    render: (workspace, onProblem) => [renderChart(chart, workspace, onProblem)],
    fix(workspace, [first], changes) {
      const rendering = first as ChartRendering;
      const targets = changes.flatMap((change) =>
        [...new Set([...change.moved, ...change.fields.keys()])].map((name) =>
          targetOf(chart, workspace, rendering, change, name),
        ),
      );
      const templated = editOutside(editTemplates(workspace, rendering, targets), rendering, changes);
      const traces = targets.flatMap((target) => (target.list ? [] : [target.trace]));
      // A chart may have several keys for init containers, and some affect other workloads too. Each key is tried.
      const attempts = Math.max(1, ...targets.map((target) => (target.list ? target.keys.length : 0)));
      let refusal: Refusal | undefined;
      for (let attempt = 0; attempt < attempts; attempt++) {
        try {
          const edited = editAllValues(chart, templated, targets, attempt);
          verifyChart(chart, [workspace, edited], rendering.documents, changes, traces);
          for (const other of others) verifyUntouched(other, [workspace, edited]);
          return edited;
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
          if (error.advice.length > 0) refusal ??= error;
          refusal ??= new Refusal(
            error.message,
            [...new Set(targets.map((it) => adviceFor(it).join("\n")))].flatMap((it) => it.split("\n").filter(Boolean)),
          );
        }
      }
      throw refusal as Refusal;
    },
  };
}

/**
 * Advice for when none of the chart's keys for init containers works: each affects other workloads, or this template
 * ignores it.
 */
function adviceFor(target: Target): string[] {
  if (!target.list) return [];
  const { name, list, keys, trace, subchart } = target;
  if (trace && keys.length > 0) return newKeyAdvice(list, subchart, trace);
  return [`${quote(name)} comes from ${showKey(list.path)} in ${quote(shownPath(list.file))}`];
}

/**
 * Whether an entry prints whatever containers the values hold. It must not move, since with other values it may print
 * the work.
 */
function printsAnyContainer({ template, entry: { head, list } }: Trace): boolean {
  if (head.blocks.some((block) => block.keyword === "range" && !list.key.blocks.includes(block))) return true;
  const heads = template.definitions.get(includedBy(head) ?? "")?.filter(({ role }) => role === "content") ?? [head];
  return (
    !heads[0]?.literal.startsWith("-") ||
    heads[0].blocks.some((it) => it.keyword === "range" && !head.blocks.includes(it))
  );
}

function targetOf(chart: Chart, workspace: Workspace, rendering: ChartRendering, change: Change, name: string): Target {
  const trace = rendering.traceOf(change.workload, name);
  if (trace && !printsAnyContainer(trace)) return { change, name, trace };
  const subchart = subchartOf(rendering.sourceOf(change.workload));
  const list = findInValues(chart, workspace, name, subchart, trace);
  if (list)
    return {
      change,
      name,
      trace,
      list,
      subchart,
      keys: change.moved.includes(name) ? initKeysFor(list, subchart, trace) : [],
    };
  const fromSet = chart.set.some((value) => value.includes(name));
  throw new Refusal(
    fromSet
      ? `container ${quote(name)} comes from --set, and not from a file`
      : `container ${quote(name)} is written neither in a list of a template that can be edited, nor in a list of values`,
  );
}

function editAllValues(chart: Chart, start: Workspace, targets: readonly Target[], attempt: number): Workspace {
  let workspace = start;
  const done = new Set<string>();
  for (const target of targets) {
    if (!target.list) continue;
    const { list, name, change, keys } = target;
    const identity = list.file + pointer([...list.path, name]);
    if (done.has(identity)) continue;
    done.add(identity);
    const to = keys[attempt] ?? keys[0];
    if (to) assertNotOverridden(chart, workspace, list, to);
    workspace = workspace.with([[list.file, editValues(workspace, list, name, change, to)]]);
  }
  return workspace;
}

/** Edits what is outside the containers, such as volumes and annotations, in the template that holds them. */
function editOutside(workspace: Workspace, rendering: ChartRendering, changes: readonly Change[]): Workspace {
  const texts = new Map<string, string>();
  for (const { workload, outside } of changes) {
    const path = rendering.traceOf(workload, workload.spec.containers[0]?.name ?? "")?.template.path;
    if (outside.length > 0 && path !== undefined && !texts.has(path))
      texts.set(path, patchTemplate(shownPath(path), workspace.read(path), outside));
  }
  return workspace.with(texts);
}

function editTemplates(workspace: Workspace, rendering: ChartRendering, targets: readonly Target[]): Workspace {
  // One template may print many workloads. It is edited for the first of them, and rendering it again checks the
  // others.
  const written = targets.flatMap((target) => (target.list ? [] : [target]));
  const distinct = written.filter((it) => it === written.find(({ trace }) => trace.entry === it.trace.entry));
  const edits = [...new Set(distinct.map(({ change }) => change))].flatMap((change) =>
    editsFor(
      workspace,
      rendering,
      change,
      distinct.filter((it) => it.change === change),
    ),
  );
  const textOf = (path: string): string =>
    applyEdits(
      workspace.read(path),
      edits.filter((it) => it.path === path),
    );
  return workspace.with(edits.map(({ path }) => [path, textOf(path)] as const));
}

function editsFor(
  workspace: Workspace,
  rendering: ChartRendering,
  { workload, moved, order, fields }: Change,
  containers: readonly { readonly name: string; readonly trace: Trace }[],
): (Edit & { readonly path: string })[] {
  const traceOf = (name: string): Trace | undefined => rendering.traceOf(workload, name);
  const lineBreakIn = (path: string): string => lineBreakOf(workspace.read(path));
  const edits = [];
  const moves: Move[] = [];
  for (const { name, trace } of containers) {
    const {
      entry,
      template: { path, definitions },
    } = trace;
    const text = withFields(entry, fields.get(name) ?? [], definitions, lineBreakIn(path));
    const next = order.slice(order.indexOf(name)).find((other) => !moved.includes(other));
    if (moved.includes(name)) moves.push({ entry, text, ahead: next === undefined ? undefined : traceOf(next)?.entry });
    else edits.push({ path, start: entry.lines[0]?.start ?? 0, end: entry.lines.at(-1)?.end ?? 0, text });
  }
  if (moves.length === 0) return edits;
  const pod = namesOfItems(workload.spec.containers)
    .map(traceOf)
    .find((trace) => trace !== undefined);
  if (!pod || moves.some(({ entry }) => !pod.template.lists.includes(entry.list)))
    throw new Refusal("its lists of containers are not written in one template");
  const { path } = pod.template;
  return [
    ...edits,
    ...moveEdits(pod.template, pod.entry.list, moves, lineBreakIn(path)).map((it) => ({ ...it, path })),
  ];
}
