import { describe, expect, test } from "vitest";
import { inspectorFor } from "../../src/inspection/inspector.ts";
import { parseReadings } from "../../src/inspection/readings.ts";
import { SCRIPT } from "../../src/inspection/script.ts";
import { diagnose } from "../../src/outcome/diagnosis.ts";
import { selects } from "../../src/outcome/observed.ts";
import { podOutcome } from "../../src/outcome/pod.ts";
import { at, exited, podWith, running, waiting } from "../outcome/pods.js";
import { native, PRIVATE, PROXY, sharing, WORK } from "../support/objects.js";
import { inspected, messageWith, SETTINGS, unknownPod } from "./pods.js";

const judge = (pod, { second = 1010, observed = { services: [] }, ...options } = {}) =>
  diagnose(pod, { now: at(second), inspect: SETTINGS, ...options }, observed);
const rested = (options) => inspected(unknownPod(options));
const TCP = { tcpSocket: { port: 7000 } };

describe("a container that is at rest", () => {
  test.each([
    [0, "Succeeded"],
    [3, "Failed"],
  ])("is finished with the work's result: exit code %i", (exitCode, phase) => {
    expect(judge(rested({ exitCode }))).toMatchObject({
      mayFinish: true,
      phase,
      inspection: {
        state: "at-rest",
        text: 'Inspection found that "extra" listens on 7000, loopback was used, and it has been idle for 5m',
      },
    });
  });

  test("is only reported to an asker who does not inspect", () => {
    const { mayFinish, inspection, inspectAt, advice } = judge(rested(), { inspect: undefined });
    expect([mayFinish, inspection.state, inspectAt]).toEqual([false, "at-rest", Infinity]);
    expect(advice.text).toContain("listens on 7000");
    expect(advice.args).not.toContain("--write");
  });

  test.each([
    ["the probes' calls", { readinessProbe: TCP, livenessProbe: { ...TCP, periodSeconds: 60 } }, { accepted: 35 }],
    ["one thread for each probe", { readinessProbe: TCP }, { accepted: 30, started: 30 }],
    ["the CPU of an idle Redis", {}, { ticks: 60 }],
  ])("may show %s", (_, target, readings) => {
    expect(judge(inspected(unknownPod({ target }), { readings })).mayFinish).toBe(true);
  });

  test("has the sandbox's process beside it where the Pod shares one namespace", () => {
    const pod = unknownPod({ shareProcessNamespace: true });
    const signs = [1, 2, 3].map((roots) => judge(inspected(pod, { readings: { roots } })).inspection.sign);
    expect(signs).toEqual(["visible", undefined, "nobody-entered"]);
  });

  test("is left once the result is stale, or if it lies in the future", () => {
    const seconds = [870, 1000, 1119, 1120];
    expect(seconds.map((second) => judge(rested(), { second }).mayFinish)).toEqual([false, true, true, false]);
  });

  test("is left to the watcher until afterSeconds have passed, whoever inspected it", () => {
    const pod = inspected(unknownPod(), { from: 110 });
    expect(judge(pod, { second: 420 })).toMatchObject({ mayFinish: false, finishAt: Infinity });
    expect(judge(pod, { second: 420, asker: "names-owner" }).mayFinish).toBe(true);
  });

  test.each([
    ["a config that may not be read", { isConfigHidden: true }],
    ["a silent kubelet", { observed: { services: [], lease: "missing" } }],
    ["a Service", { observed: { services: ["api"] } }],
    ["Services that may not be listed", { observed: { services: "hidden" } }],
  ])("is left for %s", (_, options) => {
    expect(judge(rested(), options).mayFinish).toBe(false);
  });
});

test.each([
  ["visible", { roots: 0 }, "could not see"],
  ["listens", { ports: "" }, "listens on no TCP port"],
  ["was-called", { loopedBefore: 0 }, "never called on loopback"],
  ["was-called", { openedBefore: 0 }, "never called on loopback"],
  ["was-called", { acceptedBefore: 0 }, "never called on loopback"],
  ["holds-no-connection", { held: 1 }, "kept 1 connection open"],
  ["opens-no-connection", { opened: 3 }, "opened 3 connections"],
  ["no-datagrams", { datagrams: 2 }, "2 datagrams"],
  ["loopback-is-quiet", { looped: 4 }, "used loopback by itself"],
  ["nobody-calls", { accepted: 31 }, "took 31 calls, of which its probes explain 30"],
  ["nobody-entered", { roots: 2 }, "kubectl exec"],
  ["no-cpu", { ticks: 120 }, "used 0.4% of a core"],
  ["starts-nothing", { started: 1 }, "started 1 process"],
  ["starts-nothing", { accepted: 30, started: 15 }, "started 15 processes"],
])("the sign %s fails for %o", (sign, readings, words) => {
  const { mayFinish, inspection } = judge(inspected(unknownPod({ target: { readinessProbe: TCP } }), { readings }));
  expect([mayFinish, inspection.state, inspection.sign]).toEqual([false, "not-at-rest", sign]);
  expect(inspection.text).toContain(words);
});

