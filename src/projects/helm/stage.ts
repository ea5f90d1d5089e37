// The copy of a chart that Helm is given, so that it has nothing to download.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { isList, isRecord } from "../../base/json.ts";
import { applyEdits } from "../../base/edits.ts";
import { isIgnored, rulesFrom } from "../../disk/gitignore.ts";
import { rewrite } from "../../yaml/edit/rewrite.ts";
import { SourceError } from "../../yaml/source-error.ts";
import { textOrEmpty } from "../kustomize/kustomization.ts";
import type { Workspace } from "../render/workspace.ts";
import { firstDocumentOf, subchartsOf, type ChartFolder } from "./dependencies.ts";

/** A dependency that is not on disk, and the folder of the chart that lists it. */
export interface Missing {
  readonly name: string;
  readonly folder: string;
}

const STAND_IN_VERSION = "0.0.0";
const MARK = "native-sidecars-missing-";
const SCHEMA = "values.schema.json";

const IGNORE_FILE = ".helmignore";

const withSubcharts = (root: ChartFolder): ChartFolder[] => [root, ...subchartsOf(root).map(({ chart }) => chart)];

const lacksCharts = (root: ChartFolder): boolean =>
  withSubcharts(root).some(({ dependencies }) => dependencies.some(({ place }) => place !== "vendored"));

export const needsCopy = (workspace: Workspace, root: ChartFolder): boolean =>
  lacksCharts(root) || withSubcharts(root).some(({ folder }) => offlineSchemaOf(workspace, folder) !== undefined);

/** Helm would apply a chart's ignore file to the charts that we add too, which it does not do to packed ones. */
function copyAsPacked(workspace: Workspace, folder: string, to: string): void {
  const ignored = rulesFrom(folder, textOrEmpty(workspace, join(folder, IGNORE_FILE)));
  workspace.copy(folder, to, (path, isFolder) => isIgnored(ignored, path, isFolder));
  rmSync(join(to, IGNORE_FILE), { force: true });
}

/**
 * Copies a chart, with its local dependencies in `charts/` and an empty stand-in for each missing one. Helm itself then
 * decides which the values switch on. Unless `withoutMissing`, it fails on those, by a schema that no values meet.
 * @returns a function that finds them in Helm's error.
 */
export function stageChart(
  workspace: Workspace,
  root: ChartFolder,
  copy: string,
  withoutMissing: boolean,
): (stderr: string) => Missing[] {
  const missing: Missing[] = [];
  function complete(chart: ChartFolder, to: string): void {
    // An ignore file has left it out.
    if (!existsSync(to)) return;
    const schema = offlineSchemaOf(workspace, chart.folder);
    if (schema !== undefined) replace(join(to, SCHEMA), schema);
    const placed = new Set<string>();
    for (const [index, { name, place, chart: subchart }] of chart.dependencies.entries()) {
      // Two aliases share one chart.
      if (placed.has(subchart?.folder ?? name)) continue;
      placed.add(subchart?.folder ?? name);
      const added = join(to, "charts", `native-sidecars-${index}`);
      if (place === "missing") {
        const mark = `${MARK}${missing.push({ name, folder: chart.folder }) - 1}.`;
        mkdirSync(added, { recursive: true });
        replace(join(added, "Chart.yaml"), JSON.stringify({ apiVersion: "v2", name, version: STAND_IN_VERSION }));
        if (!withoutMissing) replace(join(added, SCHEMA), JSON.stringify({ required: [mark] }));
      } else if (subchart && place === "local") {
        copyAsPacked(workspace, subchart.folder, added);
        complete(subchart, added);
      } else if (subchart) complete(subchart, join(to, relative(chart.folder, subchart.folder)));
    }
    const list = listForStandIns(workspace, chart);
    if (list !== undefined) replace(join(to, relative(chart.folder, chart.listedIn)), list);
  }
  if (lacksCharts(root)) copyAsPacked(workspace, root.folder, copy);
  else workspace.copy(root.folder, copy);
  complete(root, copy);
  return (stderr) => missing.filter((_, index) => stderr.includes(`${MARK}${index}.`));
}

/** A copied file may be read-only. */
function replace(path: string, text: string): void {
  rmSync(path, { force: true });
  writeFileSync(path, text);
}

/** Helm gives a chart its alias only if its version fits. So a missing dependency asks for the stand-in's. */
function listForStandIns(workspace: Workspace, { dependencies, listedIn }: ChartFolder): string | undefined {
  const patch = dependencies.flatMap(({ place }, index) =>
    place === "missing"
      ? [{ op: "add" as const, path: `/dependencies/${index}/version`, value: STAND_IN_VERSION }]
      : [],
  );
  const document = patch.length > 0 ? firstDocumentOf(workspace, listedIn) : undefined;
  if (!document) return undefined;
  try {
    const { start, text } = document;
    return applyEdits(workspace.read(listedIn), [{ start, end: start + text.length, text: rewrite(document, patch) }]);
  } catch (error) {
    if (error instanceof SourceError) return undefined;
    throw error;
  }
}

/** Under a remote `$id`, a relative reference is remote too. Helm has the usual dialects built in. */
const REMOTE_REFERENCE = /"\$ref"\s*:\s*"(?!#)|"\$schema"\s*:\s*"(?!https?:\/\/json-schema\.org\/)/;

/** Under these, a schema that accepts more can make the whole accept less. */
const INVERTING = ["oneOf", "not", "if"];

/** The chart's schema without the parts that Helm would download. Absent if it has none. */
function offlineSchemaOf(workspace: Workspace, folder: string): string | undefined {
  const text = textOrEmpty(workspace, join(folder, SCHEMA));
  if (!REMOTE_REFERENCE.test(text)) return undefined;
  const isRemote = (key: string, value: unknown): boolean =>
    ["$ref", "$schema", ...INVERTING].includes(key) && REMOTE_REFERENCE.test(JSON.stringify({ [key]: value }));
  const offline = (node: unknown): unknown => {
    if (!isRecord(node)) return isList(node) ? node.map(offline) : node;
    const kept = Object.entries(node).filter(([key, value]) => !isRemote(key, value));
    return Object.fromEntries(kept.map(([key, value]) => [key, offline(value)]));
  };
  try {
    return JSON.stringify(offline(JSON.parse(text)));
  } catch {
    // Helm reports a schema that does not parse.
    return undefined;
  }
}
