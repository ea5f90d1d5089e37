// The guide that needs no cluster, and the runner itself. test/cluster/guides.test.js follows all the guides.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { isShownBy, openClone, readGuide, stepsOf } from "./support/guides.js";

function run(program, args, options) {
  const { status, stdout } = spawnSync(program, args, { ...options, encoding: "utf8" });
  return { code: status, stdout };
}

async function follow(steps) {
  const clone = openClone(run);
  await clone.follow(steps).finally(clone.remove);
}

test("the guide to a repository works, as far as it needs no Helm", async () => {
  const steps = readGuide("check-a-repository.md");
  const firstWithHelm = steps.findIndex(({ command = "" }) => /--render|^helm /.test(command));
  await follow(firstWithHelm < 0 ? steps : steps.slice(0, firstWithHelm));
});

test.each([
  ["job-… done", "job-x7k2p   done\n", true],
  ["a\n…\nd", "a\nb\nc\nd\n", true],
  ["a\n…", "a\n", true],
  ["a…d", "a\nd\n", false],
  ["a", "a\nb\n", false],
  ["a.c", "abc\n", false],
  ["", "a warning\n", false],
])("%j stands for %j: %s", (shown, output, expected) => expect(isShownBy(shown, output)).toBe(expected));

test("a guide fails on other output, and on a command that fails", async () => {
  const guide = (text) => stepsOf(`\`\`\`yaml\n# a.yaml\nkey: 1\n\`\`\`\n\`\`\`console\n${text}\n\`\`\``);
  await follow(guide("$ grep key \\\n  a.yaml\nkey: 1"));
  await expect(follow(guide("$ grep key a.yaml\nkey: 2"))).rejects.toThrow("$ grep key a.yaml");
  await expect(follow(guide("$ cat missing\n…"))).rejects.toThrow("exited 1");
});
