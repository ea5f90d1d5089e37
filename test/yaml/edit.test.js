import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, parseDocument, visit } from "yaml";
import { planPatch } from "../../src/convert/patch.ts";
import { rewrite } from "../../src/yaml/edit/rewrite.ts";
import { documentsOf } from "../support/files.js";

/** Rewrites a Pod spec: `moves` and `repairs` name containers, which lose their `sidecar` and `livenessProbe`. */
function convert(text, moves, repairs = []) {
  const [document] = documentsOf(text);
  const step = (list) => (name) => ({
    name,
    index: document.value[list].findIndex((container) => container.name === name),
    changes: ["sidecar", "livenessProbe"].map((field) => ({ op: "remove", path: [field] })),
  });
  const plan = { moves: moves.map(step("containers")), repairs: repairs.map(step("initContainers")) };
  const patch = planPatch({ path: [], spec: document.value }, plan);
  return rewrite(document, JSON.parse(JSON.stringify(patch).replaceAll("/spec/", "/")));
}

function planned(spec, moves, repairs) {
  const native = ({ sidecar, livenessProbe, ...rest }) => ({ ...rest, restartPolicy: "Always" });
  return {
    ...spec,
    initContainers: [
      ...(spec.initContainers ?? []).map((it) => (repairs.includes(it.name) ? native(it) : it)),
      ...moves.map((name) => native(spec.containers.find((it) => it.name === name))),
    ],
    containers: spec.containers.filter(({ name }) => !moves.includes(name)),
  };
}

const MOVES = {
  "comments travel with their container": [
    `# the Pod
containers:
  # the work
  - name: work
    # of the work
  # the proxy
  - name: db   # beside
    image: 'p'
    # below
volumes: []
`,
    `initContainers:
  # the proxy
  - name: db   # beside
    image: 'p'
    restartPolicy: Always
    # below
# the Pod
containers:
  # the work
  - name: work
    # of the work
volumes: []
`,
  ],
  "lines that were commented out in the first column stay with their container": [
    "containers:\n- name: work\n#  env: []\n- name: db\n#   args: []\n# volumes: []\n",
    "initContainers:\n- name: db\n  restartPolicy: Always\n#   args: []\ncontainers:\n- name: work\n#  env: []\n# volumes: []\n",
  ],
  "a comment in brackets that give way stays": [
    "initContainers: [\n  # none yet\n]\ncontainers:\n- name: work\n- name: db\n",
    "initContainers:\n# none yet\n- name: db\n  restartPolicy: Always\ncontainers:\n- name: work\n",
  ],
  "a blank line travels too": [
    "containers:\n- name: work\n\n- name: db\n\nvolumes: []\n",
    "initContainers:\n- name: db\n  restartPolicy: Always\n\ncontainers:\n- name: work\n\nvolumes: []\n",
  ],
  "it takes the indentation of the list that it joins": [
    "containers:\n    -   name: db\n        args:\n        - |\n          # a\n\n          b\n    -   name: work\ninitContainers:\n- name: first\n",
    "containers:\n    -   name: work\ninitContainers:\n- name: first\n-   name: db\n    restartPolicy: Always\n    args:\n    - |\n      # a\n\n      b\n",
  ],
  "CRLF, and no line break at the end": [
    "containers:\r\n- name: work\r\n- name: db",
    "initContainers:\r\n- name: db\r\n  restartPolicy: Always\r\ncontainers:\r\n- name: work",
  ],
  "an empty list gives way": [
    "initContainers: [] # none\ncontainers:\n- name: work\n- name: db\n",
    "initContainers: # none\n- name: db\n  restartPolicy: Always\ncontainers:\n- name: work\n",
  ],
  "a dropped probe leaves its comments": [
    "containers:\n- name: work\n- livenessProbe: # dies\n    exec: {} # with the work\n  name: db\n",
    "initContainers:\n- # dies\n  # with the work\n  name: db\n  restartPolicy: Always\ncontainers:\n- name: work\n",
  ],
  "a policy in the wrong place is kept": [
    'containers:\n- name: work\n- restartPolicy: "Always" # native\n  name: db\n  sidecar: true\n',
    'initContainers:\n- restartPolicy: "Always" # native\n  name: db\ncontainers:\n- name: work\n',
  ],
  "flow style": [
    "containers: [{name: work}, {name: db, image: p, args: []}]\n",
    "initContainers: [{name: db, image: p, restartPolicy: Always, args: []}]\ncontainers: [{name: work}]\n",
  ],
  "JSON stays JSON": [
    '{\n\t"containers": [\n\t\t{\n\t\t\t"name": "work"\n\t\t},\n\t\t{\n\t\t\t"name": "db",\n\t\t\t"args": []\n\t\t}\n\t]\n}',
    '{\n\t"initContainers": [\n\t\t{\n\t\t\t"name": "db",\n\t\t\t"restartPolicy": "Always",\n\t\t\t"args": []\n\t\t}\n\t],\n\t"containers": [\n\t\t{\n\t\t\t"name": "work"\n\t\t}\n\t]\n}',
  ],
  "a new list follows the anchor that it needs": [
    "containers:\n- name: work\n  env: &env []\n- name: db\n  env: *env\n",
    "containers:\n- name: work\n  env: &env []\ninitContainers:\n- name: db\n  restartPolicy: Always\n  env: *env\n",
  ],
  "a merged container gets a policy of its own": [
    "x: &base {name: db, restartPolicy: always}\ncontainers:\n- name: work\n- <<: *base\n",
    "x: &base {name: db, restartPolicy: always}\ninitContainers:\n- <<: *base\n  restartPolicy: Always\ncontainers:\n- name: work\n",
  ],
  "under-indented quotes and brackets": [
    "containers:\n- name: work\n- name: db\n  args: ['\n    a\n  ',\nb\n]\n",
    "initContainers:\n- name: db\n  restartPolicy: Always\n  args: ['\n    a\n  ',\nb\n]\ncontainers:\n- name: work\n",
  ],
};

