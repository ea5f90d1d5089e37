import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { checkDocuments } from "../../src/commands/files/check.ts";
import { decode, encode } from "../../src/disk/encoding.ts";
import { fixText } from "../../src/manifests/fix.ts";
import { documentsIn } from "../../src/manifests/documents.ts";
import { lineOf } from "../../src/yaml/locate.ts";
import { SPELLINGS } from "./spellings.js";
import { BLOCKED, CONVERTED, documentsOf, job, valuesOf } from "../support/files.js";

function read(text, source = {}) {
  const problems = [];
  const documents = [...documentsIn({ file: "a.yaml", text, found: false, ...source }, (it) => problems.push(it))];
  return { problems, workloads: documents.flatMap(({ manifests }) => manifests.map(({ workload }) => workload)) };
}

test.each(Object.entries(SPELLINGS))("reads %s", (_, [text, value]) => {
  expect(valuesOf(text)[0].a).toEqual(value);
});

describe("documents", () => {
  test.each([
    ["empty ones", "---\n---\n# only a comment\n---\na: 1\n--- # next\na: 2\n---"],
    ["end markers and directives", "%YAML 1.1\n---\na: 1\n...\n---\na: 2\n...\n"],
    ["content on the marker's line", "--- {a: 1}\n--- {a: 2}\n"],
    ["CRLF", "a: 1\r\n---\r\na: 2\r\n"],
    ["CR", "a: 1\r---\ra: 2\r"],
    ["byte order marks left by cat", "a: 1\n\uFEFF---\n\uFEFFa: 2\n"],
    ["JSON with no separator", '{"a": 1}\n{\n\t"a": 2\n}'],
    ["JSON with a separator", '{"a": 1}\n---\n{"a": 2}'],
  ])("%s", (_, text) => {
    expect(valuesOf(text)).toEqual([{ a: 1 }, { a: 2 }]);
  });

  test.each(["\n", "\r\n", "\r"])("count lines that end in %j through the whole file", (lineBreak) => {
    const [, second] = documentsOf("a: 1\n---\n\nb:\n- x\n- c: 1\n".replaceAll("\n", lineBreak));
    expect(lineOf(second, ["b", 1])).toBe(6);
  });

  test("lead through an alias and a merge to the line where a value is written", () => {
    const [document] = documentsOf("a: &a\n  p: 1\nb:\n  <<: *a\nc: *a\n");
    expect([["b", "p"], ["c", "p"], ["c"], ["b", "absent"]].map((path) => lineOf(document, path))).toEqual([
      2, 2, 5, 3,
    ]);
  });
});

describe("workloads", () => {
  const [object] = valuesOf(BLOCKED);
  const { apiVersion, kind, ...bare } = object;
  test.each([
    ["a List", { apiVersion: "v1", kind: "List", items: [{ kind: "Secret" }, null, object] }],
    ["a List in a List", { kind: "List", items: [{ kind: "List", items: [object] }] }],
    ["a JobList, whose items have no kind", { apiVersion, kind: `${kind}List`, items: [bare] }],
    ["a bare array", [object]],
  ])("are found in %s", (_, value) => {
    expect(read(JSON.stringify(value)).workloads).toMatchObject([{ kind: "Job", name: "migrate" }]);
  });

  test("with a duplicate key get a warning with both lines", () => {
    const { problems, workloads } = read(job("containers:\n- name: a\n  image: one\n  image: two\n"));
    expect(workloads[0].spec.containers[0].image).toBe("two");
    expect(problems).toMatchObject([
      { severity: "warning", line: 12, message: expect.stringContaining("lines 11 and 12") },
    ]);
  });

  test("with a field of the wrong type are read, with a warning at its line", () => {
    const { problems, workloads } = read(job("containers:\n- name: a\n  args:\n  - 60\n"));
    expect(workloads).toHaveLength(1);
    expect(problems).toMatchObject([{ severity: "warning", line: 12, message: expect.stringContaining("in quotes") }]);
  });

  test("with a misspelt kind get a warning", () => {
    expect(read(BLOCKED.replace("Job", "job")).problems).toMatchObject([{ severity: "warning", line: 2 }]);
  });

  test("whose containers are no list are an error", () => {
    expect(read(job("containers: none\n")).problems).toMatchObject([{ severity: "error", line: 9 }]);
  });

  test("keep __proto__ as a key like any other", () => {
    const [value] = valuesOf("__proto__: &p {kind: Job}\nb: {<<: {__proto__: *p}}\n");
    expect(JSON.stringify(value)).toBe('{"__proto__":{"kind":"Job"},"b":{"__proto__":{"kind":"Job"}}}');
    expect([value.kind, value.b.kind, {}.kind]).toEqual([undefined, undefined, undefined]);
  });
});

