// Whatever the chart's matchConditions keep from a webhook, that webhook would have left as it is.
// The real API server evaluates them, and the server's log shows which calls were made.
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { admit } from "../../src/admission/admit.ts";
import { INJECTORS } from "../../src/detect/injectors/injectors.ts";
import { CONTROLLERS } from "../../src/detect/scope/controllers.ts";
import { MAKERS, SEEDED } from "../support/arbitraries.js";
import {
  clusters,
  faultsOf,
  GATED,
  jobs,
  meshes,
  podOf,
  silentJobs,
  WATCHED,
  withSecrets,
} from "../support/injected-jobs.js";
import { cronJob, job, jobPod, names, PRIVATE, PROXY, script, sidecarsOf, WORK } from "../support/workloads.js";
import { connect, until } from "./support/cluster.js";
import { startRival } from "./support/rival.js";
import { startWebhook } from "./support/webhook.js";

const cluster = connect(inject("clusterFolder"));

const ours = (key, value) => ({ [`native-sidecars/${key}`]: value });
const ASKING = INJECTORS.flatMap(({ request }) => (request ? [{ [request.key.replace("*", "a")]: "true" }] : []));
const CONTROLLER_LABELS = CONTROLLERS.flatMap(({ labels = [] }) => labels.filter((label) => !/[=,]/.test(label)));
const ANNOTATIONS = [
  ...["true", "false", "yes"].map((value) => ours("skip", value)),
  ...["helpers", "keep", "mains", "converted", "wait-for"].map((key) => ours(key, "init-0")),
  ours("helpers", "regular-0"),
  { team: "shop" },
];
const CONTAINERS = [WORK, PRIVATE, PROXY, script("", "sleep infinity"), { ...PROXY, restartPolicy: "Always" }];

const seldom = (values) => fc.oneof(fc.constant(undefined), fc.constantFrom(...values));
const named = (prefix, containers) => containers.map((one, index) => ({ ...one, name: `${prefix}-${index}` }));

/** Most are at the edge of being plain. */
const nearlyPlain = (makers) =>
  fc
    .record({
      make: fc.constantFrom(...makers),
      first: fc.constantFrom(WORK, ...CONTAINERS),
      second: fc.constantFrom([], [], [], [PROXY]),
      init: seldom([...CONTAINERS, { ...PRIVATE, restartPolicy: "Always" }, { ...PROXY, restartPolicy: "always" }]),
      annotations: seldom(ANNOTATIONS),
      label: seldom(CONTROLLER_LABELS),
    })
    .map(({ make, first, second, init, annotations, label }) =>
      make(named("regular", [first, ...second]), {
        annotations,
        labels: label && { [label]: "a" },
        initContainers: init && named("init", [init]),
      }),
    );

const sample = (makers, numRuns, offset = 0) => fc.sample(nearlyPlain(makers), { seed: SEEDED.seed + offset, numRuns });

