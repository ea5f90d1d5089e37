import { CST } from "yaml";
import { LenientLexer } from "./lexer.ts";

/** YAML 1.1, and so kubectl, also ends a line at these. Text that is pasted from a web page may hold them. */
export const UNUSUAL_BREAK = /[\u0085\u2028\u2029]/;

export const unusualBreakName = (character: string): string =>
  `the invisible character U+${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** What the lexer yields without consuming any text. */
const MARKERS = new Set<string>([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);

/** The text with an LF wherever kubectl ends a line. The length does not change, so offsets stay valid. */
export function withPlainBreaks(written: string): string {
  const text = written.replace(/\r(?!\n)/g, "\n");
  if (!UNUSUAL_BREAK.test(text)) return text;
  let result = "";
  let previous = "";
  for (const lexeme of new LenientLexer().lex(text)) {
    const quoted = previous !== CST.SCALAR && /^["']/.test(lexeme);
    if (!MARKERS.has(lexeme)) result += quoted ? lexeme : lexeme.split(UNUSUAL_BREAK).join("\n");
    previous = lexeme;
  }
  return result;
}
