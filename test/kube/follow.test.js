// The real client and its watches, against a server whose every answer the test gives.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { openApi } from "../../src/kube/api.ts";
import { follow } from "../../src/kube/follow.ts";
import { fileWith, kubeconfigFor } from "../support/mock-api.js";

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });
const pod = (name, resourceVersion) => ({ metadata: { namespace: "shop", name, resourceVersion }, future: name });

async function start() {
  const calls = [];
  const server = createServer((request, response) => calls.push({ request, response }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(stop);

  async function next() {
    await eventually(() => expect(calls).not.toEqual([]));
    const { request, response } = calls.shift();
    return {
      request,
      response,
      query: Object.fromEntries(new URL(request.url, "http://mock").searchParams),
      page: (items, metadata) => response.end(JSON.stringify({ items, metadata })),
      emit: (type, object) => response.write(`${JSON.stringify({ type, object })}\n`),
    };
  }
  const api = await openApi({ kubeconfig: fileWith(kubeconfigFor(`http://127.0.0.1:${port}`)) }, 30);
  return { api, next, stop, restart: () => server.listen(port, "127.0.0.1") };
}

/** Follows Pods, through a first list of `a` and `b` at version 10, and into the first watch. */
async function following(keep = ({ future }) => future) {
  const server = await start();
  const [changes, errors, stopped] = [[], [], new AbortController()];
  onTestFinished(() => stopped.abort());
  const { items, synced } = follow(server.api, "Pod", {
    selectors: { labelSelector: "ours" },
    keep,
    onChange: (key, kept) => changes.push([key, kept]),
    onError: (error) => errors.push(error.message),
    signal: stopped.signal,
  });
  (await server.next()).page([pod("a", "1")], { resourceVersion: "10", continue: "b" });
  const last = await server.next();
  expect(await Promise.race([synced, "not yet"])).toBe("not yet");
  last.page([pod("b", "2")], { resourceVersion: "11" });
  await synced;
  return { ...server, changes, errors, stopped, held: () => [...items.values()], watch: await server.next() };
}

test("a call carries the credentials, the kind of patch and the body", async () => {
  const { api, next } = await start();
  const sent = api.send({ method: "PATCH", path: "/a", patch: "merge", body: { b: 1 } });
  const { request, response } = await next();
  expect(request.headers).toMatchObject({
    authorization: "Bearer token",
    "content-type": "application/merge-patch+json",
  });
  response.end(JSON.stringify(await json(request)));
  expect((await sent).body).toEqual({ b: 1 });
});

test("the client tells the time by the API server's clock", async () => {
  const { api, next } = await start();
  const sent = api.send({ path: "/version" });
  (await next()).response.setHeader("date", "Mon, 01 Jan 2001 00:00:00 GMT").end("{}");
  await sent;
  expect(new Date(api.now()).toISOString()).toMatch(/^2001-01-01T00:/);
});

test("a watch starts where the list did, keeps unknown fields, goes on from a bookmark, and ends with its signal", async () => {
  const { watch, next, held, errors, stopped } = await following();
  expect(watch.query).toMatchObject({ watch: "true", resourceVersion: "10", labelSelector: "ours" });
  watch.emit("ADDED", pod("c", "12"));
  watch.emit("DELETED", pod("a", "13"));
  watch.emit("BOOKMARK", { metadata: { resourceVersion: "20" } });
  watch.response.end();
  const second = await next();
  expect([second.query.resourceVersion, held(), errors]).toEqual(["20", ["b", "c"], []]);
  second.response.flushHeaders();
  stopped.abort();
  await once(second.response, "close");
});

test.each([
  ["an event", ({ emit }) => emit("ERROR", { kind: "Status", code: 410 })],
  ["a status", ({ response }) => response.writeHead(410).end()],
])("410 as %s brings a list, which finds what was missed", async (_name, expire) => {
  const { watch, next, changes, errors } = await following();
  expire(watch);
  (await next()).page([pod("b", "2"), pod("c", "30")], { resourceVersion: "31" });
  expect((await next()).query.resourceVersion).toBe("31");
  expect(changes.slice(2)).toEqual([
    ["shop/c", "c"],
    ["shop/a", undefined],
  ]);
  expect(errors).toEqual([]);
});

test("across a restart of the API server it keeps what it has, and goes on from the last whole event", async () => {
  const { watch, next, held, errors, stop, restart } = await following();
  watch.emit("ADDED", pod("c", "12"));
  watch.response.write('{"type": "ADDED", "object": {"metadata": {"resourceVersion": "13"');
  await eventually(() => expect(held()).toContain("c"));
  await stop();
  await eventually(() => expect(errors.join()).toContain("cannot reach the cluster"));
  restart();
  expect([(await next()).query.resourceVersion, held()]).toEqual(["12", ["a", "b", "c"]]);
});

test("an object that the caller fails on is reported, and one that it does not want is not held", async () => {
  const { watch, held, errors } = await following(({ future }) => {
    if (future === "a") throw new Error("too large");
    return future === "b" ? undefined : future;
  });
  watch.emit("ADDED", pod("c", "12"));
  await eventually(() => expect([held(), errors]).toEqual([["c"], ["too large"]]));
});
