// What a chart depends on, and where each dependency is on disk.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { isList, valueAt } from "../../base/json.ts";
import { isFile } from "../../disk/read.ts";
import { tryParse, type Document } from "../../yaml/document.ts";
import { SourceError } from "../../yaml/source-error.ts";
import { splitDocuments } from "../../yaml/split.ts";
import { textOrEmpty } from "../kustomize/kustomization.ts";
import type { Workspace } from "../render/workspace.ts";

export interface Dependency {
  readonly name: string;
  /** Its alias, or else its name. Its values stand under this key, and Helm's output names it so. */
  readonly key: string;
  /** `vendored`: in `charts/`. `local`: only in the folder that `file://` names. */
  readonly place: "vendored" | "local" | "missing";
  /** Absent if it is missing or packed. */
  readonly chart?: ChartFolder;
}

export interface ChartFolder {
  readonly folder: string;
  readonly name: string;
  readonly isLibrary: boolean;
  /** The file that lists the dependencies. */
  readonly listedIn: string;
  /** Those that are listed, in their order, and then any other chart in `charts/`. */
  readonly dependencies: readonly Dependency[];
}

export const isChart = (folder: string): boolean => isFile(join(folder, "Chart.yaml"));

/** Absent for a file that is not there or does not parse, which is left for Helm to report. */
export function firstDocumentOf(workspace: Workspace, path: string): Document | undefined {
  for (const chunk of splitDocuments(textOrEmpty(workspace, path))) {
    const document = tryParse(chunk);
    if (document instanceof SourceError) return undefined;
    if (document.value !== null) return document;
  }
  return undefined;
}

function textOf(value: unknown, key: string): string {
  const text = valueAt(value, [key]);
  return typeof text === "string" ? text : "";
}

export function readChart(workspace: Workspace, folder: string): ChartFolder {
  return read(workspace, folder, [], true);
}

/** Helm takes a chart in `charts/` as it is, so nothing is looked for or missed there: `resolves` is then false. */
function read(workspace: Workspace, folder: string, ancestors: readonly string[], resolves: boolean): ChartFolder {
  const metadata = firstDocumentOf(workspace, join(folder, "Chart.yaml"))?.value;
  const requirements = join(folder, "requirements.yaml");
  const listedIn = isFile(requirements) ? requirements : join(folder, "Chart.yaml");
  const list = valueAt(firstDocumentOf(workspace, listedIn)?.value, ["dependencies"]);
  const listed = isList(list) ? list : [];

  const inside = [...ancestors, realpathSync(folder)];
  const isOtherChart = (path: string): boolean => isChart(path) && !inside.includes(realpathSync(path));
  const charts = join(folder, "charts");
  const entries = existsSync(charts) && !isFile(charts) ? readdirSync(charts).filter((it) => !/^[._]/.test(it)) : [];
  const unpacked = entries
    .map((entry) => join(charts, entry))
    .filter(isOtherChart)
    .map((path) => read(workspace, path, inside, false));
  const packed = entries.flatMap((entry) => /^(.+?)(-v?\d+\.\d.*)?\.tgz$/.exec(entry)?.[1] ?? []);
  const names = listed.map((it) => textOf(it, "name"));
  // An archive that is named after no dependency may hold any of them.
  const isCertain = resolves && packed.every((name) => names.includes(name));

  const dependencies = listed.map((entry): Dependency => {
    const name = textOf(entry, "name");
    const key = textOf(entry, "alias") || name;
    const chart = unpacked.find((it) => it.name === name);
    if (chart || packed.includes(name) || !isCertain || !name) return { name, key, place: "vendored", chart };
    const path = /^file:\/\/(.+)/.exec(textOf(entry, "repository"))?.[1];
    const source = path === undefined ? undefined : resolve(folder, path);
    const local = source !== undefined && isOtherChart(source) ? read(workspace, source, inside, true) : undefined;
    return local?.name === name ? { name, key, place: "local", chart: local } : { name, key, place: "missing" };
  });
  const unlisted = unpacked
    .filter(({ name }) => !names.includes(name))
    .map((chart): Dependency => ({ name: chart.name, key: chart.name, place: "vendored", chart }));
  return {
    folder,
    name: textOf(metadata, "name"),
    isLibrary: textOf(metadata, "type") === "library",
    listedIn,
    dependencies: [...dependencies, ...unlisted],
  };
}

export interface Subchart {
  readonly chart: ChartFolder;
  /** The keys that lead to its values. */
  readonly keys: readonly string[];
}

/** Every unpacked chart below this one. A folder that is used twice is returned twice. */
export const subchartsOf = ({ dependencies }: ChartFolder, above: readonly string[] = []): Subchart[] =>
  dependencies.flatMap(({ key, chart }) =>
    chart ? [{ chart, keys: [...above, key] }, ...subchartsOf(chart, [...above, key])] : [],
  );

/** Its own folder, and those of its unpacked subcharts. */
export const foldersOf = (chart: ChartFolder): string[] => [
  ...new Set([chart.folder, ...subchartsOf(chart).map((it) => it.chart.folder)]),
];

/** The keys under which a subchart's values stand, from a path like `shop/charts/db/templates/job.yaml`. */
export const subchartOf = (source: string): string[] =>
  Array.from(source.split("/templates/")[0]?.matchAll(/\/charts\/([^/]+)/g) ?? [], ([, name = ""]) => name);

/** The folder of the chart that such a path is in. Absent if that chart is packed. */
export function folderOf(chart: ChartFolder, source: string): string | undefined {
  const wanted = subchartOf(source).join("/");
  return wanted === "" ? chart.folder : subchartsOf(chart).find(({ keys }) => keys.join("/") === wanted)?.chart.folder;
}
