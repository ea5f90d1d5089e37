// How a document is laid out around a place, so that new text looks like its neighbours.
import { isMap, isScalar, isSeq } from "yaml";
import { columnOf, indentAt } from "../text.ts";
import type { Collection } from "./draft.ts";

export interface Layout {
  /** One level of indentation. */
  readonly step: string;
  /** How far a list's dashes stand to the right of its key. */
  readonly listIndent: number;
  /** Keys and texts are in double quotes, so that JSON stays JSON. */
  readonly json: boolean;
}

export const DEFAULT_LAYOUT: Layout = { step: "  ", listIndent: 0, json: false };

/** The layout that a list or map uses. Whatever it does not show is taken from its parent's layout. */
export function layoutIn(text: string, collection: Collection, outer: Layout): Layout {
  if (!isMap(collection)) return outer;
  const { items, flow, range } = collection;
  const first = items[0]?.key;
  if (!first) return outer;
  if (flow) {
    const step = indentAt(text, first.range[0]).slice(indentAt(text, range[0]).length) || outer.step;
    return { ...outer, step, json: isScalar(first) && first.type === "QUOTE_DOUBLE" };
  }
  const blocks = items.flatMap(({ key, value }) =>
    (isMap(value) || isSeq(value)) && !value.flow
      ? [{ key, value, depth: columnOf(text, value.range[0]) - columnOf(text, range[0]) }]
      : [],
  );
  const list =
    blocks.find(({ key }) => isScalar(key) && key.source === "containers") ?? blocks.find(({ value }) => isSeq(value));
  const map = blocks.find(({ value }) => isMap(value));
  return {
    step: map && map.depth > 0 ? " ".repeat(map.depth) : outer.step,
    listIndent: Math.max(0, list?.depth ?? outer.listIndent),
    json: false,
  };
}
