// Turns a syntax tree into the plain values that kubectl would read from it.
import { isAlias, isMap, isScalar, type Alias, type Pair, type ParsedNode, type YAMLMap } from "yaml";
import { isList, isRecord } from "../base/json.ts";
import { SourceError } from "./source-error.ts";
import { scalarValue } from "./scalars.ts";

export const MAX_DEPTH = 200;
export const tooDeep = (offset: number): SourceError =>
  new SourceError(`it is nested deeper than the limit of ${MAX_DEPTH} levels`, offset);

/** How many characters a document's aliases may expand to. An object in a cluster has 3 MB at most. */
const MAX_EXPANSION = 16 * 1024 * 1024;
const NODE_SIZE = 16;

export const UNKNOWN_ALIAS = "an alias has no anchor before it; quote a value that starts with *";

export type Entry = Pair<ParsedNode, ParsedNode | null>;

export interface Duplicate {
  readonly key: string;
  /** The offsets of the key that is ignored, and of the key or `<<` that wins. */
  readonly ignored: number;
  readonly used: number;
}

export interface Values {
  readonly value: unknown;
  readonly targets: ReadonlyMap<Alias, ParsedNode>;
  readonly duplicates: readonly Duplicate[];
}

interface Anchor {
  readonly node: ParsedNode;
  readonly value: unknown;
  readonly size: number;
  readonly height: number;
}

export const isMerge = ({ key }: Entry): boolean => isScalar(key) && key.type === "PLAIN" && key.source === "<<";

/** An alias shares its anchor's value, so nested aliases cost nothing here. The limit protects code that walks the value. */
export function valuesOf(root: ParsedNode | null): Values {
  const anchors = new Map<string, Anchor>();
  const targets = new Map<Alias, ParsedNode>();
  const duplicates: Duplicate[] = [];
  let size = 0;
  let expansion = 0;
  let deepest = 0;

  function read(node: ParsedNode | null, depth: number): unknown {
    if (!node) return null;
    if (isAlias(node)) return readAlias(node, depth);
    if (!node.anchor) return readContent(node, depth);
    anchors.delete(node.anchor);
    const before = { size, deepest };
    deepest = depth;
    const value = readContent(node, depth);
    anchors.set(node.anchor, { node, value, size: size - before.size, height: deepest - depth });
    deepest = Math.max(deepest, before.deepest);
    return value;
  }

  function readAlias(alias: Alias.Parsed, depth: number): unknown {
    const [offset] = alias.range;
    const anchor = anchors.get(alias.source);
    if (!anchor) throw new SourceError(UNKNOWN_ALIAS, offset);
    size += anchor.size;
    expansion += anchor.size;
    if (expansion > MAX_EXPANSION) throw new SourceError("its aliases expand past the limit of 16 MiB", offset);
    deepest = Math.max(deepest, depth + anchor.height);
    if (deepest > MAX_DEPTH) throw tooDeep(offset);
    targets.set(alias, anchor.node);
    return anchor.value;
  }

  function readContent(node: Exclude<ParsedNode, Alias.Parsed>, depth: number): unknown {
    deepest = Math.max(deepest, depth);
    size += NODE_SIZE;
    if (isScalar(node)) {
      size += node.source.length;
      return scalarValue(node);
    }
    return isMap(node) ? readMap(node, depth + 1) : node.items.map((item) => read(item, depth + 1));
  }

  /** If a key is set twice the later value wins, even if it comes from a `<<` merge. */
  function readMap(map: YAMLMap.Parsed, depth: number): unknown {
    const record: Record<string, unknown> = {};
    const written = new Map<string, number>();
    for (const entry of map.items) {
      const [offset] = entry.key.range;
      const merges = isMerge(entry);
      const fields = merges
        ? mergedFields(read(entry.value, depth), offset)
        : [[keyText(read(entry.key, depth), offset), read(entry.value, depth)] as const];
      for (const [key, value] of fields) {
        const ignored = written.get(key);
        if (ignored !== undefined) duplicates.push({ key, ignored, used: offset });
        if (!merges) written.set(key, offset);
        setOwn(record, key, value);
      }
    }
    return record;
  }

  return { value: read(root, 0), targets, duplicates };
}

function keyText(key: unknown, offset: number): string {
  if (typeof key === "string" || typeof key === "number" || typeof key === "boolean") return String(key);
  throw new SourceError("a key must be text, not null, a list or a map", offset);
}

/** If several merged maps have a key, the first map's value is used. */
function mergedFields(value: unknown, offset: number): Map<string, unknown> {
  const maps = isList(value) ? value.toReversed() : [value];
  if (!maps.every(isRecord)) throw new SourceError("<< takes a map or a list of maps", offset);
  return new Map(maps.flatMap((map) => Object.entries(map)));
}

function setOwn(record: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== "__proto__") record[key] = value;
  else Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });
}
