// Source lines for a report, which may end up in a public CI log.
import { isMap, isScalar, isSeq, type ParsedNode } from "yaml";
import { printable } from "../base/text.ts";
import { ANNOTATIONS, ORIGINAL } from "../workload/annotations.ts";
import { lineBefore, lineEnd, matchEnd } from "../yaml/text.ts";
import type { Span } from "../base/edits.ts";
import type { Document } from "../yaml/document.ts";
import { endOfNode, keyOf, resolveAlias, type Place } from "../yaml/locate.ts";
import { scalarValue } from "../yaml/scalars.ts";
import { lineAt } from "../yaml/split.ts";
import type { Entry } from "../yaml/values.ts";

export interface SourceLine {
  readonly line: number;
  readonly text: string;
}

const MAX_LINES = 3;
const MAX_WIDTH = 160;
const SHOWN = new RegExp(`[^\\r\\n]{0,${MAX_WIDTH}}`, "y");

/**
 * A password can stand in any text: an argument, a probe's header, an annotation, a comment. So only these values are
 * shown.
 */
const SHOWN_KEYS = new Set(
  "apiVersion kind name image imagePullPolicy restartPolicy sidecar action operator containerName mountPath".split(" "),
);

/** Under these keys, all but the `name` of a list item is hidden. Elsewhere, numbers and booleans are shown too. */
const SECRET_KEYS = new Set(["env", "command", "args", "httpHeaders", "data", "stringData"]);

const isShown = (key: string): boolean => SHOWN_KEYS.has(key) || (ANNOTATIONS.includes(key) && key !== ORIGINAL);

/** Stands in for each hidden character, so that offsets stay valid. No file that is read contains it. */
const HIDDEN = "\0";

const masks = new WeakMap<Document, string>();

/** The first lines of what stands at a place. */
export function excerptAt(document: Document, { offset, node }: Place): SourceLine[] {
  const text = masks.get(document) ?? withSecretsHidden(document);
  masks.set(document, text);
  const end = Math.max(node ? endOfNode(text, node) : 0, offset + 1);
  const lines: SourceLine[] = [];
  // Minified JSON is one long line, of which the part at the place is shown.
  const before = lineBefore(text, offset, MAX_WIDTH / 2);
  let start = before.length < MAX_WIDTH / 2 ? offset - before.length : offset;
  while (start < end && lines.length < MAX_LINES) {
    const stop = matchEnd(SHOWN, text, start) ?? start;
    const cut = /[^\r\n]/.test(text.charAt(stop));
    const shown = text.slice(start, stop).replace(/\0+/g, "***").replaceAll("\t", "  ");
    lines.push({ line: lineAt(document, start), text: printable(shown) + (cut ? "…" : "") });
    if (cut) break;
    start = lineEnd(text, stop);
  }
  return lines;
}

function withSecretsHidden(document: Document): string {
  const secrets = new Set<ParsedNode>();
  const hidden = new Set<Span>(document.comments);
  function visit(node: ParsedNode | null, key: string, secret: boolean): void {
    if (!node || secrets.has(node)) return;
    if (secret) secrets.add(node);
    if (isScalar(node)) {
      const shown = !secret && (isShown(key) || typeof scalarValue(node) !== "string");
      if (!shown) hidden.add({ start: node.range[0], end: node.range[1] });
    } else if (isSeq(node)) for (const item of node.items) visitItem(item, secret);
    else if (isMap(node)) for (const entry of node.items) visitEntry(entry, secret);
    else if (secret || isScalar(resolveAlias(document, node))) visit(resolveAlias(document, node), key, secret);
  }
  function visitEntry(entry: Entry, secret: boolean): void {
    const key = keyOf(document, entry);
    visit(entry.value, key, secret || SECRET_KEYS.has(key));
  }
  function visitItem(item: ParsedNode, secret: boolean): void {
    if (!secret || !isMap(item)) visit(item, "", secret);
    else for (const entry of item.items) if (keyOf(document, entry) !== "name") visitEntry(entry, true);
  }
  visit(document.root, "", false);
  const characters = document.text.split("");
  for (const { start, end } of hidden)
    for (let at = start; at < end; at++) if (!/[\r\n]/.test(characters[at] ?? "")) characters[at] = HIDDEN;
  for (const { start } of document.comments) characters[start] = "#";
  return characters.join("");
}
