// The manifests in a folder, or that a glob matches.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isIgnored, rulesAbove, rulesFrom, rulesIn, type IgnoreRules } from "./gitignore.ts";
import { KUSTOMIZATION_NAMES, isFile, MANIFEST_NAME } from "./read.ts";
import { causeOf, type ProblemSink } from "./problem.ts";
import { isRepository } from "./repository.ts";
import { isChartTemplates } from "./templates.ts";

export const NEVER_ENTERED = [".git", "node_modules"];

/** Files in the order of their names. A chart's `templates` is returned as one path, and not entered. */
export function filesIn(root: string, onProblem: ProblemSink): string[] {
  function walk(folder: string, inherited: IgnoreRules): string[] {
    if (isChartTemplates(folder)) return [folder];
    try {
      const rules = [...rulesIn(folder), ...(isRepository(folder) ? [] : inherited)];
      const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
      return entries.flatMap((entry) => {
        const path = join(folder, entry.name);
        if (entry.isDirectory())
          return NEVER_ENTERED.includes(entry.name) || isIgnored(rules, path, true) ? [] : walk(path, rules);
        // A link to a folder is not followed, since it may lead in a circle.
        const readable =
          (MANIFEST_NAME.test(entry.name) || KUSTOMIZATION_NAMES.includes(entry.name)) &&
          (entry.isFile() || isFile(path));
        return readable && !isIgnored(rules, path, false) ? [path] : [];
      });
    } catch (error) {
      onProblem({ file: folder, severity: "error", message: `cannot read it: ${causeOf(error)}` });
      return [];
    }
  }
  return walk(root, rulesAbove(root));
}

export async function filesMatching(glob: string, onProblem: ProblemSink): Promise<string[]> {
  const { default: picomatch } = await import("picomatch");
  const pattern = glob.replace(/^(\.\/)+/, "");
  const { base, isGlob } = picomatch.scan(pattern, { unescape: true });
  if (!isGlob || (base && !existsSync(base))) return [];
  // As with a shell's expansion, a folder that matches stands for the files in it.
  const matches = picomatch([pattern, `${pattern.replace(/\/$/, "")}/**`], { dot: true });
  return filesIn(base || ".", onProblem).filter((path) => matches(path) || isChartTemplates(path));
}

export function notExcluded(paths: readonly string[], patterns: readonly string[]): string[] {
  const rules = rulesFrom(".", patterns);
  return paths.filter((path) => !isIgnored(rules, path, isChartTemplates(path)));
}
