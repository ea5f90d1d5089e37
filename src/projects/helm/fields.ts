// Changes to the fields of a container that a template prints.
import { stringify } from "yaml";
import { keysOf, patchUnder, withPatch, type Patch } from "../../base/patch.ts";
import { Refusal } from "../render/project.ts";
import { patchDocument, orRefuse } from "../render/text-patch.ts";
import { documentOf } from "../../yaml/document.ts";
import { lineBreakOf, shiftLines } from "../../yaml/text.ts";
import type { Entry } from "./pod-lists.ts";
import { ACTION, includedBy, indentOf, linesOf, type Definitions, type Line } from "./template.ts";

const joinLines = (lines: readonly Line[]): string => lines.map(({ text }) => text).join("");

/** The entry's text with a patch applied to its container. @throws Refusal */
export function withFields(entry: Entry, patch: Patch, definitions: Definitions, lineBreak: string): string {
  const { head, lines, list } = entry;
  const { added, inner } = splitPatch(patch);
  const whole = joinLines(lines).replace(/(?<![\r\n])$/, lineBreak);
  if (inner.length > 0 && !head.literal) throw new Refusal("a field to change is inside a named template");
  const text = inner.length > 0 ? patchTemplate("the container's template", whole, patchUnder([0], inner)) : whole;

  const column = list.dashColumn + (/^- +(?=\S)/.exec(head.text.trimStart())?.[0].length ?? fieldIndent(entry));
  const written = (fields: typeof added): string =>
    fields
      .map(([key, value]) => stringify({ [key]: value }, { version: "1.1", lineWidth: 0 }))
      .map((field) => shiftLines(field, column).replaceAll("\n", lineBreak))
      .join("");
  if (!head.literal) return guardedIfEmpty(head, text + written(added), definitions, list.dashColumn);
  // `restartPolicy` goes right after the name or image, so that it is printed whenever the container is.
  const anchor = linesOf(text).findLast(
    (line) =>
      line.blocks.length === 0 &&
      /^(- +)?(name|image): +[^\s|>]/.test(line.text.trim()) &&
      line.text.search(/\w/) === column,
  );
  const isPolicy = ([key]: (typeof added)[number]): boolean => key === "restartPolicy";
  const at = anchor?.end ?? text.length;
  return (
    text.slice(0, at) + written(added.filter(isPolicy)) + text.slice(at) + written(added.filter((it) => !isPolicy(it)))
  );
}

/** Splits a patch into the new top-level fields, with their final values, and the operations on existing fields. */
function splitPatch(patch: Patch): { added: [string, unknown][]; inner: Patch } {
  let added = {};
  const inner: Patch = [];
  for (const operation of patch) {
    const [key = "", ...rest] = keysOf(operation.path);
    if (Object.hasOwn(added, key) || (operation.op === "add" && rest.length === 0))
      added = withPatch(added, [operation]);
    else inner.push(operation);
  }
  return { added: Object.entries(added), inner };
}

/** A dash may stand alone on its line. */
function fieldIndent({ head, lines, list }: Entry): number {
  const next = head.literal === "-" ? lines.find((line) => line.index > head.index && line.literal) : undefined;
  return next ? indentOf(next) - list.dashColumn : "- ".length;
}

/**
 * Wraps an `include` that may print nothing in an `if`. Otherwise the new fields would end up in the previous
 * container.
 */
function guardedIfEmpty(head: Line, text: string, definitions: Definitions, column: number): string {
  const first = definitions.get(includedBy(head) ?? "")?.find(({ role }) => role === "content");
  if (first?.blocks.length === 1) return text;
  const call = (head.actions[0]?.body ?? "")
    .replace(/^template\b/, "include")
    .replace(/\s*\|\s*n?indent\s+\d+\s*$/, "");
  const [indent, lineBreak] = [" ".repeat(column), lineBreakOf(text)];
  return `${indent}{{- if ${call} | trim }}${lineBreak}${text}${indent}{{- end }}${lineBreak}`;
}

/**
 * Patches a template as YAML. To make it parse, each action is swapped for a word, and each line of actions for a
 * comment.
 */
export function patchTemplate(what: string, text: string, patch: Patch): string {
  const hidden: string[] = [];
  const hide = (original: string): string => `__action${hidden.push(original) - 1}__`;
  const masked = linesOf(text).map((line) =>
    line.literal || line.role === "blank"
      ? line.text.replace(ACTION, hide)
      : `#${hide(line.text.replace(/(\r\n?|\n)$/, ""))}${lineBreakOf(text)}`,
  );
  const document = orRefuse(what, () => documentOf(masked.join("")));
  const result = patchDocument(what, document, patch);
  if (result.split("__action").length - 1 !== hidden.length)
    throw new Refusal("a field to change holds a template action, which the edit would replace by its present value");
  return result.replace(/(?:^ *#)?__action(\d+)__/gm, (_, index: string) => hidden[Number(index)] ?? "");
}
