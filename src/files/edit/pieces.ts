// A list item that is cut out with its comments, and written again in the style and at the depth of another list.
import type { Item } from "./items.ts";
import { applyEdits, indentAt, lineBreakOf, lineStart, shift, type Edit } from "../text.ts";

export interface Piece {
  /** From a list in brackets, so it has no dash. */
  readonly flow: boolean;
  readonly indent: string;
  /** Whole lines of comments. */
  readonly above: string;
  readonly body: string;
  /** What followed it on its last line, but for a comma. Absent if it shared a line with other items. */
  readonly rest?: string;
}

export function cut(text: string, item: Item, flow: boolean, edits: readonly Edit[] = []): Piece {
  const { start, end, lines } = item;
  const indent = indentAt(text, start);
  if (!lines) return { flow, indent, above: "", body: applyEdits(text, edits, item) };
  const above = text.slice(lines.start, lineStart(text, start));
  if (!flow) return { flow, indent, above, body: applyEdits(text, edits, { start, end: lines.end }) };
  const rest = text.slice(item.comma === undefined ? end : item.comma + 1, lines.end);
  return { flow, indent, above, body: applyEdits(text, edits, item), rest };
}

/** As whole lines of a list whose dashes are in a column. */
export function asBlockItem(text: string, piece: Piece, column: number): string {
  const { flow, indent, above, body, rest = lineBreakOf(text) } = piece;
  const lines = flow ? `- ${shift(body, 2).trimStart()}${rest}` : body;
  return shift(above + indent + lines, column - indent.length);
}

/** As whole lines between brackets. */
export function asFlowLines(text: string, pieces: readonly Piece[], indent: string, endInComma: boolean): string {
  const lines = pieces.map(({ above, body, rest = lineBreakOf(text), indent: own }, index) => {
    const comma = endInComma || index < pieces.length - 1 ? "," : "";
    return shift(above + own + body + comma + rest, indent.length - own.length);
  });
  return lines.join("");
}

export const asFlowText = (pieces: readonly Piece[]): string => pieces.map(({ body }) => body).join(", ");

export const hadOwnLines = (pieces: readonly Piece[]): boolean => pieces.some(({ rest }) => rest !== undefined);
