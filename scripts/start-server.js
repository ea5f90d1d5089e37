// Starts the built server on free loopback ports, for the demo and the benchmarks.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

export const MAIN = join(import.meta.dirname, "../dist/cli/main.js");

/** For a server that cannot be asked which port it took. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return String(port);
}

export async function startServer(certificates, { args = [], env } = {}) {
  const flags = ["--host=127.0.0.1", "--port=0", "--health-port=0", `--cert-dir=${certificates}`];
  const child = spawn(process.execPath, [MAIN, "serve", ...flags, ...args], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  let port;
  for await (const line of createInterface(child.stdout)) {
    const entry = JSON.parse(line);
    if (entry.msg !== "listening") continue;
    ({ port } = entry);
    break;
  }
  if (!port) throw new Error("the server did not start");
  child.stdout.resume();
  const ca = readFileSync(join(certificates, "tls.crt"));

  /** Resolves to the HTTP status and the parsed answer. */
  async function post(path, body) {
    const headers = { "content-type": "application/json" };
    const [answer] = await once(
      request({ host: "127.0.0.1", port, path, method: "POST", headers, ca }).end(body),
      "response",
    );
    return { status: answer.statusCode, ...(await json(answer)) };
  }

  async function stop() {
    child.kill();
    await closed;
  }
  return { port, pid: child.pid, post, stop };
}
