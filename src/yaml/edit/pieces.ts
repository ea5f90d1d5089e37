// An item or entry that is cut out with its comments, or newly written, and fitted to the list or map that it joins.
import { columnOf, indentAt, lineBreakOf, lineStart, shiftLines } from "../text.ts";
import { applyEdits, insert, type Edit } from "../../base/edits.ts";
import { startsLine, type Item } from "./items.ts";

export interface Piece {
  /** From between brackets, so it has no dash. */
  readonly flow: boolean;
  readonly indent: string;
  /** Whole lines of comments. */
  readonly above: string;
  readonly body: string;
  /** Between brackets: what followed it on its last line, without the comma. Absent if it shared a line with others. */
  readonly rest?: string;
  /** The blank lines that set it apart, which travel with it. */
  readonly gap?: string;
}

export function cutOut(text: string, item: Item, flow: boolean, edits: readonly Edit[]): Piece {
  const { start, end, lines } = item;
  const indent = flow ? indentAt(text, start) : " ".repeat(columnOf(text, start));
  if (!lines) return { flow, indent, above: "", body: applyEdits(text, edits, item) };
  const above = startsLine(text, start) ? text.slice(lines.start, lineStart(text, start)) : "";
  if (!flow) return { flow, indent, above, body: applyEdits(text, edits, { start, end: lines.end }) };
  const rest = text.slice(item.comma === undefined ? end : item.comma + 1, lines.end);
  return { flow, indent, above, body: applyEdits(text, edits, item), rest };
}

/** The piece as whole lines, with its dash or key in the given column. */
export function asBlockItem(text: string, piece: Piece, column: number): string {
  const { flow, indent, above, body, rest = lineBreakOf(text) } = piece;
  const lines = flow ? `- ${shiftLines(body, 2).trimStart()}${rest}` : body;
  return shiftLines(above + indent + lines, column - indent.length);
}

/** The pieces as whole lines between brackets. */
export function asFlowLines(text: string, pieces: readonly Piece[], indent: string, endInComma: boolean): string {
  const lines = pieces.map(({ above, body, rest = lineBreakOf(text), indent: own }, index) => {
    const comma = endInComma || index < pieces.length - 1 ? "," : "";
    return shiftLines(above + own + body + comma + rest, indent.length - own.length);
  });
  return lines.join("");
}

export const asFlowText = (pieces: readonly Piece[]): string => pieces.map(({ body }) => body).join(", ");

export const hadOwnLines = (pieces: readonly Piece[]): boolean => pieces.some(({ rest }) => rest !== undefined);

/** Between brackets, inserting ahead of an existing item changes no other line. */
export function insertInBrackets(text: string, next: Item, pieces: readonly Piece[]): Edit {
  const indent = indentAt(text, next.start);
  if (next.lines) return insert(next.lines.start, asFlowLines(text, pieces, indent, true));
  if (startsLine(text, next.start))
    return insert(next.start, asFlowLines(text, pieces, indent, true).trimStart() + indent);
  if (!hadOwnLines(pieces)) return insert(next.start, `${asFlowText(pieces)}, `);
  const deeper = `${indent}  `;
  return insert(next.start, lineBreakOf(text) + asFlowLines(text, pieces, deeper, true) + deeper);
}

export function appendInBrackets(text: string, last: Item, pieces: readonly Piece[], endInComma: boolean): Edit[] {
  const indent = indentAt(text, last.start);
  if (last.lines) {
    const lines = insert(last.lines.end, asFlowLines(text, pieces, indent, endInComma));
    return endInComma ? [lines] : [insert(last.end, ","), lines];
  }
  if (!hadOwnLines(pieces)) return [insert(last.end, `, ${asFlowText(pieces)}`)];
  const deeper = `${indent}  `;
  return [insert(last.end, `,${lineBreakOf(text)}${asFlowLines(text, pieces, deeper, false)}${deeper}`)];
}
