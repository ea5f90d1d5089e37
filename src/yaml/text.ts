// The lines, columns and indentation of a text.

const isBreak = (character: string | undefined): boolean => character === "\n" || character === "\r";

export function lineStart(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && !isBreak(text[start - 1])) start--;
  return start;
}

/** The start of the previous line, given the start of a line. */
export const previousLine = (text: string, start: number): number =>
  lineStart(text, start - (text.startsWith("\r\n", start - 2) ? 2 : 1));

/** The end of what a pattern matches at an offset, if it matches there. */
export function matchEnd(sticky: RegExp, text: string, offset: number): number | undefined {
  sticky.lastIndex = offset;
  return sticky.test(text) ? sticky.lastIndex : undefined;
}

/** The start of the next line. */
export const lineEnd = (text: string, offset: number): number =>
  matchEnd(/[^\r\n]*(\r\n?|\n)/y, text, offset) ?? text.length;

export const lineAround = (text: string, offset: number): string =>
  text.slice(lineStart(text, offset), lineEnd(text, offset));

/**
 * How far back to look for the start of a line. Minified JSON is one line, which must not be scanned again for each
 * edit.
 */
const MAX_LOOK_BACK = 1000;

/** What stands before an offset on its line. */
export function lineBefore(text: string, offset: number, lookBack = MAX_LOOK_BACK): string {
  const window = text.slice(Math.max(0, offset - lookBack), offset);
  return window.slice(lineStart(window, window.length));
}

export const columnOf = (text: string, offset: number): number => lineBefore(text, offset).length;

/** The white space that starts the line of an offset. */
export const indentAt = (text: string, offset: number): string => /^[ \t]*/.exec(lineBefore(text, offset))?.[0] ?? "";

export const lineBreakOf = (text: string): string =>
  /(?<=[^\r])(\r\n?|\n)/.exec(text.slice(-MAX_LOOK_BACK))?.[0] ?? "\n";

/** Moves every line that is not empty to the right, or to the left as far as its spaces allow. */
export const shiftLines = (lines: string, columns: number): string =>
  lines.replace(/(?<![^\r\n])(?=[^\r\n]) */g, (spaces) => " ".repeat(Math.max(0, spaces.length + columns)));