describe("a large List from kubectl", () => {
  const padded = (text) => ({ ...valuesOf(text)[0], status: { note: "x".repeat(400_000) } });
  const listOf = (text) => ({ apiVersion: "v1", items: [1, 2, 3].map(() => padded(text)), kind: "List", metadata: {} });
  const printers = {
    YAML: (list) => stringify(list, { indentSeq: false }),
    "YAML with CRLF": (list) => printers.YAML(list).replaceAll("\n", "\r\n"),
    JSON: (list) => JSON.stringify(list, null, 4),
  };

  test.each(Object.entries(printers))("in %s is read and fixed item by item", (_, print) => {
    const source = { file: "a", text: print(listOf(BLOCKED)), found: false };
    expect(documentsOf(source.text).length).toBeGreaterThanOrEqual(3);
    const lines = source.text.split("\n").flatMap((line, index) => (/name"?: "?migrate/.test(line) ? [index - 2] : []));
    const offByBrace = source.text.startsWith("{") ? 1 : 0;
    expect(
      checkDocuments(source.file, documentsIn(source, expect.unreachable), {}).map(({ line }) => line + offByBrace),
    ).toEqual(lines);
    expect(parse(fixText(source, {}, expect.unreachable).text)).toEqual(listOf(CONVERTED));
  });

  test("that was cut off is broken", () => {
    expect(read(printers.JSON(listOf(BLOCKED)).slice(0, -60)).problems).toMatchObject([{ severity: "error" }]);
  });

  test("with anchors is read whole", () => {
    const list = listOf(BLOCKED);
    const { problems, workloads } = read(printers.YAML({ ...list, items: [...list.items, list.items[0]] }));
    expect([problems, workloads.length]).toEqual([[], 4]);
  });
});

describe("broken YAML", () => {
  test.each([
    ["a: 1\nb:\n\tc: hunter2\n", 3, "tab"],
    ["a:\n  b: 1\n c: hunter2\n", 3, "indentation"],
    ["a: 1\nb: hunter2: x\n", 2, "quote a value"],
    ['a: 1\nb: "hunter2\nc: 1\nd: 2\n', 2, 'the " that opens here'],
    ['a: 1\nb: "hunter2\nc: 1\nd: "x"\n', 2, 'the " that opens here'],
    ["a: 1\nb: [hunter2, x\nc: 1\nd: 2\n", 2, "the [ that opens here"],
    ["a: 1\nb: *hunter2\n", 2, "no anchor"],
    ["a: 1\nb: |hunter2\n", 2, "unexpected text"],
    ['a: 1\nb: "\\hunter2"\n', 2, "escape"],
    ["```yaml\na: 1\n```\n", 1, "Markdown"],
    ["a: 1\nb:\u00a0hunter2\nc: 1\n", 2, "no-break space"],
    ["a: 1\nb: @hunter2\n", 2, "reserved"],
    ["a: 1\nb: &x [*x]\n", 2, "no anchor"],
    ["a: 1\n<<: hunter2\n", 2, "takes a map"],
    ["a: [p,\nq]\nb: 1\n  c: hunter2\n", 3, "indentation"],
  ])("%j is named by line and cause, and not quoted", (text, line, cause) => {
    const { problems } = read(text);
    expect(problems).toMatchObject([
      { file: "a.yaml", line, severity: "error", message: expect.stringContaining(cause) },
    ]);
    expect(problems[0].message).not.toContain("hunter2");
  });

  test("leaves the other documents readable", () => {
    const { problems, workloads } = read(`a: "open\n---\n${BLOCKED}`);
    expect([problems.length, workloads.length]).toEqual([1, 1]);
  });

  test.each([
    "name: {{ .Release.Name }}\n",
    "{{- if .Values.on }}\na: 1\n{{- end }}\n---\nb: {{ x }}\n",
    "a: 1\n{% if x %}\n",
  ])("%j is a template, said once", (text) => {
    expect(read(text).problems).toMatchObject([{ message: expect.stringContaining("render it first: helm template") }]);
  });

  test("is not called a template for the braces in an alert rule", () => {
    const { problems } = read("a: '{{ $labels.job }}'\nb: 1\nc:\n\td: 1\n");
    expect(problems[0].message).toContain("tab");
  });
});