test.each([
  [60, undefined],
  [850, "nobody-calls"],
  [3600, "nobody-calls"],
])("a probe explains calls only after its delay of %i s", (initialDelaySeconds, sign) => {
  const pod = unknownPod({ target: { livenessProbe: { ...TCP, initialDelaySeconds } } });
  const { mayFinish, inspection } = judge(inspected(pod, { readings: { accepted: 30 } }));
  expect([mayFinish, inspection.sign]).toEqual([sign === undefined, sign]);
});

const EXEC = { exec: { command: ["ping"] } };
const VOLUME = { volumes: [{ name: "shared", emptyDir: {} }] };

test.each([
  ["a native sidecar runs", { init: [[native(PROXY), running]] }, 'so does "db"'],
  ["a known helper runs", { more: [[PROXY, running]] }, 'so does "db"'],
  ["a second unknown one runs", { more: [[{ ...PRIVATE, name: "other" }, running]] }, 'so does "other"'],
  ["it has hostNetwork", { hostNetwork: true }, "other Pods may use it"],
  ["it has hostPID", { hostPID: true }, "the node's network or processes"],
  ["it has a host port", { target: { ports: [{ containerPort: 1, hostPort: 1 }] } }, "other Pods may use it"],
  ["it is in an ambient mesh", { annotations: { "ambient.istio.io/redirection": "enabled" } }, "ambient mesh"],
  ["it runs on Windows", { os: { name: "windows" } }, "Windows"],
  ["it has restarted", { state: { restartCount: 1 } }, "restarted"],
  ["it is not ready", { state: { ready: false } }, "not ready"],
  ["it has an exec probe", { target: { readinessProbe: EXEC } }, "cannot be told"],
  ["it had an exec startup probe", { target: { startupProbe: EXEC } }, "cannot be told"],
  ["its probe names a host", { target: { livenessProbe: { httpGet: { port: 1, host: "a" } } } }, "cannot be told"],
  ["it has a postStart command", { target: { lifecycle: { postStart: EXEC } } }, "postStart"],
  ["it has a GPU", { target: { resources: { limits: { "nvidia.com/gpu": 1 } } } }, "GPU"],
  ["it claims a device", { resourceClaims: [{ name: "a" }] }, "GPU"],
  ["it is named for work", { target: { name: "uploader" } }, "named for work"],
  ["it is the default container", { annotations: { "kubectl.kubernetes.io/default-container": "extra" } }, "default"],
  ["the rest only sets it up", { work: { name: "seed" } }, "only sets it up"],
  ["it shares a volume", { work: sharing(WORK), target: sharing(PRIVATE), ...VOLUME }, 'the volume "shared"'],
  ["its script goes on", { target: { command: ["sh", "-c", "./a & sleep 900; ./b"] } }, "several programs"],
])("a Pod is neither inspected nor finished if %s", (_, options, words) => {
  const { inspectAt, inspection } = judge(unknownPod(options));
  expect([inspectAt, inspection.state]).toEqual([Infinity, "unfit"]);
  expect(inspection.text).toContain(words);
  expect(judge(rested(options), { asker: "names-pod" }).mayFinish).toBe(false);
});

test("what a person calls work is not inspected, and a result changes nothing", () => {
  expect(judge(rested({ annotations: { "native-sidecars/keep": "extra" } }))).toBeUndefined();
});

