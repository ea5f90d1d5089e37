// The charts and kustomizations that the paths on a command line belong to.
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { chartProject } from "./helm/project.ts";
import { textOrEmpty } from "./kustomize/kustomization.ts";
import { KUSTOMIZATION_NAMES, isFile, STDIN, type Input } from "../disk/read.ts";
import type { Overlays } from "./kustomize/overlays.ts";
import { kustomizeProject } from "./kustomize/project.ts";
import type { Tree } from "./kustomize/tree.ts";
import { foldersUpToRepository } from "../disk/repository.ts";
import type { Project } from "./render/project.ts";
import { Workspace } from "./render/workspace.ts";

export interface RenderOptions {
  readonly values?: readonly string[];
  readonly set?: readonly string[];
  readonly kubeVersion?: string;
}

export interface Found {
  readonly projects: readonly Project[];
  /** The inputs that belong to none of them. */
  readonly plain: readonly Input[];
}

/** What Helm reads. Any other manifest in a chart's folder is read as a plain file. */
const CHART_PART = /^(Chart\.(yaml|lock)|values[^/]*|templates|charts|crds|ci)$/;

/** A subchart is rendered as part of its parent, unless the command names only the subchart. */
function chartsOf(path: string): string[] {
  return foldersUpToRepository(path).filter(
    (folder) => isFile(join(folder, "Chart.yaml")) && CHART_PART.test(relative(folder, path).split(sep)[0] ?? ""),
  );
}

/** With `together`, kustomizations that share a workload form one project, even those that were not named. */
export function findProjects(
  inputs: readonly Input[],
  options: RenderOptions,
  overlays: Overlays,
  joinRelated: boolean,
): Found {
  const values = (options.values ?? []).map((path) => {
    if (!isFile(path)) throw new Error(`--values ${path} is not a file`);
    return resolve(path);
  });
  const files = inputs.filter(({ path }) => path !== STDIN).map(({ path }) => resolve(path));
  const chartByFile = new Map(files.map((file) => [file, chartsOf(file)]));
  const nearest = new Set([...chartByFile.values()].flatMap((charts) => charts.slice(0, 1)));
  const workspace = new Workspace();
  const charts = [...nearest].filter(
    (folder) =>
      !chartsOf(folder).some((parent) => nearest.has(parent)) &&
      !/^type:\s*["']?library/m.test(textOrEmpty(workspace, join(folder, "Chart.yaml"))),
  );

  const outsideCharts = files.filter((file) => chartByFile.get(file)?.length === 0);
  const isBuilt = (file: string): boolean =>
    KUSTOMIZATION_NAMES.includes(basename(file)) && overlays.kustomizationIn(dirname(file))?.isComponent !== true;
  const named = outsideCharts.filter(isBuilt).map((file) => overlays.treeOf(file));
  const covered = new Set(named.flatMap((tree) => [...tree.files]));
  const trees = new Set([
    ...named,
    ...outsideCharts.filter((file) => !covered.has(file)).flatMap((file) => overlays.using(file)),
  ]);
  const families = joinRelated ? familiesOf(trees, overlays) : [...trees].map((tree) => [tree]);
  for (const { files: used } of trees) for (const file of used) covered.add(file);

  const configured = charts.map((folder) => ({
    folder,
    values,
    set: options.set ?? [],
    kubeVersion: options.kubeVersion,
  }));
  const notInChart = new Set(outsideCharts);
  return {
    projects: [
      ...configured.map((chart) =>
        chartProject(
          chart,
          configured.filter((other) => other !== chart),
        ),
      ),
      ...families.map((family) => kustomizeProject(family.map(({ file }) => file))),
    ],
    plain: inputs.filter(
      ({ path }) => path === STDIN || (notInChart.has(resolve(path)) && !covered.has(resolve(path))),
    ),
  };
}

function familiesOf(trees: Iterable<Tree>, overlays: Overlays): Tree[][] {
  const placed = new Set<Tree>();
  const families: Tree[][] = [];
  for (const tree of trees) {
    if (placed.has(tree)) continue;
    const family = new Set([tree]);
    for (const member of family) {
      placed.add(member);
      const shared = new Set(
        member.resources.flatMap(({ layers }) =>
          layers.filter(({ kind }) => kind !== "replacements").map(({ file }) => file),
        ),
      );
      for (const file of shared) for (const other of overlays.using(file)) family.add(other);
    }
    families.push([...family]);
  }
  return families;
}
