import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isPair, isScalar } from "yaml";
import { readAny } from "../../src/files/yaml/document.ts";
import { endOf } from "../../src/files/yaml/locate.ts";
import { readSimple } from "../../src/files/yaml/simple.ts";

const folder = new URL("../cases/", import.meta.url);
const CASES = readdirSync(folder).map((name) => readFileSync(new URL(name, folder), "utf8"));

/** All that the rest of the program reads from a tree. */
function outline(text, { root, comments }) {
  const describe = (node) => {
    if (isPair(node)) return [describe(node.key), describe(node.value)];
    const content = isScalar(node) ? [node.type, node.source] : [node.flow === true, node.items.map(describe)];
    return [node.constructor.name, node.range[0], endOf(text, node), node.anchor, node.tag, ...content];
  };
  return JSON.stringify([describe(root), comments]);
}

/** Whether the text was simple. If so, the `yaml` package must read it too, and alike. */
function agrees(text) {
  const tree = readSimple(text);
  if (tree) expect(outline(text, tree), text).toBe(outline(text, readAny(text)));
  return tree !== undefined;
}

test("most manifests are simple, and read as the yaml package reads them", () => {
  expect(CASES.filter(agrees).length).toBeGreaterThan(CASES.length * 0.8);
});

test("a manifest with any small change is read alike, or left to the package", () => {
  const SAMPLE = `a:\n  - b: |\n      c\n\n       # d\n    e: |-\n     f\n  - |\n    g\n# h\ni: # j\n- [k, "l\\n", {m: 'n''o'}]\n- -p q:r #s\n`;
  const scrap = fc.constantFrom(
    ...[..." \n#:-,[]{}\"'\\|>&*!?%@x\té\u00a0\u2028", "", "  ", "\n\n", "\n  ", " #", ": ", "- ", "\n# x\n", "k: v\n"],
  );
  const change = fc.record({ at: fc.noBias(fc.nat()), removed: fc.nat(2), scrap });
  const manifest = fc.oneof(fc.constant(SAMPLE), fc.constantFrom(...CASES));
  const apply = (text, { at, removed, scrap }) =>
    text.slice(0, at % text.length) + scrap + text.slice((at % text.length) + removed);
  const numRuns = Number(process.env.FUZZ_RUNS ?? 3000);
  let simple = 0;
  const property = fc.property(manifest, fc.array(change, { minLength: 1, maxLength: 3 }), (text, changes) => {
    if (agrees(changes.reduce(apply, text))) simple++;
  });
  fc.assert(property, { seed: 5, numRuns });
  expect(simple).toBeGreaterThan(numRuns / 10);
});
