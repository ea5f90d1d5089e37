import { describe, expect, test } from "vitest";
import { liveJudging } from "../../src/commands/cluster/configs-in-force.ts";
import { suggest } from "../../src/commands/scan/suggest/suggest.ts";
import { suggestedConfig } from "../../src/commands/scan/suggest/text.ts";
import { parseConfig } from "../../src/config/parse.ts";
import { openApi } from "../../src/kube/api.ts";
import { inspected, SERVING } from "../inspection/pods.js";
import { at, exited, podWith } from "../outcome/pods.js";
import { fileWith, mockApi, refusal } from "../support/mock-api.js";
import { PRIVATE, WORK } from "../support/objects.js";
import { configMap, installation, ownedBy } from "./objects.js";

const BRIDGE = { ...PRIVATE, args: ["--port=7000"], resources: { requests: { cpu: "100m" } } };
const IMAGE = "registry.example.com/team/extra";
const ENTRY = { image: IMAGE, command: [], args: ["--port=7000"] };

/** A Job and its Pod. The times of test/outcome/pods.js lie in the future, so they are moved ten years back. */
function runOf(name, { namespace = "shop", helper, state, edit = (pod) => pod, mains, ...options } = {}) {
  const metadata = { name, namespace, uid: `${namespace}/${name}` };
  const owned = { name: `${name}-x7k2p`, namespace, ownerReferences: ownedBy({ kind: "Job", metadata }) };
  const pairs = mains ?? [
    [WORK, exited(0)],
    [{ ...BRIDGE, ...helper }, state ?? SERVING],
  ];
  const pod = podWith(pairs, { ...options, metadata: { ...owned, ...options.metadata } });
  const job = { apiVersion: "batch/v1", kind: "Job", metadata, spec: { template: { spec: pod.spec } } };
  return JSON.parse(JSON.stringify([job, edit(pod)]).replaceAll('"2030-', '"2020-'));
}

const twice = (options) => [...runOf("a", options), ...runOf("b", options)];

/** In this process, since starting the command costs more than all the rest. */
async function suggested(objects, options) {
  const { kubeconfig } = await mockApi(objects, options);
  const api = await openApi({ kubeconfig }, 0);
  const judging = await liveJudging(api, undefined, { after: 600 });
  const lines = suggestedConfig(await suggest(api, undefined, judging), { config: {}, warnings: [] });
  const text = [...lines].join("\n");
  const config = parseConfig(text, "cluster");
  expect(config).not.toHaveProperty("line");
  return { text, helpers: config.helpers ?? [] };
}

test("one entry covers a helper under any name and tag, and the largest comes first", async () => {
  const large = { image: "registry.example.com/team/large:1", resources: { requests: { cpu: "2" } } };
  const { text, helpers } = await suggested([
    ...twice(),
    ...runOf("c", { namespace: "lab", helper: { name: "other", image: `${IMAGE}:9` } }),
    ...twice({ namespace: "big", helper: large }),
  ]);
  expect(helpers).toEqual([{ ...ENTRY, image: "registry.example.com/team/large" }, ENTRY]);
  expect(text).toContain('# "extra", "other" outlived the work in 3 runs');
  expect(text).toContain("# This covers 3 workloads in 2 namespaces. Hung now: 3 Pods, holding 0.3 CPU");
});

test("the Pods of one Job are one run, so the entry is commented out", async () => {
  const [job, pod] = runOf("a");
  const { text, helpers } = await suggested([job, pod, { ...pod, metadata: { ...pod.metadata, name: "second" } }]);
  expect(helpers).toEqual([]);
  expect(parseConfig(text.replace("# - ", "- "), "cluster").helpers).toEqual([ENTRY]);
});

const finished = (pod, second = 1010) => {
  const annotations = { "native-sidecars/finished": "Succeeded", "native-sidecars/finished-at": at(second) };
  const [work, helper] = pod.status.containerStatuses;
  const containerStatuses = [work, { ...helper, ready: false, ...exited(0, 1011) }];
  const status = { ...pod.status, phase: "Succeeded", containerStatuses };
  return { ...pod, metadata: { ...pod.metadata, annotations }, status };
};

describe("an inspection", () => {
  test.each([
    ["hangs", inspected],
    ["has been finished since", (pod) => finished(inspected(pod))],
  ])("at rest makes one run enough, in a Pod that %s", async (_, edit) => {
    const { text, helpers } = await suggested(runOf("a", { edit }));
    expect(helpers).toEqual([ENTRY]);
    expect(text).toContain('# Inspection found that "extra" listens on 7000');
  });

  test.each([
    ["it is the last", (pod) => pod],
    ["the next one still runs", (pod) => inspected(pod, { state: SERVING.state })],
    ["the next one found it at rest", (pod) => inspected(pod, { from: 1300 })],
  ])("that saw it compute outweighs any number of runs, if %s", async (_, then) => {
    const edit = (pod) => then(inspected(pod, { readings: { ticks: 20_000 } }));
    const { text, helpers } = await suggested([...twice(), ...runOf("c", { edit })]);
    expect(helpers).toEqual([]);
    expect(text).toContain("so it may be work.\n  # - {");
  });
});

test("an entry is commented out if Services may not be listed", async () => {
  const intercept = ({ resource }) => (resource === "services" ? refusal(403, "no") : undefined);
  const { text, helpers } = await suggested(twice(), { intercept });
  expect(helpers).toEqual([]);
  expect(text).toContain("so it may serve other Pods.\n  # - {");
});

