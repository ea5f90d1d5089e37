// Rendering a chart, and finding the template lines that printed each container.
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Path } from "../../base/json.ts";
import type { Workload } from "../../workload/workload.ts";
import { helmSource, type ReadDocument } from "../../manifests/documents.ts";
import type { Position, ProblemSink } from "../../disk/problem.ts";
import { isFile } from "../../disk/read.ts";
import { containerAt, placeOf } from "../render/change.ts";
import { RenderError } from "../render/program.ts";
import { readRendered, workloadsIn, type Rendering } from "../render/project.ts";
import { shownPath, type Workspace } from "../render/workspace.ts";
import { applyEdits, insert } from "../../base/edits.ts";
import { locate } from "../../yaml/locate.ts";
import { lineAt } from "../../yaml/split.ts";
import { folderOf, foldersOf, type ChartFolder } from "./dependencies.ts";
import { chartFileOf, helmTemplate, type Chart } from "./run.ts";
import { podListsIn, type Entry, type PodList } from "./pod-lists.ts";
import { definitionsIn, linesOf, type Definitions, type Line } from "./template.ts";

export interface Template {
  readonly path: string;
  readonly lines: readonly Line[];
  readonly lists: readonly PodList[];
  readonly definitions: Definitions;
}

/** Where in a template a container is printed. */
export interface Trace {
  readonly template: Template;
  readonly entry: Entry;
}

export interface ChartRendering extends Rendering {
  readonly chart: Chart;
  /** The entry of a template that printed a container. Absent if the template is packed, or builds it from data. */
  traceOf(workload: Workload, container: string): Trace | undefined;
  /** Such as `shop/charts/db/templates/job.yaml`. */
  sourceOf(workload: Workload): string;
}

/** @throws RenderError */
export function renderChart(
  chart: Chart,
  workspace: Workspace,
  onProblem?: ProblemSink,
  { withoutMissing = false } = {},
): ChartRendering {
  const file = chartFileOf(chart);
  const text = helmTemplate(chart, workspace, { withoutMissing });
  const documents = readRendered(file, text, onProblem);
  const sources = new Map<Workload, string>();
  let source = "";
  for (const { document, manifests } of documents) {
    source = helmSource(document) ?? source;
    for (const { workload } of manifests) sources.set(workload, source);
  }
  const workloads = workloadsIn(documents);
  let traces: ReturnType<typeof tracer> | undefined;
  const traceOf = (workload: Workload, name: string) =>
    (traces ??= tracer(chart, workspace))(workloads.indexOf(workload), name);
  const sourceOf = (workload: Workload): string => sources.get(workload) ?? "";

  function positionOf(workload: Workload, path: Path): Position {
    const name = containerAt(workload, path);
    const trace = name === undefined ? undefined : traceOf(workload, name);
    const source = sourceOf(workload);
    const folder = folderOf(chart, source);
    const template = trace?.template.path ?? (folder && join(folder, source.replace(/^[^]*?\/(?=templates\/)/, "")));
    if (template === undefined || !isFile(template)) return { file, line: 1 };
    const written = workspace.read(template);
    const key = name === undefined ? path.findLast((it) => typeof it === "string") : `name: ${name}`;
    const offsets = [trace?.entry.head.start ?? -1, written.indexOf(key ?? "\0"), written.search(/^kind:/m)];
    const offset = offsets.find((it) => it >= 0) ?? 0;
    return { file: shownPath(template), line: lineAt({ text: written, start: 0, firstLine: 1 }, offset) };
  }
  const values = chart.configured?.length ? chart.configured : undefined;
  return { chart, file, values, workspace, text, documents, positionOf, traceOf, sourceOf };
}

/** A chart's templates, with those of its unpacked subcharts. */
export function templatePaths(chart: ChartFolder): string[] {
  return foldersOf(chart)
    .map((folder) => join(folder, "templates"))
    .filter((parent) => existsSync(parent) && !isFile(parent))
    .flatMap((parent) => readdirSync(parent, { recursive: true, encoding: "utf8" }).map((it) => resolve(parent, it)))
    .filter((path) => /\.(ya?ml|tpl)$/i.test(path) && isFile(path));
}

const MARK = "# native-sidecars-entry-";

/**
 * Finds the entry that printed a container, by rendering a copy of the chart with a numbered comment before each entry.
 */
function tracer(chart: Chart, workspace: Workspace): (workload: number, name: string) => Trace | undefined {
  const parsed = templatePaths(chart)
    .filter((path) => /containers:|define/i.test(workspace.read(path)))
    .map((path) => ({ path, lines: linesOf(workspace.read(path)) }));
  const definitions = new Map(parsed.flatMap(({ lines }) => definitionsIn(lines)));
  const traces: Trace[] = [];
  const marked = parsed.map(({ path, lines }) => {
    const template = { path, lines, definitions, lists: podListsIn(lines, definitions) };
    const marks = template.lists
      .flatMap(({ entries }) => entries)
      .map((entry) => insert(entry.head.start, `{{ "\\n" }}${MARK}${traces.push({ template, entry }) - 1}\n`));
    return [path, applyEdits(workspace.read(path), marks)] as const;
  });
  let documents: ReadDocument[] = [];
  try {
    documents = readRendered("", helmTemplate(chart, workspace.with(marked), { withoutMissing: true }));
  } catch (error) {
    if (!(error instanceof RenderError)) throw error;
  }
  const manifests = documents.flatMap(({ document, manifests }) => manifests.map((it) => ({ document, ...it })));
  return (index, name) => {
    const { document, workload, path = [] } = manifests[index] ?? {};
    const place = workload && placeOf(workload.spec, name);
    if (!document || !place) return undefined;
    const list = [...path, ...workload.path, "spec", place.list];
    const above = document.text.slice(locate(document, list).offset, locate(document, [...list, place.index]).offset);
    const at = above.lastIndexOf(MARK);
    return at < 0 ? undefined : traces[parseInt(above.slice(at + MARK.length))];
  };
}
