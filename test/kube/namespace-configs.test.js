import { expect, onTestFinished, test, vi } from "vitest";
import { openApi } from "../../src/kube/api.ts";
import { configIn } from "../../src/config/config-map.ts";
import { followNamespaceConfigs, readNamespaceConfigs } from "../../src/kube/namespace-configs.ts";
import { mockApi, refusal } from "../support/mock-api.js";

const HELPERS = "helpers:\n  - image: example.com/tunnel\n";
const configMap = (namespace, text, name = "native-sidecars") => ({
  kind: "ConfigMap",
  metadata: { namespace, name, uid: "uid", resourceVersion: "1" },
  data: { "config.yaml": text },
});
const STORED = [configMap("shop", HELPERS), configMap("lab", "work: 1"), configMap("web", HELPERS, "other")];

async function connectTo(intercept) {
  const mock = await mockApi(STORED, { intercept: (call) => (call.query.watch ? "silence" : intercept?.(call)) });
  return openApi(mock, 30);
}

async function start(intercept) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const calls = { onAccess: vi.fn(), onProblem: vi.fn(), onError: vi.fn() };
  const cluster = { work: [{ image: "app" }] };
  const ready = followNamespaceConfigs(await connectTo(intercept), { cluster, signal: stop.signal, ...calls });
  return { ready, cluster, ...calls };
}

test.each([
  ["bad YAML", "helpers:\n  - image: a\n - b", /line 3: /],
  [
    "a key of the cluster's config",
    `${HELPERS}rules: {}`,
    /line 3: .*unknown key "rules"; the keys are helpers, work\./,
  ],
  ["too much text", "# 15 characters\n".repeat(3000), /line 2049: it is over the limit of 32 KiB/],
  ["aliases that expand too far", `work: [&a {image: ${"a".repeat(999)}}${", *a".repeat(99)}]`, /aliases expanded/],
])("%s makes it broken", (_name, text, problem) => {
  expect(configIn(configMap("shop", text))).toEqual({ config: "broken", problem: expect.stringMatching(problem) });
});

test("a ConfigMap whose config has another key is broken, since it may name work, but an empty one is not", () => {
  expect(configIn({ data: { "config.yml": HELPERS } }).problem).toContain("has no key config.yaml");
  expect([configIn({}), configIn(configMap("shop", ""))]).toEqual([{ config: {} }, { config: {} }]);
});

test("a command reads one namespace's, or all", async () => {
  const api = await connectTo();
  const namespaces = async (scope) => [...(await readNamespaceConfigs(api, scope)).keys()];
  expect(await Promise.all([undefined, "shop", "web"].map(namespaces))).toEqual([["shop", "lab"], ["shop"], []]);
});

test("each adds to the cluster's in its own namespace, and a broken one gets an Event", async () => {
  const { ready, cluster, onProblem } = await start();
  const { configOf } = await ready;
  expect(configOf("shop")).toEqual({ helpers: [{ image: "example.com/tunnel" }], work: [{ image: "app" }] });
  expect(configOf("lab").annotationsOnly).toBe(true);
  expect(configOf("web")).toBe(cluster);
  expect(onProblem.mock.calls).toMatchObject([
    [
      "a namespace's config is broken",
      { reason: "InvalidConfig", about: { namespace: "lab" }, message: expect.stringContaining("line 1") },
    ],
  ]);
});

test("a failure delays readiness; a missing right does not, is said once, and is picked up when it is given", async () => {
  const answers = [refusal(500, "down"), refusal(403, "forbidden"), refusal(403, "forbidden")];
  const { ready, cluster, onAccess, onError } = await start(() => answers.shift());
  const { configOf } = await ready;
  expect([answers.length, onError.mock.calls.length, configOf("shop")]).toEqual([1, 1, cluster]);
  await vi.waitFor(() => expect(configOf("shop").helpers).toHaveLength(1), 20_000);
  expect(onAccess.mock.calls.map(([error]) => error?.code)).toEqual([403, undefined]);
});
