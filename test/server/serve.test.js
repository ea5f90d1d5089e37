// The built command, as a process.
import { spawn } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { Agent } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { client, head, job, localCertificate, review, WORK } from "./support/https.js";

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "serve-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

function launch(folder, ...args) {
  const flags = ["--port=0", "--health-port=0", "--host=127.0.0.1", `--cert-dir=${folder}`, ...args];
  const child = spawn(process.execPath, ["dist/cli/main.js", "serve", ...flags]);
  onTestFinished(() => child.kill("SIGKILL"));
  const lines = [];
  createInterface(child.stdout).on("line", (line) => lines.push(JSON.parse(line)));
  const exited = Promise.all([once(child, "close"), text(child.stderr)]).then(([[code], stderr]) => ({ code, stderr }));
  const logged = (msg) => vi.waitUntil(() => lines.find((line) => line.msg === msg), 30_000);
  return { child, lines, exited, logged };
}

async function start(folder, ...args) {
  const server = launch(folder, ...args);
  const { port, healthPort } = await server.logged("listening");
  const get = (path) => fetch(`http://127.0.0.1:${healthPort}${path}`);
  return { ...server, ...client(port, readFileSync(join(folder, "tls.crt"))), port, get };
}

test("makes a certificate once, answers on both ports, and has logged everything when it exits", async () => {
  const folder = join(newFolder(), "certs");
  const server = await start(folder);
  const made = readFileSync(join(folder, "tls.crt"), "utf8");
  expect(new X509Certificate(made).checkHost("localhost")).toBe("localhost");
  expect(statSync(join(folder, "tls.key")).mode & 0o777).toBe(0o600);
  expect([(await server.get("/healthz")).status, (await server.get("/readyz")).status]).toEqual([200, 200]);
  const metrics = await (await server.get("/metrics")).text();
  const expiry = Date.parse(new X509Certificate(made).validTo) / 1000;
  expect(metrics).toContain(`native_sidecars_certificate_expiry_timestamp_seconds ${expiry}\n`);
  expect(metrics).not.toMatch(/^native_sidecars_cluster_supported/m);

  const agent = new Agent({ keepAlive: true, maxSockets: 4 });
  await Promise.all(Array.from({ length: 200 }, () => server.post("/mutate/convert", review(), { agent })));
  server.child.kill("SIGTERM");
  expect(await server.exited).toEqual({ code: 0, stderr: "" });
  expect(server.lines.filter(({ msg }) => msg === "changed")).toHaveLength(200);
  expect(server.lines.at(-1)).toMatchObject({ level: "info", msg: "stopped" });

  await start(folder);
  expect(readFileSync(join(folder, "tls.crt"), "utf8")).toBe(made);
});

test("after SIGTERM it is not ready, but answers for as long as reviews come", async () => {
  const server = await start(newFolder(), "--drain=2");
  const agent = new Agent({ keepAlive: true });
  expect((await server.post("/prepare", review(), { agent })).headers.connection).toBe("keep-alive");
  server.child.kill("SIGTERM");
  const { time } = await server.logged("draining");
  expect((await server.get("/readyz")).status).toBe(503);
  while (Date.now() < time + 3000) {
    expect(await server.post("/prepare", review(), { agent })).toMatchObject({
      status: 200,
      headers: { connection: "close" },
    });
  }
  expect((await server.exited).code).toBe(0);
});

test("a request under way at SIGTERM is answered, and a stalled one does not prevent the exit", async () => {
  const server = await start(newFolder());
  const body = JSON.stringify(review());
  const [slow, stalled] = [await server.open(), await server.open()];
  for (const { socket } of [slow, stalled]) socket.write(head(body.length));
  await server.post("/prepare", review());
  server.child.kill("SIGTERM");
  await server.logged("draining");
  slow.socket.write(body);
  expect(await slow.closed).toContain('"allowed":true');
  expect((await server.exited).code).toBe(0);
});

test("reloads a changed certificate, and keeps the old one while the files do not match", async () => {
  const folder = newFolder();
  const server = await start(folder);
  const next = await localCertificate();
  writeFileSync(join(folder, "tls.crt"), next.cert);
  expect((await server.logged("a background task failed")).reason).toContain("key is not that of the certificate");
  expect((await server.post("/prepare", review())).status).toBe(200);
  writeFileSync(join(folder, "tls.key"), next.key);
  await vi.waitFor(() => client(server.port, next.cert).post("/prepare", review()), 30_000);
});

test("uses the config file", async () => {
  const folder = newFolder();
  writeFileSync(join(folder, "config.yaml"), "helpers:\n  - image: example.com/tunnel\n");
  const server = await start(folder, `--config=${join(folder, "config.yaml")}`);
  await server.post("/mutate/convert", review(job([WORK, { name: "a", image: "example.com/tunnel:1" }])));
  expect((await server.logged("changed")).moved).toEqual(["a"]);
});

test("what prevents a start is one line and exit code 2", async () => {
  const half = newFolder();
  writeFileSync(join(half, "tls.key"), "mine");
  const { port } = await start(newFolder());
  for (const [server, cause] of [
    [launch(half), /^native-sidecars: cannot use tls.crt and tls.key in .*ENOENT.*\n$/],
    [launch(newFolder(), `--port=${port}`), /^native-sidecars: .*EADDRINUSE.*\n$/],
    [launch(newFolder(), "--config=missing.yaml"), /^native-sidecars: .*missing.yaml.*\n$/],
    [launch(newFolder(), "--port=http"), /whole number from 0 to 65535/],
  ]) {
    expect(await server.exited).toEqual({ code: 2, stderr: expect.stringMatching(cause) });
  }
  expect(readFileSync(join(half, "tls.key"), "utf8")).toBe("mine");
});
