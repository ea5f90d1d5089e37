// kubectl cuts a file into documents before it parses them, so a mistake in one document leaves the others readable.
import type { Span } from "../base/edits.ts";
import { splitLargeList } from "./lists.ts";

/** The text of one document, and its place in the file. */
export interface Chunk {
  readonly text: string;
  readonly start: number;
  readonly firstLine: number;
}

const LINE_BREAK = /\r\n?|\n/g;

// A line with only `---` or `...`, and perhaps a comment, is dropped. A `---` with content after it starts the next
// chunk. Files that were joined with `cat` keep their byte order marks.
const SEPARATOR =
  /(?<![^\r\n])\uFEFF?(?:(?:---|\.\.\.|%YAML +[\d.]+)[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n|$)\uFEFF?|(?=---[ \t]))/g;

export function* splitDocuments(text: string): Generator<Chunk> {
  let firstLine = 1;
  let counted = 0;
  for (const document of jsonValues(text) ?? yamlDocuments(text)) {
    for (const { start, end } of splitLargeList(text, document)) {
      if (start === end) continue;
      firstLine += text.slice(counted, start).match(LINE_BREAK)?.length ?? 0;
      counted = start;
      yield { text: text.slice(start, end), start, firstLine };
    }
  }
}

function* yamlDocuments(text: string): Generator<Span> {
  let start = 0;
  for (const match of text.matchAll(SEPARATOR)) {
    yield { start, end: match.index };
    start = match.index + match[0].length;
  }
  yield { start, end: text.length };
}

/** JSON objects that follow each other with no separator, as `jq` prints them. */
function jsonValues(text: string): Span[] | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined;
  const spans: Span[] = [];
  let start = 0;
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (inString) {
      if (character === "\\") index++;
      else inString = character !== '"';
    } else if (character === "{") {
      if (depth++ === 0) start = index;
    } else if (depth === 0) {
      if (character.trim() !== "") return undefined;
    } else if (character === "}") {
      if (--depth === 0) spans.push({ start, end: index + 1 });
    } else inString = character === '"';
  }
  return depth === 0 && spans.length > 1 ? spans : undefined;
}

const lineStarts = new WeakMap<Chunk, number[]>();

/** The line of the file that holds an offset into a document. */
export function lineAt(chunk: Chunk, offset: number): number {
  let starts = lineStarts.get(chunk);
  if (!starts) {
    starts = Array.from(chunk.text.matchAll(LINE_BREAK), (match) => match.index + match[0].length);
    lineStarts.set(chunk, starts);
  }
  let [low, high] = [0, starts.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle + 1;
    else high = middle;
  }
  return chunk.firstLine + low;
}
