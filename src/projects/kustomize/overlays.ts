// The kustomizations that use a file. Nothing in the file points to them, so the repository is searched.
import { basename, dirname, isAbsolute, relative, resolve } from "node:path";
import { pointer } from "../../base/patch.ts";
import type { PlannedFix } from "../../manifests/fix.ts";
import { changeOf } from "../render/change.ts";
import { Refusal } from "../render/project.ts";
import { shownPath, Workspace } from "../render/workspace.ts";
import { foldersUpToRepository, isRepository } from "../../disk/repository.ts";
import { filesIn } from "../../disk/walk.ts";
import { adaptLayers } from "./adapt.ts";
import { readKustomization, type Kustomization } from "./kustomization.ts";
import { kustomizationIn, KUSTOMIZATION_NAMES } from "../../disk/read.ts";
import { treeOf, type Layer, type Tree } from "./tree.ts";

const isWithin = (folder: string, path: string): boolean => !relative(folder, path).startsWith("..");

/** Remembers what it has read, for the length of one command. */
export class Overlays {
  private readonly workspace = new Workspace();
  private readonly named: readonly string[];
  private readonly byFolder = new Map<string, Kustomization | undefined>();
  private readonly byRoot = new Map<string, string[]>();
  private readonly trees = new Map<string, Tree>();

  /** `named` are the paths on the command line. */
  constructor(named: readonly string[]) {
    this.named = named;
  }

  kustomizationIn(folder: string): Kustomization | undefined {
    if (!this.byFolder.has(folder)) {
      const file = kustomizationIn(folder);
      this.byFolder.set(folder, file === undefined ? undefined : readKustomization(this.workspace, file));
    }
    return this.byFolder.get(folder);
  }

  /** Kustomize reads files only from a kustomization's own folder and below. */
  private above(path: string): Kustomization[] {
    return foldersUpToRepository(dirname(path)).flatMap((folder) => this.kustomizationIn(folder) ?? []);
  }

  isPatch(path: string): boolean {
    const file = resolve(path);
    const lists = ({ patches }: Kustomization): boolean => patches.some((it) => it.file === file && !it.inline);
    return this.above(file).some(lists) && !this.above(file).some(({ resources }) => resources.includes(file));
  }

  treeOf(file: string): Tree {
    const tree = this.trees.get(file) ?? treeOf(this.workspace, file);
    this.trees.set(file, tree);
    return tree;
  }

  /**
   * The kustomizations that read a file, directly or through others. Components are left out, as they are never built
   * alone.
   */
  using(path: string): Tree[] {
    const file = resolve(path);
    const above = this.above(file);
    if (above.length === 0) return [];
    const candidates = new Set([
      ...above.map((it) => it.file),
      ...this.rootsFor(file, above).flatMap((root) => this.below(root)),
    ]);
    return [...candidates]
      .filter((it) => this.kustomizationIn(dirname(it))?.isComponent === false)
      .map((it) => this.treeOf(it))
      .filter(({ files }) => files.has(file));
  }

  /**
   * Where to search for overlays: the repository, or without one the named folders and the siblings of a folder called
   * `base`.
   */
  private rootsFor(file: string, above: readonly Kustomization[]): string[] {
    const repository = foldersUpToRepository(dirname(file)).find(isRepository);
    if (repository) return [repository];
    const reached = this.named.flatMap((path) => (isAbsolute(path) ? [path] : [resolve("."), resolve(path)]));
    const bases = above.map((it) => dirname(it.file)).filter((folder) => /^bases?$/.test(basename(folder)));
    return [...reached.filter((root) => root !== file && isWithin(root, file)), ...bases.map(dirname)];
  }

  private below(root: string): string[] {
    const found =
      this.byRoot.get(root) ??
      filesIn(root, () => undefined).filter((path) => KUSTOMIZATION_NAMES.includes(basename(path)));
    this.byRoot.set(root, found);
    return found;
  }

  /**
   * The file of a patch that a fix would break: it depends on where the containers are, or its annotations declare
   * helpers or work.
   */
  patchBrokenBy(path: string, planned: PlannedFix): string | undefined {
    const { kind, name, path: template } = planned.workload;
    const trees = this.using(path);
    if (trees.length === 0) return undefined;
    const change = changeOf(planned);
    // A patch may repeat a workaround that goes, or replace the arguments that a new probe needs.
    const isMoreThanAMove =
      planned.removed.length > 0 || [...change.fields.keys()].some((it) => !change.moved.includes(it));
    const interferes = ({ kind, document: { text } }: Layer): boolean =>
      OUR_ANNOTATION.test(text) || (isMoreThanAMove && kind !== "replacements" && /containers|volumes/i.test(text));
    for (const tree of trees)
      for (const resource of tree.resources) {
        const { workload, layers } = resource;
        const same = workload.kind === kind && workload.name === name && pointer(workload.path) === pointer(template);
        if (!same || layers[0].file !== resolve(path)) continue;
        try {
          const broken = adaptLayers(resource, change).find(
            ({ layer, patch }) => layer.kind !== "resource" && (patch.length > 0 || interferes(layer)),
          );
          if (broken) return shownPath(broken.layer.file);
        } catch (error) {
          if (error instanceof Refusal) return shownPath(tree.file);
          throw error;
        }
      }
    return undefined;
  }
}

/** One of our annotations, as a key or in a JSON pointer. */
const OUR_ANNOTATION = /native-sidecars(\/|~1)\w/;
