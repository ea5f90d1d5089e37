// The lines, columns and indentation of a text.

const isBreak = (character: string | undefined): boolean => character === "\n" || character === "\r";

export function lineStart(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && !isBreak(text[start - 1])) start--;
  return start;
}

/** The start of the line before the one that starts at an offset. */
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

/** How far layout is looked for. Minified JSON is one line, which must not be scanned again for each edit. */
const REACH = 1000;

/** What stands before an offset on its line. */
export function lineBefore(text: string, offset: number, reach = REACH): string {
  const window = text.slice(Math.max(0, offset - reach), offset);
  return window.slice(lineStart(window, window.length));
}

export const columnOf = (text: string, offset: number): number => lineBefore(text, offset).length;

/** The white space that starts the line of an offset. */
export const indentAt = (text: string, offset: number): string => /^[ \t]*/.exec(lineBefore(text, offset))?.[0] ?? "";

export const lineBreakOf = (text: string): string => /(?<=[^\r])(\r\n?|\n)/.exec(text.slice(-REACH))?.[0] ?? "\n";

/** Moves every line that is not empty to the right, or to the left as far as its spaces allow. */
export const shift = (lines: string, columns: number): string =>
  lines.replace(/(?<![^\r\n])(?=[^\r\n]) */g, (spaces) => " ".repeat(Math.max(0, spaces.length + columns)));
