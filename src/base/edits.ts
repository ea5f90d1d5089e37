// Ranges of a text, and edits to them.

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Edit extends Span {
  readonly text: string;
}

export const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });
export const remove = (start: number, end: number): Edit => ({ start, end, text: "" });

/** A part of a text with edits applied. Removals may overlap; insertions at one place keep their order. */
export function applyEdits(text: string, edits: readonly Edit[], part: Span = { start: 0, end: text.length }): string {
  let result = "";
  let position = part.start;
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(position, edit.start) + edit.text;
    position = Math.max(position, edit.end);
  }
  return result + text.slice(position, part.end);
}
