import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { planFix } from "../../src/manifests/fix.ts";
import { withFields } from "../../src/projects/helm/fields.ts";
import { moveEdits } from "../../src/projects/helm/move.ts";
import { podListsIn } from "../../src/projects/helm/pod-lists.ts";
import { definitionsIn, linesOf } from "../../src/projects/helm/template.ts";
import { assertNotOverridden, editValues, findInValues, initKeysFor } from "../../src/projects/helm/values.ts";
import { changeOf } from "../../src/projects/render/change.ts";
import { Workspace } from "../../src/projects/render/workspace.ts";
import { applyEdits } from "../../src/base/edits.ts";
import { workloadsOf } from "../../src/workload/workload.ts";
import { HELPERS, jobTemplate, TEMPLATES } from "./charts.js";
import { BLOCKED, folderWith, PROXY, valuesOf } from "../support/files.js";

const POLICY = { op: "add", path: "/restartPolicy", value: "Always" };
const definitions = new Map(definitionsIn(linesOf(HELPERS)));

/** The last entry of `containers` that is not work. */
function traceIn(text) {
  const lines = linesOf(text);
  const lists = podListsIn(lines, definitions);
  const entry = lists.find(({ name }) => name === "containers").entries.findLast(({ head }) => !/work/.test(head.text));
  return { template: { path: "job.yaml", lines, lists, definitions }, entry };
}

function move(text, lineBreak) {
  const { template, entry } = traceIn(text);
  const moves = [{ entry, text: withFields(entry, [POLICY], definitions, lineBreak) }];
  return applyEdits(text, moveEdits(template, entry.list, moves, lineBreak));
}

describe.each(["\n", "\r\n", "\r"])("with lines that end in %j", (lineBreak) => {
  test.each(Object.entries(TEMPLATES))("a container moves with %s", (_, texts) => {
    const [before, after] = texts.map((lines) => jobTemplate(lines).replaceAll("\n", lineBreak));
    expect(move(before, lineBreak)).toBe(after);
  });
});

test("an action may hold braces, and run over several lines", () => {
  const lines = linesOf('{{- if or\n  .a (eq .b "}}")\n}}\nx: 1\n{{/* {{ end }} */}}\n{{- end }}\n');
  expect(lines.map(({ role, blocks }) => [role, blocks.length])).toEqual([
    ["control", 0],
    ["content", 1],
    ["comment", 1],
    ["control", 0],
  ]);
});

describe("fields inside a container", () => {
  const edit = (lines, ...patch) => withFields(traceIn(`containers:\n${lines}`).entry, patch, definitions, "\n");
  const ARGS = "- name: db\n  args:\n  {{- range .flags }}\n  - {{ . }}\n  {{- end }}\n  - {{ .instance }}\n";

  test("are changed around the actions", () => {
    const probe = { op: "add", path: "/startupProbe", value: { tcpSocket: { port: 1 } } };
    expect(edit(ARGS, { op: "add", path: "/args/-", value: "--health-check" }, probe)).toBe(
      `${ARGS}  - --health-check\n  startupProbe:\n    tcpSocket:\n      port: 1\n`,
    );
  });

  test("may be added, and then added to", () => {
    const [first, second] = [{ name: "A" }, { name: "B" }];
    expect(edit(ARGS, { op: "add", path: "/env", value: [first] }, { op: "add", path: "/env/-", value: second })).toBe(
      `${ARGS}  env:\n    - name: A\n    - name: B\n`,
    );
  });

  test("are not changed if an action would be lost", () => {
    expect(() => edit(ARGS, { op: "replace", path: "/args/1", value: "x" })).toThrow("holds a template action");
  });
});

describe("a container from values", () => {
  const change = changeOf(planFix(workloadsOf(valuesOf(BLOCKED)[0])[0], "", {}));
  const trace = traceIn(
    jobTemplate(`
initContainers:
{{- toYaml .Values.initContainers | nindent 6 }}
{{- tpl .Values.job.extraInitContainers . | nindent 6 }}
containers:
{{- tpl .Values.job.extra . | nindent 6 }}
`),
  );

  describe("in a chart's own values", () => {
    const moving = (files) => {
      const folder = join(
        folderWith({ "Chart.yaml": "", "charts/db/values.yaml": "extra: []\n", ...files }),
        "charts/db",
      );
      const from = { file: join(folder, "values.yaml"), path: ["extra"] };
      return () => assertNotOverridden([{ folder, values: [], dependencies: [] }], new Workspace(), from, ["init"]);
    };

    test.each([
      ["charts/db/values-prod.yaml", "extra: []\n", "extra"],
      ["charts/db/prod-values.yml", "init:\n", "init"],
      ["values.yaml", "db: {extra: []}\n", "db.extra"],
    ])("stays if %s overrides one of the two lists", (name, text, key) => {
      expect(moving({ [name]: text })).toThrow(`${name}" overrides ${key},`);
    });

    test("moves if other files override both lists or neither", () => {
      expect(
        moving({ "charts/db/values-prod.yaml": "{extra: [], init: []}\n", "values.yaml": "extra: []\n" }),
      ).not.toThrow();
    });
  });

  test("moves from one text to another, under the nearest key", () => {
    const other = `web:\n  extra: [{name: db, image: x}]\n`;
    const folder = folderWith({
      "values.yaml": `${other}job:\n  extra: |\n    - name: db # why\n      image: ${PROXY}\n`,
    });
    const workspace = new Workspace();
    const list = findInValues({ folder, values: [] }, workspace, "db", [], trace);
    expect(list).toEqual({ file: join(folder, "values.yaml"), path: ["job", "extra"] });
    const [nearest] = initKeysFor(list, [], trace);
    expect(editValues(workspace, list, "db", change, nearest)).toBe(
      `${other}job:\n  extra: ""\n  extraInitContainers: |\n    - name: db # why\n      image: ${PROXY}\n      restartPolicy: Always\n`,
    );
  });
});