describe.each([false, true])("with skipPlainPods=%s", (skipPlainPods) => {
  const spaces = [];
  let webhook, rival;
  beforeAll(async () => {
    rival = await startRival(cluster);
    webhook = await startWebhook(cluster, { args: ["--log-level=debug"], values: `skipPlainPods=${skipPlainPods}` });
  });
  afterAll(async () => {
    await Promise.all(spaces.map((space) => space.remove()));
    await Promise.all([webhook?.stop(), rival?.stop()]);
  });

  async function namespace(mode, labels) {
    const space = await cluster.namespace(mode, labels);
    spaces.push(space);
    return space;
  }

  /** Each object that the API server accepts, as it returns it, with the webhooks that were called for it. */
  async function send(space, verb, objects) {
    const items = objects.map((object, index) => ({ ...object, metadata: { ...object.metadata, name: `n${index}` } }));
    const start = webhook.log.length;
    const flags = ["--validate=false", "-o=jsonpath={}{'\\n'}", "-f", "-"];
    const { stdout } = await space.attempt([...verb, ...flags], { apiVersion: "v1", kind: "List", items });
    // The log is written in batches, in order.
    await space.attempt(["create", "--dry-run=server", "-f", "-"], job([WORK, PROXY], { metadata: { name: "last" } }));
    const lines = () => webhook.log.slice(start).filter((line) => line.namespace === space.name);
    await until("the log", () => lines().some((line) => line.name === "last" && line.webhook === "validate"));
    return (stdout.match(/.+/g) ?? []).map((text) => {
      const object = JSON.parse(text);
      const { name } = object.metadata;
      const called = lines().filter((line) => line.name === name);
      return { object, name, sent: items[name.slice(1)], called: called.map((line) => line.webhook) };
    });
  }

  /** Returns how many calls were spared. */
  function expectNoLoss(mode, results, stored) {
    let spared = 0;
    for (const { object, name, sent, called } of results) {
      const isPod = object.kind === "Pod";
      const oldObject = stored?.find((one) => one.name === name).object;
      const routes = ["mutate", "validate", ...(isPod && mode === "convert" ? ["prepare"] : [])];
      for (const route of routes.filter((one) => !called.includes(one))) {
        // The API server drops a misplaced restartPolicy only after the mutating webhooks.
        const seen = route === "validate" ? object : sent;
        const request = { uid: "1", operation: oldObject ? "UPDATE" : "CREATE", object: seen, oldObject };
        const { warnings, auditAnnotations, ...response } = admit(route, mode, { request }).review.response;
        const story = `${route} was spared ${JSON.stringify(sent)}`;
        if (route === "prepare" && skipPlainPods) {
          // Only the injectors' switches are missed, and the late pass moves what is injected without them.
          const patch = JSON.parse(Buffer.from(response.patch ?? "", "base64").toString() || "[]");
          expect(
            patch.filter(({ path }) => !path.startsWith("/metadata")),
            story,
          ).toEqual([]);
          continue;
        }
        expect(response, story).toEqual({ uid: "1", allowed: true });
        // A plain Pod's warnings are the price of skipPlainPods. Its Job gets them still.
        if (!(skipPlainPods && isPod)) expect(warnings ?? [], story).toEqual([]);
        if (mode === "convert" || route === "validate") spared++;
      }
    }
    return spared;
  }

  test.concurrent.each(["convert", "enforce"])("a new object under %s", async (mode) => {
    const results = await send(
      await namespace(mode),
      ["create", "--dry-run=server"],
      sample(Object.values(MAKERS), 200),
    );
    expect(expectNoLoss(mode, results)).toBeGreaterThan(skipPlainPods ? 15 : 3);
  });

  test.concurrent("an update", async () => {
    const space = await namespace("convert");
    const never = (object) => ({ ...object, spec: { ...object.spec, suspend: true } });
    const converted = cronJob([WORK, PROXY]);
    const before = sample([cronJob], 60).map((object, index) => never(index % 3 ? object : converted));
    const stored = await send(space, ["create"], before);
    const results = await send(space, ["replace", "--dry-run=server"], sample([cronJob], 60, 1).map(never));
    expect(results.length).toBeGreaterThan(30);
    expect(expectNoLoss("convert", results, stored)).toBeGreaterThan(0);
  });

  test.concurrent("what is plain, has a helper or asks for an injector gets just these calls", async () => {
    const all = ["prepare", "mutate", "validate"];
    const calls = async (labels, objects) =>
      (await send(await namespace("convert", labels), ["create", "--dry-run=server"], objects)).map(
        ({ called }) => called,
      );
    const asking = ASKING.flatMap((keys) => [jobPod([WORK], { labels: keys }), jobPod([WORK], { annotations: keys })]);
    const tekton = jobPod([WORK, PROXY], { labels: { "tekton.dev/taskRun": "a" } });
    const [plain, istio] = await Promise.all([
      calls({}, [tekton, jobPod([WORK]), jobPod([WORK, PROXY]), job([WORK]), ...asking]),
      calls({ "istio-injection": "enabled" }, [jobPod([WORK]), asking[0]]),
    ]);
    const early = skipPlainPods ? ["prepare"] : all;
    const expected = skipPlainPods ? [[], ["mutate"], ["validate"]] : [all, all, ["mutate", "validate"]];
    expect(plain).toEqual([[], ...expected, ...asking.map(() => early)]);
    expect(istio).toEqual([early, early]);
  });

  test.runIf(skipPlainPods).concurrent("a converted Job's Pod gets a call only where one may change it", async () => {
    const sidecar = (helper) => ({ ...helper, restartPolicy: "Always" });
    const [db, setup] = [sidecar(PROXY), script("setup", "./setup")];
    const pod = (initContainers, { containers = [WORK], moved = "db", ...annotations } = {}) =>
      jobPod(containers, { initContainers, annotations: { ...ours("converted", moved), ...annotations } });
    const hooked = { ...db, lifecycle: { postStart: { exec: { command: ["true"] } } } };
    const rows = [
      [pod([db]), []],
      [pod([setup, db], ours("helpers", "db")), []],
      [pod([sidecar(GATED), db]), []],
      [pod([db], ours("wait-for", "db")), ["mutate"]],
      [pod([PROXY]), ["mutate"]],
      [pod([db, setup]), ["mutate"]],
      [pod([db], { containers: [WORK, PRIVATE] }), ["mutate", "validate"]],
      [pod([db], { "kuma.io/sidecar-injection": "enabled" }), ["prepare", "mutate"]],
      [pod([hooked]), ["prepare", "mutate"]],
      [pod([sidecar(GATED)], { moved: "cache" }), ["prepare", "mutate"]],
      [pod([sidecar(WATCHED)], { moved: "web" }), ["prepare", "mutate"]],
    ];
    const results = await send(
      await namespace("convert"),
      ["create", "--dry-run=server"],
      rows.map(([object]) => object),
    );
    expect(results.map(({ called }) => [...new Set(called)])).toEqual(rows.map(([, called]) => called));
  });

  describe.concurrent("the Pod that runs is the same under both converting modes, and can start", () => {
    /** For each Job and set of injectors, its Pod under `convert` and under `convert-pods`. */
    async function podsOf(pairs, namespaceLabels) {
      const sampled = fc.sample(pairs, { ...SEEDED, numRuns: skipPlainPods ? 40 : 20 });
      const dryRun = async (space, objects) =>
        (await send(space, ["create", "--dry-run=server"], objects)).map(({ object }) => object);
      const meeting = (installed, { metadata: { labels, annotations, ...metadata }, spec, ...pod }) => ({
        ...pod,
        metadata: {
          ...metadata,
          labels: { ...labels, rival: "before" },
          annotations: { ...annotations, "rival/installed": JSON.stringify(installed) },
        },
        spec: { ...spec, automountServiceAccountToken: false },
      });
      const [converted, written] = await Promise.all(
        ["convert", "convert-pods"].map(async (mode) => {
          const space = await namespace(mode, namespaceLabels);
          const stored = await dryRun(
            space,
            sampled.map(([source]) => source),
          );
          expect(stored).toHaveLength(sampled.length);
          return dryRun(
            space,
            stored.map((one, index) => meeting(sampled[index][1], podOf(one))),
          );
        }),
      );
      expect([converted.length, written.length]).toEqual([sampled.length, sampled.length]);
      expect(converted.filter((pod) => sidecarsOf(pod).includes("db")).length).toBeGreaterThan(3);
      for (const pod of converted) expect(faultsOf(pod), JSON.stringify(pod)).toEqual([]);
      return converted.map((pod, index) => [pod, written[index]]);
    }

    const asksForOne = ({ spec: { template } }) =>
      Object.keys(template.metadata?.annotations ?? {}).some((key) => !key.startsWith("native-sidecars/"));
    const whole = (pod) => [pod.spec, pod.metadata.annotations, withSecrets(pod)];

    test.each([
      ["the Pod", fc.tuple(jobs.filter(asksForOne), clusters), {}],
      ["an Istio label of its namespace", fc.tuple(silentJobs, meshes), { "istio-injection": "enabled" }],
      ["a Kuma label of its namespace", fc.tuple(silentJobs, meshes), { "kuma.io/sidecar-injection": "enabled" }],
    ])("where %s asks for an injector", async (_, pairs, labels) => {
      for (const [converted, written] of await podsOf(pairs, labels)) expect(whole(converted)).toEqual(whole(written));
    });

    // With skipPlainPods, such a mesh is asked for a native proxy only in the Pods that get the early pass.
    test("where nothing asks for the mesh or the old webhook that comes", async () => {
      const installed = fc
        .tuple(meshes, fc.constantFrom({}, { oldLibrary: {} }))
        .map((parts) => Object.assign({}, ...parts));
      const shape = (pod) => (skipPlainPods ? [names(pod.spec.containers), sidecarsOf(pod)] : whole(pod));
      for (const [converted, written] of await podsOf(fc.tuple(silentJobs, installed)))
        expect(shape(converted)).toEqual(shape(written));
    });
  });
});
