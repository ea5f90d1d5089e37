import { Composer, CST, Parser, type ParsedNode } from "yaml";
import { SourceError } from "../problem.ts";
import type { Span } from "../text.ts";
import { LenientLexer } from "./lexer.ts";
import type { Chunk } from "./split.ts";
import { syntaxError } from "./syntax-errors.ts";
import { MAX_DEPTH, tooDeep, valuesOf, type Values } from "./values.ts";

/** A document's syntax tree is held in memory whole, and this many tokens still fit into Node.js's default heap. */
const MAX_TOKENS = 5_000_000;

/** Offsets count from the start of the document's own text. */
export interface Document extends Chunk, Values {
  readonly root: ParsedNode | null;
  readonly comments: readonly Span[];
}

/** @throws SourceError if kubectl would not read it either, or it is past a limit. */
export function parseDocument(chunk: Chunk): Document {
  // A lone CR ends a line too. Its stand-in has the same length, so offsets hold for the original text.
  const text = chunk.text.replace(/\r(?!\n)/g, "\n");
  const comments: Span[] = [];
  // Scalars stay text here, and keys are compared, in `valuesOf`.
  const composer = new Composer({ schema: "failsafe", resolveKnownTags: false, uniqueKeys: false });
  const [document, second] = composer.compose(tokensOf(text, comments), true, text.length);
  const error = document && syntaxError(document, text);
  if (error) throw error;
  if (second) throw new SourceError("broken YAML: text follows the end of the document", second.range[0]);
  const root = document?.contents ?? null;
  return { ...chunk, ...valuesOf(root), root, comments };
}

function tokensOf(text: string, comments: Span[]): CST.Token[] {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let count = 0;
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
    if (++count > MAX_TOKENS)
      throw new SourceError("one document has more than 5 million tokens; split it into several", 0);
  }
  return [...tokens, ...parser.end()];
}
