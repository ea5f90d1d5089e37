// Moves entries of a template into its `initContainers`, with their comments and the conditions around them.
import { Refusal } from "../render/project.ts";
import { insert, remove, type Edit } from "../../base/edits.ts";
import type { Template } from "./chart.ts";
import { outermostBlock, blockEndOf, initListsBeside, blockStartOf, type Entry, type PodList } from "./pod-lists.ts";
import { indentOf, linesOf, shiftedLine, type Block, type Line } from "./template.ts";

export interface Move {
  readonly entry: Entry;
  /** Its text with its new fields. */
  readonly text: string;
  /** The entry of `initContainers` that it goes ahead of. By default it goes to the end. */
  readonly ahead?: Entry;
}

/** @throws Refusal */
export function moveEdits(template: Template, containers: PodList, moves: readonly Move[], lineBreak: string): Edit[] {
  const { lines, lists } = template;
  const [init, second] = initListsBeside(lines, lists, containers);
  if (second) throw new Refusal("the template has the key initContainers more than once");
  // The blocks around the whole Pod spec stay where they are.
  const outer = containers.key.blocks;
  const column = (init?.entries.length ? init : containers).dashColumn;
  const texts = moves.map((move) => wrappedInItsBlocks(lines, move, outer, column - move.entry.list.dashColumn));
  const removals = removalsOf(lines, moves, outer);
  const indent = " ".repeat(indentOf(containers.key));
  const conditions = texts.map((text) =>
    conditionOf(
      linesOf(text).find(({ role }) => role === "content"),
      [],
    ),
  );
  const keyUnder = (all: readonly (string | undefined)[], key: string): string => {
    const distinct = [...new Set(all)];
    if (distinct.includes(undefined)) return key;
    const condition = distinct.length === 1 ? distinct.join("") : `or ${distinct.map(operand).join(" ")}`;
    return `${indent}{{- if ${condition} }}${lineBreak}${key}${indent}{{- end }}${lineBreak}`;
  };

  if (!init) {
    const key = `${indent}initContainers:${lineBreak}`;
    const [only = "", ...others] = texts;
    const opener = linesOf(only)[0];
    const opensWithIt = others.length === 0 && conditions[0] !== undefined && opener?.role === "control";
    const text =
      opensWithIt && !conditions[0]?.startsWith("not (")
        ? opener.text + key + only.slice(opener.end)
        : keyUnder(conditions, key) + texts.join("");
    let above = containers.key;
    while (lines[above.index - 1]?.role === "comment") above = lines[above.index - 1] as Line;
    // A variable that is set inside the list can only be used after it.
    const last = blockEndOf(containers.entries.at(-1)?.lines.at(-1) ?? above, outer);
    const assigns = lines
      .slice(above.index, last.index)
      .some((it) => it.role === "assignment" && !outermostBlock(it, outer));
    return [insertAt(assigns ? last.end : above.start, text, lines, lineBreak), ...removals];
  }

  const key = init.key.text.replace(/ *\[\s*\]/, "");
  const hoisted = blockStartOf(init.key, outer);
  const keyEdits =
    hoisted === init.key
      ? [{ start: init.key.start, end: init.key.end, text: key }]
      : [
          insert(hoisted.start, keyUnder([conditionOf(init.key, outer), ...conditions], key)),
          remove(init.key.start, init.key.end),
        ];
  const end = blockEndOf(init.entries.at(-1)?.lines.at(-1) ?? init.key, outer).end;
  const insertions = moves.map(({ ahead }, index) =>
    insertAt(
      ahead ? blockStartOf(ahead.lines[0] ?? ahead.head, outer).start : end,
      texts[index] ?? "",
      lines,
      lineBreak,
    ),
  );
  return [...keyEdits, ...insertions, ...removals];
}

/** The last line of a file may lack its line break. */
function insertAt(offset: number, text: string, lines: readonly Line[], lineBreak: string): Edit {
  const last = lines.at(-1);
  return insert(offset, offset === last?.end && !/[\r\n]$/.test(last.text) ? lineBreak + text : text);
}

const wrappersOf = (line: Line, outer: readonly Block[]): Block[] => line.blocks.filter((it) => !outer.includes(it));

/**
 * The condition of the outermost block that a line is in, apart from `outer`. Absent if there is none, or it sets a
 * variable.
 */
function conditionOf(line: Line | undefined, outer: readonly Block[]): string | undefined {
  const block = line && outermostBlock(line, outer);
  if (!block || block.expression.includes(":=")) return undefined;
  const branch = block.lines.findLastIndex(({ index }) => index < line.index);
  const expression = block.expression.replace(/\s*\n\s*/g, " ");
  return branch === 0 ? expression : `not (${expression})`;
}

const operand = (condition = ""): string => (/\s/.test(condition) ? `(${condition})` : condition);

/** An entry inside copies of the blocks around it, with the variables that they set before it. */
function wrappedInItsBlocks(
  lines: readonly Line[],
  { entry, text }: Move,
  outer: readonly Block[],
  columns: number,
): string {
  const { head } = entry;
  const wrappers = wrappersOf(head, outer);
  if (wrappers.some((block) => block.lines.some(({ role }) => role !== "control")))
    throw new Refusal("a condition around the container shares its line with other text");
  const opening = lines.slice(blockStartOf(head, outer).index, head.index).filter((line) => {
    const direct = wrappers.some((block) => block === line.blocks.at(-1));
    return wrappers.some((block) => block.lines.includes(line)) || (direct && line.role === "assignment");
  });
  const closing = wrappers.toReversed().flatMap((block) => block.lines.slice(-1));
  const lineBreak = /(\r\n?|\n)$/.exec(text)?.[0] ?? "";
  const parts = [...opening, ...linesOf(text), ...closing].map((line) => shiftedLine(line, columns));
  return parts.map((part) => (/[\r\n]$/.test(part) ? part : part + lineBreak)).join("");
}

/** Removes the entries from their old place, and each block that is then empty. */
function removalsOf(lines: readonly Line[], moves: readonly Move[], outer: readonly Block[]): Edit[] {
  const gone = new Set(moves.flatMap(({ entry }) => entry.lines));
  for (const block of moves.flatMap(({ entry }) => wrappersOf(entry.head, outer))) {
    const inside = lines.slice(block.lines[0]?.index, (block.lines.at(-1)?.index ?? 0) + 1);
    const stays = (line: Line): boolean => !gone.has(line) && (line.role === "content" || line.role === "comment");
    if (!inside.some(stays)) for (const line of inside) gone.add(line);
  }
  return [...gone].map(({ start, end }) => remove(start, end));
}
