import { Composer, CST, Parser, type ParsedNode } from "yaml";
import { SourceError } from "./source-error.ts";
import { matchEnd } from "./text.ts";
import type { Span } from "../base/edits.ts";
import { LenientLexer } from "./lexer.ts";
import { withPlainBreaks } from "./line-breaks.ts";
import type { Chunk } from "./split.ts";
import { syntaxError } from "./syntax-errors.ts";
import { MAX_DEPTH, tooDeep, valuesOf, type Values } from "./values.ts";

/** A document's syntax tree is held in memory whole, and this many tokens still fit into Node.js's default heap. */
const MAX_TOKENS = 3_000_000;
/** A word, a run of spaces, or one other character. The lexer's own count would take seconds to reach the limit. */
const TOKEN = /[^\s,:[\]{}"']+| +|[^]/y;

interface Tree {
  readonly root: ParsedNode | null;
  readonly comments: readonly Span[];
}

/** Offsets count from the start of the document's own text. */
export interface Document extends Chunk, Tree, Values {}

/** @throws SourceError if kubectl would refuse the text too, or it is past a limit. */
export function parseDocument(chunk: Chunk): Document {
  const { text, start, firstLine } = chunk;
  const { root, comments } = parseTree(text);
  const { value, targets, duplicates } = valuesOf(root);
  return { text, start, firstLine, root, comments, value, targets, duplicates };
}

/** A text that is a whole document and stands in no file. @throws SourceError */
export const documentOf = (text: string): Document => parseDocument({ text, start: 0, firstLine: 1 });

/** As `parseDocument`, but a mistake in the text is returned. */
export function tryParse({
  text,
  start = 0,
  firstLine = 1,
}: Partial<Chunk> & { text: string }): Document | SourceError {
  try {
    return parseDocument({ text, start, firstLine });
  } catch (error) {
    if (error instanceof SourceError) return error;
    throw error;
  }
}

function parseTree(written: string): Tree {
  if (hasTooManyTokens(written))
    throw new SourceError("one document has more than 3 million tokens; split it into several", 0);
  const text = withPlainBreaks(written);
  const comments: Span[] = [];
  // `valuesOf` gives scalars their types and finds duplicate keys, since it must do both as kubectl does.
  const composer = new Composer({ schema: "failsafe", resolveKnownTags: false, uniqueKeys: false });
  const [document, second] = composer.compose(tokensOf(text, comments), true, text.length);
  const error = document && syntaxError(document, text, written);
  if (error) throw error;
  if (second) throw new SourceError("broken YAML: text follows the end of the document", second.range[0]);
  return { root: document?.contents ?? null, comments };
}

function hasTooManyTokens(text: string): boolean {
  if (text.length <= MAX_TOKENS) return false;
  let position: number | undefined = 0;
  for (let count = 0; count <= MAX_TOKENS && position !== undefined; count++)
    position = matchEnd(TOKEN, text, position);
  return position !== undefined;
}

function tokensOf(text: string, comments: Span[]): CST.Token[] {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let previous = "";
  for (const lexeme of new LenientLexer().lex(text)) {
    const { offset } = parser;
    if (lexeme.startsWith("#") && previous !== CST.SCALAR)
      comments.push({ start: offset, end: offset + lexeme.length });
    previous = lexeme;
    for (const token of parser.next(lexeme)) tokens.push(token);
    // After a stray token the parser makes an error of each one that follows.
    if (tokens.at(-1)?.type === "error") break;
    if (parser.stack.length > MAX_DEPTH) throw tooDeep(offset);
  }
  return [...tokens, ...parser.end()];
}
