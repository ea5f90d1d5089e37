import { isDeepStrictEqual } from "node:util";
import type { Operation } from "fast-json-patch";
import { SourceError } from "../source-error.ts";
import { lineBreakOf } from "../text.ts";
import { applyEdits } from "../../base/edits.ts";
import { tryParse, type Document } from "../document.ts";
import { UNUSUAL_BREAK, unusualBreakName } from "../line-breaks.ts";
import { locate } from "../locate.ts";
import { UNKNOWN_ALIAS } from "../values.ts";
import { draftOf, subjectOf, type Side } from "./draft.ts";
import { keysOf, withPatch } from "../../base/patch.ts";
import { Editor } from "./editor.ts";

/**
 * The text of a document after a JSON Patch of add, remove, replace and move, with every comment and all other text
 * kept. The result is parsed again, and must hold just what the patch gives.
 * @throws SourceError if it does not, and PatchError if the patch does not fit.
 */
export function rewrite(document: Document, patch: readonly Operation[]): string {
  const expected = asJson(withPatch(document.value, patch));
  let refusal: SourceError | undefined;
  // An alias must come after its anchor, so `initContainers` may have to go after `containers`.
  for (const side of ["before", "after"] as const) {
    const text = editedText(document, patch, side);
    const result = tryParse({ ...document, text });
    const faithful = !(result instanceof SourceError) && isDeepStrictEqual(asJson(result.value), expected);
    if (faithful && isDeepStrictEqual(commentsOf(result), commentsOf(document))) return text;
    refusal = whyNotEditable(document, patch, result);
  }
  throw refusal as SourceError;
}

/** The value as the API server would get it, so that `-0` and `undefined` make no difference. */
const asJson = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

function editedText(document: Document, patch: readonly Operation[], side: Side): string {
  // Whole lines are moved, so a last line with no line break is given one for the edit.
  const borrowed = /[\r\n]/.test(document.text.slice(-1)) ? "" : lineBreakOf(document.text);
  const complete = { ...document, text: document.text + borrowed };
  const text = applyEdits(complete.text, new Editor(complete, draftOf(document, patch, side)).edits());
  return borrowed ? text.replace(/(\r\n?|\n)$/, "") : text;
}

const commentsOf = ({ text, comments }: Document): string[] =>
  comments.map(({ start, end }) => text.slice(start, end)).sort();

function whyNotEditable(document: Document, patch: readonly Operation[], result: Document | SourceError): SourceError {
  const unusual = UNUSUAL_BREAK.exec(document.text);
  if (unusual) return new SourceError(`${unusualBreakName(unusual[0])} ends a line here for kubectl`, unusual.index);
  const pointer = patch.find((operation) => operation.op === "move")?.from ?? patch[0]?.path ?? "";
  const what = subjectOf(document.value, pointer);
  const { offset } = locate(document, keysOf(pointer));
  if (result instanceof SourceError && result.message === UNKNOWN_ALIAS)
    return new SourceError(`an edit of ${what} would put a YAML alias ahead of its anchor's definition`, offset);
  return new SourceError(`an edit of ${what} in this layout would change or lose other text`, offset);
}
