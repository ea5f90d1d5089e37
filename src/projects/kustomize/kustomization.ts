// What a kustomization file refers to. Reading it needs no kustomize.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isList, valueAt, type Path } from "../../base/json.ts";
import { SourceError } from "../../yaml/source-error.ts";
import type { Workspace } from "../render/workspace.ts";
import { tryParse, type Document } from "../../yaml/document.ts";
import { splitDocuments } from "../../yaml/split.ts";

/** A patch or a replacement: a whole file, or a text inside the kustomization. */
export interface PatchReference {
  readonly file: string;
  readonly inline?: Path;
  /** What it applies to. A strategic merge patch with no target names its object itself. */
  readonly target?: unknown;
}

export interface Kustomization {
  readonly file: string;
  readonly document: Document;
  readonly isComponent: boolean;
  /** Local files and folders, in the order in which kustomize reads them. */
  readonly resources: readonly string[];
  readonly components: readonly string[];
  /** In the order in which kustomize applies them. */
  readonly patches: readonly PatchReference[];
  readonly replacementFiles: readonly string[];
  /** Transformers and the like, which a build needs but which are not edited. */
  readonly plugins: readonly string[];
}

/** What cannot be parsed is left for kustomize, or for `check` on the file itself, to report. */
export function readableDocumentsOf(text: string): Document[] {
  return [...splitDocuments(text)].flatMap((chunk) => {
    const document = tryParse(chunk);
    return document instanceof SourceError || document.value === null ? [] : [document];
  });
}

export function textOrEmpty(workspace: Workspace, file: string): string {
  try {
    return workspace.read(file);
  } catch {
    return "";
  }
}

export function readKustomization(workspace: Workspace, file: string): Kustomization | undefined {
  const [document] = readableDocumentsOf(textOrEmpty(workspace, file));
  if (!document) return undefined;
  const listAt = (key: string): readonly unknown[] => {
    const list = valueAt(document.value, [key]);
    return isList(list) ? list : [];
  };
  const local = (path: unknown): string[] => {
    const absolute = typeof path === "string" && !path.includes("\n") ? resolve(dirname(file), path) : "";
    return existsSync(absolute) ? [absolute] : [];
  };
  const patchesAt = (key: string): PatchReference[] =>
    listAt(key).map((entry, index) => {
      const target = valueAt(entry, ["target"]);
      const [path] = local(typeof entry === "string" ? entry : valueAt(entry, ["path"]));
      return path
        ? { file: path, target }
        : { file, target, inline: typeof entry === "string" ? [key, index] : [key, index, "patch"] };
    });
  return {
    file,
    document,
    isComponent: valueAt(document.value, ["kind"]) === "Component",
    resources: [...listAt("resources"), ...listAt("bases")].flatMap(local),
    components: listAt("components").flatMap(local),
    patches: ["patchesStrategicMerge", "patches", "patchesJson6902"].flatMap(patchesAt),
    plugins: ["transformers", "generators", "validators"].flatMap(listAt).flatMap(local),
    replacementFiles: listAt("replacements").flatMap((entry) => local(valueAt(entry, ["path"]))),
  };
}
