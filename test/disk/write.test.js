import { chownSync, linkSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replaceFiles } from "../../src/disk/write.ts";
import { folderWith } from "../support/files.js";

const replacement = (file, before = "old text") => ({ file, before: Buffer.from(before), after: Buffer.from("new") });

test("a hard link sees the new text", async () => {
  const folder = folderWith({ a: "old text" });
  linkSync(join(folder, "a"), join(folder, "b"));
  expect(await replaceFiles([replacement(join(folder, "a"))])).toEqual([]);
  expect(readFileSync(join(folder, "b"), "utf8")).toBe("new");
});

// Only root can give a file away.
test.runIf(process.geteuid?.() === 0)("another user's file is written in place, and so stays theirs", async () => {
  const file = join(folderWith({ a: "old text" }), "a");
  chownSync(file, 1234, 1234);
  const { ino } = statSync(file);
  await replaceFiles([replacement(file)]);
  expect([statSync(file), readFileSync(file, "utf8")]).toMatchObject([{ ino, uid: 1234, gid: 1234 }, "new"]);
});

test("if one file has changed meanwhile, none is written", async () => {
  const folder = folderWith({ a: "old text", b: "edited" });
  const problems = await replaceFiles([replacement(join(folder, "a")), replacement(join(folder, "b"))]);
  expect(problems).toMatchObject([{ file: join(folder, "b"), message: expect.stringContaining("it changed") }]);
  expect(readFileSync(join(folder, "a"), "utf8")).toBe("old text");
});
