import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export const isRepository = (folder: string): boolean => existsSync(join(folder, ".git"));

/** A folder and its parents, nearest first, as far as the top of its repository or else of the file system. */
export function foldersUpToRepository(start: string): string[] {
  const folder = resolve(start);
  const parent = dirname(folder);
  return isRepository(folder) || parent === folder ? [folder] : [folder, ...foldersUpToRepository(parent)];
}
