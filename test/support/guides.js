// Runs a guide of docs/guides as a reader would, so that editing a guide needs no test code.
//
// - In a `console` block, a line that starts with "$ " is a command, and the lines after it are all that it prints.
//   There, "…" stands for any text in a line, or alone on a line for any lines. Runs of spaces count as one.
// - A `yaml` block that starts with "# NAME.yaml" is saved under that name.
// - Any other block is not run.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";

const ROOT = join(import.meta.dirname, "../..");

/** A reader who does not yet see the output of one of these would try again, and that changes nothing. */
const ONLY_READS = /^(KUBECONFIG=\S+ )?(kubectl (get|logs)|native-sidecars (scan|why|doctor)) |--dry-run=server/;

export const readGuide = (name) => stepsOf(readFileSync(join(ROOT, "docs/guides", name), "utf8"));

/** Each step is `{command, shown}` or `{file, text}`. */
export function stepsOf(markdown) {
  return [...markdown.matchAll(/^```(\w*)\n([^]*?)^```$/gm)].flatMap(([, language, text]) => {
    const file = language === "yaml" && /^# (\S+\.yaml)\n/.exec(text)?.[1];
    if (file) return { file, text };
    if (language !== "console") return [];
    if (!text.startsWith("$ ")) throw new Error(`a console block must start with a command:\n${text}`);
    return text
      .split(/^\$ /m)
      .slice(1)
      .map((part) => /^(?<command>(?:.*\\\n)*.*)\n(?<shown>[^]*)/.exec(part).groups);
  });
}

const linesOf = (text) =>
  text
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter(Boolean);

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export function isShownBy(shown, output) {
  const pattern = linesOf(shown).map((line) =>
    line === "…" ? "(?:.*\n)*?" : `${line.split("…").map(literal).join(".*")}\n`,
  );
  const lines = linesOf(output).map((line) => `${line}\n`);
  return new RegExp(`^${pattern.join("")}$`).test(lines.join(""));
}

/** The parts of a clone that the guides use, with the built CLI on the PATH. `run` is as in test/cluster/support. */
export function openClone(run, { patienceSeconds = 0 } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "guide-"));
  for (const folder of ["examples", "manifests"]) cpSync(join(ROOT, folder), join(cwd, folder), { recursive: true });
  mkdirSync(join(cwd, "bin"));
  const cli = `#!/bin/sh\nexec "${process.execPath}" "${join(ROOT, "dist/cli/main.js")}" "$@"\n`;
  writeFileSync(join(cwd, "bin/native-sidecars"), cli, { mode: 0o755 });
  const env = { ...process.env, PATH: `${join(cwd, "bin")}:${process.env.PATH}` };
  let lastCode = 0;

  async function type({ command, shown }) {
    const deadline = Date.now() + (ONLY_READS.test(command) ? patienceSeconds * 1000 : 0);
    // The subshell hands the last exit code to `echo $?`.
    const script = `exec 2>&1; (exit ${lastCode}); ${command}`;
    for (;;) {
      const { code, stdout } = await run("bash", ["-c", script], { cwd, env });
      // Our commands exit 1 when they have found something.
      const worked = code === 0 || (code === 1 && /^(KUBECONFIG=\S+ )?native-sidecars /.test(command));
      const matches = isShownBy(shown, stdout);
      lastCode = code;
      if (worked && matches) return;
      if (Date.now() >= deadline) {
        if (!matches) expect(stdout, `$ ${command}`).toBe(shown);
        expect.fail(`$ ${command}\n${stdout}exited ${code}`);
      }
      await sleep(2000);
    }
  }

  async function follow(steps) {
    expect(steps.some(({ command }) => command)).toBe(true);
    for (const step of steps) {
      if (step.file) writeFileSync(join(cwd, step.file), step.text);
      else await type(step);
    }
  }

  return { follow, remove: () => rmSync(cwd, { recursive: true }) };
}
