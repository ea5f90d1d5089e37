// The version that `--against` names.
import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Workload } from "../workload/workload.ts";
import { counterpartFinder, type WorkloadInFile } from "./counterpart.ts";
import { decode } from "../disk/encoding.ts";
import { filesAt } from "../disk/git.ts";
import { documentsIn, type SourceText } from "./documents.ts";
import type { ProblemSink } from "../disk/problem.ts";
import { inputsOf, sourcesOf } from "../disk/sources.ts";

/** `paths` are being checked, and a git revision is looked up in their repository. */
export async function loadPrevious(
  against: string,
  paths: readonly string[],
  onProblem: ProblemSink,
): Promise<(workload: Workload, file: string) => Workload | undefined> {
  const earlier: WorkloadInFile[] = [];
  const add = (source: SourceText, tell: ProblemSink): void => {
    for (const { manifests } of documentsIn(source, tell))
      for (const { workload } of manifests) earlier.push({ workload, file: resolve(source.file) });
  };
  // Mistakes in the earlier version are reported only if `--against` names that very file, as nothing is then left to
  // compare with.
  const onlyIfNamed: ProblemSink = (problem) => {
    if (problem.severity === "error" && problem.file === against) onProblem(problem);
  };
  if (existsSync(against))
    for await (const source of sourcesOf(await inputsOf([against], {}, onlyIfNamed), {}, onlyIfNamed))
      add(source, onlyIfNamed);
  else for (const source of textsAt(against, folderOf(paths))) add(source, onlyIfNamed);
  if (earlier.length === 0) {
    const message = "--against found no workload there; for a chart, name a file with its earlier rendering";
    onProblem({ file: against, severity: "warning", message });
  }
  return counterpartFinder(earlier);
}

function* textsAt(revision: string, folder: string): Generator<SourceText> {
  for (const { path, bytes } of filesAt(revision, folder)) {
    let text: string;
    try {
      ({ text } = decode(bytes));
    } catch {
      continue;
    }
    if (text.includes("containers")) yield { file: path, text, found: true };
  }
}

function folderOf(paths: readonly string[]): string {
  const path = paths.find((candidate) => existsSync(candidate)) ?? ".";
  const stats = statSync(path);
  if (stats.isDirectory()) return path;
  return stats.isFile() ? dirname(path) : ".";
}
