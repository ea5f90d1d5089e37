import { once } from "node:events";
import { connect } from "node:net";
import jsonPatch from "fast-json-patch";
import { describe, expect, test, vi } from "vitest";
import { LIMITS } from "../../src/server/limits.ts";
import { MODES } from "../../src/workload/mode.ts";
import { startApp } from "./support/app.js";
import { head, HELPER, job, review, WORK } from "./support/https.js";

const patchOf = ({ body }) => JSON.parse(Buffer.from(body.response.patch, "base64").toString());

async function expectServing(app) {
  const { status, body } = await app.post("/mutate/convert", review());
  expect({ status, ...body.response }).toMatchObject({ status: 200, allowed: true, patchType: "JSONPatch" });
}

describe("reviews", () => {
  test("the path chooses the pass and the mode", async () => {
    const app = await startApp();
    const answers = {};
    for (const path of [...MODES.flatMap((mode) => [`/mutate/${mode}`, `/validate/${mode}`]), "/prepare"]) {
      const { response } = (await app.post(`${path}?timeout=3s`, review())).body;
      expect(response.uid).toBe("review-1");
      if (response.patch || !response.allowed) answers[path] = response.allowed ? "changed" : "rejected";
    }
    expect(answers).toEqual({ "/mutate/convert": "changed", "/validate/enforce": "rejected" });
  });

  test("a large review that follows a large answer at once is answered on the same connection", async () => {
    const app = await startApp();
    const helpers = Array.from({ length: 200 }, (_, index) => ({ ...HELPER, name: `helper-${index}` }));
    const body = JSON.stringify(review(job([WORK, ...helpers]), { padding: "x".repeat(200_000) }));
    const { socket, received, closed } = await app.open();
    for (let count = 0; count < 6; count++) socket.write(head(body.length) + body);
    socket.end();
    await closed;
    expect(received().match(/"patchType"/g)).toHaveLength(6);
  });

  test("another kind or operation is admitted untouched", async () => {
    const app = await startApp();
    const secret = review({ apiVersion: "v1", kind: "Secret", metadata: { name: "a" } });
    for (const body of [secret, review(job(), { operation: "DELETE", object: null, oldObject: job() })]) {
      expect((await app.post("/mutate/convert", body)).body.response).toEqual({ uid: "review-1", allowed: true });
    }
  });

  test("__proto__ and constructor are keys like any other", async () => {
    const app = await startApp();
    const odd = '"__proto__":{"polluted":true},"constructor":{"prototype":{"polluted":true}}';
    const text = JSON.stringify(review()).replace('"name":"proxy"', `$&,${odd}`);
    const answer = await app.post("/mutate/convert", text);
    const { newDocument } = jsonPatch.applyPatch(JSON.parse(text).request.object, patchOf(answer));
    expect(JSON.stringify(newDocument.spec.template.spec.initContainers)).toContain(odd);
    expect({}.polluted).toBeUndefined();
  });

  test("an object with 50,000 env entries, sent twice, is within the limit on values", async () => {
    const app = await startApp();
    const env = Array.from({ length: 50_000 }, (_, index) => ({ name: `SETTING_${index}`, value: "a".repeat(20) }));
    const large = job([{ ...WORK, env }, HELPER]);
    const answer = await app.post("/mutate/convert", review(large, { oldObject: large }));
    expect(JSON.stringify(patchOf(answer))).toContain("Always");
  });

  test("a 3 MB object, sent twice as in an update, is converted", async () => {
    const app = await startApp();
    const large = job([{ ...WORK, env: [{ name: "DATA", value: '[{"é\\'.repeat(375_000) }] }, HELPER]);
    const answer = await app.post("/mutate/convert", review(large, { oldObject: large }));
    expect(JSON.stringify(patchOf(answer))).toContain("Always");
  });
});

