// Writes a new scalar, or gives an existing scalar a new value with as few bytes changed as possible.
import { diffArrays } from "diff";
import { Scalar } from "yaml";
import { quoteWhole } from "../../base/text.ts";
import { SourceError } from "../source-error.ts";
import { indentAt, lineBreakOf, lineEnd } from "../text.ts";
import type { Edit } from "../../base/edits.ts";
import { tryParse } from "../document.ts";
import { resolvePlain, scalarValue } from "../scalars.ts";

/** Text that needs no quotes, even between brackets. */
const PLAIN = /^(?:[\w/$]|--?\w|\.\w)(?:[\w./=@+$()-]|:(?=[\w/])| (?=[\w/$-]))*$/;
/** Text that other YAML readers take for a number or a date, where kubectl does not. */
const NUMERIC = /^[-+.]?(\d[\d_:.eE+-]*|inf|nan)$/i;

export function inlineScalar(value: unknown, json: boolean): string {
  if (typeof value !== "string") return JSON.stringify(value);
  const plain = !json && PLAIN.test(value) && !NUMERIC.test(value) && resolvePlain(value) === value;
  return plain ? value : quoteWhole(value);
}

/** The header and lines of a multi-line text as a `|` block. Absent if such a block cannot hold it. */
export function literalScalar(value: unknown): { header: string; lines: string[] } | undefined {
  if (typeof value !== "string" || !/^\S.*\n[^]*\S\n?$/.test(value) || /[^\P{Cc}\n]|[\u2028\u2029]/u.test(value))
    return undefined;
  return { header: value.endsWith("\n") ? "|" : "|-", lines: value.replace(/\n$/, "").split("\n") };
}

/** Where a scalar stands: between brackets, or under a key or dash in this column. */
export interface Surroundings {
  readonly flow: boolean;
  readonly column: number;
}

/** Changes only the words that differ, so a script keeps its quotes, escapes and line breaks. */
export function editChangedWords(
  text: string,
  node: Scalar.Parsed,
  value: string,
  surroundings: Surroundings,
): Edit | undefined {
  if (typeof scalarValue(node) !== "string" || value.trim() === "") return undefined;
  const [start, end] = node.range;
  const { type, source } = node;
  const block = type === Scalar.BLOCK_LITERAL || type === Scalar.BLOCK_FOLDED;
  const quotes = block || type === Scalar.PLAIN ? 0 : 1;
  const [from, to] = [block ? lineEnd(text, start) : start + quotes, end - quotes];
  const written = wordsOf(text.slice(from, to), type === Scalar.QUOTE_DOUBLE ? ESCAPED_WORD : WORD);
  const [before, after] = [wordsOf(source, WORD), wordsOf(value, WORD)];
  if (written.length !== before.length) return undefined;

  const firstWord = from + (written[0]?.length ?? 0);
  const newLine = lineBreakOf(text) + (block ? indentAt(text, firstWord) : " ".repeat(surroundings.column + 2));
  // The space around the text may be layout, such as a block's first indentation, so it is kept as it is.
  const parts = [written[0]];
  let index = 1;
  for (const { added, removed, value: words } of diffArrays(before.slice(1, -1), after.slice(1, -1))) {
    if (added) parts.push(escaped(words.join(""), type, newLine));
    else if (!removed) parts.push(written.slice(index, index + words.length).join(""));
    if (!added) index += words.length;
  }
  const result = text.slice(start, from) + parts.join("") + (written.at(-1) ?? "") + text.slice(to, end);
  return readsAs(result, value, surroundings) ? { start, end, text: result } : undefined;
}

const WORD = /(\S+)/;
const ESCAPED_WORD = /(?<!(?<!\\)\\)((?:[^\s\\]|\\[^\snrt])+)/;

/** Alternating spaces and words. The first and the last part are spaces, and may be empty. */
const wordsOf = (text: string, word: RegExp): string[] => text.split(word);

function escaped(text: string, type: Scalar.Type | undefined, newLine: string): string {
  if (type === Scalar.QUOTE_DOUBLE) return quoteWhole(text).slice(1, -1);
  const quoted = type === Scalar.QUOTE_SINGLE ? text.replaceAll("'", "''") : text;
  // Where lines are folded, a line break is written as an empty line.
  const extra = type === Scalar.BLOCK_LITERAL ? 0 : 1;
  return quoted.replace(/\n+/g, ({ length }) => newLine.replace(/[ \t]+$/, "").repeat(length + extra - 1) + newLine);
}

function readsAs(written: string, value: string, { flow, column }: Surroundings): boolean {
  const text = flow ? `[${written}]` : `${" ".repeat(column)}- ${written}`;
  const document = tryParse({ text });
  return !(document instanceof SourceError) && JSON.stringify(document.value) === JSON.stringify([value]);
}
