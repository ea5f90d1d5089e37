// Runs the programs of a built tree: this one, or a release.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";

export const HEAD = join(import.meta.dirname, "../../..");

const mainOf = (root) => join(root, "dist/cli/main.js");

export const run = (root, args) =>
  new Promise((resolve) => {
    execFile(process.execPath, [mainOf(root), ...args], { maxBuffer: Infinity }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });

export async function json(root, args, format = "json") {
  const { stdout, stderr } = await run(root, [...args, "--format", format]);
  if (!stdout) throw new Error(`${args[0]} printed nothing: ${stderr}`);
  return JSON.parse(stdout);
}

export async function commandsOf(root) {
  const { stdout } = await run(root, ["--help"]);
  return stdout.match(/(?<=^ {2})[a-z]+(?= \[options\])/gm);
}

export const serve = (root, args = [], options) => start(root, ["serve", "--port=0", ...args], "listening", options);

export const watch = (root, args) => start(root, ["watch", ...args], "watching");

/** Runs a command until the test ends, and resolves to its ports once it has logged `readyMessage`. */
async function start(root, args, readyMessage, { nodeArgs = [], env } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "release-"));
  const child = spawn(process.execPath, [...nodeArgs, mainOf(root), ...args, "--host=127.0.0.1", "--health-port=0"], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await closed;
    rmSync(cwd, { recursive: true });
  });
  for await (const line of createInterface(child.stdout)) {
    const { msg, port, healthPort } = JSON.parse(line);
    if (msg !== readyMessage) continue;
    setImmediate(() => child.stdout.resume());
    return { port, healthPort, certificates: join(cwd, "certs") };
  }
  throw new Error(`${args[0]} did not start`);
}
