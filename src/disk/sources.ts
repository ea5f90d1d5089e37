// Expands the files, folders and globs on a command line, and reads them.
import { existsSync, realpathSync, statSync } from "node:fs";
import { NotText } from "./encoding.ts";
import { needNotParse } from "./foreign.ts";
import { causeOf, type FileProblem, type ProblemSink } from "./problem.ts";
import { isFile, reportedNameOf, readSource, STDIN, type Input, type Source } from "./read.ts";
import { chartOf, isChartTemplates, renderFirst } from "./templates.ts";

export interface Selection {
  /** Patterns as in `.gitignore`, relative to the working folder. */
  readonly exclude?: readonly string[];
  /** Treats named files as if they were found in a folder. */
  readonly onlyManifests?: boolean;
  /** Accepts an empty stdin. By default it is an error, since that is what a failed `helm template` leaves. */
  readonly allowEmpty?: boolean;
}

/** A file that is named twice, or through a link, is returned once. */
export async function inputsOf(
  paths: readonly string[],
  selection: Selection,
  onProblem: ProblemSink,
): Promise<Input[]> {
  const inputs = new Map<string, Input>();
  for (const path of paths)
    for (const input of await expand(path, selection, onProblem)) {
      const identity = identityOf(input.path);
      if (!inputs.has(identity)) inputs.set(identity, input);
    }
  return [...inputs.values()];
}

interface ReadOptions extends Selection {
  /** Whether a kustomization lists a file as a patch. */
  readonly isPatch?: (path: string) => Promise<boolean>;
}

export async function* sourcesOf(
  inputs: readonly Input[],
  { allowEmpty, isPatch }: ReadOptions,
  onProblem: ProblemSink,
): AsyncGenerator<Source> {
  for (const input of inputs) {
    const source = await load(input, onProblem);
    if (!source) continue;
    const { file, text } = source;
    if (input.path === STDIN && text.trim() === "" && !allowEmpty)
      onProblem({ file, severity: "error", message: "it is empty; did the command before it fail?" });
    else if (!(await isPatch?.(input.path))) yield source;
    else {
      const message = "skipped: it is a kustomize patch; --render judges what it builds";
      if (/containers/i.test(text)) onProblem({ file, severity: "note", message, kind: "kustomize-patch" });
      yield { ...source, isPatch: true };
    }
  }
}

/**
 * Shows every source to `preview`, and then returns them as `sourcesOf` does. Files are read twice, so that a large
 * folder is never in memory at once. Stdin and pipes can be read only once, so their text is kept.
 */
export async function previewedSourcesOf(
  inputs: readonly Input[],
  options: ReadOptions,
  preview: (source: Source) => void,
  onProblem: ProblemSink,
): Promise<AsyncIterable<Source>> {
  const kept = new Map<Input, { source?: Source; problems: FileProblem[] }>();
  for (const input of inputs) {
    const problems: FileProblem[] = [];
    let source: Source | undefined;
    for await (source of sourcesOf([input], options, (problem) => problems.push(problem))) preview(source);
    if (inputs.length === 1 || input.path === STDIN || !isFile(input.path)) kept.set(input, { source, problems });
  }
  async function* again(): AsyncGenerator<Source> {
    for (const input of inputs) {
      const first = kept.get(input);
      first?.problems.forEach(onProblem);
      if (first?.source) yield first.source;
      if (!first) yield* sourcesOf([input], options, onProblem);
    }
  }
  return again();
}

async function expand(path: string, { exclude, onlyManifests }: Selection, onProblem: ProblemSink): Promise<Input[]> {
  if (path === STDIN) return [{ path, found: false }];
  const exists = existsSync(path);
  const named = exists && !statSync(path).isDirectory();
  const found = !named || onlyManifests === true;
  if (named && !exclude) return [{ path, found }];
  const { filesIn, filesMatching, notExcluded } = await import("./walk.ts");
  const files = named ? [path] : exists ? filesIn(path, onProblem) : await filesMatching(path, onProblem);
  if (!exists && files.length === 0) onProblem({ file: path, severity: "error", message: "no such file or folder" });
  return (exclude ? notExcluded(files, exclude) : files).map((file) => ({ path: file, found }));
}

function identityOf(path: string): string {
  try {
    return path === STDIN ? path : realpathSync.native(path);
  } catch {
    return path;
  }
}

async function load(input: Input, onProblem: ProblemSink): Promise<Source | undefined> {
  const { path, found } = input;
  const file = reportedNameOf(path);
  try {
    const source = isChartTemplates(path) ? undefined : await readSource(input);
    const chart = !source || (path !== STDIN && source.text.includes("{{")) ? chartOf(path) : undefined;
    if (chart === undefined) return source;
    const what = found ? "skipped: it belongs to a Helm chart" : "it is an unrendered Helm template";
    onProblem({
      file,
      severity: found ? "note" : "error",
      message: `${what}; ${renderFirst(chart)}`,
      kind: "chart-template",
    });
  } catch (error) {
    if (error instanceof NotText && needNotParse({ file, found, text: error.ascii })) return undefined;
    onProblem({ file, severity: "error", message: `cannot read it: ${causeOf(error)}` });
  }
  return undefined;
}
