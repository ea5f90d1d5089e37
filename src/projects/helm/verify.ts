// Renders a chart before and after an edit, as it is configured and with each condition around a container reversed.
import { isAbsolute, relative, sep } from "node:path";
import { withValue } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { reread, type Workload } from "../../workload/workload.ts";
import { withPatch } from "../../base/patch.ts";
import type { ReadDocument } from "../../manifests/documents.ts";
import { indexAmong, namesOfItems, type Change } from "../render/change.ts";
import { differences, comparableObjects, showDifference } from "../render/compare.ts";
import { RenderError } from "../render/program.ts";
import { readRendered, Refusal, workloadsIn, type Planner } from "../render/project.ts";
import { orRefuse } from "../render/text-patch.ts";
import { shownPath, type Workspace } from "../render/workspace.ts";
import { templatePaths, type Trace } from "./chart.ts";
import { foldersOf } from "./dependencies.ts";
import { helmTemplate, withValuesOf, type Chart } from "./run.ts";
import { initListsBeside } from "./pod-lists.ts";
import { ACTION, includedBy, linesOf, type Block } from "./template.ts";

type PlannedVersionOf = (workload: Workload) => Workload | undefined;

/** @throws Refusal unless the edit changes each rendering by just what is planned. */
export function verifyChart(
  chart: Chart,
  [before, after]: readonly [Workspace, Workspace],
  documents: readonly ReadDocument[],
  changes: readonly Change[],
  traces: readonly Trace[],
): void {
  const render = (workspace: Workspace): ReadDocument[] => readRendered("", helmTemplate(chart, workspace));
  function compare(
    old: Workspace,
    edited: Workspace,
    rendered: readonly ReadDocument[],
    planned: PlannedVersionOf,
    condition = "",
  ) {
    const when = withValuesOf(chart) + condition;
    let actual: unknown[];
    try {
      actual = comparableObjects(render(edited));
    } catch (error) {
      if (!(error instanceof RenderError)) throw error;
      throw new Refusal(`the chart would not render after the edit${when}`);
    }
    const expected = comparableObjects(rendered, planned);
    const found = differences(expected, actual);
    // Generated passwords, certificates and dates differ between any two renderings.
    const random = found.length > 0 ? differences(comparableObjects(rendered), comparableObjects(render(old))) : [];
    const wrong = found.find((pointer) => !random.includes(pointer));
    if (wrong) throw new Refusal(`after the edit, ${showDifference(expected, wrong)} would not be as planned${when}`);
  }

  compare(before, after, documents, (workload) => changes.find((it) => it.workload === workload)?.after);
  const paths = templatePaths(chart);
  for (const { expression, value } of conditionsToForce(traces)) {
    const force = (workspace: Workspace): Workspace =>
      workspace.with(
        paths.map((path) => [path, withConditionForced(workspace.read(path), expression, value)] as const),
      );
    let rendered: ReadDocument[];
    try {
      rendered = render(force(before));
    } catch (error) {
      // A branch that is off may need values that nobody has set.
      if (error instanceof RenderError) continue;
      throw error;
    }
    if (differences(comparableObjects(documents), comparableObjects(rendered)).length === 0) continue;
    const when = ` when ${quote(expression)} is ${value ? "on" : "off"}`;
    compare(force(before), force(after), rendered, plannedIn(rendered, documents, changes), when);
  }
}

/**
 * @throws Refusal if an edit that was made for one chart changes what another renders. The edit of a subchart that both
 * use may make the change that is planned for the other chart too.
 */
