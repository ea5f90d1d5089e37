// JSON Patches (RFC 6902), and the pointers in them.
import jsonPatch, { type Operation } from "fast-json-patch";
import { isList, isRecord, valueAt, withValue, type Path } from "./json.ts";

export type Patch = Operation[];

export function pointer(path: Path): string {
  let text = "";
  for (const key of path) text += `/${jsonPatch.escapePathComponent(String(key))}`;
  return text;
}

export const keysOf = (pointer: string): string[] => pointer.split("/").slice(1).map(jsonPatch.unescapePathComponent);

/** The same patch for a value that holds the patched one at a path. */
export function patchUnder(path: Path, patch: Patch): Patch {
  const prefix = pointer(path);
  return patch.map((it) => ({ ...it, path: prefix + it.path, ...("from" in it && { from: prefix + it.from }) }));
}

/** A patch names a place that the value does not have. */
export class PatchError extends Error {
  override readonly name = "PatchError";
}

/**
 * A copy with a patch of add, remove, replace and move applied. Only the maps and lists on the patch's paths are copied,
 * so a caller's dates stay dates, and a container that YAML shares through an alias changes in one place.
 * @throws PatchError
 */
export function withPatch<T>(root: T, patch: readonly Operation[]): T {
  let result = root;
  for (const operation of patch) {
    if (operation.op === "move") {
      // The library would look for the target of a move before it has taken the value out.
      const { from, path } = operation;
      const value = valueAt(result, keysOf(from));
      result = withOperation(withOperation(result, { op: "remove", path: from }), { op: "add", path, value });
    } else result = withOperation(result, structuredClone(operation));
  }
  return result;
}

function withOperation<T>(root: T, operation: Operation): T {
  const keys = keysOf(operation.path);
  const key = keys.pop();
  const parent = valueAt(root, keys);
  // The library's own check refuses a value that holds `undefined`, as the objects of a Kubernetes client do.
  if (key !== undefined && !hasPlace(parent, key, operation.op === "add"))
    throw new PatchError(`cannot ${operation.op} at ${operation.path}: there is no such place`);
  const copy = withValue(root, keys, isList(parent) ? [...parent] : { ...(parent as object) });
  return jsonPatch.applyOperation(copy, operation).newDocument;
}

function hasPlace(parent: unknown, key: string, adding: boolean): boolean {
  if (!adding) return valueAt(parent, [key]) !== undefined;
  return isList(parent) ? key === "-" || Number(key) <= parent.length : isRecord(parent);
}
