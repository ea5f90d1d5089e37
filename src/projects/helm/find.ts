// Which charts are rendered, and with which values.
import { realpathSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { quote } from "../../base/text.ts";
import { mergeConfigs } from "../../config/merge.ts";
import type { Config } from "../../detect/scope/config.ts";
import { findConfig, loadConfig } from "../../disk/config-files.ts";
import { showPlace } from "../../disk/problem.ts";
import { isFile } from "../../disk/read.ts";
import { foldersUpToRepository } from "../../disk/repository.ts";
import type { Project } from "../render/project.ts";
import { shownPath, Workspace } from "../render/workspace.ts";
import { foldersOf, isChart, readChart, type ChartFolder } from "./dependencies.ts";
import { chartProject } from "./project.ts";
import type { Chart } from "./run.ts";

export interface RenderOptions {
  readonly values?: readonly string[];
  readonly set?: readonly string[];
  readonly kubeVersion?: string;
  readonly config?: readonly string[];
}

/** What Helm reads. Any other manifest in a chart's folder is read as a plain file. */
const CHART_PART = /^((Chart|requirements)\.(yaml|lock)|values[^/]*|templates|charts|crds|ci)$/;

/** The charts that a file is part of, the nearest first. */
export const chartsOf = (path: string): string[] =>
  foldersUpToRepository(path).filter(
    (folder) => isChart(folder) && CHART_PART.test(relative(folder, path).split(sep)[0] ?? ""),
  );

/** A subchart is rendered through its parent if that is among `folders` too, unless the config lists the subchart. */
export async function chartProjects(folders: ReadonlySet<string>, options: RenderOptions): Promise<Project[]> {
  const values = (options.values ?? []).map((path) => {
    if (!isFile(path)) throw new Error(`--values ${path} is not a file`);
    return resolve(path);
  });
  const workspace = new Workspace();
  const configOf = chartConfigFinder(options.config);
  const candidates: { chart: ChartFolder; config: Config; listed: string[][] }[] = [];
  for (const folder of folders) {
    const chart = readChart(workspace, folder);
    if (!chart.isLibrary) candidates.push({ chart, ...(await configOf(folder)) });
  }
  const below = new Map(
    candidates
      .filter(({ chart, listed }) => listed.length > 0 || !chartsOf(chart.folder).some((it) => folders.has(it)))
      .map(({ chart }) => [chart.folder, foldersOf(chart)]),
  );
  // Of two charts that depend on each other, neither is the parent.
  const hasParent = (folder: string): boolean =>
    [...below].some(([other, used]) => used.includes(folder) && !below.get(folder)?.includes(other));
  const charts = candidates
    .filter(({ chart: { folder }, listed }) => listed.length > 0 || (below.has(folder) && !hasParent(folder)))
    .map(({ chart, config, listed }): Chart[] => {
      const shared = { ...chart, config, values, set: options.set ?? [], kubeVersion: options.kubeVersion };
      if (listed.length === 0) return [shared];
      return listed.map((own) => ({ ...shared, values: [...own, ...values], configured: own.map(shownPath) }));
    });
  const throughParent = new Set([...below.keys()].filter((it) => !charts.some(([first]) => first?.folder === it)));
  return charts.map((sets) => chartProject(sets, charts.filter((other) => other !== sets).flat(), throughParent));
}

/** Finds a chart's config as a manifest's is found, and in it the chart's sets of values files. */
function chartConfigFinder(named: readonly string[] | undefined) {
  const loaded = new Map<string, Config>();
  return async (folder: string): Promise<{ config: Config; listed: string[][] }> => {
    const configs: Config[] = [];
    for (const file of named ?? [findConfig(folder) ?? findConfig(".") ?? []].flat()) {
      const config = loaded.get(file) ?? withResolvedPaths(file, await loadConfig(file));
      loaded.set(file, config);
      configs.push(config);
    }
    const config = mergeConfigs(configs);
    const real = realpathSync(folder);
    const entries = (config.charts ?? []).filter(({ path }) => path === real);
    const listed = entries.map(({ values = [] }) => [...values]);
    const absent = listed.flat().find((path) => !isFile(path));
    if (absent !== undefined)
      throw new Error(`the config's charts name a values file that is not there: ${quote(shownPath(absent))}`);
    return { config, listed };
  };
}

/** @throws Error if an entry names no chart, since the chart that was meant would be judged with the wrong values. */
function withResolvedPaths(file: string, config: Config): Config {
  const resolved = (path: string): string => resolve(dirname(file), path);
  const charts = (config.charts ?? []).map(({ path, values = [] }, index) => {
    const wanted = join(resolved(path), "Chart.yaml");
    if (isFile(wanted)) return { path: realpathSync(resolved(path)), values: values.map(resolved) };
    const place = showPlace({ file: shownPath(file) });
    throw new Error(`${place}: charts[${index}].path names no chart: there is no ${quote(shownPath(wanted))}`);
  });
  return { ...config, charts };
}