test.each(Object.entries(MOVES))("%s", (_, [before, after]) => {
  expect(convert(before, ["db"])).toBe(after);
});

test.each([
  ["image: p", "image: p\n  restartPolicy: Always"],
  ["restartPolicy: 'always' # why", "restartPolicy: 'Always' # why"],
  ["restartPolicy: # why", "restartPolicy: Always # why"],
  ["sidecar: true", "restartPolicy: Always"],
])("an init container with %j is repaired in place", (before, after) => {
  const spec = (field) => `initContainers:\n- name: db\n  ${field}\ncontainers:\n- name: work\n`;
  expect(convert(spec(before), [], ["db"])).toBe(spec(after));
});

describe("refuses", () => {
  test.each([
    ["a container that is an alias", "x: &db {name: db}\ncontainers:\n- name: work\n- *db\n", "shared through"],
    ["a container that is used elsewhere", "containers:\n- name: work\n- &db\n  name: db\nx: *db\n", "shared through"],
    ["a list that is used elsewhere", "containers: &all\n- name: work\n- name: db\nx: *all\n", "shared through"],
    [
      "a key that U+2028 hides in a comment",
      "containers:\n- name: work\n- name: db # c\u2028  tty: true\n  sidecar: true\ninitContainers:\n  - name: a\n",
      "U+2028",
    ],
    ["a merged list", "<<: {containers: [{name: work}, {name: db}]}\n", "shared through"],
    [
      "a shared initContainers",
      "x: &i []\ninitContainers: *i\ncontainers: [{name: work}, {name: db}]\n",
      "shared through",
    ],
    [
      "a move ahead of an anchor",
      "initContainers:\n- name: first\ncontainers:\n- name: work\n  env: &env []\n- name: db\n  env: *env\n",
      "ahead of its anchor",
    ],
    [
      "a move that gives an alias another anchor of the same name",
      "x: &v 1\ninitContainers: []\ncontainers:\n- name: work\n  image: &v w\n- name: db\n  image: *v\n",
      "would change",
    ],
  ])("%s", (_, text, reason) => {
    expect(() => convert(text, ["db"])).toThrow(reason);
  });
});

