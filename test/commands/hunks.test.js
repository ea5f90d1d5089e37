import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { applyPatch, structuredPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDiff } from "../../src/commands/formats/diff.ts";
import { hunksOf } from "../../src/commands/formats/hunks.ts";
import { UTF_8 } from "../../src/disk/encoding.ts";
import { SEEDED } from "../support/arbitraries.js";
import { BLOCKED, CONVERTED, folderWith } from "../support/files.js";

const changedLines = (hunks) => hunks.flatMap(({ lines }) => lines).filter((line) => /^[+-]/.test(line)).length;
const jobs = (text, count) => Array(count).fill(text).join("---\n");
const numbered = (word, count) => Array.from({ length: count }, (_, i) => `${word}${i}\n`).join("");

test("the hunks lead from any text to any other", () => {
  const run = fc.tuple(
    fc.constantFrom("a\n", "b\n", "c\r\n", "a\nb\n", "---\n", "\n", "d"),
    fc.constantFrom(1, 2, 7, 250),
  );
  const text = fc.array(run, { maxLength: 6 }).map((runs) => runs.map(([it, count]) => it.repeat(count)).join(""));
  const leads = (before, after) =>
    applyPatch(before, { hunks: hunksOf(before, after) }, { autoConvertLineEndings: false }) === after;
  fc.assert(fc.property(text, text, leads), { ...SEEDED, numRuns: SEEDED.numRuns / 10 });
});

test("a short file gets the library's hunks", () => {
  const [before, after] = [jobs(BLOCKED, 3).trimEnd(), jobs(CONVERTED, 3).trimEnd()];
  expect(hunksOf(before, after)).toEqual(structuredPatch("", "", before, after, "", "", { context: 3 }).hunks);
});

test("a long file's diff holds no more than what changed", () => {
  const one = changedLines(hunksOf(BLOCKED, CONVERTED));
  expect(changedLines(hunksOf(jobs(BLOCKED, 300), jobs(CONVERTED, 300)))).toBe(one * 300);
  const list = (text) => `kind: List\nitems:\n${`- ${text.trimEnd().replaceAll("\n", "\n  ")}\n`.repeat(300)}`;
  expect(changedLines(hunksOf(list(BLOCKED), list(CONVERTED)))).toBe(one * 300);
  const same = numbered("same", 2000);
  expect(changedLines(hunksOf(numbered("a", 900) + same, numbered("b", 900) + same))).toBe(1800);
});

test.for([
  ["git", ["apply"]],
  ["patch", ["-p1", "--fuzz=0"]],
])("%s applies the diff of a long file", ([program, args], { skip }) => {
  skip(spawnSync(program, ["--version"]).error !== undefined, `${program} is not installed`);
  const [text, fixed] = [BLOCKED, CONVERTED].map((it) => jobs(it, 100).trimEnd());
  const cwd = folderWith({ "a.yaml": text });
  const input = formatDiff({ file: "a.yaml", text, encoding: UTF_8 }, fixed);
  expect(spawnSync(program, args, { cwd, input }).status).toBe(0);
  expect(readFileSync(join(cwd, "a.yaml"), "utf8")).toBe(fixed);
});
