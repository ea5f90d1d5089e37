import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap } from "yaml";
import type { Path } from "../base/json.ts";
import type { Document } from "./document.ts";
import { scalarValue } from "./scalars.ts";
import { lineAt } from "./split.ts";
import { isMerge, type Entry } from "./values.ts";

export interface Place {
  /** Where the key or list item is written. If there is none, where its nearest existing parent is. */
  readonly offset: number;
  readonly node: ParsedNode | null;
  /** The path passes through an alias or a merge, so the text there may stand for other values too. */
  readonly shared: boolean;
}

export const resolveAlias = (document: Document, node: ParsedNode | null): ParsedNode | null =>
  isAlias(node) ? (document.targets.get(node) ?? null) : node;

export function keyOf(document: Document, entry: Entry): string {
  const key = resolveAlias(document, entry.key);
  return isScalar(key) ? String(scalarValue(key)) : "";
}

/** The entry that gives a key its value, which may be in a map that `<<` merges in. */
export function entryOf(document: Document, map: YAMLMap.Parsed, key: string): Entry | undefined {
  for (const entry of map.items.toReversed()) {
    if (!isMerge(entry)) {
      if (keyOf(document, entry) === key) return entry;
      continue;
    }
    const value = resolveAlias(document, entry.value);
    for (const item of isSeq(value) ? value.items : [value]) {
      const merged = resolveAlias(document, item);
      const found = isMap(merged) && entryOf(document, merged, key);
      if (found) return found;
    }
  }
  return undefined;
}

export function locate(document: Document, path: Path): Place {
  let node = document.root;
  let offset = node?.range[0] ?? 0;
  let shared = false;
  for (const key of path) {
    const parent = resolveAlias(document, node);
    const entry = isMap(parent) ? entryOf(document, parent, String(key)) : undefined;
    shared ||= parent !== node || (entry !== undefined && isMap(parent) && !parent.items.includes(entry));
    node = (isSeq(parent) ? parent.items[Number(key)] : entry?.value) ?? null;
    offset = (entry?.key ?? node)?.range[0] ?? offset;
  }
  return { offset, node, shared: shared || isAlias(node) };
}

export const lineOf = (document: Document, path: Path): number => lineAt(document, locate(document, path).offset);

/** The end of a node's own text. The parser's ranges also take in the comments and blank lines after a block. */
export function endOfNode(text: string, node: ParsedNode): number {
  if (isMap(node) && !isBracketed(text, node)) {
    const last = node.items.at(-1);
    if (last) return endOfNode(text, last.value ?? last.key);
  }
  if (isSeq(node) && !node.flow) {
    const last = node.items.at(-1);
    if (last) return endOfNode(text, last);
  }
  return node.range[1];
}

/** A single pair in a flow list is a flow map with no braces. */
const isBracketed = (text: string, map: YAMLMap.Parsed): boolean => map.flow === true && text[map.range[0]] === "{";
