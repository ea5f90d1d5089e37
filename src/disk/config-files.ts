import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ignoredEntriesIn, type Config } from "../detect/scope/config.ts";
import { causeOf, showPlace, type ProblemSink } from "./problem.ts";
import { readSource } from "./read.ts";
import { foldersUpToRepository } from "./repository.ts";

const CONFIG_NAME = ".native-sidecars.yaml";

/** The nearest config file in a folder or above it, within its repository. */
export function findConfig(startFolder: string): string | undefined {
  return foldersUpToRepository(startFolder)
    .map((folder) => join(folder, CONFIG_NAME))
    .find((path) => existsSync(path));
}

/** @throws Error that names the file and line of a mistake. */
export async function loadConfig(file: string): Promise<Config> {
  const { text } = await readSource({ path: file, found: false }).catch((error: unknown) => {
    throw new Error(`${showPlace({ file })}: cannot read the config: ${causeOf(error)}`);
  });
  // The schema validator is slow to load, and most runs have no config.
  const { isMistake, parseConfig } = await import("../config/parse.ts");
  const parsed = parseConfig(text, "cluster");
  if (isMistake(parsed)) throw new Error(`${showPlace({ file, line: parsed.line })}: ${parsed.message}`);
  return parsed;
}

/**
 * Finds a manifest's config: the file that `--config` names, else the nearest to the manifest, else the nearest to the
 * working folder.
 */
export async function configFinder(
  named: string | undefined,
  onProblem: ProblemSink,
): Promise<(path: string) => Promise<Config>> {
  async function load(file: string): Promise<Config> {
    const config = await loadConfig(file);
    const message = ignoredEntriesIn(config);
    if (message) onProblem({ file, severity: "warning", message });
    return config;
  }
  const fixed = named === undefined ? undefined : await load(named);
  const byFolder = new Map<string, Config>();
  const byPath = new Map<string, Config>();
  return async (path) => {
    const folder = dirname(resolve(path));
    let config = fixed ?? byFolder.get(folder);
    if (config) return config;
    const found = findConfig(folder) ?? findConfig(".");
    config = found === undefined ? {} : (byPath.get(found) ?? (await load(found)));
    if (found !== undefined) byPath.set(found, config);
    byFolder.set(folder, config);
    return config;
  };
}
