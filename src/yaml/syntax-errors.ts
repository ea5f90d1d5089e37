import { isCollection, isScalar, visit, type Document, type ErrorCode, type YAMLError } from "yaml";
import { SourceError } from "./source-error.ts";
import { lineAround } from "./text.ts";
import { UNUSUAL_BREAK } from "./line-breaks.ts";

/** The package's own messages may quote the source, which may hold a secret, so these are shown instead. */
const CAUSES: Partial<Record<ErrorCode, string>> = {
  ALIAS_PROPS: "an alias cannot have an anchor or a tag",
  BAD_ALIAS: "an anchor or alias has no name; quote a value that starts with & or *",
  BAD_DQ_ESCAPE: "a double-quoted string has an unknown \\ escape; use single quotes or \\\\",
  BAD_INDENT: "the indentation does not line up with the lines above",
  BAD_SCALAR_START: "a value starts with a reserved character; quote it",
  BLOCK_AS_IMPLICIT_KEY: 'a map starts inside a value; check the indentation, or quote a value that holds ": "',
  BLOCK_IN_FLOW: "an indented list or map stands inside brackets",
  MISSING_CHAR: "a colon, comma, dash or space is missing, or the indentation is wrong",
  MULTILINE_IMPLICIT_KEY: "a key runs over several lines; a colon is missing, or the indentation is wrong",
  TAB_AS_INDENT: "a tab is used as indentation",
  TAG_RESOLVE_FAILED: "a tag cannot be read; quote a value that starts with !",
  UNEXPECTED_TOKEN: "unexpected text; check the indentation, quotes and brackets",
};

/** Mistakes by YAML 1.2 that kubectl's parser accepts. */
const TOLERATED = [/^Comments must be separated/, /^Block scalars with more-indented leading empty lines/];

/** The first mistake in a document that kubectl would refuse too. */
export function syntaxError(document: Document.Parsed, text: string, written: string): SourceError | undefined {
  const [error] = document.errors
    .filter(({ message }) => !TOLERATED.some((pattern) => pattern.test(message)))
    .sort((a, b) => a.pos[0] - b.pos[0]);
  if (!error) return undefined;
  const { cause, offset } = pasteMistake(written, error) ??
    unclosedQuoteOrBracket(document, text, error) ?? {
      cause: CAUSES[error.code] ?? error.code.toLowerCase().replaceAll("_", " "),
      offset: error.pos[0],
    };
  return new SourceError(`broken YAML: ${cause}`, offset);
}

/** What copying from a web page or a chat leaves behind. */
const PASTED = [
  { pattern: /^```/, cause: "remove the Markdown code fence" },
  { pattern: /(^ *-?|:)\u00a0/, cause: "a no-break space (U+00A0) stands where a space belongs" },
  { pattern: UNUSUAL_BREAK, cause: "an invisible character (U+2028, U+2029 or U+0085) ends the line early; remove it" },
];

function pasteMistake(text: string, { pos: [offset] }: YAMLError) {
  const line = lineAround(text, offset);
  const found = PASTED.find(({ pattern }) => pattern.test(line));
  return found && { cause: found.cause, offset };
}

const CLOSERS = new Map(Object.entries({ "[": "]", "{": "}", '"': '"', "'": "'" }));

/** A quote or bracket that was left open swallows the lines after it, so the parser fails far from the mistake. */
function unclosedQuoteOrBracket(document: Document.Parsed, text: string, { pos: [position] }: YAMLError) {
  let found: { cause: string; offset: number } | undefined;
  visit(document, (_, node) => {
    if (!(isScalar(node) || (isCollection(node) && node.flow)) || !node.range) return;
    const [start, end] = node.range;
    const opener = text.charAt(start);
    const closer = CLOSERS.get(opener);
    if (!closer || start > position || start === end) return;
    // An unclosed string ends at the opening quote of the next string, so that string's text follows at once.
    const closedByOpener = isScalar(node) && text.slice(start, end).includes("\n") && /\w/.test(text.charAt(end));
    if (closedByOpener || text[end - 1] !== closer || end - start === 1)
      found = { cause: `the ${opener} that opens here is not closed`, offset: start };
  });
  return found;
}