describe("a result is not known", () => {
  test.each([
    ["after an exit code", { end: { exitCode: 1 } }],
    ["with no message", { end: { message: undefined } }],
    ["with a window that was cut short", { readings: { seconds: 299 } }],
    ["if the inspector ended sooner than it says", { end: { finishedAt: at(900) } }],
    ["with no times", { end: { startedAt: undefined, finishedAt: undefined } }],
    ["if the work ended during the window", { from: 99, end: { finishedAt: at(1000) } }],
    ["if a counter ran backwards", { readings: { started: -1 } }],
  ])("%s", (_, options) => {
    const { mayFinish, inspection } = judge(inspected(unknownPod(), options));
    expect([mayFinish, inspection.state]).toEqual([false, "unknown"]);
  });

  test("from any part of a message, or with anything around it", () => {
    const whole = messageWith();
    expect(parseReadings(whole)).toMatchObject({ ports: [7000], ticks: 3 });
    for (let length = 0; length < whole.length; length++) expect(parseReadings(whole.slice(0, length))).toBeUndefined();
    for (const text of [`x\n${whole}`, `${whole}\nx`, whole + whole]) expect(parseReadings(text)).toBeUndefined();
  });

  test.each([
    ["image", { settings: { ...SETTINGS, image: "other" } }],
    ["window", { settings: { ...SETTINGS, seconds: 30 }, from: 970 }],
    ["target", { container: { targetContainerName: "work" } }],
  ])("from an inspector with another %s, and ours is added", (_, options) => {
    const { mayFinish, inspection, inspectAt } = judge(inspected(unknownPod(), options));
    expect([mayFinish, inspection.state, inspection.count, inspectAt]).toEqual([false, "none", 1, +at(700)]);
  });

  test.each([
    { command: ["sh", "-c", "echo", "300"] },
    { args: ["x"] },
    { env: [{ name: "PATH", value: "/x" }] },
    { volumeMounts: [{ name: "shared", mountPath: "/proc/net" }] },
    { terminationMessagePath: "/forged" },
    { name: "debugger" },
  ])("from somebody's container that differs in %o, which also holds up a certain helper", (container) => {
    expect(judge(inspected(unknownPod(), { container }))).toMatchObject({ mayFinish: false, inspectAt: Infinity });
    const certain = inspected(unknownPod({ target: PROXY }), { container, state: running.state });
    expect(judge(certain).obstacle.id).toBe("ephemeral-container");
  });
});

describe("the next inspection", () => {
  const busy = (pod, from) => inspected(pod, { from, readings: { opened: 1 } });

  test("is first due afterSeconds after the work", () => {
    expect(judge(unknownPod(), { second: 200 }).inspectAt).toBe(+at(700));
  });

  test("comes after growing pauses, five times in all", () => {
    const pauses = [];
    for (let [pod, from] = [unknownPod(), 700]; from !== Infinity;) {
      pod = busy(pod, from);
      const next = (judge(pod).inspectAt - at(0)) / 1000;
      pauses.push(next - from - 300);
      from = next;
    }
    expect(pauses).toEqual([300, 1200, 4800, 19_200, Infinity]);
  });

  test("alone decides, whatever an earlier one found", () => {
    expect(judge(busy(inspected(unknownPod(), { from: 690 }), 700)).mayFinish).toBe(false);
    expect(judge(inspected(busy(unknownPod(), 200))).mayFinish).toBe(true);
  });

  test.each([
    ["runs", { state: running.state }, "running"],
    ["has no status yet", { state: {} }, "running"],
    ["cannot be pulled", { state: waiting("ImagePullBackOff").state }, "cannot-start"],
    ["found what cannot change", { readings: { loopedBefore: 0 } }, "not-at-rest"],
  ])("never comes if the last one %s", (_, options, state) => {
    expect(judge(inspected(unknownPod(), options))).toMatchObject({ inspectAt: Infinity, inspection: { state } });
  });

  test("comes at once with a new image, if the old one could not be pulled", () => {
    const pod = inspected(unknownPod(), { state: waiting("ErrImagePull").state });
    expect(judge(pod, { inspect: { ...SETTINGS, image: "mirror/busybox" } }).inspectAt).toBe(+at(700));
  });
});

describe("our own inspector", () => {
  test.each([running, waiting("ErrImagePull")])("does not hold up a finish: %o", ({ state }) => {
    const pod = inspected(unknownPod(), { state });
    expect(judge(pod, { helpers: ["extra"], inspect: undefined }).mayFinish).toBe(true);
  });

  test("has an exit code that never counts", () => {
    const done = podWith([WORK, PRIVATE].map((one) => [one, exited(0, 800)]));
    const pod = inspected(done, { end: { exitCode: 137 } });
    expect([judge(pod), podOutcome(pod).state]).toEqual([undefined, "succeeded"]);
  });

  test("has nothing in its command that the kubelet would expand, and nothing from the Pod", () => {
    expect(SCRIPT).not.toContain("$");
    expect(inspectorFor(1, "$(x)", SETTINGS).command).toEqual(["awk", SCRIPT, "300"]);
  });

  test("runs the script that the chart's policy allows (write it with vitest -u)", async () => {
    await expect(SCRIPT).toMatchFileSnapshot("../../manifests/chart/inspector.awk");
  });
});

test("a Service selects a Pod that has all its labels", () => {
  const pod = { metadata: { labels: { a: "1", b: "2" } } };
  const selectors = [{ a: "1" }, { a: "1", b: "3" }, {}, undefined];
  expect(selectors.map((selector) => selects({ spec: { selector } }, pod))).toEqual([true, false, false, false]);
});
