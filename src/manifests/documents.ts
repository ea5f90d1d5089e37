// The workloads in a text, each with its place.
import { isList, isRecord, valueAt, type Path } from "../base/json.ts";
import { ShapeError } from "../base/schema.ts";
import { quote } from "../base/text.ts";
import { mayHaveAnyShape, workloadsOf, type Workload } from "../workload/workload.ts";
import { looksLikeKubernetes, needNotParse } from "../disk/foreign.ts";
import type { FileProblem, ProblemSink } from "../disk/problem.ts";
import { SourceError } from "../yaml/source-error.ts";
import type { Source } from "../disk/read.ts";
import { isTemplateError, renderFirst } from "../disk/templates.ts";
import { tryParse, type Document } from "../yaml/document.ts";
import { lineOf } from "../yaml/locate.ts";
import { lineAt, splitDocuments } from "../yaml/split.ts";

export interface Manifest {
  readonly workload: Workload;
  /** Leads from the root of the document to the workload's object. Empty unless that is in a List. */
  readonly path: Path;
}

export interface ReadDocument {
  readonly document: Document;
  readonly manifests: readonly Manifest[];
  /** How many Kubernetes objects of any kind were read from it. */
  readonly objects: number;
}

export type SourceText = Pick<Source, "file" | "text" | "found" | "isPatch">;

/** Not worth a parse: lock files and other tools' templates may be large. */
const belongsToAnotherTool = ({ file, text, found }: SourceText): boolean =>
  found && !looksLikeKubernetes(text) && (/\.json$/i.test(file) || /\{[{%]/.test(text));

/** One document at a time, so that a large file is never in memory as a tree. */
export function* documentsIn(source: SourceText, onProblem: ProblemSink): Generator<ReadDocument> {
  if (source.isPatch || belongsToAnotherTool(source)) return;
  yield* needNotParse(source) ? allOrNone(source, onProblem) : eachDocument(source, onProblem);
}

const isSyntaxError = ({ kind }: FileProblem): boolean => kind === "broken-yaml" || kind === "unrendered-template";

/** Nothing, if a part does not parse. Documents with no workload are dropped, but for one that shows what was read. */
function allOrNone(source: SourceText, onProblem: ProblemSink): ReadDocument[] {
  const problems: FileProblem[] = [];
  const kept: ReadDocument[] = [];
  for (const it of eachDocument(source, (problem) => problems.push(problem)))
    if (it.manifests.length > 0 || (it.objects > 0 && kept.length === 0)) kept.push(it);
  const broken = problems.find(isSyntaxError);
  if (!broken) {
    problems.forEach(onProblem);
    return kept;
  }
  const message = "skipped: it lies in a Helm chart and does not parse";
  if (looksLikeKubernetes(source.text)) onProblem({ ...broken, severity: "note", message, kind: "chart-file" });
  return [];
}

function* eachDocument(source: SourceText, onProblem: ProblemSink): Generator<ReadDocument> {
  const { file } = source;
  for (const chunk of splitDocuments(source.text)) {
    const document = tryParse(chunk);
    if (document instanceof SourceError) {
      const { offset } = document;
      const template = isTemplateError(chunk.text, offset);
      // A file that was found outside every chart is some other tool's template, which --render would not render.
      const advice = source.found
        ? "pipe what it renders into native-sidecars check -, or --exclude it"
        : renderFirst();
      const message = template ? `it is an unrendered template; ${advice}` : document.message;
      const kind = template ? "unrendered-template" : "broken-yaml";
      onProblem({ file, line: lineAt(chunk, offset), severity: "error", message, kind });
      if (template) return;
      continue;
    }
    const read = objectsIn(document.value, [])
      .map((it) => manifestsOf(file, document, it, onProblem))
      .filter((it) => it !== undefined);
    const manifests = read.flat();
    if (manifests.length > 0) warnOfDuplicates(file, document, onProblem);
    yield { document, manifests, objects: read.length };
  }
}

interface Located {
  readonly object: unknown;
  readonly path: Path;
}

export function objectsIn(value: unknown, path: Path): Located[] {
  if (isList(value) && path.length === 0) return value.flatMap((item, index) => objectsIn(item, [index]));
  if (!isRecord(value) || typeof value.kind !== "string") return [];
  const { apiVersion, kind, items } = value;
  if (!kind.endsWith("List") || !isList(items)) return [{ object: value, path }];
  // The API server leaves the kind out of the items of a JobList.
  const implied = { apiVersion, kind: kind.slice(0, -"List".length) };
  return items.flatMap((item, index) =>
    objectsIn(isRecord(item) && !item.kind ? { ...item, ...implied } : item, [...path, "items", index]),
  );
}

function manifestsOf(
  file: string,
  document: Document,
  { object, path }: Located,
  onProblem: ProblemSink,
): Manifest[] | undefined {
  const tell = (severity: "error" | "warning", error: ShapeError, outcome: string): void => {
    const value = valueAt(object, error.path);
    const unquoted = error.message.endsWith("a string") && (typeof value === "boolean" || typeof value === "number");
    const message = `${error.message}${unquoted ? " (put it in quotes)" : ""}; ${outcome}`;
    onProblem({ file, line: lineOf(document, [...path, ...error.path]), severity, message });
  };
  try {
    const workloads = workloadsOf(object);
    if (isMisspelt(object)) tell("warning", new ShapeError(["kind"], "Job or CronJob"), "the object was not read");
    for (const { malformed } of workloads)
      for (const [{ name }, error] of malformed) tell("warning", error, `container ${quote(name)} is treated as work`);
    return workloads.map((workload) => ({ workload, path }));
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    const isExcused = mayHaveAnyShape(object);
    tell(isExcused ? "warning" : "error", error, "the object was not read");
    return isExcused ? [] : undefined;
  }
}

/** The group `batch` has no other kinds, so `kind: job` is a mistake and not some other tool's object. */
function isMisspelt(object: unknown): boolean {
  const [apiVersion, kind] = [valueAt(object, ["apiVersion"]), valueAt(object, ["kind"])];
  return apiVersion === "batch/v1" && kind !== "Job" && kind !== "CronJob" && valueAt(object, ["spec"]) !== undefined;
}

function warnOfDuplicates(file: string, document: Document, onProblem: ProblemSink): void {
  for (const { key, ignored, used } of document.duplicates) {
    const [first, line] = [lineAt(document, ignored), lineAt(document, used)];
    const message = `duplicate key ${quote(key)} on lines ${first} and ${line}; kubectl uses the one on line ${line}`;
    onProblem({ file, line, severity: "warning", message });
  }
}

/** The template that Helm rendered a document from, which it names in a comment at the top. */
export function helmSource({ text, comments: [first] }: Document): string | undefined {
  return first && /^# Source: (.+)/.exec(text.slice(first.start, first.end))?.[1];
}