export function verifyOther(chart: Chart, [before, after]: readonly [Workspace, Workspace], plan: Planner): void {
  const isUsed = (path: string): boolean =>
    chart.values.includes(path) || foldersOf(chart).some((folder) => isInside(folder, path));
  const shared = after.editedPaths.find((path) => isUsed(path) && before.read(path) !== after.read(path));
  if (shared === undefined) return;
  const isValues = chart.values.includes(shared);
  try {
    const documents = readRendered("", helmTemplate(chart, before));
    const edited = isValues ? [] : workloadsIn(readRendered("", helmTemplate(chart, after)));
    const changes = workloadsIn(documents).flatMap((workload, index) => {
      const isChanged = differences([workload.spec], [(edited[index] ?? workload).spec]).length > 0;
      return (isChanged ? plan(workload, chart.config) : undefined) ?? [];
    });
    verifyChart(chart, [before, after], documents, changes, []);
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof RenderError)) throw error;
    const other = `${quote(shownPath(chart.folder))}${withValuesOf(chart)}`;
    const hint = isValues ? ", and the key charts of the config can give each chart its own values" : "";
    throw new Refusal(`the edit of ${quote(shownPath(shared))} may also change the chart ${other}${hint}`);
  }
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** The conditions around and inside the edited entries and the list that they join. */
function conditionsToForce(traces: readonly Trace[]): { expression: string; value: boolean }[] {
  const blocks = traces.flatMap(({ template: { lines, lists, definitions }, entry }): Block[] => {
    const inits = initListsBeside(lines, lists, entry.list);
    const heads = [...inits.flatMap(({ key, entries }) => [key, ...entries.map(({ head }) => head)]), ...entry.lines];
    const included = definitions.get(includedBy(entry.head) ?? "")?.find(({ role }) => role === "content");
    return [...heads, ...(included ? [included] : [])]
      .flatMap((line) => line.blocks)
      .filter((block) => !entry.list.key.blocks.includes(block));
  });
  const conditions = blocks.filter(({ keyword, expression }) => keyword !== "define" && !expression.includes(":="));
  const expressions = new Set(conditions.map(({ expression }) => expression));
  // Only an `if` can be forced on: `with` and `range` need a value.
  const canBeOn = (expression: string): boolean =>
    conditions.every((it) => it.expression !== expression || it.keyword === "if");
  return [...expressions].flatMap((expression) =>
    (canBeOn(expression) ? [false, true] : [false]).map((value) => ({ expression, value })),
  );
}

/** Replaces an expression in every condition that holds it, including the conditions that the edit itself wrote. */
function withConditionForced(text: string, expression: string, value: boolean): string {
  const literal = expression.replace(/[^\w\s]/g, "\\$&").replace(/\s+/g, "\\s+");
  const whole = new RegExp(`(?<=[\\s(])${literal}(?=[\\s)]|\\}\\}$)`, "g");
  return text.replace(ACTION, (action) =>
    /^(else\s+)?(if|with|range)\b/.test(linesOf(action)[0]?.actions[0]?.body ?? "")
      ? action.replace(whole, value ? "true" : "(list)")
      : action,
  );
}

/** With a condition reversed, each changed container that is still rendered must change in the same way. */
function plannedIn(
  rendered: readonly ReadDocument[],
  original: readonly ReadDocument[],
  changes: readonly Change[],
): PlannedVersionOf {
  const [these, those] = [workloadsIn(rendered), workloadsIn(original)];
  return (workload) => {
    const twin = these.length === those.length ? those[these.indexOf(workload)] : undefined;
    const change = changes.find(({ workload: it }) =>
      twin ? it === twin : it.kind === workload.kind && it.name === workload.name,
    );
    return change && withChange(workload, change);
  };
}

function withChange(workload: Workload, { moved, order, fields, outside }: Change): Workload {
  const object = orRefuse("every configuration", () => withPatch(workload.object, outside));
  const { path, spec } = reread(workload, object);
  const edited = (list: typeof spec.containers = []) =>
    list.map((it) => orRefuse("every configuration", () => withPatch(it, fields.get(it.name) ?? [])));
  const [regular, init] = [edited(spec.containers), edited(spec.initContainers ?? [])];
  const initContainers = init.filter(({ name }) => !moved.includes(name));
  for (const name of moved) {
    const found = [...regular, ...init].filter((it) => it.name === name);
    initContainers.splice(indexAmong(namesOfItems(initContainers), name, order), 0, ...found);
  }
  const containers = regular.filter(({ name }) => !moved.includes(name));
  return reread(workload, withValue(object, [...path, "spec"], { ...spec, containers, initContainers }));
}
