import { expect, test } from "vitest";
import { outputOf } from "../../src/projects/render/program.ts";

const FAIL = "console.error(process.argv[1]); process.exitCode = 1";

test.each([
  [
    "loading KV pairs: literal sources [a=hunter2 swordfish]: invalid literal source swordfish, expected key=value",
    /: literal sources \*\*\*, expected key=value$/,
  ],
  ['failed parsing --set data: key "swordfish" has no value', /: key \*\*\* has no value$/],
])("a password is left out of the error %s", (message, masked) => {
  expect(() => outputOf("", process.execPath, ["-e", FAIL, `Error: ${message}`])).toThrow(masked);
});
