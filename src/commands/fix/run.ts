import { checkDocuments, type CheckedWorkload } from "../files/check.ts";
import { encode, UTF_8 } from "../../disk/encoding.ts";
import { fixText, type FixOptions } from "../../manifests/fix.ts";
import { looksLikeKubernetes } from "../../disk/foreign.ts";
import { documentsIn } from "../../manifests/documents.ts";
import { showPlace, showProblem } from "../../disk/problem.ts";
import { STDIN_NAME, type Source } from "../../disk/read.ts";
import type { Project } from "../../projects/render/project.ts";
import { formatWorkloads } from "../check/text.ts";
import { hasColour, startRun, type FileArguments, type FileRun } from "../files/input.ts";
import { printToStderr } from "../files/problem-log.ts";
import type { FixedProject } from "../files/rendered.ts";
import { countUnread, showUnread } from "../files/summary.ts";
import { describePlan } from "./text.ts";

export interface FixArguments extends FileArguments, Pick<FixOptions, "wait" | "removeWorkarounds"> {
  readonly diff?: boolean;
}

/** The result of fixing one file, chart or family of kustomizations. */
interface FixResult {
  /** The manifests after the fix. */
  readonly printed: readonly Pick<Source, "text" | "encoding">[];
  readonly remaining: readonly CheckedWorkload[];
  readonly refused: boolean;
  /** Its name, if it was not edited because a part of it could not be read. */
  readonly readInPart?: string;
}

export async function runFix(named: readonly string[], options: FixArguments): Promise<number> {
  const run = await startRun("fix", named, options);
  const printed: FixResult["printed"][number][] = [];
  let workloads = 0;
  let errorsRemain = false;
  const record = (outcome: FixResult | undefined): void => {
    if (!outcome) return;
    const { remaining, refused, readInPart } = outcome;
    if (!options.write && !options.diff) printed.push(...outcome.printed);
    process.stderr.write(
      formatWorkloads(remaining, { colour: hasColour(process.stderr), verbose: options.verbose === true }),
    );
    if (readInPart !== undefined && remaining.some(({ findings }) => findings.length > 0)) {
      const message = "left as it is, since a part of it could not be read or rendered";
      printToStderr(showProblem({ file: readInPart, severity: "note", message }));
    }
    workloads += remaining.length;
    errorsRemain ||= refused || remaining.some(({ findings }) => findings.some(({ severity }) => severity === "error"));
  };
  const diffed = new Map<string, string>();
  for (const project of run.projects) record(await fixRendered(project, run, options, diffed));
  for await (const source of run.sources) record(await fixFile(source, run, options));
  print(printed);
  run.log.flush();
  const unread = countUnread(run.log.problems);
  if (unread > 0 && options.keepGoing) printToStderr(`native-sidecars: ${showUnread(unread)}`);
  return run.finish(workloads, errorsRemain);
}

async function fixOptionsFor(
  file: string,
  run: FileRun,
  { wait, removeWorkarounds }: FixArguments,
): Promise<FixOptions> {
  return { ...(await run.optionsFor(file)), wait, removeWorkarounds };
}

async function fixFile(source: Source, run: FileRun, options: FixArguments): Promise<FixResult | undefined> {
  const overlays = source.file === STDIN_NAME ? undefined : await run.overlays.around(source.file);
  const fixOptions = await fixOptionsFor(source.file, run, options);
  const { text, plans, refusals, unread } = fixText(source, { ...fixOptions, overlays }, run.log.addOfInput);
  const changed = text !== source.text;
  // With --keep-going, a file that was read in part is printed as it is, and what hangs in it still counts.
  if (unread && !options.keepGoing) return undefined;
  if (!(await writeOrDiff(changed ? [{ source, text }] : [], run, options))) return undefined;
  refusals.map(showProblem).forEach(printToStderr);
  plans.flatMap((plan) => describePlan(source.file, plan, options.diff === true)).forEach(printToStderr);
  // The remaining findings give line numbers in the fixed text, which may not be what the file holds.
  const file = changed && !options.write ? `${source.file} (fixed)` : source.file;
  const documents = run.log.watching(documentsIn({ ...source, text }, () => undefined));
  return {
    printed: !source.found || looksLikeKubernetes(source.text) ? [{ ...source, text }] : [],
    remaining: checkDocuments(file, documents, fixOptions),
    refused: refusals.length > 0,
    readInPart: unread ? source.file : undefined,
  };
}

/** `diffed` has the new text of each file so far, since the parents of one subchart each come to its edit. */
async function fixRendered(
  project: Project,
  run: FileRun,
  options: FixArguments,
  diffed: Map<string, string>,
): Promise<FixResult | undefined> {
  const { fixProject, checkRendering } = await import("../files/rendered.ts");
  const known = run.log.problems.length;
  const before = run.renderer?.render(project, run.log.addOfInput);
  const unread = run.log.problems.slice(known).some((problem) => problem.unread);
  if (!before || (unread && !options.keepGoing)) return undefined;
  const byFile = new Map<string, FixOptions>();
  for (const { file } of before) byFile.set(file, await fixOptionsFor(file, run, options));
  const { plans, files, renderings, refusal }: FixedProject = unread
    ? { plans: [], files: [], renderings: before }
    : fixProject(project, before, ({ file }) => byFile.get(file) ?? {});
  const fresh = files.filter(({ source, text }) => options.write === true || diffed.get(source.file) !== text);
  if (!(await writeOrDiff(fresh, run, options))) return undefined;
  for (const { source, text } of fresh) diffed.set(source.file, text);
  if (refusal) {
    const message = `left as it is: ${refusal.message}; edit it by hand, so that it renders this change and no other:`;
    printToStderr(showProblem({ file: project.file, severity: "error", message }));
    for (const step of refusal.steps) printToStderr(`  ${step}`);
  }
  plans.flatMap((plan) => describePlan(plan.rendering.file, plan, options.diff === true)).forEach(printToStderr);
  if (options.write) for (const { source } of files) printToStderr(`${showPlace(source)}: written`);
  return {
    printed: renderings.map(({ text }) => ({ text, encoding: UTF_8 })),
    remaining: renderings.flatMap((rendering) => checkRendering(rendering, byFile.get(rendering.file) ?? {})),
    refused: refusal !== undefined,
    readInPart: unread ? project.file : undefined,
  };
}

/** Writes the changes, or prints their diff. False if they could not be written. */
async function writeOrDiff(changes: readonly { source: Source; text: string }[], run: FileRun, options: FixArguments) {
  if (changes.length === 0) return true;
  if (options.diff) {
    const { formatDiff } = await import("../formats/diff.ts");
    for (const { source, text } of changes) process.stdout.write(formatDiff(source, text));
  }
  if (!options.write) return true;
  run.renderer?.forget();
  const { replaceFiles } = await import("../../disk/write.ts");
  const problems = await replaceFiles(
    changes.map(({ source, text }) => ({
      file: source.file,
      before: encode(source),
      after: encode({ ...source, text }),
    })),
  );
  problems.forEach(run.log.add);
  return problems.length === 0;
}

/** A single file is printed in its own encoding. Several files become one stream of documents in UTF-8. */
function print(results: FixResult["printed"]): void {
  for (const result of results) {
    if (results.length === 1) process.stdout.write(encode(result));
    else process.stdout.write(`---\n${result.text}${result.text.endsWith("\n") ? "" : "\n"}`);
  }
}
