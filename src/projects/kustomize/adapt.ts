// What each patch of a workload must become when its containers change places.
import type { Patch } from "../../base/patch.ts";
import { adaptMerge } from "./merges.ts";
import { adaptOperations } from "./operations.ts";
import { adaptReplacements } from "./replacements.ts";
import type { Layer, Resource } from "./tree.ts";
import type { Lists, Walk } from "./walk.ts";

/** For each layer of a resource, the patch that its own document needs. @throws Refusal */
export function adaptLayers(resource: Resource, change: Walk["change"]): { layer: Layer; patch: Patch }[] {
  const empty = (): Lists => ({ containers: [], initContainers: [] });
  const walk = { resource, change, spec: [...resource.workload.path, "spec"], before: empty(), after: empty() };
  const adapters = {
    resource: adaptMerge,
    merge: adaptMerge,
    operations: adaptOperations,
    replacements: adaptReplacements,
  };
  return resource.layers.map((layer) => ({ layer, patch: adapters[layer.kind](walk, layer) }));
}
