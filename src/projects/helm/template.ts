// A Go template as lines, each with the blocks around it and the column at which its output starts.
import { lineEnd } from "../../yaml/text.ts";
import type { Span } from "../../base/edits.ts";

export interface Action extends Span {
  /** Without its braces and their dashes. */
  readonly body: string;
}

/** An `if`, `with`, `range` or `define`, up to its `end`. */
export interface Block {
  readonly keyword: string;
  readonly expression: string;
  /** The lines that open it, start its other branches, and end it. */
  readonly lines: Line[];
}

export interface Line extends Span {
  readonly index: number;
  /** The lines that one action spans count as a single line. */
  readonly text: string;
  readonly actions: readonly Action[];
  /** Its text outside the actions, trimmed. */
  readonly literal: string;
  /** Only a line of `content` prints YAML. */
  readonly role: "content" | "comment" | "blank" | "control" | "assignment";
  /** The blocks that it lies inside, the outermost first. */
  readonly blocks: readonly Block[];
}

export const ACTION = /\{\{-?\s*\/\*[^]*?\*\/\s*-?\}\}|\{\{(?:"(?:[^"\\]|\\.)*"|`[^`]*`|[^"`])*?\}\}/g;
const OPENER = /^(if|with|range|define|block)\b\s*([^]*)/;
const CONTROL = /^(if|with|range|define|block|else|end)\b/;
const ASSIGNMENT = /^\$\w* *:?=/;
const INDENT = /\b(n?indent\s+)(\d+)/;

export function linesOf(text: string): Line[] {
  const all = Array.from(text.matchAll(ACTION), ({ 0: written, index }) => ({
    start: index,
    end: index + written.length,
    body: written.replace(/^\{\{(-\s)?\s*|\s*(\s-)?\}\}$/g, ""),
  }));
  const lines: Line[] = [];
  const open: Block[] = [];
  let next = 0;
  for (let start = 0, end; start < text.length; start = end) {
    const actions: Action[] = [];
    end = lineEnd(text, start);
    for (let action = all[next]; action && action.start < end; action = all[++next]) {
      actions.push(action);
      end = lineEnd(text, action.end);
    }
    const written = text.slice(start, end);
    const literal = written.replace(ACTION, "").trim();
    const blocks = [...open];
    const line = {
      start,
      end,
      index: lines.length,
      text: written,
      actions,
      literal,
      blocks,
      role: roleOf(literal, actions),
    };
    for (const { body } of actions) {
      const [, keyword, expression = ""] = OPENER.exec(body) ?? [];
      if (keyword) open.push({ keyword, expression, lines: [line] });
      else if (CONTROL.test(body)) (body.startsWith("end") ? open.pop() : open.at(-1))?.lines.push(line);
    }
    line.blocks = blocks.filter((block) => !block.lines.includes(line));
    lines.push(line);
  }
  return lines;
}

function roleOf(literal: string, actions: readonly Action[]): Line["role"] {
  const bodies = actions.map(({ body }) => body).filter((body) => !body.startsWith("/*"));
  const prints = bodies.some((body) => !CONTROL.test(body) && !ASSIGNMENT.test(body));
  if (!literal.startsWith("#") && (literal || prints)) return "content";
  if (bodies.some((body) => CONTROL.test(body))) return "control";
  if (bodies.some((body) => ASSIGNMENT.test(body))) return "assignment";
  return literal || actions.length > 0 ? "comment" : "blank";
}

export const indentOf = ({ text }: Line): number => text.search(/[^ ]|$/);

/** The named template that a line prints, if the line holds only actions. */
export const includedBy = (line: Line): string | undefined =>
  line.literal ? undefined : /\b(?:include|template)\s+"([^"]+)"/.exec(line.text)?.[1];

/** The lines inside each named template. */
export type Definitions = ReadonlyMap<string, readonly Line[]>;

export function definitionsIn(lines: readonly Line[]): [string, Line[]][] {
  const blocks = new Set(lines.flatMap(({ blocks: [outer] }) => (outer?.keyword === "define" ? [outer] : [])));
  return [...blocks].map((block) => [block.expression.slice(1, -1), lines.filter(({ blocks }) => blocks[0] === block)]);
}

/** The column of what a line of content prints, if the template shows it. */
export function printedColumnOf(line: Line, definitions: Definitions): number | undefined {
  if (line.literal) return indentOf(line);
  const [, pipe, columns = "0"] = INDENT.exec(line.text) ?? [];
  const trimmed = line.text.trimStart().startsWith("{{-");
  const own = Number(columns) + (trimmed || pipe?.startsWith("n") ? 0 : indentOf(line));
  const first = definitions.get(includedBy(line) ?? "")?.find(({ role }) => role === "content");
  const keepsIndent = first?.literal && !/\btrim\b/.test(line.text);
  if (keepsIndent) return own + indentOf(first);
  return pipe || !trimmed ? own : undefined;
}

/** A line that prints its output further to the right, or to the left. */
export function shiftedLine(line: Line, columns: number): string {
  const { text, role, literal } = line;
  if (columns === 0 || role === "blank") return text;
  const piped = text.replace(ACTION, (action) =>
    action.replace(INDENT, (_, pipe: string, count: string) => pipe + String(Math.max(0, Number(count) + columns))),
  );
  // The spaces before `indent` are printed, and an action in the first column is there on purpose.
  if (!literal && (indentOf(line) === 0 || /\bindent\b/.test(text))) return piped;
  return " ".repeat(Math.max(0, indentOf(line) + columns)) + piped.slice(indentOf(line));
}
