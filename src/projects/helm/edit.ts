// The edits of templates and values that make the planned changes to one rendering of a chart.
import type { Path } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { pointer } from "../../base/patch.ts";
import type { Workload } from "../../workload/workload.ts";
import { namesOfItems, type Change } from "../render/change.ts";
import { Refusal } from "../render/project.ts";
import { shownPath, type Workspace } from "../render/workspace.ts";
import { lineBreakOf } from "../../yaml/text.ts";
import { applyEdits, type Edit } from "../../base/edits.ts";
import type { ChartRendering, Trace } from "./chart.ts";
import { folderOf, subchartOf } from "./dependencies.ts";
import type { Chart } from "./run.ts";
import { patchTemplate, withFields } from "./fields.ts";
import { moveEdits, type Move } from "./move.ts";
import { includedBy } from "./template.ts";
import { assertNotOverridden, editValues, findInValues, initKeysFor, showKey, type ValuesList } from "./values.ts";

/** One container that changes, and where it is written. */
export type Target = { readonly change: Change; readonly name: string } & (
  | { readonly trace: Trace; readonly list?: undefined }
  | { readonly trace?: Trace; readonly list: ValuesList; readonly subchart: Path; readonly keys: readonly Path[] }
);

/** @throws Refusal */
export const targetsOf = (rendering: ChartRendering, changes: readonly Change[]): Target[] =>
  changes.flatMap((change) =>
    [...new Set([...change.moved, ...change.fields.keys()])].map((name) => targetOf(rendering, change, name)),
  );

/** A container from values goes to the key for init containers whose turn it is in this `attempt`. @throws Refusal */
export function editChart(
  sets: readonly Chart[],
  rendering: ChartRendering,
  changes: readonly Change[],
  attempt: number,
): Workspace {
  const targets = targetsOf(rendering, changes);
  const templated = editOutside(editTemplates(rendering.workspace, rendering, targets), rendering, changes);
  return editAllValues(sets, templated, targets, attempt);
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

/** The list that a container comes from, and the keys above its chart's values in that file. */
export function valuesListOf(rendering: ChartRendering, workload: Workload, name: string) {
  const { chart, workspace } = rendering;
  const [trace, source] = [rendering.traceOf(workload, name), rendering.sourceOf(workload)];
  if (trace && !printsAnyContainer(trace)) return undefined;
  const subchart = subchartOf(source);
  const given = findInValues(chart, workspace, name, subchart, trace);
  if (given) return { list: given, subchart };
  const folder = subchart.length > 0 ? folderOf(chart, source) : undefined;
  const own = folder === undefined ? undefined : findInValues({ folder, values: [] }, workspace, name, [], trace);
  return own && { list: own, subchart: [] };
}

function targetOf(rendering: ChartRendering, change: Change, name: string): Target {
  const trace = rendering.traceOf(change.workload, name);
  if (trace && !printsAnyContainer(trace)) return { change, name, trace };
  const found = valuesListOf(rendering, change.workload, name);
  if (found) {
    const keys = change.moved.includes(name) ? initKeysFor(found.list, found.subchart, trace) : [];
    return { change, name, trace, ...found, keys };
  }
  const fromSet = rendering.chart.set.some((value) => value.includes(name));
  throw new Refusal(
    fromSet
      ? `container ${quote(name)} comes from --set, and not from a file`
      : `container ${quote(name)} is written neither in a list of a template that can be edited, nor in a list of values`,
  );
}

function editAllValues(
  sets: readonly Chart[],
  start: Workspace,
  targets: readonly Target[],
  attempt: number,
): Workspace {
  let workspace = start;
  const done = new Set<string>();
  for (const target of targets) {
    if (!target.list) continue;
    const { list, name, change, keys } = target;
    const identity = list.file + pointer([...list.path, name]);
    if (done.has(identity)) continue;
    done.add(identity);
    const to = keys[attempt] ?? keys[0];
    if (!to && change.moved.includes(name))
      throw new Refusal(`the container comes from ${showKey(list.path)}, and the chart has no key for init containers`);
    if (to) assertNotOverridden(sets, workspace, list, to);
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