const elsewhere = (options) => runOf("c", { namespace: "lab", ...options });
const mounting = (container, mountPath) => ({ ...container, volumeMounts: [{ name: "shared", mountPath }] });
const onVolume = (mountPath, helper = BRIDGE) => ({
  mains: [
    [mounting(WORK, mountPath), exited(0)],
    [mounting(helper, mountPath), SERVING],
  ],
  volumes: [{ name: "shared", emptyDir: {} }],
});
const ended = { status: { phase: "Succeeded" } };

test.each([
  ["exited by itself", elsewhere({ state: exited(0, 5000), ...ended })],
  ["exited by itself", elsewhere({ state: { ...SERVING, lastState: exited(1).state, restartCount: 1 } })],
  ["exited by itself", elsewhere({ edit: (pod) => finished(pod, 2000) })],
  [
    "did not keep the Job from completing",
    [{ ...elsewhere()[0], status: { conditions: [{ type: "Complete", status: "True" }] } }],
  ],
  ["has nothing beside it that could be the work", elsewhere({ mains: [[BRIDGE, SERVING]] })],
  [
    "has nothing beside it that could be the work",
    elsewhere({ mains: [[{ ...BRIDGE, image: "registry.example.com/mirror/team/extra:1" }, SERVING]] }),
  ],
  ["is called work in the config file", [configMap("lab", "work: [{name: extra}]"), ...elsewhere()]],
  ["is named in native-sidecars/keep", elsewhere({ metadata: { annotations: { "native-sidecars/keep": "extra" } } })],
  ["may be the point of this Pod", elsewhere({ helper: { name: "uploader" } })],
  ["asks for the device", elsewhere({ helper: { resources: { limits: { "nvidia.com/gpu": 1 } } } })],
  ["may hold what the work left", elsewhere(onVolume("/results"))],
  [
    "is behind the Service",
    [
      { kind: "Service", metadata: { name: "api", namespace: "lab" }, spec: { selector: { app: "a" } } },
      ...elsewhere({ metadata: { labels: { app: "a" } } }),
    ],
  ],
])("nothing is suggested, not even in a comment, if somewhere it %s", async (reason, objects) => {
  const { text } = await suggested([...twice(), ...objects]);
  expect(text).not.toContain("{image:");
  expect(text).toMatch(new RegExp(`^#   "${IMAGE}": In \\w+ lab/c.* ${reason}`, "m"));
});

test.each([
  ["was killed", elsewhere({ state: exited(137, 5000), status: { phase: "Failed" } })],
  ["exited 0 when its Pod was finished", elsewhere({ edit: finished })],
  [
    "exited 0 at a deadline",
    elsewhere({ state: exited(0, 5000), status: { phase: "Failed", reason: "DeadlineExceeded" } }),
  ],
  ["is the work with another command", elsewhere({ mains: [[{ ...BRIDGE, args: ["rotate"] }, exited(0)]], ...ended })],
])("it is still suggested if somewhere it %s", async (_, objects) => {
  expect((await suggested([...twice(), ...objects])).helpers).toEqual([ENTRY]);
});

test("a helper that cannot start first in one workload is moved in none", async () => {
  const helper = { ...BRIDGE, args: ["--config", "/etc/bridge/a"] };
  const { helpers } = await suggested([...twice({ helper }), ...elsewhere(onVolume("/etc/bridge", helper))]);
  expect(helpers).toEqual([{ ...ENTRY, args: helper.args, move: false }]);
});

test.each(["", "a&", "a;", "a b "])(
  "runs share an entry without their passwords, which start with %j",
  async (start) => {
    const { text, helpers } = await suggested(
      ["a", "b"].flatMap((name) => runOf(name, { helper: { args: [`--password=${start}hunter2${name}`] } })),
    );
    expect(helpers).toEqual([{ ...ENTRY, args: ["--password=*"] }]);
    expect(text).not.toContain("hunter2");
  },
);

test.each([
  ["SECRET_KEY_BASE=hunter2", "SECRET_KEY_BASE=*"],
  ["--license=123e4567-e89b-12d3-a456-426614174000", "--license=*"],
])("an entry does not hold the value of %s", async (word, masked) => {
  expect((await suggested(twice({ helper: { args: [word] } }))).helpers).toMatchObject([{ args: [masked] }]);
});

describe("the command", () => {
  test("keeps the installed config, reads every namespace, and its file shows the cure in scan --config", async () => {
    const installed = {
      helpers: [{ name: "on", move: false }],
      work: [{ image: "a/b" }],
      rules: { "suspected-helper": "off" },
      waitFor: false,
    };
    const hostile = runOf("x\nwork: [{name: '*'}]", { helper: { image: "a/c", name: "uploader" } });
    const mock = await mockApi([
      ...installation(JSON.stringify(installed)),
      ...twice({ namespace: "lab" }),
      ...hostile,
    ]);
    const { code, stdout } = await mock.run("scan", "--suggest");
    expect([code, parseConfig(stdout, "cluster")]).toEqual([
      0,
      { ...installed, helpers: [...installed.helpers, ENTRY] },
    ]);
    expect(new Set(mock.requests.map(({ method }) => method))).toEqual(new Set(["GET"]));

    const { helpers, workloads } = await mock.json("scan", "-n", "lab", "--config", fileWith(stdout));
    expect(helpers).toMatchObject([{ image: IMAGE, reason: "HelperStillRunning", pods: 2 }]);
    expect(workloads.map(({ modes }) => modes.convert.moved)).toEqual([["extra"], ["extra"]]);
  });

  test("prints nothing if the installed entries cannot be read", async () => {
    const intercept = ({ resource }) => (resource === "deployments" ? refusal(403, "no") : undefined);
    const mock = await mockApi([...installation("{}"), ...twice()], { intercept });
    const stderr = expect.stringContaining("its entries would be lost");
    expect(await mock.run("scan", "--suggest")).toEqual({ code: 2, stdout: "", stderr });
  });
});
