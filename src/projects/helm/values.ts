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
import type { Chart, Trace } from "./chart.ts";
import { initListsBeside, blockStartOf } from "./pod-lists.ts";
import { indentOf, type Line } from "./template.ts";

/** A list of containers in a values file. Some charts take it as text, which they pass to `tpl`. */
export interface ValuesList {
  readonly file: string;
  readonly path: Path;
}

const INIT_KEY = /init.*containers?$|^extraInit/i;

/** The usual names of a chart's key for init containers. They are tried if the template does not show its own. */
const USUAL_INIT_KEYS = ["extraInitContainers", "initContainers"];

function readValues(workspace: Workspace, file: string): Document {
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

function listsWith(name: string, value: unknown, path: Path): Path[] {
  if (isRecord(value)) return Object.entries(value).flatMap(([key, child]) => listsWith(name, child, [...path, key]));
  const items = parsedIfText(value);
  return valueAt(items, [namesOfItems(items).indexOf(name), "image"]) === undefined ? [] : [path];
}

/** The paths after `.Values` in some lines. */
const valuesUsedBy = (lines: readonly Line[]): string[][] =>
  lines.flatMap(({ text }) => Array.from(text.matchAll(/\.Values\.([\w.]+)/g), ([, path = ""]) => path.split(".")));

const startsWith = (path: Path, start: Path): boolean => start.every((key, index) => path[index] === key);

/** The keys under which a subchart's values stand, from a path like `shop/charts/db/templates/job.yaml`. */
export const subchartOf = (source: string): string[] =>
  Array.from(source.split("/templates/")[0]?.matchAll(/\/charts\/([^/]+)/g) ?? [], ([, name = ""]) => name);

const valuesUsedAround = ({ template, entry }: Trace): string[][] =>
  valuesUsedBy(template.lines.slice(blockStartOf(entry.head, entry.list.key.blocks).index, entry.head.index + 1));

/** The list that a container comes from. Later values files override earlier ones. */
export function findInValues(chart: Chart, workspace: Workspace, name: string, subchart: Path, trace?: Trace) {
  const files = [join(chart.folder, "values.yaml"), ...chart.values].filter(isFile).toReversed();
  const lists = files.flatMap((file) =>
    listsWith(name, readValues(workspace, file).value, []).map((path): ValuesList => ({ file, path })),
  );
  const used = trace ? valuesUsedAround(trace).map((path) => [...subchart, ...path]) : [];
  const isUsed = ({ path }: ValuesList): boolean =>
    used.some((it) => it.length === path.length && startsWith(path, it));
  return lists.find(isUsed) ?? lists.find(({ path }) => used.length === 0 || used.some((it) => startsWith(path, it)));
}

/** The chart's keys for init containers, the nearest to the container's own key first. @throws Refusal if it has none. */
export function initKeysFor({ file, path }: ValuesList, subchart: Path, trace?: Trace): Path[] {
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
  if (inits.some(({ entries }) => entries.some(({ head }) => !head.literal))) return siblings;
  const message = `the container comes from ${showKey(path)}, and the chart has no key for init containers`;
  throw new Refusal(message, newKeyAdvice({ file, path }, subchart, trace));
}

/**
 * A file such as `values-prod.yaml`, or a parent chart's values, replaces each list that it sets. If it sets only one
 * of the two lists that a container moves between, it would render the container twice, lose it or gain it. @throws
 * Refusal
 */
export function assertNotOverridden(chart: Chart, workspace: Workspace, from: ValuesList, to: Path): void {
  if (from.file !== join(chart.folder, "values.yaml")) return;
  for (const { file, under } of valuesFilesFor(chart.folder).filter(({ file }) => file !== from.file)) {
    const { value } = readValues(workspace, file);
    const [set, both] = [from.path, to]
      .map((path) => [...under, ...path])
      .filter((path) => valueAt(value, path) !== undefined);
    if (!set || both) continue;
    const name = quote(shownPath(file));
    throw new Refusal(`${name} overrides ${showKey(set)}, and would have to change as well`, [
      `move it from ${showKey(from.path)} to ${showKey(to)} in ${quote(shownPath(from.file))}, and set both keys in ${name}`,
    ]);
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

/** How to give a template a key for init containers of its own, beside the key that a container comes from. */
export function newKeyAdvice({ file, path }: ValuesList, subchart: Path, { template, entry }: Trace): string[] {
  const inits = initListsBeside(template.lines, template.lists, entry.list);
  const key = [...path.slice(0, -1), "nativeSidecars"];
  const where = inits.length > 0 ? "to initContainers, whose key must then always be printed" : "above containers";
  const column = inits[0]?.dashColumn ?? entry.list.dashColumn;
  const indent = " ".repeat(indentOf(entry.list.key));
  return [
    `add this in ${printable(shownPath(template.path))}, ${where}:`,
    `${indent}{{- with .Values.${showKey(key.slice(subchart.length))} }}`,
    ...(inits.length > 0 ? [] : [`${indent}initContainers:`]),
    `${" ".repeat(column)}{{- toYaml . | nindent ${column} }}`,
    `${indent}{{- end }}`,
    `and in ${printable(shownPath(file))}, move the container from ${showKey(path)} to ${showKey(key)}`,
  ];
}

export const showKey = (path: Path): string => printable(path.join("."));

/** The values file with the change made to the named container, and moved to another key if `to` is given. */
export function editValues(workspace: Workspace, from: ValuesList, name: string, change: Change, to?: Path): string {
  const document = readValues(workspace, from.file);
  const what = shownPath(from.file);
  const patch =
    typeof valueAt(document.value, from.path) === "string"
      ? textPatch(document.value, from.path, name, change, to)
      : listPatch(document.value, from.path, name, change, to);
  const text = workspace.read(from.file);
  return (
    text.slice(0, document.start) +
    patchDocument(what, document, patch) +
    text.slice(document.start + document.text.length)
  );
}

function listPatch(root: unknown, from: Path, name: string, { fields, order }: Change, to?: Path): Patch {
  const item = [...from, namesOfItems(valueAt(root, from)).indexOf(name)];
  const edits = patchUnder(item, fields.get(name) ?? []);
  if (!to) return edits;
  const others = namesOfItems(valueAt(root, to)).filter((other) => other !== name);
  const create = isList(valueAt(root, to)) ? [] : [operationToSet(root, to, [])];
  const path = pointer([...to, indexAmong(others, name, order)]);
  return [...edits, ...create, { op: "move", from: pointer(item), path }];
}

/** For lists that are written as text: both are put into a scratch document, and edited there as real lists. */
function textPatch(root: unknown, from: Path, name: string, change: Change, to?: Path): Patch {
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
function operationToSet(root: unknown, path: Path, value: unknown): Patch[number] {
  const depth = path.findIndex(
    (_, index) => index === path.length - 1 || !isRecord(valueAt(root, path.slice(0, index + 1))),
  );
  return {
    op: "add",
    path: pointer(path.slice(0, depth + 1)),
    value: withValue<unknown>(undefined, path.slice(depth + 1), value),
  };
}
