import { PatchError, type Patch } from "../../base/patch.ts";
import { rewrite } from "../../yaml/edit/rewrite.ts";
import { SourceError } from "../../yaml/source-error.ts";
import type { Document } from "../../yaml/document.ts";
import { Refusal } from "./project.ts";

/**
 * Runs an edit of the source that `what` names. @throws Refusal if the edit fails, so that the project stays as it is.
 */
export function orRefuse<T>(what: string, edit: () => T): T {
  try {
    return edit();
  } catch (error) {
    if (error instanceof SourceError) throw new Refusal(`in ${what}, ${error.message}`);
    if (error instanceof PatchError) throw new Refusal(`a field to change is not written in ${what}`);
    throw error;
  }
}

/** @throws Refusal */
export const patchDocument = (what: string, document: Document, patch: Patch): string =>
  patch.length === 0 ? document.text : orRefuse(what, () => rewrite(document, patch));
