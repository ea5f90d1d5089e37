// Runs the programs that install-tools installs, in scratch folders.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll } from "vitest";
import { writeFiles } from "../../support/files.js";
import { tools } from "./local-cluster.js";

export const PATH = tools("kube") + delimiter + process.env.PATH;

const scratch = mkdtempSync(join(tmpdir(), "tools-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

export function folderWith(files = {}) {
  const folder = mkdtempSync(join(scratch, "case-"));
  writeFiles(folder, files);
  return folder;
}

export function run(program, args, { input, env, ...options } = {}) {
  return new Promise((done) => {
    const settings = { ...options, env: { ...process.env, PATH, ...env }, maxBuffer: Infinity };
    const child = execFile(program, args, settings, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

export async function output(program, args, options) {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(" ")}: ${code}\n${stdout}${stderr}`);
  return stdout;
}
