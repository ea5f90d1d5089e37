import { expect, test } from "vitest";
import { checkInspectPolicy } from "../../src/commands/doctor/watcher.ts";
import { openApi } from "../../src/kube/api.ts";
import { mockApi } from "../support/mock-api.js";

const metadata = { name: "native-sidecars-inspect-only" };
const POLICY = { kind: "ValidatingAdmissionPolicy", metadata };
const binding = (action) => ({
  kind: "ValidatingAdmissionPolicyBinding",
  metadata,
  spec: { validationActions: [action] },
});
const note = (status, words) => ({ status, message: expect.stringContaining(words) });

test.each([
  ["--finish", [], []],
  ["--inspect", [], [note("error", "is not installed")]],
  ["--inspect", [POLICY, binding("Warn")], [note("error", "has no binding that denies")]],
  ["--inspect", [POLICY, binding("Deny")], [note("ok", "is installed and bound")]],
])("the inspection policy of a watcher with %s, case %#", async (flag, objects, notes) => {
  const api = await openApi({ kubeconfig: (await mockApi(objects)).kubeconfig }, 0);
  const watcher = { spec: { template: { spec: { containers: [{ args: ["watch", flag] }] } } } };
  expect(await checkInspectPolicy(api, watcher)).toMatchObject(notes);
});
