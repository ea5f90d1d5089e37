// Containers that a chart takes from its values.
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isList, isRecord, valueAt, withValue, type Path } from "../../base/json.ts";
import { printable, quote } from "../../base/text.ts";
import { pointer, patchUnder, type Patch } from "../../base/patch.ts";
import { isFile } from "../../disk/read.ts";
import { SourceError } from "../../yaml/source-error.ts";
import { indexAmong, namesOfItems, type Change } from "../render/change.ts";
import { Refusal } from "../render/project.ts";
import { patchDocument, orRefuse } from "../render/text-patch.ts";
import { documentOf, tryParse, type Document } from "../../yaml/document.ts";
import { shownPath, type Workspace } from "../render/workspace.ts";
import { splitDocuments } from "../../yaml/split.ts";
import type { Trace } from "./chart.ts";
import { subchartsOf } from "./dependencies.ts";
import type { Chart } from "./run.ts";
import { initListsBeside, blockStartOf } from "./pod-lists.ts";
import { type Line } from "./template.ts";

/** A list of containers in a values file. Some charts take it as text, which they pass to `tpl`. */
export interface ValuesList {
  readonly file: string;
  readonly path: Path;
}

const INIT_KEY = /init.*containers?$|^extraInit/i;

/** The usual names of a chart's key for init containers. They are tried if the template does not show its own. */
const USUAL_INIT_KEYS = ["extraInitContainers", "initContainers"];

export function readValues(workspace: Workspace, file: string): Document {
  const documents = [...splitDocuments(workspace.read(file))].map((chunk) =>
    orRefuse(shownPath(file), () => ({ ...documentOf(chunk.text), start: chunk.start })),
  );
  return documents.find(({ value }) => value !== null) ?? documentOf("");
}

/** A list of containers that is written as text is parsed. Any other value is returned as it is. */
function parsedIfText(value: unknown): unknown {
  if (typeof value !== "string" || !value.includes("image")) return value;
  const document = tryParse({ text: value });
  return document instanceof SourceError ? undefined : document.value;
}

export const containerNamesAt = (root: unknown, path: Path): string[] =>
  namesOfItems(parsedIfText(valueAt(root, path)));

function listsWith(name: string, value: unknown, path: Path): Path[] {
  if (isRecord(value)) return Object.entries(value).flatMap(([key, child]) => listsWith(name, child, [...path, key]));
  const items = parsedIfText(value);
  return valueAt(items, [namesOfItems(items).indexOf(name), "image"]) === undefined ? [] : [path];
}

/** The paths after `.Values` in some lines. */
const valuesUsedBy = (lines: readonly Line[]): string[][] =>
  lines.flatMap(({ text }) => Array.from(text.matchAll(/\.Values\.([\w.]+)/g), ([, path = ""]) => path.split(".")));

const startsWith = (path: Path, start: Path): boolean => start.every((key, index) => path[index] === key);

export const valuesUsedAround = ({ template, entry }: Trace): string[][] =>
  valuesUsedBy(template.lines.slice(blockStartOf(entry.head, entry.list.key.blocks).index, entry.head.index + 1));

/** The list that a container comes from. Later values files override earlier ones. */
export function findInValues(
  chart: Pick<Chart, "folder" | "values">,
  workspace: Workspace,
  name: string,
  subchart: Path,
  trace?: Trace,
) {
  const files = [join(chart.folder, "values.yaml"), ...chart.values].filter(isFile).toReversed();
  const lists = files.flatMap((file) =>
    listsWith(name, readValues(workspace, file).value, []).map((path): ValuesList => ({ file, path })),
  );
  const used = trace ? valuesUsedAround(trace).map((path) => [...subchart, ...path]) : [];
  const isUsed = ({ path }: ValuesList): boolean =>
    used.some((it) => it.length === path.length && startsWith(path, it));
  return lists.find(isUsed) ?? lists.find(({ path }) => used.length === 0 || used.some((it) => startsWith(path, it)));
}

/** The chart's keys for init containers, the nearest to the container's own key first. */
export function initKeysFor({ path }: ValuesList, subchart: Path, trace?: Trace): Path[] {
  if (INIT_KEY.test(String(path.at(-1)))) return [path];
  const siblings = USUAL_INIT_KEYS.map((key) => [...path.slice(0, -1), key]);
  if (!trace) return siblings;
  const { template, entry } = trace;
  const inits = initListsBeside(template.lines, template.lists, entry.list);
  const lines = inits.flatMap(({ key, entries }) =>
    template.lines.slice(blockStartOf(key, entry.list.key.blocks).index, (entries.at(-1)?.head ?? key).index + 1),
  );
  const shared = (other: Path): number => other.findIndex((key, index) => key !== path[index]);
  const keys = valuesUsedBy(lines)
    .filter((keys) => INIT_KEY.test(keys.at(-1) ?? ""))
    .map((keys) => [...subchart, ...keys]);
  const distinct = [...new Map(keys.map((key) => [pointer(key), key])).values()];
  if (distinct.length > 0) return distinct.toSorted((a, b) => shared(b) - shared(a));
  // A named template may read a key that these lines do not show.
  return inits.some(({ entries }) => entries.some(({ head }) => !head.literal)) ? siblings : [];
}

