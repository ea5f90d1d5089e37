// Kustomizations that share a workload, as something to check and fix.
import { dirname } from "node:path";
import { valueAt, type Path } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { pointer, type Patch } from "../../base/patch.ts";
import type { Workload } from "../../workload/workload.ts";
import type { Position, ProblemSink } from "../../disk/problem.ts";
import { containerAt, LISTS, namesOfItems, type Change } from "../render/change.ts";
import { differences, comparableObjects, showDifference } from "../render/compare.ts";
import { outputOf, RenderError } from "../render/program.ts";
import { readRendered, Refusal, workloadsIn, type Project, type Rendering } from "../render/project.ts";
import { patchDocument } from "../render/text-patch.ts";
import { shownPath, type Workspace } from "../render/workspace.ts";
import { applyEdits } from "../../base/edits.ts";
import type { Document } from "../../yaml/document.ts";
import { lineOf } from "../../yaml/locate.ts";
import { adaptLayers } from "./adapt.ts";
import { textAt, treeOf, type Layer, type Resource, type Tree } from "./tree.ts";
import type { Walk } from "./walk.ts";

interface Build extends Rendering {
  readonly tree: Tree;
}

/** `files` are kustomization files. */
export function kustomizeProject(files: readonly string[]): Project {
  const render = (workspace: Workspace, onProblem?: ProblemSink) =>
    files.map((file) => build(workspace, file, onProblem));
  return {
    file: shownPath(files[0] ?? ""),
    render,
    fix(workspace, renderings, changes) {
      const builds = renderings as readonly Build[];
      const edited = edit(workspace, builds, changes);
      for (const { file, tree, documents } of builds) {
        const expected = comparableObjects(
          documents,
          (workload) => changes.find((it) => it.workload === workload)?.after,
        );
        let wrong: string | undefined;
        try {
          [wrong] = differences(expected, comparableObjects(build(edited, tree.file).documents));
        } catch (error) {
          if (error instanceof RenderError) throw new Refusal(`${file} would not build after the edit`);
          throw error;
        }
        if (wrong)
          throw new Refusal(`in ${file}, after the edit, ${showDifference(expected, wrong)} would not be as planned`);
      }
      return edited;
    },
  };
}

function build(workspace: Workspace, path: string, onProblem?: ProblemSink): Build {
  const tree = treeOf(workspace, path);
  const file = shownPath(path);
  // Without further flags kustomize runs no plugin and no helm.
  const text = workspace.staged(tree.folders, (at) => outputOf(file, "kustomize", ["build", at(dirname(path))]));
  const positionOf = (workload: Workload, within: Path): Position => {
    const resource = resourceOf(tree, workload);
    return resource ? positionIn(resource, within, containerAt(workload, within)) : { file, line: 1 };
  };
  return {
    file,
    workspace,
    text,
    tree,
    documents: readRendered(file, text, onProblem),
    source: shownPath(dirname(path)),
    positionOf,
  };
}

/** Absent for a workload from a remote base, or a workload that a patch renames. */
function resourceOf({ resources }: Tree, { kind, name, path, metadata }: Workload): Resource | undefined {
  const found = resources.filter(
    ({ workload, names }) =>
      workload.kind === kind && names.at(-1) === name && pointer(workload.path) === pointer(path),
  );
  return found.find(({ workload }) => workload.metadata.namespace === metadata.namespace) ?? found[0];
}

/** A container's position is in the first layer that names it. Any other field's is in the manifest. */
function positionIn({ workload, layers }: Resource, path: Path, name: string | undefined): Position {
  const at = ({ file, document, host }: Layer, inner: Path): Position => ({
    file: shownPath(file),
    line: host
      ? lineOf(host.document, host.path) + (document.text.trim().includes("\n") ? lineOf(document, inner) : 0)
      : lineOf(document, inner),
  });
  for (const layer of name === undefined ? [] : layers) {
    const { value } = layer.document;
    const inLists = LISTS.map((list) => [...layer.path, ...workload.path, "spec", list]).map((list) => [
      ...list,
      namesOfItems(valueAt(value, list)).indexOf(name ?? ""),
    ]);
    const inOperations = layer.kind === "operations" ? namesOfItems(value).map((_, index) => [index, "value"]) : [];
    const found = [...inLists, ...inOperations].find((it) => textAt(value, [...it, "name"]) === name);
    if (found) return at(layer, found);
  }
  return at(layers[0], [...layers[0].path, ...path]);
}