describe("fuzzing", () => {
  const optional = { requiredKeys: [] };
  const fields = fc.record(
    {
      image: fc.constantFrom("a:1", "b # c"),
      args: fc.constantFrom([], ["x", "y, z"], ["one\n# two\n\n  three\n"]),
      env: fc.constant([{ name: "A", value: "b" }]),
      restartPolicy: fc.constantFrom("Always", "always", null),
      sidecar: fc.constant(true),
      livenessProbe: fc.constant({ exec: { command: ["cat", "/alive"] } }),
    },
    optional,
  );
  const container = fc.record({ fields, nameLast: fc.boolean(), chosen: fc.boolean() });
  const sample = fc.record({
    init: fc.option(fc.array(container, { maxLength: 2 }), { nil: undefined, freq: 2 }),
    regular: fc.array(container, { minLength: 2, maxLength: 4 }),
    initLast: fc.boolean(),
    reverse: fc.boolean(),
  });

  function specOf({ init, regular, initLast, reverse }) {
    const named = (prefix) => (it, index) =>
      it.nameLast ? { ...it.fields, name: prefix + index } : { name: prefix + index, ...it.fields };
    const chosen = (list, prefix) => list.flatMap((it, index) => (it.chosen ? [prefix + index] : []));
    const lists = [{ initContainers: init?.map(named("i")) }, { containers: regular.map(named("c")) }];
    const moves = chosen(regular, "c").slice(0, regular.length - 1);
    fc.pre(moves.length > 0);
    const spec = JSON.parse(JSON.stringify(Object.assign({}, ...(initLast ? lists.reverse() : lists))));
    return { spec, moves: reverse ? moves.reverse() : moves, repairs: chosen(init ?? [], "i") };
  }

  const settings = { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 400) };
  const commentsIn = (text) => (text.match(/#note\d+/g) ?? []).sort();

  test("any mix of styles and comments is edited to the planned object, by the yaml package's reading", () => {
    const layout = fc.record({
      dice: fc.array(fc.nat(11), { minLength: 40, maxLength: 40 }),
      indent: fc.constantFrom(2, 4),
      indentSeq: fc.boolean(),
      lineWidth: fc.constantFrom(30, 200),
      trailingComma: fc.boolean(),
      lineBreak: fc.constantFrom("\n", "\r\n"),
    });
    const property = fc.property(sample, layout, (generated, { dice, lineBreak, ...options }) => {
      const { spec, moves, repairs } = specOf(generated);
      const document = parseDocument("");
      document.contents = document.createNode(spec);
      let count = 0;
      visit(document, {
        Node(key, node) {
          const roll = dice[count++ % dice.length];
          if (roll < 3 && node.items) node.flow = true;
          if (roll === 3 && key !== "value") node.commentBefore = `note${count}`;
          if (roll === 4 && key !== "key") node.comment = `note${count}`;
          if (roll === 5 && key !== "value") node.spaceBefore = true;
        },
      });
      const text = document.toString(options).replaceAll("\n", lineBreak);
      // The package cannot read every layout that it prints.
      fc.pre(parseDocument(text).errors.length === 0 && JSON.stringify(parse(text)) === JSON.stringify(spec));
      let result;
      try {
        result = convert(text, moves, repairs);
      } catch (error) {
        throw new Error(`${error.message}\n${moves}\n${text}`, { cause: error });
      }
      expect(parse(result), text).toEqual(planned(spec, moves, repairs));
      expect(commentsIn(result)).toEqual(commentsIn(text));
      expect(result.replaceAll(lineBreak, "")).not.toMatch(/[\r\n]/);
    });
    fc.assert(property, settings);
  });

  test("JSON stays JSON at any indentation", () => {
    const property = fc.property(sample, fc.constantFrom(0, 2, "\t"), (generated, indent) => {
      const { spec, moves, repairs } = specOf(generated);
      const result = convert(JSON.stringify(spec, null, indent), moves, repairs);
      expect(JSON.parse(result)).toEqual(planned(spec, moves, repairs));
      if (indent) expect(result).toBe(JSON.stringify(JSON.parse(result), null, indent));
    });
    fc.assert(property, settings);
  });
});
