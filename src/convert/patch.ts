// Plans as JSON Patches. Containers are moved by the `move` operation, so a patch never holds their contents.
import { valueAt } from "../base/json.ts";
import { pointer, withPatch, type Patch } from "../base/patch.ts";
import { isSidecar, type Container, type Labels } from "../workload/objects.ts";
import type { Workload } from "../workload/workload.ts";
import { atFreeKey, type FieldChange } from "./fields.ts";
import type { Plan, Step } from "./steps.ts";

/** The operation that makes a change to a container, unless the container is already that way. */
function operationFor(container: Container, change: FieldChange): Patch[number] | undefined {
  if (change.op === "remove")
    return valueAt(container, change.path) === undefined ? undefined : { op: "remove", path: pointer(change.path) };
  const added = atFreeKey(container, change);
  return added && { op: "add", path: pointer(added.path), value: added.value };
}

function stepPatch(at: string, container: Container, { changes }: Step): Patch {
  const patch: Patch = [];
  if (!isSidecar(container)) patch.push({ op: "add", path: `${at}/restartPolicy`, value: "Always" });
  let current = container;
  for (const change of changes) {
    const operation = operationFor(current, change);
    if (!operation) continue;
    patch.push({ ...operation, path: at + operation.path });
    current = withPatch(current, [operation]);
  }
  return patch;
}

export function planPatch({ path, spec }: Workload, { moves, repairs, amendments = [], initOrder = [] }: Plan): Patch {
  const [regular, init] = [`${pointer(path)}/spec/containers`, `${pointer(path)}/spec/initContainers`];
  const before = spec.initContainers ?? [];
  const patch = [...repairs, ...amendments].flatMap((step) =>
    stepPatch(`${init}/${step.index}`, before[step.index] as Container, step),
  );
  if (moves.length > 0 && !spec.initContainers) patch.push({ op: "add", path: init, value: [] });
  moves.forEach((step, count) => {
    const gone = moves.slice(0, count).filter(({ index }) => index < step.index).length;
    const from = `${regular}/${step.index - gone}`;
    patch.push(...stepPatch(from, spec.containers[step.index] as Container, step));
    patch.push({ op: "move", from, path: `${init}/-` });
  });

  const names = [...before, ...moves].map(({ name }) => name);
  let place = 0;
  for (const name of initOrder) {
    const from = names.indexOf(name, place);
    if (from < 0) continue;
    if (from > place) patch.push({ op: "move", from: `${init}/${from}`, path: `${init}/${place}` });
    names.splice(place++, 0, ...names.splice(from, 1));
  }
  return patch;
}

/** Sets annotations on the Pod or its template, and removes those that are `undefined`. */
export function annotationPatch(workload: Workload, annotations: Labels): Patch {
  const present = workload.podMetadata.annotations;
  const changes = Object.entries(annotations).filter(([key, value]) => present?.[key] !== value);
  if (changes.length === 0) return [];
  const metadata = `${pointer(workload.path)}/metadata`;
  if (!present) {
    const value = Object.fromEntries(changes);
    const bare = Object.keys(workload.podMetadata).length === 0;
    return [
      bare
        ? { op: "add", path: metadata, value: { annotations: value } }
        : { op: "add", path: `${metadata}/annotations`, value },
    ];
  }
  return changes.map(([key, value]) => {
    const path = `${metadata}/annotations${pointer([key])}`;
    return value === undefined ? { op: "remove", path } : { op: "add", path, value };
  });
}
