import { isList, isRecord, type Path } from "../../base/json.ts";
import { pointer, type Patch } from "../../base/patch.ts";
import type { ContainerList } from "../../workload/objects.ts";
import { Refusal } from "../render/project.ts";
import { shownPath } from "../render/workspace.ts";
import { selects, type Layer } from "./tree.ts";
import { placeAfterEdit, type Walk } from "./walk.ts";

const FIELD_PATH = /^(containers|initContainers)(?:\.(\d+)|\[(\d+)\]|\.\[name=([^\]]+)\]|\.(\*))/;

/** `replacements` and `vars` name fields with dotted paths. */
export function adaptReplacements(walk: Walk, { document, file }: Layer): Patch {
  const { kind } = walk.resource.workload;
  function visit(value: unknown, path: Path): Patch {
    if (isList(value)) return value.flatMap((item, index) => visit(item, [...path, index]));
    if (isRecord(value)) {
      // A replacement's `source` is itself a selector. A target has its selector under `select`, and a var under
      // `objref`.
      const selector = value.select ?? value.objref ?? (path.at(-1) === "source" ? value : undefined);
      if (!selects(selector, kind, walk.resource.names)) return [];
      return Object.entries(value).flatMap(([key, child]) => visit(child, [...path, key]));
    }
    const changed = typeof value === "string" ? fieldPathAfter(walk, value, file) : value;
    return changed === value ? [] : [{ op: "replace", path: pointer(path), value: changed }];
  }
  return visit(document.value, []);
}

function fieldPathAfter(walk: Walk, fieldPath: string, file: string): string {
  const { spec, before, after } = walk;
  const prefix = `${spec.join(".")}.`;
  const rest = fieldPath.startsWith(prefix) ? fieldPath.slice(prefix.length) : "";
  const [matched, list, dotted, bracketed, name, wildcard] = FIELD_PATH.exec(rest) ?? [];
  if (!matched) return fieldPath;
  const old = list as ContainerList;
  if (wildcard && before[old].length !== after[old].length)
    throw new Refusal(`${shownPath(file)} has a replacement for every entry of ${old}`);
  if (wildcard) return fieldPath;
  const [now, index] = placeAfterEdit(
    walk,
    old,
    name === undefined ? Number(dotted ?? bracketed) : before[old].indexOf(name),
  );
  const selector = matched.slice(old.length);
  return (
    prefix + now + (name === undefined ? selector.replace(/\d+/, String(index)) : selector) + rest.slice(matched.length)
  );
}
