// Adapts a manifest, or a strategic merge patch of it. Both refer to containers by name.
import { isList, valueAt, type Path } from "../../base/json.ts";
import { pointer, patchUnder, type Patch } from "../../base/patch.ts";
import type { ContainerList } from "../../workload/objects.ts";
import { indexAmong, LISTS, namesOfItems } from "../render/change.ts";
import { Refusal } from "../render/project.ts";
import { textAt, type Layer } from "./tree.ts";
import type { Lists, Walk } from "./walk.ts";

const directiveOf = (item: unknown): string | undefined => textAt(item, ["$patch"]);
const isKnown = (lists: Lists, name: string): boolean => LISTS.some((list) => lists[list].includes(name));

/** Kustomize puts the entries that a patch names ahead of the others. */
function merge(lists: Lists, list: ContainerList, items: readonly unknown[]): void {
  const names = namesOfItems(items);
  const kept = replacesList(items) ? [] : lists[list].filter((name) => !names.includes(name));
  lists[list] = [...names.filter((name, index) => name && directiveOf(items[index]) !== "delete"), ...kept];
}

const replacesList = (items: readonly unknown[]): boolean =>
  items.some((item) => directiveOf(item) === "replace" && !textAt(item, ["name"]));

type Items = Record<ContainerList, unknown[]>;

/** The manifest itself is treated as a merge into an empty object. */
export function adaptMerge(walk: Walk, layer: Layer): Patch {
  const { change, before, after } = walk;
  const spec = [...layer.path, ...walk.spec];
  const itemsIn = (list: ContainerList): unknown[] => {
    const items = valueAt(layer.document.value, [...spec, list]);
    return isList(items) ? [...items] : [];
  };
  const items = { containers: itemsIn("containers"), initContainers: itemsIn("initContainers") };
  if (replacesList(items.initContainers) && after.initContainers.some((name) => !before.initContainers.includes(name)))
    throw new Refusal("a patch replaces the whole of initContainers, and would drop the sidecar");
  const patch = [
    ...newFields(walk, spec, items),
    ...(layer.kind === "resource" ? patchUnder(layer.path, change.outside) : []),
  ];
  const dropped = replacesList(items.containers) ? before.containers : [];
  for (const list of LISTS) merge(before, list, items[list]);
  for (const name of change.gone) {
    const index = namesOfItems(items.containers).indexOf(name);
    if (index < 0) continue;
    patch.push({ op: "remove", path: pointer([...spec, "containers", index]) });
    items.containers.splice(index, 1);
  }
  patch.push(...moves(walk, layer, items, dropped));
  for (const list of LISTS) merge(after, list, items[list]);
  return patch;
}

/** A container's new fields go into the layer that first defines it. */
function newFields({ change, before }: Walk, spec: Path, items: Items): Patch {
  return LISTS.flatMap((list) =>
    namesOfItems(items[list]).flatMap((name, index) => {
      const isNew = !isKnown(before, name) || replacesList(items[list]);
      const defines = isNew && directiveOf(items[list][index]) !== "delete";
      return defines ? patchUnder([...spec, list, index], change.fields.get(name) ?? []) : [];
    }),
  );
}

/** Also makes the moves in `items`. `dropped` are the containers that the layer removes unless it names them. */
function moves(
  { change, spec, after }: Walk,
  { document, path, kind }: Layer,
  items: Items,
  dropped: readonly string[],
): Patch {
  const { containers, initContainers } = items;
  const at = (...keys: Path): string => pointer([...path, ...spec, ...keys]);
  const has = (list: ContainerList): boolean => isList(valueAt(document.value, [...path, ...spec, list]));
  const patch: Patch = [];
  const join = (name: string, item: unknown): string => {
    const index = indexAmong(namesOfItems(initContainers), name, change.order);
    initContainers.splice(index, 0, item);
    return at("initContainers", index);
  };
  const add = (value: { name: string; $patch?: string }) =>
    patch.push({ op: "add", path: join(value.name, value), value });
  for (const name of change.moved) {
    const list = LISTS.find((it) => namesOfItems(items[it]).includes(name));
    const index = list ? namesOfItems(items[list]).indexOf(name) : -1;
    if (list) patch.push({ op: "move", from: at(list, index), path: join(name, items[list].splice(index, 1)[0]) });
    else if (dropped.includes(name)) add({ name, $patch: "delete" });
  }
  if (patch.length === 0) return patch;
  if (kind === "merge") {
    // Naming the init containers that go first keeps them there.
    const named = namesOfItems(initContainers.filter((item) => directiveOf(item) !== "delete"));
    const ahead = change.order.slice(0, Math.max(0, ...named.map((name) => change.order.indexOf(name))));
    for (const name of ahead)
      if (after.initContainers.includes(name) && !namesOfItems(initContainers).includes(name)) add({ name });
    if (containers.length === 0 && has("containers")) patch.push({ op: "remove", path: at("containers") });
  }
  return has("initContainers") ? patch : [{ op: "add", path: at("initContainers"), value: [] }, ...patch];
}
