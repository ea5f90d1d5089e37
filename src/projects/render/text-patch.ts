import { PatchError, type Patch } from "../../base/patch.ts";
import { rewrite } from "../../yaml/edit/rewrite.ts";
import { SourceError } from "../../yaml/source-error.ts";
import { parseDocument, type Document } from "../../yaml/document.ts";
import { Refusal } from "./project.ts";

/** Runs an edit of some source text, whose failure is a reason to leave the project alone. */
export function refusing<T>(what: string, edit: () => T): T {
  try {
    return edit();
  } catch (error) {
    if (error instanceof SourceError) throw new Refusal(`in ${what}, ${error.message}`);
    if (error instanceof PatchError) throw new Refusal(`a field to change is not written in ${what}`);
    throw error;
  }
}

export const documentOf = (text: string): Document => parseDocument({ text, start: 0, firstLine: 1 });

/** @throws Refusal */
export const patchDocument = (what: string, document: Document, patch: Patch): string =>
  patch.length === 0 ? document.text : refusing(what, () => rewrite(document, patch));
