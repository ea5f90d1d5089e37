import { describe, expect, test } from "vitest";
import { analyze } from "../../src/detect/analyze.ts";
import { startOrderOf } from "../../src/detect/safety/start-order.ts";
import { treatmentOf } from "../../src/detect/treatment.ts";
import { validate } from "../../src/index.ts";
import { job, native, PRIVATE, PROXY, script, sharing, WORK, workloadOf } from "../support/workloads.js";

const volumes = [{ name: "shared", emptyDir: {} }];
const env = (values) => ({ env: Object.entries(values).map(([name, value]) => ({ name, value })) });
const step = (more) => ({ ...PRIVATE, name: "step", ...more });
const WAIT = script("wait", "until nc -z 127.0.0.1 5432; do sleep 1; done");
const REDIS = { name: "cache", image: "redis:7" };
const VPN = { name: "vpn", image: "ghcr.io/tailscale/tailscale:v1.76" };
const SOCKET_PROXY = { ...PROXY, args: ["--unix-socket=/shared", "a:b:c"] };
const POLL = sharing(script("poll", "until [ -e /shared/up ]; do sleep 1; done"));
const FIRST = script("first", "echo hello");

function order(initContainers, helpers, options = {}) {
  const analysis = analyze(workloadOf(job([WORK, ...helpers], { initContainers, volumes, ...options })));
  const moved = analysis.containers.filter((one) => treatmentOf(one).move === "always").map(({ name }) => name);
  return startOrderOf(analysis, moved, true).names.join(" ");
}

describe("a helper goes ahead of an init container", () => {
  test.each([
    ["first db wait cache", [FIRST, WAIT], [REDIS, PROXY]],
    ["db step", [step(env({ DB_HOST: "localhost", DB_PORT: "5432" }))], [PROXY]],
    ["db step", [step(env({ DB_HOST: "127.0.0.1" }))], [PROXY]],
    ["cache ping db", [script("ping", "redis-cli -h localhost -p 6379 ping")], [PROXY, REDIS]],
    ["cache ping", [script("ping", "until redis-cli ping; do sleep 1; done")], [REDIS]],
    ["db ping", [script("ping", "mysqladmin ping -h127.0.0.1")], [PROXY]],
    ["db step", [step({ args: ["-wait", "tcp://:5432"] })], [PROXY]],
    ["db ping", [script("ping", "curl localhost:9090/readiness")], [{ ...PROXY, args: ["--health-check", "a:b:c"] }]],
    ["db migrate", [sharing(step({ name: "migrate" }))], [sharing(SOCKET_PROXY)]],
    ["db poll", [POLL], [sharing(SOCKET_PROXY)]],
    ["vpn db wait", [WAIT], [PROXY, VPN]],
    ["key db wait", [sharing(script("key", "./fetch")), sharing(WAIT)], [sharing(PROXY)]],
    ["db wait", [WAIT, native(PROXY)], []],
  ])("that dials it: %s", (expected, init, helpers) => expect(order(init, helpers)).toBe(expected));

  test.each([
    ["it dials another host", "step db", [step(env({ URL: "postgres://db.localhost.example:5432" }))], [PROXY]],
    ["its client is given a host", "ping cache", [script("ping", "redis-cli -h sessions ping")], [REDIS]],
    ["it may only prepare the socket's folder", "step db", [sharing(step())], [sharing(SOCKET_PROXY)]],
    ["it polls for what an earlier one may write", "step poll cache", [sharing(step()), POLL], [sharing(REDIS)]],
    ["it dials another port", "step db", [step(env({ URL: "http://localhost:8200" }))], [PROXY]],
    ["it only lists loopback", "step db", [step(env({ NO_PROXY: "localhost,127.0.0.1" }))], [PROXY]],
    ["it may write its config", "step db", [sharing(step({ args: ["--listen=127.0.0.1:5432"] }))], [sharing(PROXY)]],
    ["a later one may write its key", "wait key db", [WAIT, sharing(script("key", "./fetch"))], [sharing(PROXY)]],
    ["it may pass today, on another network", "step vpn db", [step(env({ DB: "localhost:5432" }))], [PROXY, VPN]],
  ])("but not if %s", (_, expected, init, helpers) => expect(order(init, helpers)).toBe(expected));
});

describe("a helper that is waited for", () => {
  const api = (more) => ({
    name: "api",
    image: PRIVATE.image,
    command: ["uvicorn", "app:app", "--host=0.0.0.0"],
    ...more,
  });
  const startupProbe = { httpGet: { port: 8000 } };
  test("starts behind what it dials", () => {
    const annotations = { "native-sidecars/wait-for": "*" };
    const dialling = api(env({ CACHE: "redis://localhost:6379" }));
    expect(order([], [dialling, REDIS])).toBe("api cache");
    expect(order([], [dialling, REDIS], { annotations })).toBe("cache api");
  });

  test("starts last if it is an application, whose needs may be hidden", () => {
    expect(order([], [api({ startupProbe }), REDIS, PROXY])).toBe("cache db api");
    expect(
      order(
        [],
        [{ ...PROXY, args: ["--address=0.0.0.0", ...PROXY.args], startupProbe: { tcpSocket: { port: 5432 } } }, REDIS],
      ),
    ).toBe("db cache");
  });
});

test("sidecar-order reports what a move does not mend", () => {
  const remedies = (initContainers, helpers = []) =>
    validate(job([WORK, ...helpers], { initContainers, volumes }))
      .findings.filter(({ rule }) => rule === "sidecar-order")
      .map(({ remedy }) => remedy);
  expect(remedies([WAIT, native(PROXY)])).toEqual([expect.stringContaining("fix")]);
  expect(remedies([WAIT, sharing(step())], [sharing(PROXY)])).toEqual([expect.stringContaining('"step"')]);
  expect(remedies([native(PROXY), WAIT])).toEqual([]);
  expect(remedies([WAIT], [PROXY])).toEqual([]);
});
