// What is sent, and when it is renewed. test/cluster/kubectl.test.js compares a first request with kubectl's.
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { connect } from "../../src/kube/api.ts";
import { loadKubeconfig } from "../../src/kube/kubeconfig.ts";
import { folderWith } from "../support/files.js";
import { fileWith, mockApi } from "../support/mock-api.js";
import { EXEC_VERSION, printCredential, secureApi, secureKubeconfig } from "../support/mock-proxy.js";

const exec = { apiVersion: EXEC_VERSION, command: "./plugin", interactiveMode: "Never" };
const COUNT_RUNS = 'echo run >> "$0.runs"; run=$(grep -c run "$0.runs")\n';

async function start(context, user, { files, script = "", answer } = {}) {
  const server = await secureApi(context, answer);
  const folder = folderWith({ config: secureKubeconfig(server.url, user), plugin: `#!/bin/sh\n${script}`, ...files });
  chmodSync(join(folder, "plugin"), 0o755);
  const api = connect(loadKubeconfig({ kubeconfig: join(folder, "config") }, {}), 30);
  vi.useFakeTimers({ toFake: ["Date"] });
  context.onTestFinished(() => vi.useRealTimers());
  return {
    ...server,
    api,
    folder,
    call: (request) => api.send({ path: "/a", ...request }),
    pass: (seconds) => vi.setSystemTime(Date.now() + seconds * 1000),
    tokens: () => server.requests.map(({ authorization }) => authorization[0].replace("Bearer ", "")),
  };
}

describe("tokenFile", () => {
  test("is read again after it is rotated, and the last token outlasts the file", async (context) => {
    const { call, pass, tokens, folder } = await start(context, { tokenFile: "token" }, { files: { token: "a\n" } });
    for (const change of [() => {}, (path) => writeFileSync(path, "b"), (path) => rmSync(path)]) {
      change(join(folder, "token"));
      pass(60);
      await call();
    }
    expect(tokens()).toEqual(["a", "b", "b"]);
  });

  test("that is missing is named", async (context) => {
    const { call } = await start(context, { tokenFile: "token" });
    await expect(call()).rejects.toThrow(/cannot read tokenFile ".*token": no such file/);
  });
});

describe("a credential plugin", () => {
  const script = COUNT_RUNS + printCredential({ token: "run-$run" });

  test("runs once for all calls and watches, however long it takes", async (context) => {
    const { api, call, pass, tokens } = await start(context, { exec }, { script });
    const first = call();
    pass(3600);
    await Promise.all([first, api.watch({ path: "/a" }, () => {})]);
    pass(3600);
    await call();
    expect(tokens()).toEqual(["run-1", "run-1", "run-1"]);
  });

  test("runs again once its token has expired", async (context) => {
    const expirationTimestamp = new Date(Date.now() + 3600_000).toISOString();
    const expiring = COUNT_RUNS + printCredential({ token: "run-$run", expirationTimestamp });
    const { call, tokens } = await start(context, { exec }, { script: expiring });
    for (const seconds of [-60, -1, 1]) {
      vi.setSystemTime(Date.parse(expirationTimestamp) + seconds * 1000);
      await call();
    }
    expect(tokens()).toEqual(["run-1", "run-1", "run-2"]);
  });

  test("runs again after its token was refused", async (context) => {
    const answer = (earlier) => ({ code: earlier === 0 ? 401 : 200 });
    const { call, tokens } = await start(context, { exec }, { script, answer });
    await expect(call()).rejects.toThrow("log in again");
    await call();
    expect(tokens()).toEqual(["run-1", "run-2"]);
  });

  test("that failed is not run again at once", async (context) => {
    const { call, pass, folder } = await start(context, { exec }, { script: `${COUNT_RUNS}exit 3` });
    for (const seconds of [0, 1, 60]) {
      pass(seconds);
      await expect(call()).rejects.toThrow(/credentials of context "mock": the plugin ".*" ended with exit code 3$/);
    }
    expect(readFileSync(join(folder, "plugin.runs"), "utf8")).toBe("run\nrun\n");
  });

  test.for([
    [{}, "echo hunter2", /is not JSON$/],
    [{}, printCredential({ clientKeyData: "hunter2" }), /neither a token, nor a certificate with its key$/],
    [{ command: "./absent", installHint: "Install it:\n  from us\n" }, "", /was not found\. Install it: from us$/],
    [{ command: "./config" }, "", /cannot be run: .*EACCES$/],
    [{ command: undefined }, "", /has no command$/],
  ])("with %j and the script %j is one line", async ([settings, script, message], context) => {
    const { call, requests } = await start(context, { exec: { ...exec, ...settings } }, { script });
    await expect(call()).rejects.toThrow(message);
    expect(requests).toEqual([]);
  });
});

test("a name that is not ASCII is sent as UTF-8, with a body too", async (context) => {
  const { call, requests } = await start(context, { as: "józef-李" });
  await call({ method: "POST", body: { a: "é" } });
  expect(Buffer.from(requests[0]["impersonate-user"][0], "latin1").toString()).toBe("józef-李");
});

test("groups with no user are refused, so that nobody acts with their own rights by mistake", async (context) => {
  const { call, requests } = await start(context, { token: "t", "as-groups": ["a"] });
  await expect(call()).rejects.toThrow("need as");
  expect(requests).toEqual([]);
});

test("over plain HTTP no credentials are sent", async () => {
  const mock = await mockApi([], { intercept: () => ({ body: {} }) });
  const kubeconfig = fileWith(secureKubeconfig(mock.url, { token: "t" }, {}));
  await connect(loadKubeconfig({ kubeconfig }, {}), 30).send({ path: "/a" });
  expect(mock.requests[0].headers).not.toHaveProperty("authorization");
});

describe("Retry-After", () => {
  test.for([
    ["GET", 503, "0", 11],
    ["GET", 504, "0", 11],
    ["PATCH", 503, "0", 11],
    ["PATCH", 429, "0", 11],
    ["PATCH", 504, "0", 1],
    ["GET", 503, undefined, 1],
    ["GET", 503, "soon", 1],
    ["GET", 403, "0", 1],
  ])("a %s that gets %i with %j is sent %i times", async ([method, code, seconds, times], context) => {
    const answer = () => ({ code, headers: seconds && { "retry-after": seconds } });
    const { call, requests } = await start(context, {}, { answer });
    await expect(call({ method })).rejects.toMatchObject({ code });
    expect(requests).toHaveLength(times);
  });

  test("a watch is opened again too", async (context) => {
    const answer = (earlier) => earlier === 0 && { code: 503, headers: { "retry-after": "0" } };
    const [{ api }, events] = [await start(context, {}, { answer }), []];
    await api.watch({ path: "/a" }, ({ type }) => events.push(type));
    expect(events).toEqual(["ADDED"]);
  });
});
