import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { diagnose } from "../../src/outcome/diagnosis.ts";
import { decisionOf } from "../../src/outcome/finish.ts";
import { jobFacts, leaseFacts, nodeFacts } from "../../src/outcome/observed.ts";
import { ASKERS } from "../../src/outcome/obstacles.ts";
import { podOutcome } from "../../src/outcome/pod.ts";
import { unstoppedIn } from "../../src/outcome/unstopped.ts";
import { SEEDED } from "../support/arbitraries.js";
import { native, PRIVATE, PROXY, script, WORK } from "../support/objects.js";
import { explainJob, summary } from "./explain.js";
import { at, backingOff, exited, podWith, running, waiting } from "./pods.js";

const HOUR = 3600;
const hung = (exitCode = 0, options) =>
  podWith(
    [
      [WORK, exited(exitCode)],
      [PROXY, running],
    ],
    options,
  );
const whoMayFinish = (pod, observed, options) =>
  ASKERS.filter((asker) => diagnose(pod, { now: at(HOUR), asker, ...options }, observed).mayFinish);

const lease = (age, leaseDurationSeconds = 40) =>
  leaseFacts({ spec: { renewTime: at(HOUR - age), leaseDurationSeconds } }, at(HOUR));
const rule = (action, operator, values, containerName) => ({
  action,
  onExitCodes: { operator, values, containerName },
});
const jobWith = (...rules) => jobFacts({ spec: { podFailurePolicy: { rules } } });
const room = (rival) => ({ cause: "it has a host port", cure: "Make its helper a native sidecar.", rival });

