// Adapts a JSON patch, which refers to containers by index. Each function gives the edits to one of its operations.
import { isList, valueAt, type Path } from "../../base/json.ts";
import { pointer, keysOf, patchUnder, type Patch } from "../../base/patch.ts";
import type { ContainerList } from "../../workload/objects.ts";
import { indexAmong, LISTS, namesOfItems } from "../render/change.ts";
import { Refusal } from "../render/project.ts";
import { shownPath } from "../render/workspace.ts";
import { textAt, type Layer } from "./tree.ts";
import { placeAfterEdit, type Walk } from "./walk.ts";

interface OperationInPatch extends Walk {
  readonly file: string;
  readonly operation: unknown;
  /** Its place in the patch. */
  readonly position: number;
}

export function adaptOperations(walk: Walk, { document, file }: Layer): Patch {
  const operations = isList(document.value) ? document.value : [];
  const patches = operations.map((operation, position) => adaptOperation({ ...walk, file, operation, position }));
  // From the last to the first, so that replacing one operation by several does not shift those still to be edited.
  return patches.toReversed().flat();
}

function adaptOperation(written: OperationInPatch): Patch {
  const op = textAt(written.operation, ["op"]);
  const [from, to] = [targetOf(written, "from"), targetOf(written, "path")];
  const follow = (key: string, { list, index = "", inside }: Target): Patch =>
    repoint(written, key, [...placeAfterEdit(written, list, Number(index)), ...inside]);
  const source = from?.index === undefined ? [] : follow("from", from);
  if (!to) return source;
  if (to.index === undefined) return op === "test" ? [] : adaptWholeList(written, to.list);
  if (to.inside.length > 0 || op === "test") return [...source, ...follow("path", to)];
  return op === "add"
    ? adaptAdd(written, to.list, to.index)
    : [...source, ...adaptRemoveOrReplace(written, to.list, Number(to.index))];
}

interface Target {
  readonly list: ContainerList;
  readonly index?: string;
  readonly inside: Path;
}

function targetOf({ operation, spec }: OperationInPatch, key: string): Target | undefined {
  const [text, prefix] = [textAt(operation, [key]) ?? "", pointer(spec)];
  const [name, index, ...inside] = text.startsWith(`${prefix}/`) ? keysOf(text.slice(prefix.length)) : [];
  const list = LISTS.find((it) => it === name);
  return list && { list, index, inside };
}

/** Makes the operation's `path` or `from` lead to a place in the Pod spec. */
function repoint({ operation, position, spec }: OperationInPatch, key: string, place: Path): Patch {
  const value = pointer([...spec, ...place]);
  return value === textAt(operation, [key]) ? [] : [{ op: "replace", path: pointer([position, key]), value }];
}

const nameIn = ({ operation }: OperationInPatch): string | undefined => textAt(operation, ["value", "name"]);

const newFields = (written: OperationInPatch): Patch =>
  patchUnder([written.position, "value"], written.change.fields.get(nameIn(written) ?? "") ?? []);

function adaptWholeList(
  { operation, position, file, spec, before, after, change }: OperationInPatch,
  list: ContainerList,
): Patch {
  const value = valueAt(operation, ["value"]);
  const names = namesOfItems(value);
  const sidecars = after.initContainers.filter((name) => before.containers.includes(name));
  const affected = sidecars.length > 0 || names.some((name) => change.moved.includes(name));
  const isNew = list === "initContainers" && before.initContainers.length === 0;
  if (affected && !isNew) throw new Refusal(`${shownPath(file)} replaces the whole of ${list}`);
  before[list] = names;
  after[list] = [...names, ...sidecars];
  if (sidecars.length === 0 || !isList(value)) return [];
  // Adding the list would overwrite the list that the fix gives the base, so its entries are added one by one.
  const added = value.map((item, index) => ({
    op: "add" as const,
    path: pointer([position + index]),
    value: { op: "add", path: pointer([...spec, list, index]), value: item },
  }));
  return [{ op: "remove", path: pointer([position]) }, ...added];
}

/** A container is removed, or replaced by another. */
function adaptRemoveOrReplace(written: OperationInPatch, list: ContainerList, index: number): Patch {
  const [now, at] = placeAfterEdit(written, list, index);
  const name = nameIn(written);
  written.before[list].splice(index, 1, ...(name === undefined ? [] : [name]));
  written.after[now].splice(at, 1, ...(name === undefined ? [] : [name]));
  return [...newFields(written), ...repoint(written, "path", [now, at])];
}

function adaptAdd(written: OperationInPatch, list: ContainerList, index: string): Patch {
  const { before, after, change, position } = written;
  const name = nameIn(written) ?? "";
  const now = change.moved.includes(name) ? "initContainers" : list;
  const old = index === "-" ? before[list].length : Number(index);
  const at =
    now === "initContainers" && change.order.includes(name)
      ? indexAmong(after[now], name, change.order)
      : before[list].slice(0, old).filter((other) => after[now].includes(other)).length;
  const length = after[now].length;
  before[list].splice(old, 0, name);
  after[now].splice(at, 0, name);
  const appends = at === length && (index === "-" || now !== list);
  if (now === list || length > 0)
    return [...newFields(written), ...repoint(written, "path", [now, appends ? "-" : at])];
  // There is no list to append to, so the operation must add the whole list.
  return [
    ...repoint(written, "path", [now]),
    ...newFields(written),
    { op: "add", path: pointer([position, "list"]), value: [] },
    { op: "move", from: pointer([position, "value"]), path: pointer([position, "list", 0]) },
    { op: "move", from: pointer([position, "list"]), path: pointer([position, "value"]) },
  ];
}
