// A Pod's manifest has yet to meet the injectors, and an admitted Pod has met them.
import { expect, test } from "vitest";
import { validate } from "../../src/index.ts";
import { call } from "../support/admission.js";
import { pod, script, WORK } from "../support/objects.js";

const rules = ({ findings }) => findings.map(({ rule }) => rule);
const annotations = { "vault.hashicorp.com/agent-inject": "true" };

test("only a Pod's manifest is warned of the injector that it asks for", () => {
  expect(rules(validate(pod([WORK], { annotations })))).toEqual(["injected-helper"]);
  expect(rules(validate(pod([WORK], { annotations, metadata: { uid: "1" } })))).toEqual([]);
  expect(rules(call("validate", "enforce", pod([WORK], { annotations })))).toEqual([]);
});

test("nothing is said of a Pod that is not meant to end, or that the mode converts", () => {
  expect(rules(validate(pod([WORK], { annotations, restartPolicy: "Always" })))).toEqual([]);
  expect(rules(validate(pod([WORK], { annotations }), { mode: "convert-pods" }))).toEqual([]);
});

test("a quit call is stray only once no mesh can come", () => {
  const caller = script("work", "./run; curl -X POST localhost:15020/quitquitquit");
  expect(rules(validate(pod([caller])))).toEqual([]);
  expect(rules(call("validate", "enforce", pod([caller])))).toEqual(["legacy-workaround"]);
});
