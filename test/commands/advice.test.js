// The commands that `why` and `scan` print, run as they are printed, and what `finish` reads beside the Pod.
import { describe, expect, test } from "vitest";
import { command, fileWith } from "../support/mock-api.js";
import { clusterWith, hung } from "./finish-support.js";
import { installation, namespace, run } from "./objects.js";

const FAILS_ON_137 = { rules: [{ action: "FailJob", onExitCodes: { operator: "In", values: [137] } }] };

const node = (labels) => ({ kind: "Node", metadata: { name: "a", labels } });
const lease = (seconds) => ({
  kind: "Lease",
  metadata: { name: "a", namespace: "kube-node-lease" },
  spec: { renewTime: new Date(Date.now() - seconds * 1000), leaseDurationSeconds: 600 },
});

function onNode(spec, situation = "blocking-helper", jobSpec = {}) {
  const [job, pod] = hung(situation, "x", jobSpec);
  Object.assign(pod.spec, { nodeName: "a", ...spec });
  return [job, pod];
}

describe("the command that why and scan print", () => {
  const healthy = () => [node(), lease(0)];
  const failing = () => onNode({}, "failed-beside-helper", { podFailurePolicy: FAILS_ON_137 });
  test.for([
    ["a plain hang", () => [...onNode(), ...healthy()], {}, "finish job/x -n shop --write", "was finished"],
    [
      "an ephemeral container",
      () => [...onNode({ ephemeralContainers: [{ name: "debugger" }] }), ...healthy()],
      {},
      "finish job/x -n shop --helpers debugger",
      "would be finished",
    ],
    [
      "a hidden config",
      () => [...onNode(), ...healthy()],
      { hidden: "/configmaps" },
      "finish job/x -n shop --helpers helper",
      "would be finished",
    ],
    [
      "a podFailurePolicy",
      () => [...failing(), ...healthy()],
      {},
      "finish pod/x-x7k2p -n shop --write",
      /Warning: .*podFailurePolicy[^]*was finished/,
    ],
    [
      "no policy",
      () => [...onNode({}, "failed-beside-helper"), ...healthy()],
      { policy: false },
      "finish job/x -n shop",
      "hold-phase.yaml",
    ],
  ])("for %s", async ([, objects, options, printed, result]) => {
    const mock = await clusterWith(objects(), { policy: true, ...options });
    const [why, scan] = await Promise.all([mock.json("why", "job/x"), mock.json("scan")]);
    const whole = `native-sidecars ${printed} --kubeconfig=${mock.kubeconfig}`;
    expect(why.answers[0].causes.flatMap(({ snippets = [] }) => snippets)).toContain(whole);
    expect(scan.hung[0].runs[0].command).toBe(whole);
    expect((await mock.run(...printed.split(" "))).stdout).toMatch(result);
  });

  test.for([
    ["a silent kubelet", () => [node(), lease(400)], "has not renewed its Lease"],
    ["a virtual node", () => [node({ type: "virtual-kubelet" }), lease(0)], "run by virtual-kubelet"],
  ])("is never finish with %s", async ([, objects, reason]) => {
    const mock = await clusterWith([...onNode(), ...objects()], { policy: true });
    for (const args of [["why", "job/x"], ["scan"], ["finish", "pod/x-x7k2p", "--write"]]) {
      const { stdout } = await mock.run(...args);
      expect(stdout).toContain(reason);
      expect(stdout).not.toMatch(/finish (job|pod)/);
    }
    expect(mock.writes()).toEqual([]);
  });
});

test("finish acts, and warns, where the node's Lease may not be read", async () => {
  const mock = await clusterWith([...onNode(), node()], { policy: true, hidden: "/leases" });
  const { pods, warnings } = await mock.json("finish", "--write");
  expect([pods[0].result, warnings]).toEqual(["finished", [expect.stringContaining("Leases may not be read")]]);
});

test("finish -f reads a saved Job's podFailurePolicy, and warns of what it cannot see", async () => {
  const [job, pod] = onNode({}, "failed-beside-helper", { podFailurePolicy: FAILS_ON_137 });
  const judge = async (...items) => (await command(["finish", "-f", fileWith({ kind: "List", items })])).stdout;
  expect(await judge(job, pod)).toMatch(/is left.*podFailurePolicy/);
  expect(await judge(pod)).toMatch(/^Warning: Saved objects[^]*would be finished/);
});

test("finish -A leaves out and counts the namespaces that are excluded or off, and -n does not", async () => {
  const spaces = { "kube-system": undefined, "native-sidecars": "convert", quiet: "off", plain: undefined };
  const objects = Object.entries(spaces).flatMap(([name, mode]) => [
    namespace(name, mode),
    ...run("blocking-helper", { name: "x", namespace: name, minutes: 5 }),
  ]);
  const mock = await clusterWith([...installation(""), ...objects], { policy: true });
  const { pods, excluded } = await mock.json("finish", "-A");
  expect(pods.filter(({ action }) => action === "finish")).toMatchObject([{ namespace: "plain" }]);
  expect(excluded).toMatchObject(
    ["kube-system", "native-sidecars", "quiet"].map((one) => ({ namespace: one, pods: 1 })),
  );
  expect((await mock.run("finish", "-A")).stdout).toContain('Left out 1 hung Pod in namespace "quiet"');
  expect((await mock.json("finish", "-n", "quiet")).pods).toMatchObject([{ action: "finish" }]);
});

test("scan and why report a finished Pod whose helper the kubelet lost", async () => {
  const [job, pod] = onNode();
  pod.metadata.annotations = { "native-sidecars/finished": "Succeeded" };
  pod.status.phase = "Succeeded";
  const helper = pod.status.containerStatuses.find(({ name }) => name === "helper");
  helper.state = { terminated: { exitCode: 137, reason: "ContainerStatusUnknown" } };
  const mock = await clusterWith([job, pod]);
  for (const args of [["scan"], ["why", "job/x"]]) {
    const stdout = expect.stringMatching(/"helper" was never seen to stop[^]*delete -n shop pod\/x-x7k2p/);
    expect(await mock.run(...args)).toMatchObject({ code: 1, stdout });
  }
});
