// The items of a list, or the entries of a map, as ranges of text.
import { isPair, type YAMLMap, type YAMLSeq } from "yaml";
import type { Document } from "../document.ts";
import { endOfNode } from "../locate.ts";
import { columnOf, lineEnd, lineStart, matchEnd, previousLine } from "../text.ts";
import { remove, type Edit, type Span } from "../../base/edits.ts";

/** It starts at its dash, anchor or key, and ends with its value. */
export interface Item extends Span {
  /** The comma after it, between brackets. */
  readonly comma?: number;
  /** Its lines, and those of the comments that belong to it. Absent if it shares a line between brackets. */
  readonly lines?: Span;
}

/** The next character that is neither white space nor in a comment. */
export function nextToken(text: string, offset: number): number {
  let position = offset;
  for (;;) {
    position = matchEnd(/[ \t\r\n]*/y, text, position) ?? position;
    if (text[position] !== "#") return position;
    position = lineEnd(text, position);
  }
}

export function itemsOf({ text }: Document, collection: YAMLMap.Parsed | YAMLSeq.Parsed): Item[] {
  const { flow = false, range } = collection;
  const items: Item[] = [];
  let position = flow ? range[0] + 1 : range[0];
  for (const node of collection.items) {
    const start = nextToken(text, position);
    const end = endOfNode(text, isPair(node) ? (node.value ?? node.key) : node);
    const next = nextToken(text, end);
    const comma = flow && text[next] === "," ? next : undefined;
    const floor = items.at(-1)?.lines?.end ?? (items.length > 0 ? position : 0);
    position = comma === undefined ? end : comma + 1;
    const first = ownLineStart(text, start);
    const last = flow ? flowLinesEnd(text, end, position) : blockLinesEnd(text, start, end);
    const afterDash = flow ? undefined : lineStart(text, start);
    const top = first === undefined ? afterDash : commentsAbove(text, first, floor);
    items.push({
      start,
      end,
      comma,
      lines: top === undefined || last === undefined ? undefined : { start: top, end: last },
    });
  }
  return items;
}

function ownLineStart(text: string, offset: number): number | undefined {
  let start = offset;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  return /[^\r\n]/.test(text.charAt(start - 1)) ? undefined : start;
}

export const startsLine = (text: string, offset: number): boolean => ownLineStart(text, offset) !== undefined;

function commentsAbove(text: string, line: number, floor: number): number {
  let start = line;
  while (start > 0) {
    const above = previousLine(text, start);
    if (above < floor || matchEnd(/[ \t]*#/y, text, above) === undefined) break;
    start = above;
  }
  return start;
}

function flowLinesEnd(text: string, end: number, afterComma: number): number | undefined {
  const last = matchEnd(/[ \t]*,?[ \t]*(#[^\r\n]*)?(\r\n?|\n)/y, text, end);
  return last !== undefined && last >= afterComma ? last : undefined;
}

/** Comments below an item belong to it as long as they are indented further than it is. */
function blockLinesEnd(text: string, start: number, end: number): number {
  const column = columnOf(text, start);
  let last = lineEnd(text, end - 1);
  for (;;) {
    const next = matchEnd(/[ \t\r\n]*/y, text, last) ?? last;
    if (text[next] !== "#" || commentColumn(text, next) <= column) return last;
    last = lineEnd(text, next);
  }
}

/** Many editors comment out a line with `#` or `# ` in the first column, and its indentation follows that. */
function commentColumn(text: string, start: number): number {
  return columnOf(text, start) || (matchEnd(/# */y, text, start) ?? start) - start - "# ".length;
}

/** The commas and spaces that go when items are taken from between brackets. The caller keeps at least one item. */
export function separatorRemovals(text: string, items: readonly Item[], gone: ReadonlySet<Item>): Edit[] {
  const lastKept = items.findLastIndex((item) => !gone.has(item));
  const endsInComma = items.at(-1)?.comma !== undefined;
  return items.flatMap((item, index) => {
    const comma = item.comma === undefined ? [] : [remove(item.comma, item.comma + 1)];
    if (!gone.has(item)) return index === lastKept && !endsInComma ? comma : [];
    if (item.lines) return [];
    const [left, right] = index < lastKept ? [item, items[index + 1]] : [items[index - 1], item];
    if (left?.comma === undefined || !right || left.lines || right.lines) return comma;
    const space = remove(left.comma + 1, right.start);
    return text.slice(space.start, space.end).trim() === "" ? [...comma, space] : comma;
  });
}

/** The blank lines that leave the list with an item: those above it, or those below it if no item above it stays. */
export function gapOf(text: string, items: readonly Item[], index: number, stays: (item: Item) => boolean) {
  const firstKept = items.findIndex(stays);
  const upper = index < firstKept ? index : index - 1;
  const [start, end] = [items[upper]?.lines?.end, items[upper + 1]?.lines?.start];
  return start !== undefined && end !== undefined && text.slice(start, end).trim() === "" ? { start, end } : undefined;
}