describe("limits", () => {
  const chain = (length, next) =>
    Array.from({ length }, (_, i) => `a${i + 1}: &a${i + 1} ${next(`*a${i}`)}`).join("\n");
  test.each([
    ["an alias bomb", `a0: &a0 x\n${chain(30, (alias) => `[${Array(9).fill(alias)}]`)}`, "aliases expand"],
    [
      "a bomb of merges",
      `a0: &a0 {p: 1}\n${chain(30, (alias) => `{<<: [${Array(9).fill(alias)}]}`)}`,
      "aliases expand",
    ],
    ["many aliases of a long text", `a: &a ${"x".repeat(1e6)}\nb: [${Array(100).fill("*a")}]`, "aliases expand"],
    ["a document of too many tokens", `a: [${"b,".repeat(1.5e6)}]`, "3 million tokens"],
    ["deep brackets", "[".repeat(1e6), "nested deeper"],
    ["deep dashes", "- ".repeat(1e6), "nested deeper"],
    ["deep JSON", '{"a":'.repeat(1e5) + "1" + "}".repeat(1e5), "nested deeper"],
    ["depth through aliases", `a0: &a0 x\n${chain(300, (alias) => `[${alias}]`)}`, "nested deeper"],
  ])("refuse %s", (_, text, cause) => {
    expect(read(text).problems).toMatchObject([{ severity: "error", message: expect.stringContaining(cause) }]);
  });

  test("allow an anchor that is used a thousand times", () => {
    expect(valuesOf(`a: &a {p: 1}\nb: [${Array(1000).fill("*a")}]`)[0].b).toHaveLength(1000);
  });
});

describe("encodings", () => {
  const text = "a: é\r\n";
  const wide = Buffer.from(`\uFEFF${text}`, "utf16le");
  test.each([
    ["UTF-8", Buffer.from(text)],
    ["UTF-8 with a mark", Buffer.from(`\uFEFF${text}`)],
    ["UTF-16 LE", wide],
    ["UTF-16 BE", Buffer.from(wide).swap16()],
    ["UTF-16 with no mark", wide.subarray(2)],
    ["Latin-1", Buffer.from(text, "latin1")],
  ])("%s is read, and written back as it was", (_, bytes) => {
    expect(decode(bytes).text).toBe(text);
    expect(encode(decode(bytes))).toEqual(bytes);
  });

  test("binary data and cut-off UTF-16 are refused", () => {
    expect(() => decode(Buffer.from([31, 139, 8, 0, 0]))).toThrow("not text");
    expect(() => decode(wide.subarray(0, 5))).toThrow("half a character");
  });
});

describe("fuzzing", () => {
  const settings = { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 500) };

  test("JSON, and YAML in any style, read back as the value that was printed", () => {
    const style = fc.record({ collectionStyle: fc.constantFrom("block", "flow") });
    const property = fc.property(fc.dictionary(fc.string(), fc.jsonValue()), style, (generated, options) => {
      const json = JSON.stringify({ a: generated });
      const yaml = stringify(JSON.parse(json), { ...options, defaultStringType: "QUOTE_DOUBLE" });
      for (const text of [json, yaml]) expect(JSON.stringify(valuesOf(text)[0])).toBe(json);
    });
    fc.assert(property, settings);
  });

  test("a damaged manifest is read or refused at one of its lines, and never throws", () => {
    const junk = fc.constantFrom(
      ..."\"'[]{}:,-#&*!|>?%\t\r\n ",
      "---\n",
      "<<: ",
      "&a ",
      "*a",
      ": ",
      "- ",
      "{{",
      "\uFEFF",
    );
    const damage = fc.array(fc.tuple(fc.nat(BLOCKED.length), fc.nat(4), junk), { minLength: 1, maxLength: 6 });
    const property = fc.property(damage, (edits) => {
      const text = edits.reduce((it, [at, cut, added]) => it.slice(0, at) + added + it.slice(at + cut), BLOCKED);
      for (const { line } of read(text).problems) expect(text.split(/\r\n?|\n/)[line - 1]).toBeDefined();
    });
    fc.assert(property, settings);
  });
});
