// An API server on loopback that lists and gets what it is given, and the built command pointed at it.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { onTestFinished } from "vitest";

const MAIN = join(import.meta.dirname, "../../dist/cli/main.js");
const PATH = /^\/(?:api|apis\/[^/]+)\/v1(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?$/;

export const refusal = (code, message, fields) => ({ code, body: { kind: "Status", code, message, ...fields } });

/** A file that lasts as long as the test. */
export function fileWith(contents) {
  const folder = mkdtempSync(join(tmpdir(), "live-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "file");
  writeFileSync(path, typeof contents === "string" ? contents : JSON.stringify(contents));
  return path;
}

export const kubeconfigFor = (server, user = { token: "token" }) => ({
  "current-context": "mock",
  clusters: [{ name: "mock", cluster: { server, "insecure-skip-tls-verify": true } }],
  users: [{ name: "mock", user }],
  contexts: [{ name: "mock", context: { cluster: "mock", user: "mock", namespace: "shop" } }],
});

/** Runs the command. KUBECONFIG is an empty file, so nothing can fall back to this machine's own. */
export function command(args, { input = "", env } = {}) {
  const options = { env: { ...process.env, KUBECONFIG: fileWith(""), ...env } };
  return new Promise((resolve) => {
    const child = execFile(process.execPath, [MAIN, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

function serve(objects, { resource, namespace, name, query }, pageSize) {
  const found = objects.filter(
    ({ kind, metadata }) =>
      `${kind.toLowerCase().replace(/y$/, "ie")}s` === resource &&
      (namespace === undefined || metadata.namespace === namespace),
  );
  if (name !== undefined) {
    const body = found.find(({ metadata }) => metadata.name === name);
    return body ? { body } : refusal(404, `${resource} "${name}" not found`);
  }
  const wanted = /^metadata\.name=(.*)/.exec(query.fieldSelector)?.[1];
  const all = found.filter(({ metadata }) => wanted === undefined || metadata.name === wanted);
  const start = Number(query.continue ?? 0);
  const end = start + Math.min(pageSize, query.limit);
  // As in a real list, the items have no kind.
  const items = all.slice(start, end).map(({ apiVersion, kind, ...item }) => item);
  return { body: { metadata: { continue: end < all.length ? String(end) : "" }, items } };
}

/** `intercept` may answer a request itself with `{code, headers, body}`, or with "silence". */
export async function mockApi(objects, { intercept, pageSize = Infinity } = {}) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const url = new URL(incoming.url, "http://mock");
    const [, namespace, resource, name] = (PATH.exec(url.pathname) ?? []).map(
      (part) => part && decodeURIComponent(part),
    );
    const { method, headers } = incoming;
    const body = JSON.parse((await text(incoming)) || "null");
    const query = Object.fromEntries(url.searchParams);
    const request = { method, path: url.pathname, resource, namespace, name, query, headers, body };
    requests.push(request);
    const answer = intercept?.(request) ?? serve(objects, request, pageSize);
    if (answer === "silence") return;
    response.writeHead(answer.code ?? 200, { "content-encoding": "gzip", ...answer.headers });
    response.end(gzipSync(typeof answer.body === "string" ? answer.body : JSON.stringify(answer.body)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(stop);

  const url = `http://127.0.0.1:${server.address().port}`;
  const kubeconfig = fileWith(kubeconfigFor(url));
  const run = (...args) => command([...args, "--kubeconfig", kubeconfig]);
  async function json(...args) {
    const result = await run(...args, "--format", "json");
    return { ...result, ...JSON.parse(result.stdout) };
  }
  return { url, kubeconfig, requests, run, json, stop };
}
