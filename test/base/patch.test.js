import { expect, test } from "vitest";
import { PatchError, withPatch } from "../../src/base/patch.ts";

test("a value that stands in two places changes in one, and the original stays", () => {
  const shared = { name: "proxy" };
  const before = { a: [shared], b: [shared], created: new Date(0) };
  const after = withPatch(before, [{ op: "add", path: "/a/0/restartPolicy", value: "Always" }]);
  expect(after).toEqual({ ...before, a: [{ name: "proxy", restartPolicy: "Always" }] });
  expect(shared).toEqual({ name: "proxy" });
});

test("the target of a move is counted after the value has left, and the value may hold undefined", () => {
  const before = [{ image: undefined }, { list: [] }];
  expect(withPatch(before, [{ op: "move", from: "/0", path: "/0/list/-" }])).toStrictEqual([{ list: [before[0]] }]);
});

test.each([
  { op: "add", path: "/missing/key", value: 1 },
  { op: "add", path: "/list/2", value: 1 },
  { op: "add", path: "/text/key", value: 1 },
  { op: "replace", path: "/missing", value: 1 },
  { op: "remove", path: "/list/1" },
  { op: "move", from: "/missing", path: "/list/-" },
])("$op at $path is refused where there is no such place", (operation) => {
  expect(() => withPatch({ list: [0], text: "" }, [operation])).toThrow(PatchError);
});
