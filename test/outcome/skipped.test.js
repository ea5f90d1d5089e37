// Injected helpers in the Pods of controllers that are skipped.
import { expect, test } from "vitest";
import { CONTROLLERS } from "../../src/detect/scope/controllers.ts";
import { convert, decideFinish, podOutcome, validate } from "../../src/index.ts";
import { cliFor, kubectlFor } from "../../src/outcome/kubectl.ts";
import { explain } from "../../src/outcome/why/explain.ts";
import { call } from "../support/admission.js";
import { owner, PRIVATE, PROXY, WORK } from "../support/objects.js";
import { summary } from "./explain.js";
import { at, exited, podWith, running, waiting } from "./pods.js";

const MESH = { name: "istio-proxy", image: "docker.io/istio/proxyv2:1.22.3", args: ["proxy", "sidecar"] };
const KATIB = { "katib.kubeflow.org/trial": "a" };
const FLYTE = { "execution-id": "a", "node-id": "b" };
const RAY = { "ray.io/originated-from-crd": "RayJob" };
const PRIMARY = { primary_container_name: "work" };

const hung = ({ work = exited(0), more = [], ...options } = {}) =>
  podWith([[WORK, work], [MESH, running], ...more], { labels: KATIB, ...options });
const decide = (pod, options) => decideFinish(pod, { now: at(3600), ...options });
const why = (pod) =>
  explain(
    { kind: "Pod", subject: pod, cronJobs: [], jobs: [], pods: [] },
    { afterSeconds: 600, now: at(3600), kubectl: kubectlFor(), cli: cliFor(), namespace: "shop" },
  );

test.each([
  ["Katib", {}],
  ["Katib, whose collector has exited", { more: [[PRIVATE, exited(0)]], shareProcessNamespace: true }],
  ["Flyte", { labels: FLYTE, metadata: owner("flyte.lyft.com/v1alpha1", "flyteworkflow") }],
  ["Flyte, with nothing but its primary container", { labels: FLYTE, annotations: PRIMARY }],
  ["KubeRay's submitter", { labels: RAY }],
])("the proxy is finished, and never moved or reported, under %s", (_, options) => {
  const pod = hung(options);
  expect(decide(pod)).toMatchObject({ action: "finish", phase: "Succeeded", stops: ["istio-proxy"] });
  expect(decide(pod, { now: at(110) }).action).toBe("leave");
  expect(podOutcome(pod)).toMatchObject({ state: "stuck", reason: "HelperStillRunning" });
  expect(convert(pod).moved).toEqual([]);
  expect(validate(pod).findings).toEqual([]);
  for (const route of ["prepare", "mutate", "validate"]) expect(call(route, "convert", pod).result).toBe("allowed");
});

test("failed work fails the Pod", () => {
  expect(decide(hung({ more: [[PRIVATE, exited(1)]] }))).toMatchObject({ action: "finish", phase: "Failed" });
});

const skip = (name) => ({ controllers: [{ name, labels: Object.keys(KATIB), policy: "skip" }] });

test.each([
  ["its work runs", { work: running, more: [[PRIVATE, exited(0)]] }],
  ["a helper of its own runs", { more: [[PROXY, running]] }],
  ["it is in Init", { work: waiting(), init: [[PROXY, running]] }],
  ["it restarts always", { restartPolicy: "Always" }],
  ["it is annotated with skip", { annotations: { "native-sidecars/skip": "true" } }],
  ["the proxy is kept", { annotations: { "native-sidecars/keep": "istio-proxy" } }],
  ["an annotation is wrong", { annotations: { "native-sidecars/mains": "typo" } }],
  ["the config calls the proxy work", {}, { work: [{ name: "istio-proxy" }] }],
  ["the config replaces the row", {}, skip("Katib")],
  ["the config skips it too", {}, skip("Ours")],
  ["Argo runs the trial", { labels: { ...KATIB, "workflows.argoproj.io/workflow": "a" } }],
  ["it is a Ray node", { labels: RAY, metadata: owner("ray.io/v1", "RayCluster") }],
  ["Flyte goes by the proxy", { labels: FLYTE, annotations: { primary_container_name: "istio-proxy" } }],
  ["Flyte goes by one of two containers", { labels: FLYTE, annotations: PRIMARY, more: [[PRIVATE, exited(1)]] }],
])("the Pod is left if %s", (_, options, config) => {
  expect(decide(hung(options), { config }).action).toBe("leave");
  expect(decide(hung(options), { config, helpers: ["work", "db"] }).action).toBe("leave");
});

test("no other skipped controller's Pod is finished", () => {
  const labelsOf = ({ labels: [selector] }) =>
    Object.fromEntries(selector.split(",").map((term) => [...term.split("="), "a"].slice(0, 2)));
  const finished = CONTROLLERS.filter(
    (row) => row.policy === "skip" && decide(hung({ labels: labelsOf(row) })).action === "finish",
  );
  expect(finished.map(({ name }) => name)).toEqual(["Katib", "Flyte", "KubeRay"]);
  expect(decide(hung({ labels: { "created-by-prow": "true" } })).reason).toBe("it is skipped for Prow");
});

test("why advises the finish, and no conversion", () => {
  const { causes } = why(hung());
  expect(summary(causes)).toBe("helper-still-running (skipped)");
  expect(causes[0]).toMatchObject({ convertible: false, snippets: [expect.stringMatching(/ finish .* --write$/)] });
  expect(causes[0].remedy).not.toMatch(/converted|native-sidecars fix/);
});

test("why and finish say what the finish waits for", () => {
  const pod = hung({ more: [[PRIVATE, running]] });
  expect(decide(pod).reason).toBe('"extra" may still be at work');
  expect(why(pod).causes).toMatchObject([{ id: "skipped", remedy: expect.stringContaining("once all its other") }]);
});
