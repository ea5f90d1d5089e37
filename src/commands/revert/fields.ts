// What a revert does to the fields of each container. The record can be forged, so this is read off the containers
// themselves, before and after, and not off what the record says.
import { isDeepStrictEqual } from "node:util";
import { isList, isRecord, showPath, valueAt, without, type Path } from "../../base/json.ts";
import { undoMoves } from "../../convert/undo.ts";
import { reread, type Workload } from "../../workload/workload.ts";

export interface RevertedField {
  readonly container: string;
  readonly change: "restore" | "remove";
  readonly path: string;
  /** With `(hidden)` for the value of each variable. */
  readonly value: unknown;
}

type Difference = Pick<RevertedField, "change" | "value"> & { readonly path: Path };

export function fieldsToRevert(workload: Workload): RevertedField[] {
  const sidecars = new Map(workload.spec.initContainers?.map((one) => [one.name, without(one, ["restartPolicy"])]));
  return reread(workload, undoMoves(workload)).spec.containers.flatMap((written) => {
    const sidecar = sidecars.get(written.name);
    return (sidecar ? differences([], sidecar, written) : []).map(({ change, path, value }) => ({
      container: written.name,
      change,
      path: showPath(path),
      value: path[0] === "env" ? withoutValues(value) : value,
    }));
  });
}

function differences(path: Path, before: unknown, after: unknown): Difference[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (isRecord(before) && isRecord(after)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys].flatMap((key) => differences([...path, key], valueAt(before, [key]), valueAt(after, [key])));
  }
  // Of a list, the unchanged items at the start are not shown, since they may hold a password.
  const same = isList(before) && isList(after) ? commonStart(before, after) : 0;
  const side = (change: Difference["change"], value: unknown): Difference[] => {
    if (same === 0 || !isList(value)) return value === undefined ? [] : [{ change, path, value }];
    return value.slice(same).map((item, at) => ({ change, path: [...path, same + at], value: item }));
  };
  return [...side("remove", before), ...side("restore", after)];
}

function commonStart(a: readonly unknown[], b: readonly unknown[]): number {
  const first = a.findIndex((item, index) => !isDeepStrictEqual(item, b[index]));
  return first < 0 ? a.length : first;
}

function withoutValues(env: unknown): unknown {
  if (isList(env)) return env.map(withoutValues);
  if (!isRecord(env)) return "(hidden)";
  const isShown = (key: string) => key === "name" || key === "valueFrom";
  return Object.fromEntries(Object.entries(env).map(([key, value]) => [key, isShown(key) ? value : "(hidden)"]));
}