describe("bad input gets a clear refusal, and the server goes on", () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  const overLimit = " ".repeat(LIMITS.bodyBytes + 1);

  test.each([
    ["broken JSON", '{"a": "hunter2" x', {}, 400, /^the body is not valid JSON at position 16$/],
    ["text that the parser would quote", "hunter2", {}, 400, /^the body is not valid JSON$/],
    ["no body", "", {}, 400, /not valid JSON/],
    ["null", "null", {}, 400, /not a valid AdmissionReview/],
    ["no request", { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview" }, {}, 400, /request must be/],
    ["a uid that is a number", review(job(), { uid: 7 }), {}, 400, /request\.uid must be a string/],
    ["containers that are no list", review(job("hunter2")), {}, 400, /containers must be a list/],
    ["a wrong content type", review(), { "content-type": "text/plain" }, 415, /must be application\/json/],
    ["a declared length over the limit", overLimit, {}, 413, /limit of 7340032 bytes/],
    ["chunks over the limit", overLimit, { "transfer-encoding": "chunked" }, 413, /limit of 7340032/],
    ["nesting over the limit", nested(LIMITS.depth + 1), {}, 400, /deeper than 10000 levels/],
    ["millions of values", `[${"{},".repeat(2_000_000)}0]`, {}, 400, /more than 500000 values/],
    ["megabytes of nesting", nested(3_000_000), {}, 400, /deeper than 10000 levels/],
  ])("%s", async (_name, body, headers, status, message) => {
    const app = await startApp();
    const answer = await app.post("/mutate/convert", body, { headers });
    expect(answer).toMatchObject({ status, body: { message: expect.stringMatching(message) } });
    expect(JSON.stringify([answer, app.lines])).not.toContain("hunter2");
    expect(await app.metrics()).toContain(`native_sidecars_refused_requests_total{code="${status}"} 1`);
    await expectServing(app);
  });

  test("a length over the limit is refused before any of the body is sent", async () => {
    const { socket, received } = await (await startApp()).open();
    socket.write(head(LIMITS.bodyBytes + 1));
    await vi.waitFor(() => expect(received()).toMatch(/^HTTP\/1.1 413.*7340032 bytes"}$/s), 5000);
  });

  test("an unknown mode or method is told the right ones", async () => {
    const app = await startApp();
    for (const answer of [await app.post("/mutate/on", review()), await app.post("/prepare", "", { method: "GET" })]) {
      expect(answer).toMatchObject({ status: 404, body: { message: expect.stringMatching(/POST .*convert-pods/) } });
    }
  });

  test("nesting within the limit is admitted", async () => {
    const app = await startApp();
    const text = JSON.stringify(review()).replace('"name":"proxy"', `$&,"deep":${nested(LIMITS.depth - 20)}`);
    expect(await app.post("/mutate/convert", text)).toMatchObject({ body: { response: { allowed: true } } });
  });

  test("a fault in the server is logged, and not shown to the caller", async () => {
    const app = await startApp({ decide: () => JSON.parse("fault") });
    expect(await app.post("/prepare", review())).toMatchObject({
      status: 500,
      body: { message: expect.stringMatching(/^internal error/) },
    });
    expect(app.lines).toMatchObject([{ err: { type: "SyntaxError" } }]);
  });
});

describe("connections", () => {
  const body = JSON.stringify(review());

  test("stalled ones hold up no review", async () => {
    const app = await startApp({ limits: { requestMs: 60_000 } });
    const stalled = await Promise.all(Array.from({ length: 100 }, app.open));
    stalled.forEach(({ socket }, index) => socket.write(index % 2 ? "POST /mut" : `${head(body.length)}{`));
    await expectServing(app);
    expect(stalled.filter(({ socket }) => socket.closed)).toEqual([]);
  });

  test.each([
    ["nothing", ""],
    ["half the headers", "POST /mutate/convert HTTP/1.1\r\nX-Slow: "],
    ["half the body", head(100_000)],
  ])("one that sends %s is closed, though bytes trickle in", async (_name, start) => {
    const app = await startApp({ limits: { requestMs: 1000 } });
    const { socket, closed } = await app.open();
    socket.write(start);
    const trickle = setInterval(() => start && socket.write("a"), 50);
    expect(await closed.finally(() => clearInterval(trickle))).toMatch(/^HTTP\/1.1 408/);
    await expectServing(app);
  });

  test("one that never starts TLS is closed", async () => {
    const app = await startApp({ limits: { requestMs: 1000 } });
    await once(connect(app.port, "127.0.0.1").resume(), "close");
    await expectServing(app);
  });

  test("an idle one outlives the request limit, and the API server's 90 s", async () => {
    const app = await startApp({ limits: { requestMs: 1000 } });
    const idle = await app.open();
    idle.socket.write(head(body.length) + body);
    await vi.waitFor(() => expect(idle.received()).toContain("Keep-Alive: timeout=120"), 10_000);
    await (
      await app.open()
    ).closed;
    idle.socket.end(head(body.length) + body);
    expect((await idle.closed).match(/HTTP\/1.1 \d+/g)).toEqual(["HTTP/1.1 200", "HTTP/1.1 200"]);
  });

  test("a half-closed one gets its answer if the request was whole, and is closed either way", async () => {
    const app = await startApp();
    const [whole, cut] = [await app.open(), await app.open()];
    whole.socket.end(head(body.length) + body);
    cut.socket.end(head(body.length) + body.slice(0, 50));
    expect(await whole.closed).toContain('"allowed":true');
    expect(await cut.closed).toMatch(/^HTTP\/1.1 400/);
    await expectServing(app);
  });

  test("unfinished large bodies share a budget, which spares small ones and comes back", async () => {
    const app = await startApp({ limits: { pendingBytes: 1_000_000 } });
    const large = body.padEnd(600_000);
    const hog = await app.open();
    hog.socket.write(head(1_000_000) + " ".repeat(999_999));
    const [request] = await once(app.server, "request");
    await vi.waitFor(() => expect(request.socket.bytesRead).toBeGreaterThan(1_000_000), 10_000);

    const send = () => app.post("/mutate/convert", large);
    expect((await send()).status).toBe(429);
    await expectServing(app);
    hog.socket.destroy();
    await vi.waitFor(async () => expect((await send()).status).toBe(200), 10_000);
    expect((await send()).status).toBe(200);
  });

  test("those over the limit are turned away", async () => {
    const app = await startApp({ limits: { connections: 2 } });
    const first = await app.open();
    await app.open();
    await expect(app.open()).rejects.toThrow();
    first.socket.end();
    await vi.waitFor(() => expectServing(app), 10_000);
  });
});
