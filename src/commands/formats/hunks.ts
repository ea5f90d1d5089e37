// The hunks of a unified diff, in time that is linear in the length of the texts.
import { diffArrays, type StructuredPatchHunk } from "diff";

const CONTEXT = 3;
/** A shortest diff takes time by the square of its length, so only this many lines are compared at once. */
const WINDOW = 400;

interface Row {
  readonly sign: " " | "-" | "+";
  /** With its line break, if it has one. */
  readonly line: string;
}

const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Where a document starts, or an item of a List in YAML or in JSON. A fix adds and removes none. */
const PART = /(?<=\n)(?=---|[ {"-]*apiVersion"?:)/;

/** Compares part with part, which is quick, and keeps like Jobs from being taken for each other. */
function rowsOf(before: string, after: string): Row[] {
  const [old, fixed] = [before.split(PART), after.split(PART)];
  if (old.length !== fixed.length) return compare(linesOf(before), linesOf(after));
  return old.flatMap((part, index) => compare(linesOf(part), linesOf(fixed[index] ?? "")));
}

function compare(before: readonly string[], after: readonly string[]): Row[] {
  const rows: Row[] = [];
  let [from, to] = [0, 0];
  while (from < before.length || to < after.length) {
    // A window's end cuts the two texts at different places, so its second half is compared again with what follows.
    const isLast = from + WINDOW >= before.length && to + WINDOW >= after.length;
    const enough = isLast ? Infinity : from + to + WINDOW;
    const changes = diffArrays(before.slice(from, from + WINDOW), after.slice(to, to + WINDOW));
    for (const { added, removed, value } of changes) {
      const sign = added ? "+" : removed ? "-" : " ";
      for (const line of value) rows.push({ sign, line });
      if (!added) from += value.length;
      if (!removed) to += value.length;
      if (sign === " " && from + to >= enough) break;
    }
  }
  return rows;
}

export function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  const rows = rowsOf(before, after);
  const isShown = new Uint8Array(rows.length);
  rows.forEach(({ sign }, index) => {
    if (sign !== " ") isShown.fill(1, Math.max(0, index - CONTEXT), index + CONTEXT + 1);
  });
  const hunks: StructuredPatchHunk[] = [];
  let [oldStart, newStart] = [1, 1];
  rows.forEach(({ sign, line }, index) => {
    const [oldLines, newLines] = [Number(sign !== "+"), Number(sign !== "-")];
    if (isShown[index] && !isShown[index - 1]) hunks.push({ oldStart, newStart, oldLines: 0, newLines: 0, lines: [] });
    const hunk = hunks.at(-1);
    if (hunk && isShown[index]) {
      hunk.oldLines += oldLines;
      hunk.newLines += newLines;
      if (line.endsWith("\n")) hunk.lines.push(sign + line.slice(0, -1));
      else hunk.lines.push(sign + line, "\\ No newline at end of file");
    }
    oldStart += oldLines;
    newStart += newLines;
  });
  return hunks;
}
