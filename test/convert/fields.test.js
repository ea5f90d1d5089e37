// Plans that add and remove fields and reorder init containers, their record, and the way back.
import { expect, test } from "vitest";
import { applyPlan } from "../../src/convert/apply.ts";
import { withPatch } from "../../src/base/patch.ts";
import { templatePatch } from "../../src/convert/conversion.ts";
import { undoConversion } from "../../src/convert/undo.ts";
import { withValue } from "../../src/base/json.ts";
import { job, names, native, PRIVATE, PROXY, specOf, WORK, workloadOf } from "../support/workloads.js";

const preStop = { sleep: { seconds: 5 } };
const postStart = { exec: { command: ["true"] } };
const livenessProbe = { tcpSocket: { port: 1 } };
const add = (path, value) => ({ op: "add", path, value });
const HOOK = add(["lifecycle", "preStop"], preStop);

function convert(fields, changes) {
  const source = job([WORK, { ...PRIVATE, ...fields }]);
  const plan = { moves: [{ name: "extra", index: 1, changes }], repairs: [] };
  return { source, converted: withPatch(source, templatePatch(workloadOf(source), plan)) };
}

test.each([
  [{}, [HOOK], { lifecycle: { preStop } }],
  [{ lifecycle: {} }, [HOOK], { lifecycle: { preStop } }],
  [{ lifecycle: { postStart } }, [HOOK], { lifecycle: { postStart, preStop } }],
  [{ lifecycle: { preStop: postStart } }, [HOOK], { lifecycle: { preStop: postStart } }],
  [{}, [add(["args", "-"], "a"), add(["args", "-"], "b")], { args: ["a", "b"] }],
  [{ args: ["a", "b"] }, [add(["args", "-"], "a")], { args: ["a", "b", "a"] }],
  [
    { livenessProbe, lifecycle: { postStart, preStop } },
    [["livenessProbe"], ["lifecycle", "postStart"], ["absent"]].map((path) => ({ op: "remove", path })),
    { lifecycle: { preStop } },
  ],
])("a container with %j is changed by %j, and comes back", (fields, changes, expected) => {
  const written = structuredClone(fields);
  const { source, converted } = convert(fields, changes);
  expect(specOf(converted).initContainers).toEqual([native({ ...PRIVATE, ...expected })]);
  expect([fields, undoConversion(workloadOf(converted))]).toEqual([written, source]);
});

test("an added field that its author has changed since is kept", () => {
  const path = ["spec", "template", "spec", "initContainers", 0, "lifecycle", "preStop", "sleep", "seconds"];
  const edited = withValue(convert({}, [HOOK]).converted, path, 20);
  expect(specOf(undoConversion(workloadOf(edited))).containers[1].lifecycle.preStop.sleep.seconds).toBe(20);
});

test("a record with added fields has the keys of version 1 where its readers look for them", () => {
  const { converted } = convert({ livenessProbe }, [{ op: "remove", path: ["livenessProbe"] }, HOOK]);
  expect(JSON.parse(workloadOf(converted).podMetadata.annotations["native-sidecars/original"])).toEqual({
    version: 2,
    moved: [{ name: "extra", index: 1, livenessProbe, added: [{ path: ["lifecycle", "preStop"], value: preStop }] }],
  });
});

test("a plan gives the order of the init containers", () => {
  const source = job([PROXY, WORK], { initContainers: ["a", "b", "c"].map((name) => ({ ...PRIVATE, name })) });
  const plan = { moves: [{ name: "db", index: 0, changes: [] }], repairs: [], initOrder: ["c", "a", "db", "b"] };
  expect(names(specOf(applyPlan(workloadOf(source), plan)).initContainers)).toEqual(plan.initOrder);
});