/**
 * A file such as `values-prod.yaml`, or a parent chart's values, replaces each list that it sets. If it sets only one
 * of the two lists that a container moves between, it would render the container twice, lose it or gain it. The files
 * of the chart's `sets` are passed over, since they are rendered.
 * @throws Refusal
 */
export function assertNotOverridden(sets: readonly Chart[], workspace: Workspace, from: ValuesList, to: Path): void {
  const rendered = sets.flatMap(({ values }) => values);
  if (rendered.includes(from.file)) return;
  const folder = dirname(from.file);
  const inParent = sets.slice(0, 1).flatMap((parent) =>
    subchartsOf(parent)
      .filter(({ chart }) => chart.folder === folder)
      .flatMap(({ keys }) => valuesFilesFor(parent.folder, keys)),
  );
  for (const { file, under } of [...valuesFilesFor(folder), ...inParent]) {
    if (file === from.file || rendered.includes(file)) continue;
    const { value } = readValues(workspace, file);
    const [set, both] = [from.path, to]
      .map((path) => [...under, ...path])
      .filter((path) => valueAt(value, path) !== undefined);
    if (!set || both) continue;
    throw new Refusal(`${quote(shownPath(file))} overrides ${showKey(set)}, and would have to change as well`);
  }
}

/** The values files of a chart and of the charts around it, each with the keys under which it holds the chart's values. */
function valuesFilesFor(folder: string, under: Path = []): { file: string; under: Path }[] {
  const own = readdirSync(folder)
    .filter((name) => /values.*\.ya?ml$/.test(name) && isFile(join(folder, name)))
    .map((name) => ({ file: join(folder, name), under }));
  const parent = dirname(dirname(folder));
  const isSubchart = basename(dirname(folder)) === "charts" && isFile(join(parent, "Chart.yaml"));
  return isSubchart ? [...own, ...valuesFilesFor(parent, [basename(folder), ...under])] : own;
}

export const showKey = (path: Path): string => printable(path.join("."));

type Placement = Pick<Change, "fields" | "order">;

/** The values file with the change made to the named container, and moved to another key if `to` is given. */
export const editValues = (
  workspace: Workspace,
  from: ValuesList,
  name: string,
  change: Placement,
  to?: Path,
): string =>
  patchValues(workspace, from.file, (root) =>
    (typeof valueAt(root, from.path) === "string" ? textPatch : listPatch)(root, from.path, name, change, to),
  );

export function patchValues(workspace: Workspace, file: string, patchFor: (root: unknown) => Patch): string {
  const document = readValues(workspace, file);
  const text = workspace.read(file);
  return (
    text.slice(0, document.start) +
    patchDocument(shownPath(file), document, patchFor(document.value)) +
    text.slice(document.start + document.text.length)
  );
}

function listPatch(root: unknown, from: Path, name: string, { fields, order }: Placement, to?: Path): Patch {
  const item = [...from, namesOfItems(valueAt(root, from)).indexOf(name)];
  const edits = patchUnder(item, fields.get(name) ?? []);
  if (!to) return edits;
  const others = namesOfItems(valueAt(root, to)).filter((other) => other !== name);
  const create = isList(valueAt(root, to)) ? [] : [operationToSet(root, to, [])];
  const path = pointer([...to, indexAmong(others, name, order)]);
  return [...edits, ...create, { op: "move", from: pointer(item), path }];
}

/** For lists that are written as text: both are put into a scratch document, and edited there as real lists. */
function textPatch(root: unknown, from: Path, name: string, change: Placement, to?: Path): Patch {
  const textAt = (path: Path): string => {
    const value = valueAt(root, path);
    return typeof value === "string" ? value.replace(/(?<=[^\n])$/, "\n") : "";
  };
  const apart = to !== undefined && pointer(to) !== pointer(from);
  const what = quote(showKey(from));
  const document = orRefuse(what, () => documentOf(`to:\n${apart ? textAt(to) : ""}from:\n${textAt(from)}`));
  const patch = listPatch(document.value, ["from"], name, change, to && [apart ? "to" : "from"]);
  const [, moved = "", left = ""] = patchDocument(what, document, patch).split(/^(?:to|from):.*\n/m);
  return [operationToSet(root, from, left), ...(apart ? [operationToSet(root, to, moved)] : [])];
}

/** Sets a value, and makes the maps above it that the file lacks. */
export function operationToSet(root: unknown, path: Path, value: unknown): Patch[number] {
  const depth = path.findIndex(
    (_, index) => index === path.length - 1 || !isRecord(valueAt(root, path.slice(0, index + 1))),
  );
  return {
    op: "add",
    path: pointer(path.slice(0, depth + 1)),
    value: withValue<unknown>(undefined, path.slice(depth + 1), value),
  };
}
