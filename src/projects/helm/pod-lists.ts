// The lists of containers in a template.
import type { ContainerList } from "../../workload/objects.ts";
import { printedColumnOf, indentOf, type Block, type Definitions, type Line } from "./template.ts";

/** The template lines of a list item: a dash and the lines under it, or one action, which may print several items. */
export interface Entry {
  /** Its dash or action. */
  readonly head: Line;
  /** With the comments above it, and the blocks that open inside it. */
  readonly lines: readonly Line[];
  readonly list: PodList;
}

export interface PodList {
  readonly name: ContainerList;
  readonly key: Line;
  readonly dashColumn: number;
  readonly entries: readonly Entry[];
}

const KEY = /^(containers|initContainers):\s*(\[\s*\]\s*)?(#.*)?$/;

export function podListsIn(lines: readonly Line[], definitions: Definitions): PodList[] {
  return lines.flatMap((key) => {
    const name = KEY.exec(key.literal)?.[1] as ContainerList | undefined;
    return name ? [listAt(lines, key, name, definitions)] : [];
  });
}

function listAt(lines: readonly Line[], key: Line, name: ContainerList, definitions: Definitions): PodList {
  const keyColumn = indentOf(key);
  const content: { line: Line; column: number }[] = [];
  for (const line of lines.slice(key.index + 1)) {
    if (line.role !== "content") continue;
    const column = printedColumnOf(line, definitions) ?? Infinity;
    const left = key.blocks.some((block) => !line.blocks.includes(block));
    const sibling =
      column === keyColumn && (line.literal ? !/^-(\s|$)/.test(line.literal) : (content[0]?.column ?? column) > column);
    if (left || column < keyColumn || sibling) break;
    content.push({ line, column });
  }
  const least = Math.min(...content.map(({ column }) => column));
  const entries: Entry[] = [];
  const list = { name, key, dashColumn: Number.isFinite(least) ? least : keyColumn, entries };
  const heads = content.flatMap(({ column }, index) => (column === least ? [index] : []));
  heads.forEach((at, count) => {
    const head = content[at]?.line as Line;
    const last = content[(heads[count + 1] ?? content.length) - 1]?.line as Line;
    let start = head.index;
    while (lines[start - 1]?.role === "comment") start--;
    entries.push({ head, list, lines: lines.slice(start, blockEndOf(last, head.blocks).index + 1) });
  });
  return list;
}

/** The outermost block around a line that is not in `outer`. */
export const outermostBlock = (line: Line, outer: readonly Block[]): Block | undefined =>
  line.blocks.find((block) => !outer.includes(block));

/** The `end` line of that block, or the line itself if there is no such block. */
export const blockEndOf = (line: Line, outer: readonly Block[]): Line =>
  outermostBlock(line, outer)?.lines.at(-1) ?? line;

/** The line that opens that block, or the line itself. */
export const blockStartOf = (line: Line, outer: readonly Block[]): Line =>
  outermostBlock(line, outer)?.lines[0] ?? line;

/** The `initContainers` of the same Pod spec: no line between the two keys stands further left. */
export function initListsBeside(lines: readonly Line[], lists: readonly PodList[], { key }: PodList): PodList[] {
  const separates = (line: Line): boolean =>
    line.role === "content" && line.literal !== "" && indentOf(line) < indentOf(key);
  return lists.filter(({ name, key: other }) => {
    const between = lines.slice(Math.min(key.index, other.index), Math.max(key.index, other.index));
    return name === "initContainers" && indentOf(other) === indentOf(key) && !between.some(separates);
  });
}
