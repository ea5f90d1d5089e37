import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, parseDocument, visit } from "yaml";
import { pointer, withPatch } from "../../src/base/patch.ts";
import { rewrite } from "../../src/yaml/edit/rewrite.ts";
import { documentsOf } from "../support/files.js";

const edit = (text, ...patch) => rewrite(documentsOf(text)[0], patch);
const add = (path, value) => ({ op: "add", path, value });
const replace = (path, value) => ({ op: "replace", path, value });
const remove = (path) => ({ op: "remove", path });
const move = (from, path) => ({ op: "move", from, path });

const EDITS = {
  "a nested field takes the file's indentation": [
    "a:\n    b:\n        c: 1\n    list:\n      - x\n",
    [add("/a/probe", { exec: { command: ["sh", "-c", "test -f /ok"] }, periodSeconds: 1 })],
    "a:\n    b:\n        c: 1\n    list:\n      - x\n    probe:\n        exec:\n            command:\n              - sh\n              - -c\n              - test -f /ok\n        periodSeconds: 1\n",
  ],
  "text that would read as something else is quoted": [
    "args:\n- a # first\n",
    ["y", "0o17", "10", "a: b", "", "--port=1"].map((value) => add("/args/-", value)),
    'args:\n- a # first\n- "y"\n- "0o17"\n- "10"\n- "a: b"\n- ""\n- --port=1\n',
  ],
  "arguments in brackets stay in brackets": [
    "args: [a, b] # c\n",
    [add("/args/-", "c"), add("/args/0", "z")],
    "args: [z, a, b, c] # c\n",
  ],
  "JSON keeps one value a line": [
    '{\n  "a": 1\n}\n',
    [add("/b", { c: ["d"] })],
    '{\n  "a": 1,\n  "b": {\n    "c": [\n      "d"\n    ]\n  }\n}\n',
  ],
  "an item goes ahead of another, with its comments and blank line": [
    "l:\n# one\n- a: 1\n\n# two\n- b: 2 # beside\n",
    [move("/l/1", "/l/0")],
    "l:\n# two\n- b: 2 # beside\n\n# one\n- a: 1\n",
  ],
  "the last item leaves an empty list, and its comment": [
    "l:\n- a # why\nb: 1\n",
    [remove("/l/0")],
    "l: []\n# why\nb: 1\n",
  ],
  "a renamed key keeps its value's text": ["a:\n  - 'x' # c\nb: 1\n", [move("/a", "/c")], "b: 1\nc:\n  - 'x' # c\n"],
  "a script keeps its header and its other lines": [
    "run: |- # script\n    trap 'touch /done' EXIT\n    work  --all\n\n    echo ok\nb: 1\n",
    [replace("/run", "work  --all\n\necho ok")],
    "run: |- # script\n    work  --all\n\n    echo ok\nb: 1\n",
  ],
  "a folded script keeps its line breaks": [
    "run: >\n  work\n  --all;\n  pkill proxy;\n  exit 0\n",
    [replace("/run", "work --all; exit 0\n")],
    "run: >\n  work\n  --all;\n  exit 0\n",
  ],
  "quoted scripts keep their quotes and escapes": [
    `- 'echo ''a''; quit'\n- "echo \\"\\u00e9\\"\\nquit\\nwork"\n`,
    [replace("/0", "echo 'a'; 'b'"), replace("/1", 'echo "é"\nwork')],
    `- 'echo ''a''; ''b'''\n- "echo \\"\\u00e9\\"\\nwork"\n`,
  ],
  "a new script is a block": ["a: 1\n", [add("/run", "one\n  two\n")], "a: 1\nrun: |\n  one\n    two\n"],
};

test.each(Object.entries(EDITS))("%s", (_, [before, patch, after]) => {
  expect(edit(before, ...patch)).toBe(after);
});

test("a key that a merge brings cannot be removed", () => {
  expect(() => edit("x: &x {a: 1}\nb:\n  <<: *x\n  c: 1\n", remove("/b/a"))).toThrow("shared through");
});

const scalar = fc.constantFrom("a", "b c", "d # e", "one\n  two\n", "it's", "", "true", 1, false, null);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, fc.array(tie("value"), { maxLength: 3 }), tie("map")),
  map: fc.dictionary(fc.constantFrom("p", "q", "r", "s/t"), tie("value"), { maxKeys: 3, noNullPrototype: true }),
}));
const step = fc.record({
  op: fc.constantFrom("add", "remove", "replace", "move"),
  at: fc.nat(99),
  to: fc.nat(99),
  value,
});

const isCollection = (it) => typeof it === "object" && it !== null;
const pathsIn = (it, path = []) =>
  isCollection(it) ? Object.keys(it).flatMap((key) => [[...path, key], ...pathsIn(it[key], [...path, key])]) : [];

/** Every place that a value can be added at. */
function freePaths(root) {
  const parents = [[], ...pathsIn(root)].map((path) => [path, path.reduce((it, key) => it[key], root)]);
  const free = parents.flatMap(([path, it]) => (isCollection(it) ? [[...path, Array.isArray(it) ? "-" : "new"]] : []));
  return [...pathsIn(root), ...free];
}

function patchFor(root, steps) {
  const patch = [];
  const pick = (paths, index) => pointer(paths[index % paths.length]);
  for (const { op, at, to, value } of steps) {
    const now = withPatch(root, patch);
    if (op === "add" || pathsIn(now).length === 0) patch.push(add(pick(freePaths(now), at), value));
    else if (op !== "move") patch.push({ op, path: pick(pathsIn(now), at), value });
    else {
      const from = pick(pathsIn(now), at);
      const path = pick(freePaths(withPatch(now, [remove(from)])), to);
      if (!path.startsWith(`${from}/`)) patch.push(move(from, path));
    }
  }
  return patch;
}

test("any patch of any layout gives the patched value, by the yaml package's reading, and keeps the comments", () => {
  const dice = fc.array(fc.nat(11), { minLength: 20, maxLength: 20 });
  const style = fc.record({
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    lineWidth: fc.constantFrom(20, 99),
  });
  const commentsIn = (text) => (text.match(/#note\d+/g) ?? []).sort();
  const root = fc.record({ p: value, q: fc.array(value, { maxLength: 3 }), r: value }, { noNullPrototype: true });
  const property = fc.property(root, fc.array(step, { maxLength: 4 }), dice, style, (before, steps, rolls, options) => {
    const document = parseDocument("");
    document.contents = document.createNode(before, { aliasDuplicateObjects: false });
    let count = 0;
    visit(document, {
      Node(key, node) {
        const roll = rolls[count++ % rolls.length];
        if (roll < 2 && node.items) node.flow = true;
        if (roll === 3 && key !== "value") node.commentBefore = `note${count}`;
        if (roll === 4 && key !== "key") node.comment = `note${count}`;
        if (roll === 5 && key !== "value") node.spaceBefore = true;
      },
    });
    const text = document.toString(options);
    fc.pre(parseDocument(text).errors.length === 0 && JSON.stringify(parse(text)) === JSON.stringify(before));
    const patch = patchFor(before, steps);
    let result;
    try {
      result = edit(text, ...patch);
    } catch (error) {
      throw new Error(`${error.message}\n${JSON.stringify(patch)}\n${text}`, { cause: error });
    }
    expect(parse(result), result).toEqual(withPatch(before, patch));
    expect(commentsIn(result)).toEqual(commentsIn(text));
    if (patch.length === 0) expect(result).toBe(text);
  });
  fc.assert(property, { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 400) });
});
