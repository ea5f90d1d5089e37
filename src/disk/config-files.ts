import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { mergeConfigs } from "../config/merge.ts";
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
  const parsed = (await import("../config/config-map.ts")).parseConfigOrConfigMap(text);
  if ("line" in parsed) throw new Error(`${showPlace({ file, line: parsed.line })}: ${parsed.message}`);
  return parsed;
}

/** The sum of the files that `--config` names. @throws as `loadConfig` does. */
export async function loadConfigs(
  files: readonly string[],
  onIgnoredEntries?: (file: string, message: string) => void,
): Promise<Config> {
  const configs: Config[] = [];
  for (const file of files) {
    const config = await loadConfig(file);
    const message = ignoredEntriesIn(config);
    if (message) onIgnoredEntries?.(file, message);
    configs.push(config);
  }
  return mergeConfigs(configs);
}

/**
 * Finds a manifest's config: the files that `--config` names, else the nearest to the manifest, else the nearest to the
 * working folder.
 */
export async function configFinder(
  named: readonly string[] | undefined,
  onProblem: ProblemSink,
): Promise<(path: string) => Promise<Config>> {
  const load = (files: readonly string[]) =>
    loadConfigs(files, (file, message) => {
      onProblem({ file, severity: "warning", message });
    });
  const fixed = named && (await load(named));
  const byFolder = new Map<string, Config>();
  const byPath = new Map<string, Config>();
  return async (path) => {
    const folder = dirname(resolve(path));
    let config = fixed ?? byFolder.get(folder);
    if (config) return config;
    const found = findConfig(folder) ?? findConfig(".");
    config = found === undefined ? {} : (byPath.get(found) ?? (await load([found])));
    if (found !== undefined) byPath.set(found, config);
    byFolder.set(folder, config);
    return config;
  };
}
