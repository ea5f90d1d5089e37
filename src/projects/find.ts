// The charts and kustomizations that the paths on a command line belong to.
import { basename, dirname, resolve } from "node:path";
import { chartProjects, chartsOf, type RenderOptions } from "./helm/find.ts";
import { KUSTOMIZATION_NAMES, STDIN, type Input } from "../disk/read.ts";
import type { Overlays } from "./kustomize/overlays.ts";
import { kustomizeProject } from "./kustomize/project.ts";
import type { Tree } from "./kustomize/tree.ts";
import type { Project } from "./render/project.ts";

export type { RenderOptions };

export interface Found {
  readonly projects: readonly Project[];
  /** The inputs that belong to none of them. */
  readonly plain: readonly Input[];
}

/** With `joinRelated`, kustomizations that share a workload form one project, even those that were not named. */
export async function findProjects(
  inputs: readonly Input[],
  options: RenderOptions,
  overlays: Overlays,
  joinRelated: boolean,
): Promise<Found> {
  const files = inputs.filter(({ path }) => path !== STDIN).map(({ path }) => resolve(path));
  const chartByFile = new Map(files.map((file) => [file, chartsOf(file)]));
  const nearest = new Set([...chartByFile.values()].flatMap((charts) => charts.slice(0, 1)));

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

  const notInChart = new Set(outsideCharts);
  return {
    projects: [
      ...(await chartProjects(nearest, options)),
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
