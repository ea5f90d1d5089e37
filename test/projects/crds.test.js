import { expect, test } from "vitest";
import { comparableObjects, differences } from "../../src/projects/render/compare.ts";
import { withoutCrds } from "../../src/projects/render/crds.ts";
import { readRendered, workloadsIn } from "../../src/projects/render/project.ts";
import { BLOCKED } from "../support/files.js";

const crd = (spec, after = "") => `kind: CustomResourceDefinition\nspec:\n  names:\n\n    kind: ${spec}\n${after}---\n`;

test("a change to a CRD's schema still shows, though it is not parsed", () => {
  const [a, again, b] = ["A", "A", "B"].map((kind) => comparableObjects(readRendered("", crd(kind, "status: {}\n"))));
  expect([differences(a, again), differences(a, b)]).toEqual([[], ["/0/spec"]]);
});

test.each(["\n", "\r\n"])("a source without its CRDs keeps the rest in place, with lines that end in %j", (end) => {
  const [before, job] = [crd("A"), BLOCKED].map((text) => text.replaceAll("\n", end));
  const result = withoutCrds(before + job);
  expect(result).not.toContain("names");
  expect([result.indexOf(job), result.split(end).length]).toEqual([before.length, (before + job).split(end).length]);
});

test.each([crd("A"), crd("&a A", "status: *a\n")])("what follows %j is read, with its own line numbers", (text) => {
  const problems = [];
  const documents = readRendered("", `${text}${BLOCKED}---\na: b: c\n`, ({ message }) => problems.push(message));
  expect(workloadsIn(documents)).toHaveLength(1);
  expect(problems).toEqual([expect.stringContaining(`in line ${(text + BLOCKED).split("\n").length + 1} `)]);
});
