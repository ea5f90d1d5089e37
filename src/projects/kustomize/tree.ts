// Follows a kustomization to its workloads, and to the patches that each passes through.
import { dirname } from "node:path";
import { isList, valueAt, type Path } from "../../base/json.ts";
import type { Workload } from "../../workload/workload.ts";
import { isFile, kustomizationIn } from "../../disk/read.ts";
import { documentsIn } from "../../manifests/documents.ts";
import { withoutCrds } from "../render/crds.ts";
import type { Workspace } from "../render/workspace.ts";
import type { Document } from "../../yaml/document.ts";
import {
  readableDocumentsOf,
  readKustomization,
  textOrEmpty,
  type Kustomization,
  type PatchReference,
} from "./kustomization.ts";

/** A document that kustomize builds a workload from: its manifest, a patch or a replacement. */
export interface Layer {
  readonly kind: "resource" | "merge" | "operations" | "replacements";
  readonly file: string;
  readonly document: Document;
  /** For an inline patch: the kustomization that holds it, and the path to its text. */
  readonly host?: { readonly document: Document; readonly path: Path };
  /** Leads to the object, which may be in a List. */
  readonly path: Path;
}

export interface Resource {
  readonly workload: Workload;
  /** Its name as written, and after each prefix and suffix. A patch may use any of them. */
  readonly names: readonly string[];
  /** In the order in which they apply. The first is the manifest. */
  readonly layers: readonly [Layer, ...Layer[]];
}

export interface Tree {
  readonly file: string;
  readonly resources: readonly Resource[];
  /** Every manifest, patch and kustomization that the build reads. */
  readonly files: ReadonlySet<string>;
  /** The folders of those kustomizations. */
  readonly folders: readonly string[];
}

export function treeOf(workspace: Workspace, file: string): Tree {
  const files = new Set<string>();
  const folders = new Set<string>();

  function build(
    path: string | undefined,
    inherited: readonly Resource[],
    parents: readonly string[],
  ): readonly Resource[] {
    const kustomization = path === undefined || parents.includes(path) ? undefined : readKustomization(workspace, path);
    if (!kustomization) return inherited;
    const { file: own, resources, components, patches, replacementFiles } = kustomization;
    folders.add(dirname(own));
    for (const it of [own, ...resources.filter(isFile), ...patches.map((patch) => patch.file), ...replacementFiles])
      files.add(it);
    const below = [...parents, own];
    for (const it of kustomization.plugins) build(kustomizationIn(it), [], below);
    const listed = resources.flatMap((it) =>
      isFile(it) ? resourcesIn(workspace, it) : build(kustomizationIn(it), [], below),
    );
    const all = components.reduce<readonly Resource[]>(
      (found, it) => build(kustomizationIn(it), found, below),
      [...inherited, ...listed],
    );
    return withLayersOf(workspace, kustomization, all);
  }
  return { file, resources: build(file, [], []), files, folders: [...folders] };
}

function resourcesIn(workspace: Workspace, file: string): Resource[] {
  const text = withoutCrds(textOrEmpty(workspace, file));
  if (!text.includes("containers")) return [];
  return [...documentsIn({ file, text, found: true }, () => undefined)].flatMap(({ document, manifests }) =>
    manifests.map(({ workload, path }) => ({
      workload,
      names: [workload.name],
      layers: [{ kind: "resource", file, document, path }] as const,
    })),
  );
}

function withLayersOf(workspace: Workspace, kustomization: Kustomization, resources: readonly Resource[]): Resource[] {
  const { file, document, patches, replacementFiles } = kustomization;
  const patching = patches.flatMap((patch) =>
    layersOf(workspace, document, patch).map((layer) => ({ layer, ...patch })),
  );
  const replacing = [
    { file, document },
    ...replacementFiles.flatMap((it) =>
      readableDocumentsOf(textOrEmpty(workspace, it)).map((document) => ({ file: it, document })),
    ),
  ].map((it): Layer => ({ ...it, kind: "replacements", path: [] }));
  const [prefix = "", suffix = ""] = ["namePrefix", "nameSuffix"].map((key) => textAt(document.value, [key]));
  return resources.map(({ workload, names, layers }) => {
    const renamed = [...names, prefix + (names.at(-1) ?? "") + suffix];
    const applying = patching.filter(
      ({
        layer: {
          document: { value },
        },
        target,
      }) =>
        selects(
          target ?? { kind: textAt(value, ["kind"]), name: textAt(value, ["metadata", "name"]) },
          workload.kind,
          renamed,
        ),
    );
    return { workload, names: renamed, layers: [...layers, ...applying.map(({ layer }) => layer), ...replacing] };
  });
}

function layersOf(workspace: Workspace, kustomization: Document, { file, inline }: PatchReference): Layer[] {
  const text = inline ? (textAt(kustomization.value, inline) ?? "") : textOrEmpty(workspace, file);
  const host = inline && { document: kustomization, path: inline };
  return readableDocumentsOf(text).map((document) => ({
    kind: isList(document.value) ? "operations" : "merge",
    file,
    document,
    host,
    path: [],
  }));
}

export function textAt(root: unknown, path: Path): string | undefined {
  const value = valueAt(root, path);
  return typeof value === "string" ? value : undefined;
}

/** Whether a target may pick a workload. Its label and annotation selectors are assumed to match. */
export function selects(target: unknown, kind: string, names: readonly string[]): boolean {
  const matches = (key: string, values: readonly string[]): boolean => {
    const pattern = textAt(target, [key]);
    try {
      return !pattern || values.some((value) => new RegExp(`^(?:${pattern})$`).test(value));
    } catch {
      return true;
    }
  };
  return matches("kind", [kind]) && matches("name", names);
}
