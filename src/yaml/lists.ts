// `kubectl get -A` prints a whole cluster as one document, whose syntax tree would take a hundred times its size.
import type { Span } from "../base/edits.ts";

const LARGE = 1024 * 1024;

const YAML_HEAD = /^apiVersion: v1\r?\nitems:\r?\n- /;
const YAML_PART = /(?<=\n)(?:- |kind: List\r?\n)/g;
const ANCHOR = /\n[- ]*(?:[\w.-]+: )?&\w/;

const JSON_HEAD = /^\{\r?\n {4}"apiVersion": "v1",\r?\n {4}"items": \[\r?\n {8}\{\r?\n/;
const JSON_TAIL = /\n {4}\],\r?\n {4}"kind": "List",/;
const JSON_BRACE = /(?<=\n) {8}[{}]/g;

/** The items of a large List in kubectl's own layout, to be parsed one by one. Any other document is one span. */
export function splitLargeList(file: string, document: Span): Span[] {
  if (document.end - document.start < LARGE) return [document];
  const text = file.slice(document.start, document.end);
  const parts = yamlItems(text) ?? jsonItems(text);
  return parts?.map(({ start, end }) => ({ start: document.start + start, end: document.start + end })) ?? [document];
}

/** Each item's text parses as a list of one object. The lines after the last item form one more part. */
function yamlItems(text: string): Span[] | undefined {
  if (!YAML_HEAD.test(text) || ANCHOR.test(text)) return undefined;
  const starts = Array.from(text.matchAll(YAML_PART), ({ index }) => index);
  if (!text.startsWith("kind: List", starts.at(-1))) return undefined;
  return starts.map((start, index) => ({ start, end: starts[index + 1] ?? text.length }));
}

function jsonItems(text: string): Span[] | undefined {
  const end = JSON_HEAD.test(text) ? text.search(JSON_TAIL) : -1;
  if (end < 0) return undefined;
  const spans: Span[] = [];
  let position = text.indexOf("[") + 1;
  for (const { index, 0: brace } of text.slice(0, end).matchAll(JSON_BRACE)) {
    // Nothing but a comma may lie between two items, or it would go unread.
    if (brace.endsWith("}")) spans.push({ start: position, end: index + brace.length });
    else if (!/^,?\s*$/.test(text.slice(position, index))) return undefined;
    position = brace.endsWith("}") ? index + brace.length : index;
  }
  return text.slice(position, end).trim() === "" ? spans : undefined;
}