const identityOf = ({ file, document, host, path }: Layer): string =>
  JSON.stringify([file, document.start, host?.path, path]);

const NO_CHANGE = { moved: [], gone: [], order: [], fields: new Map<string, Patch>(), outside: [] };

function edit(workspace: Workspace, builds: readonly Build[], changes: readonly Change[]): Workspace {
  const uses = builds.flatMap(({ tree, documents }) =>
    workloadsIn(documents).flatMap((workload) => {
      const [resource, change] = [resourceOf(tree, workload), changes.find((it) => it.workload === workload)];
      if (change && !resource)
        throw new Refusal(`${workload.kind} ${quote(workload.name)} is not written in a local file`);
      return resource
        ? [{ resource, change, workload, key: identityOf(resource.layers[0]) + pointer(workload.path) }]
        : [];
    }),
  );
  // A layer that several builds share is edited for the first of them. Building again checks the others.
  const patches = new Map<string, { layer: Layer; patch: Patch }>();
  for (const { resource, change, workload, key } of uses) {
    const others = uses.flatMap((use) => (use.key === key && use.change ? [use.change] : []));
    if (others.length === 0) continue;
    // An overlay that deletes the helper has no change of its own, and its patch must follow the helper all the same.
    const own: Walk["change"] = change ?? {
      ...NO_CHANGE,
      order: namesOfItems(workload.spec.initContainers),
    };
    const absent = others
      .flatMap(({ moved }) => moved)
      .filter((name) => !own.order.includes(name) && !namesOfItems(workload.spec.containers).includes(name));
    const whole = {
      ...own,
      moved: [...new Set([...own.moved, ...absent])],
      order: [...own.order, ...absent],
      fields: new Map([
        ...others.flatMap(({ fields }) => [...fields].filter(([name]) => absent.includes(name))),
        ...own.fields,
      ]),
    };
    for (const adapted of adaptLayers(resource, whole)) {
      const identity = identityOf(adapted.layer) + pointer(workload.path);
      if (adapted.patch.length > 0 && !patches.has(identity)) patches.set(identity, adapted);
    }
  }
  return applyAll(workspace, [...patches.values()]);
}

/** Inline patches are edited first, since each new text then becomes an edit of the kustomization that holds it. */
function applyAll(workspace: Workspace, patches: readonly { layer: Layer; patch: Patch }[]): Workspace {
  const outer = new Map<string, { file: string; document: Document; patch: Patch }>();
  const inlineTexts = new Map<string, { layer: Layer; edits: ReturnType<typeof documentEdit>[] }>();
  const add = (file: string, document: Document, patch: Patch): void => {
    const key = JSON.stringify([file, document.start]);
    outer.set(key, { file, document, patch: [...(outer.get(key)?.patch ?? []), ...patch] });
  };
  for (const { layer, patch } of patches) {
    const key = JSON.stringify([layer.file, layer.host?.path]);
    if (!layer.host) add(layer.file, layer.document, patch);
    else
      inlineTexts.set(key, {
        layer,
        edits: [...(inlineTexts.get(key)?.edits ?? []), documentEdit(layer.file, layer.document, patch)],
      });
  }
  for (const {
    layer: { file, host },
    edits,
  } of inlineTexts.values()) {
    if (!host) continue;
    const value = applyEdits(textAt(host.document.value, host.path) ?? "", edits);
    add(file, host.document, [{ op: "replace", path: pointer(host.path), value }]);
  }
  const all = [...outer.values()];
  return workspace.with(
    [...new Set(all.map(({ file }) => file))].map((file) => {
      const edits = all
        .filter((it) => it.file === file)
        .map(({ document, patch }) => documentEdit(file, document, patch));
      return [file, applyEdits(workspace.read(file), edits)] as const;
    }),
  );
}

const documentEdit = (file: string, document: Document, patch: Patch) => ({
  start: document.start,
  end: document.start + document.text.length,
  text: patchDocument(shownPath(file), document, patch),
});
