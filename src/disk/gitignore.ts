import { readFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { isFile } from "./read.ts";
import { foldersUpToRepository, isRepository } from "./repository.ts";

/** Patterns with the folder that they are relative to. The first that matches decides. */
export type IgnoreRules = readonly { readonly folder: string; readonly patterns: Ignore }[];

export const rulesFrom = (folder: string, patterns: string | readonly string[]): IgnoreRules => [
  { folder: resolve(folder), patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns) },
];

/** The rules that a folder itself adds. */
export function rulesIn(folder: string): IgnoreRules {
  return [".gitignore", ".git/info/exclude"].flatMap((name) => {
    const path = join(folder, name);
    return isFile(path) ? rulesFrom(folder, readFileSync(path, "utf8")) : [];
  });
}

/**
 * The rules of a folder's parents. If they ignore the folder itself, such as `build/`, they are dropped: the user named
 * it.
 */
export function rulesAbove(folder: string): IgnoreRules {
  const parents = foldersUpToRepository(folder).slice(1);
  const rules = parents.some(isRepository) ? parents.flatMap(rulesIn) : [];
  return isIgnored(rules, folder, true) ? [] : rules;
}

export function isIgnored(rules: IgnoreRules, path: string, isFolder: boolean): boolean {
  for (const { folder, patterns } of rules) {
    const inside = relative(folder, path).replaceAll(sep, "/");
    const { ignored, unignored } = inside
      ? patterns.test(isFolder ? `${inside}/` : inside)
      : { ignored: false, unignored: false };
    if (ignored || unignored) return ignored;
  }
  return false;
}
