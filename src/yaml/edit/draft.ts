// A document as a JSON Patch leaves it: a tree in which each value still knows where its text is.
import type { Operation } from "fast-json-patch";
import { isAlias, isMap, isPair, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";
import { isList, isRecord, valueAt } from "../../base/json.ts";
import { keysOf } from "../../base/patch.ts";
import { quote } from "../../base/text.ts";
import { SourceError } from "../source-error.ts";
import type { Document } from "../document.ts";
import { keyOf } from "../locate.ts";
import { isMerge } from "../values.ts";

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** An item of a list, an entry of a map, or the root. */
export interface Slot {
  /** Absent in a list. */
  key?: string;
  /** Where it is written. Absent if the patch added it. */
  readonly origin?: { readonly collection: Collection; readonly index: number };
  /** The syntax node of its original value. */
  readonly node?: ParsedNode | null;
  /** Once `children` is set, this is the value from before they changed. */
  value: unknown;
  /** Set when the patch reaches into the value. */
  children?: Slot[];
  moved?: boolean;
  replaced?: boolean;
}

/** Where a new `initContainers` goes, relative to `containers`. */
export type Side = "before" | "after";

/** The keys that a new key is placed after, if its map has any of them. Otherwise it goes to the end. */
const FOLLOWS = new Map([
  ["restartPolicy", ["name", "image"]],
  ["initContainers", ["containers"]],
]);

const MERGE = "<<";

/**
 * The patch must be valid for the document.
 * @throws SourceError if an alias shares the text to edit, so that the edit would change other places too.
 */
export function draftOf(document: Document, patch: readonly Operation[], side: Side): Slot {
  const root: Slot = { node: document.root, value: document.value };
  const aliased = new Set(document.targets.values());

  /** The list or map that holds what a pointer names, and its key there. */
  function parentOf(pointer: string): { parent: Slot; children: Slot[]; key: string; shared: () => SourceError } {
    const keys = keysOf(pointer);
    const key = keys.pop() ?? "";
    let parent = root;
    const shared = (): SourceError => sharedError(subjectOf(document.value, pointer), parent.node?.range[0] ?? 0);
    for (;;) {
      const { node, replaced } = parent;
      if (node && !replaced && (isAlias(node) || aliased.has(node))) throw shared();
      const children = (parent.children ??= childrenOf(document, parent));
      const next = keys.shift();
      if (next === undefined) return { parent, children, key, shared };
      const child = children[indexOf(parent, next)];
      if (!child) throw shared();
      parent = child;
    }
  }

  function take(pointer: string): Slot {
    const { parent, children, key, shared } = parentOf(pointer);
    const index = indexOf(parent, key);
    const slot = children[index];
    if (!slot) throw shared();
    // Earlier duplicates of the key go too, or one of them would take effect.
    parent.children = children.filter((child) => child !== slot && (child.key === undefined || child.key !== key));
    return slot;
  }

  function put(pointer: string, slot: Slot, overwrite: boolean): void {
    if (pointer === "") return void Object.assign(root, { value: valueOf(slot), children: undefined, replaced: true });
    const { parent, children, key } = parentOf(pointer);
    const inList = isList(parent.value);
    // An entry of a map cannot be pasted into a list, nor the other way round.
    const placed = inList === (slot.key === undefined) ? slot : { value: valueOf(slot) };
    placed.key = inList ? undefined : key;
    const index = key === "-" && inList ? children.length : indexOf(parent, key);
    const old = inList && !overwrite ? undefined : children[index];
    if (!old) children.splice(inList ? index : placeFor(children, key, side), 0, placed);
    else if (placed.origin) children[index] = placed;
    else Object.assign(old, { value: placed.value, children: placed.children, replaced: true });
  }

  for (const operation of patch) {
    const { op, path } = operation;
    if (op === "remove") take(path);
    else if (op === "add" || op === "replace") put(path, { value: operation.value }, op === "replace");
    else if (op !== "move") throw new Error(`a ${op} operation cannot be made in a file`);
    else if (operation.from !== path) put(path, Object.assign(take(operation.from), { moved: true }), false);
  }
  return root;
}

function childrenOf(document: Document, slot: Slot): Slot[] {
  const { node: collection, value } = slot;
  if (slot.replaced || !(isMap(collection) || isSeq(collection))) return newChildren(value);
  return collection.items.map((item, index) => {
    const origin = { collection, index };
    if (!isPair(item)) return { origin, node: item, value: valueAt(value, [index]) };
    const key = keyOf(document, item);
    return { key, origin, node: item.value, value: isMerge(item) ? undefined : valueAt(value, [key]) };
  });
}

export function newChildren(value: unknown): Slot[] {
  if (isList(value)) return value.map((item) => ({ value: item }));
  return isRecord(value) ? Object.entries(value).map(([key, item]) => ({ key, value: item })) : [];
}

export function valueOf({ value, children }: Slot): unknown {
  if (!children) return value;
  return isList(value) ? children.map(valueOf) : Object.fromEntries(children.map((it) => [it.key, valueOf(it)]));
}

const indexOf = ({ value, children = [] }: Slot, key: string): number =>
  isList(value) ? Number(key) : children.findLastIndex((child) => child.key === key);

function placeFor(children: readonly Slot[], key: string, side: Side): number {
  const lastOf = (keys: readonly string[]) => children.findLastIndex((child) => keys.includes(child.key ?? ""));
  const neighbour = lastOf(FOLLOWS.get(key) ?? []);
  if (neighbour < 0) return children.length;
  if (key === "initContainers" && side === "before") return neighbour;
  // A `<<` merge overrides the keys before it, so the new key goes after the merge.
  return Math.max(neighbour, lastOf([MERGE])) + 1;
}

/** What a message calls the place that a pointer names: its container, or else its key. */
export function subjectOf(root: unknown, pointer: string): string {
  const keys = keysOf(pointer);
  const list = keys.findIndex((key) => key === "containers" || key === "initContainers");
  const name = list < 0 ? undefined : valueAt(root, [...keys.slice(0, list + 2), "name"]);
  if (typeof name === "string") return `container ${quote(name)}`;
  return quote(keys.findLast((key) => !/^(\d+|-)$/.test(key)) ?? "");
}

const sharedError = (what: string, offset: number): SourceError =>
  new SourceError(`${what} is shared through a YAML alias, so an edit would change its other uses too`, offset);