describe("who may finish a Pod", () => {
  const NAMED = ["names-owner", "names-pod"];
  test.each([
    ["a fresh Lease", { lease: lease(19), node: nodeFacts({}) }, ASKERS],
    ["a Lease that missed a renewal", { lease: lease(20) }, []],
    ["a longer Lease", { lease: lease(50, 120) }, ASKERS],
    ["a kubelet that has just come back", { lease: { ...lease(1), isCatchingUp: true } }, []],
    ["no Lease", { lease: "missing" }, []],
    ["a Lease that was never renewed", { lease: leaseFacts({}, at(0)) }, []],
    ["virtual-kubelet's label", { node: nodeFacts({ metadata: { labels: { type: "virtual-kubelet" } } }) }, []],
    ["its taint", { node: nodeFacts({ spec: { taints: [{ key: "virtual-kubelet.io/provider" }] } }) }, []],
    ["vcluster", { node: nodeFacts({ metadata: { labels: { "vcluster.loft.sh/fake-node": "true" } } }) }, []],
    ["no policy, and a Job of one Pod", { holdsPhase: false, job: jobFacts({}) }, ASKERS.slice(1)],
    ["no policy, and a Job of two", { holdsPhase: false, job: jobFacts({ spec: { completions: 2 } }) }, []],
    ["unheld room that a Pod waits for", { unheldRoom: room("waits") }, NAMED],
    ["unheld room that none waits for", { unheldRoom: room("none") }, ASKERS],
  ])("with %s", (_, observed, askers) => {
    expect(whoMayFinish(hung(), observed)).toEqual(askers);
  });

  test.each([
    ["fails the Job on 137", [rule("FailJob", "In", [137])], true],
    ["ignores 143", [rule("Ignore", "In", [143])], true],
    ["fails the Job on all but the work's code", [rule("FailJob", "NotIn", [3])], true],
    ["names the helper", [rule("FailIndex", "In", [137], "db")], true],
    ["comes ahead of the one that the work matches", [rule("Count", "In", [137]), rule("FailJob", "In", [3])], true],
    ["names the work", [rule("FailJob", "In", [137], "work")], false],
    ["matches other codes", [rule("FailJob", "In", [42])], false],
    ["only counts", [rule("Count", "In", [137])], false],
    ["the work matches as well", [rule("FailJob", "NotIn", [42])], false],
    ["comes after one that the work matches", [rule("Count", "In", [3]), rule("FailJob", "In", [137])], false],
    ["reads only conditions", [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget" }] }], false],
  ])("after failed work, with a podFailurePolicy rule that %s", (_, rules, isLeft) => {
    const job = jobWith(...rules);
    expect(whoMayFinish(hung(3), { job })).toEqual(isLeft ? ["names-pod"] : ASKERS);
    expect(whoMayFinish(hung(0), { job })).toEqual(ASKERS);
  });

  test("whoever overrules an obstacle, or could not check for one, is warned", () => {
    const warningsOf = (observed) => diagnose(hung(3), { now: at(HOUR), asker: "names-pod" }, observed).warnings;
    expect(warningsOf({ node: {}, lease: lease(1), job: jobWith() })).toEqual([]);
    expect(warningsOf({ node: "hidden", lease: "hidden", job: "hidden" })).toHaveLength(3);
    expect(warningsOf({ unheldRoom: room("waits") })).toEqual([expect.stringMatching(/host port.*native sidecar/)]);
  });
});

test("a printed command does what its message says", () => {
  const rarely = (usual, ...others) =>
    fc.oneof({ weight: 5, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));
  const quits = script("work", "./migrate; wget --post-data= localhost:9091/quitquitquit");
  const shapes = fc.constantFrom(
    (end) => [
      [
        [WORK, end],
        [PROXY, running],
      ],
    ],
    (end) => [
      [
        [WORK, end],
        [PRIVATE, running],
      ],
    ],
    (end) => [
      [
        [WORK, end],
        [PROXY, running],
        [PRIVATE, running],
      ],
    ],
    (end) => [
      [
        [WORK, end],
        [PROXY, running],
        [{ ...PROXY, name: "crashed" }, exited(1)],
      ],
    ],
    (end) => [
      [
        [quits, end],
        [{ ...PROXY, args: ["--quitquitquit", "a:b:c"] }, running],
      ],
    ],
    (end) => [
      [
        [WORK, end],
        [script("up", "./upload; sleep infinity"), running],
      ],
    ],
    () => [[[WORK, waiting()]], [[native(PROXY), backingOff(3, 100)]]],
    () => [[[WORK, waiting()]], [[PROXY, running]]],
  );
  const pods = fc
    .record({
      shape: shapes,
      end: rarely(exited(0), exited(3), exited(3), { state: { terminated: { exitCode: 0 } } }),
      debugged: rarely(undefined, [{ name: "debugger" }, { name: "other" }]),
      mirror: rarely(undefined, "static"),
    })
    .map(({ shape, end, debugged, mirror }) => {
      const [mains, init] = shape(end);
      const annotations = { "native-sidecars/converted": init && "db", "kubernetes.io/config.mirror": mirror };
      return podWith(mains, { init, annotations, ephemeralContainers: debugged });
    });
  const surroundings = fc.record({
    node: rarely({}, "hidden", { virtual: "vcluster" }),
    lease: rarely(lease(1), "hidden", "missing", lease(99)),
    job: fc.oneof(rarely(jobFacts({}), "hidden", "missing"), fc.constant(jobWith(rule("FailJob", "In", [137])))),
    holdsPhase: rarely(true, false),
    oldVersion: rarely(undefined, "v1.29.4"),
    unheldRoom: rarely(undefined, room("waits"), room("none")),
  });
  const callers = fc.record({
    now: fc.constantFrom(at(110), at(HOUR)),
    asker: fc.constantFrom(...ASKERS),
    isConfigHidden: rarely(false, true),
  });

  /** What `finish` decides on those arguments. */
  function run([, target, ...flags], pod, options, observed) {
    const isJob = target.startsWith("job/");
    if (isJob && typeof observed.job === "string") return { action: "error: the Job cannot be read" };
    const helpers = flags.includes("--helpers") ? flags[flags.indexOf("--helpers") + 1].split(",") : undefined;
    const named = { ...options, asker: isJob ? "names-owner" : "names-pod", delaySeconds: 0, helpers };
    return decisionOf(pod, diagnose(pod, named, observed), named);
  }

  const seen = { finishes: 0, previews: 0, explains: 0 };
  const property = fc.property(pods, callers, surroundings, (pod, options, observed) => {
    const { effect, text, args } = diagnose(pod, options, observed).advice;
    seen[effect]++;
    expect(args.includes("--write")).toBe(effect === "finishes");
    if (effect === "explains") return;
    const now = text.startsWith("Once this has lasted for 10m") ? at(710) : options.now;
    const { action, stops } = run(args, pod, { ...options, now }, observed);
    expect(action).toBe("finish");
    if (effect === "finishes") expect([stops, args.includes("--helpers")]).toEqual([["db"], false]);
  });
  fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns * 5 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(50);
});

const unaccounted = { state: { terminated: { exitCode: 137, reason: "ContainerStatusUnknown" } } };

test("a Pod that the kubelet refused did not run its work", () => {
  const status = { phase: "Failed", reason: "OutOfcpu", message: "Pod was rejected: Node didn't have enough resource" };
  const pod = podWith([[WORK, unaccounted]], { status });
  expect(podOutcome(pod)).toEqual({ state: "failed", reason: "OutOfcpu", message: status.message, final: true });
  const { causes } = explainJob({ job: { metadata: { creationTimestamp: at(0) } }, pods: [pod] }, 1);
  expect(summary(causes)).toBe("refused-by-kubelet");
  expect(causes[0].message).toContain("never ran");
});

describe("a finished Pod's helper", () => {
  const annotations = { "native-sidecars/finished": "Succeeded", "native-sidecars/finished-at": at(200).toISOString() };
  const finished = (helper, work = exited(0)) =>
    podWith(
      [
        [WORK, work],
        [PROXY, helper],
      ],
      { annotations, status: { phase: "Succeeded" } },
    );

  test.each([
    ["stopped", finished(exited(143)), HOUR, undefined],
    ["is within its grace period", finished(running), 290, undefined],
    ["runs long after it", finished(running), 291, ["db"]],
    ["was lost by the kubelet", finished(unaccounted), 201, ["db"]],
    ["never started, like the work", finished(unaccounted, unaccounted), HOUR, undefined],
  ])("%s", (_, pod, second, containers) => {
    expect(unstoppedIn(pod, at(second))?.containers).toEqual(containers);
  });
});
