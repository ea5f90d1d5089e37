// One run of `helm template`.
import { devNull } from "node:os";
import { join } from "node:path";
import { shellWord } from "../../base/text.ts";
import type { Config } from "../../detect/scope/config.ts";
import { outputOf, RenderError } from "../render/program.ts";
import { inTemporaryFolder, shownPath, type Workspace } from "../render/workspace.ts";
import type { ChartFolder } from "./dependencies.ts";
import { needsCopy, stageChart, type Missing } from "./stage.ts";

/** A chart with one set of values. */
export interface Chart extends ChartFolder {
  /** Helm's `--values`, `--set` and `--kube-version`. */
  readonly values: readonly string[];
  readonly set: readonly string[];
  readonly kubeVersion?: string;
  /** Those of `values` that the config gives, as reports name them. Absent if the config does not list the chart. */
  readonly configured?: readonly string[];
  readonly config?: Config;
}

/** The values switch on a dependency that is not on disk. */
export class MissingDependencies extends RenderError {
  constructor(file: string, missing: readonly Missing[]) {
    const distinct = (words: string[]): string[] => [...new Set(words)];
    const names = distinct(missing.map(({ name }) => name)).join(", ");
    const commands = distinct(missing.map(({ folder }) => `helm dependency build ${shellWord(shownPath(folder))}`));
    super(file, `its dependencies are missing (${names}); run: ${commands.join(" && ")}`);
  }
}

export const chartFileOf = ({ folder }: ChartFolder): string => shownPath(join(folder, "Chart.yaml"));

/** Completes a message about one of a chart's sets of values. */
export const withValuesOf = ({ configured = [] }: Chart): string =>
  configured.length > 0 ? ` with ${configured.join(", ")}` : "";

/** @throws RenderError */
export function helmTemplate(chart: Chart, workspace: Workspace, { withoutMissing = false } = {}): string {
  if (workspace.editedPaths.length === 0 && !needsCopy(workspace, chart))
    return run(chart, chart.folder, chart.values, () => []);
  return inTemporaryFolder((temporary) => {
    const folder = join(temporary, "chart");
    const copies = new Map(chart.values.map((path, index) => [path, join(temporary, `values-${index}.yaml`)]));
    for (const [path, copy] of copies) workspace.copy(path, copy);
    const missingIn = stageChart(workspace, chart, folder, withoutMissing);
    try {
      return run(
        chart,
        folder,
        chart.values.map((path) => copies.get(path) ?? path),
        missingIn,
      );
    } catch (error) {
      if (error instanceof RenderError)
        for (const [path, copy] of [[chart.folder, folder] as const, ...copies])
          error.message = error.message.replaceAll(copy, () => shownPath(path));
      throw error;
    }
  });
}

function run(
  chart: Chart,
  folder: string,
  values: readonly string[],
  missingIn: (stderr: string) => Missing[],
): string {
  const { set, kubeVersion } = chart;
  const file = chartFileOf(chart);
  const flags = [
    ...values.map((path) => `--values=${path}`),
    ...set.map((value) => `--set=${value}`),
    ...(kubeVersion === undefined ? [] : [`--kube-version=${kubeVersion}`]),
  ];
  try {
    // So that Helm runs no plugin, it is given a plugin folder that cannot exist.
    return outputOf(file, "helm", ["template", "release-name", folder, ...flags], { HELM_PLUGINS: `${devNull}.none` });
  } catch (error) {
    if (!(error instanceof RenderError)) throw error;
    const named = /missing in charts\/ directory: (.*)/.exec(error.message)?.[1];
    const missing = named ? [{ name: named, folder: chart.folder }] : missingIn(error.stderr);
    throw missing.length > 0 ? new MissingDependencies(file, missing) : error;
  }
}
