// The edits inside one container: its restart policy, and the fields that it loses.
import { isScalar, type YAMLMap } from "yaml";
import type { Document } from "../yaml/document.ts";
import { entryOf, keyOf } from "../yaml/locate.ts";
import { isMerge } from "../yaml/values.ts";
import { insertBefore, itemsOf, separatorRemovals, type Item } from "./items.ts";
import { columnOf, insert, lineBreakOf, lineEnd, lineStart, type Edit, type Span } from "../text.ts";

const POLICY = "restartPolicy";

export function containerEdits(document: Document, container: YAMLMap.Parsed, drop: readonly string[]): Edit[] {
  const items = itemsOf(document, container);
  const keys = container.items.map((entry) => keyOf(document, entry));
  const gone = new Set(items.filter((_, index) => drop.includes(keys[index] ?? "")));
  const kept = items.filter((item) => !gone.has(item));
  // A merge overrides the keys before it, so one that brings a policy must come first.
  const after = entryOf(document, container, POLICY)
    ? container.items.findLastIndex(isMerge)
    : Math.max(keys.lastIndexOf("image"), keys.lastIndexOf("name"));
  return [
    ...(rewritePolicy(document, container) ?? addPolicy(document, container, kept, items[after])),
    ...items.flatMap((item, index) => (gone.has(item) ? [dropEntry(document, container, item, items[index + 1])] : [])),
    ...(container.flow ? separatorRemovals(document.text, items, gone) : []),
  ];
}

/** The quote that a map's keys are written with, so that JSON stays JSON. */
export function quoteOf({ items: [first] }: YAMLMap.Parsed): string {
  return isScalar(first?.key) && first.key.type === "QUOTE_DOUBLE" ? '"' : "";
}

function rewritePolicy(document: Document, container: YAMLMap.Parsed): Edit[] | undefined {
  const entry = entryOf(document, container, POLICY);
  if (!entry?.value || !container.items.includes(entry)) return undefined;
  const [start, end] = entry.value.range;
  const written = document.text.slice(start, end);
  const quote = /^["']/.exec(written)?.[0] ?? (written === "null" ? quoteOf(container) : "");
  if (start < end) return [{ start, end, text: `${quote}Always${quote}` }];
  return [insert(document.text.indexOf(":", entry.key.range[1]) + 1, " Always")];
}

function addPolicy({ text }: Document, container: YAMLMap.Parsed, kept: Item[], after: Item | undefined): Edit[] {
  const quote = quoteOf(container);
  const entry = `${quote}${POLICY}${quote}: ${quote}Always${quote}`;
  const last = kept.at(-1);
  if (!last) return [];
  const { start, end } = after ?? last;
  if (container.flow) return [insertBefore(text, kept.find((item) => item.start > start) ?? last, entry)];
  return [insert(lineEnd(text, end - 1), " ".repeat(columnOf(text, start)) + entry + lineBreakOf(text))];
}

/** Removes an entry, and leaves each comment in it on a line of its own. */
function dropEntry({ text, comments }: Document, container: YAMLMap.Parsed, item: Item, next: Item | undefined): Edit {
  const indent = " ".repeat(columnOf(text, item.start));
  const lineBreak = lineBreakOf(text);
  const replace = ({ start, end }: Span, before: string, after: string): Edit => {
    const inside = comments.filter((comment) => comment.start >= start && comment.start < end);
    return { start, end, text: inside.map((it) => before + text.slice(it.start, it.end) + after).join("") };
  };
  if (item.lines)
    return replace({ start: lineStart(text, item.start), end: lineEnd(text, item.end - 1) }, indent, lineBreak);
  if (container.flow) return replace(item, " ", lineBreak + indent);
  // It shares its line with the dash, so the next entry moves up.
  return replace({ start: item.start, end: next?.start ?? item.end }, "", lineBreak + indent);
}
