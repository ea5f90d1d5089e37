// `undoConversion` as a JSON Patch. As in a plan's, containers are moved, so that it never holds their contents.
import jsonPatch from "fast-json-patch";
import { CONVERTED, ORIGINAL } from "../workload/annotations.ts";
import type { Container } from "../workload/objects.ts";
import type { Workload } from "../workload/workload.ts";
import { annotationPatch } from "./patch.ts";
import { pointer, type Patch } from "../base/patch.ts";

export function undoPatch(converted: Workload, written: Workload): Patch {
  const spec = `${pointer(converted.path)}/spec`;
  const init = [...(converted.spec.initContainers ?? [])];
  const regular = new Set(converted.spec.containers);
  const patch: Patch = [];
  for (const [index, container] of written.spec.containers.entries()) {
    if (regular.has(container)) continue;
    const from = init.findIndex(({ name }) => name === container.name);
    const [sidecar] = init.splice(from, 1) as [Container];
    const path = `${spec}/containers/${index}`;
    patch.push({ op: "move", from: `${spec}/initContainers/${from}`, path });
    for (const change of jsonPatch.compare(sidecar, container)) patch.push({ ...change, path: path + change.path });
  }
  if (init.length === 0 && patch.length > 0) patch.push({ op: "remove", path: `${spec}/initContainers` });
  return [...patch, ...annotationPatch(converted, { [CONVERTED]: undefined, [ORIGINAL]: undefined })];
}
