// Holding a finished Pod's room, against a mock API server. test/cluster/room.test.js has the scheduler and the kubelet.
import { describe, expect, test, vi } from "vitest";
import { connect } from "../../src/kube/api.ts";
import { loadKubeconfig } from "../../src/kube/kubeconfig.ts";
import { finishHoldingRoom, previewRoom } from "../../src/kube/room/hold.ts";
import { placeholderFor } from "../../src/kube/room/placeholder.ts";
import { hasServed, holderOf } from "../../src/kube/room/release.ts";
import { findRival } from "../../src/kube/room/rivals.ts";
import { mockApi, refusal } from "../support/mock-api.js";
import { native, pod } from "../support/objects.js";

const needing = (requests, more) => ({ name: "work", resources: { requests }, ...more });
const onPort = (port) => needing({}, { ports: [{ containerPort: 80, ...port }] });
const metadata = { namespace: "shop", uid: "uid-task", resourceVersion: "1" };
const placed = (containers = [needing({ cpu: "1" })], options) =>
  pod(containers, { nodeName: "a", metadata, ...options });
const waiting = (containers = [needing({ cpu: "1" })], options) => ({
  ...pod(containers, { name: "next", metadata: { namespace: "other" }, ...options }),
  status: { phase: "Pending" },
});
const node = ({ taints, pods = "110" } = {}) => ({
  kind: "Node",
  metadata: { name: "a", labels: { pool: "batch", cores: "4" } },
  spec: { taints },
  status: { allocatable: { cpu: "4", pods } },
});

async function serve(objects, intercept) {
  const { kubeconfig, requests } = await mockApi(objects, { intercept });
  return { api: connect(loadKubeconfig({ kubeconfig }), 30), requests };
}

describe("a placeholder requests what the scheduler counted", () => {
  const gpu = { "nvidia.com/gpu": "2", "hugepages-2Mi": "4Mi" };
  const pieces = { "nvidia.com/gpu": "2", "hugepages-2Mi": "4194304" };
  test.for([
    ["containers", placed([needing({ cpu: "100m" }), needing({ cpu: "200m" })]), { cpu: "300m" }],
    [
      "an init step beside the sidecars before it",
      placed(undefined, {
        initContainers: [native(needing({ cpu: "1" })), needing({ cpu: "3" }), native(needing({ cpu: "1" }))],
      }),
      { cpu: "4000m" },
    ],
    ["overhead", placed(undefined, { overhead: { cpu: "250m", memory: "1Ki" } }), { cpu: "1250m", memory: "1024" }],
    ["the Pod's own requests", placed(undefined, { resources: { requests: { cpu: "2" } } }), { cpu: "2000m" }],
    ["devices and huge pages", placed([needing({ cpu: "1", ...gpu })]), { cpu: "1000m", ...pieces }, pieces],
    [
      "a container that is being shrunk",
      { ...placed(), status: { containerStatuses: [{ name: "work", resources: { requests: { cpu: "2" } } }] } },
      { cpu: "2000m" },
    ],
    ["nothing but its place", placed([{ name: "work" }]), {}],
  ])("%s", ([, holder, requests, limits = {}]) => {
    expect(placeholderFor(holder).spec.containers[0].resources).toEqual({ requests, limits });
  });
});

describe("a rival", () => {
  const requiring = (...nodeSelectorTerms) =>
    waiting(undefined, {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    });
  const term = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
  const tainted = node({ taints: [{ key: "team", value: "a", effect: "NoSchedule" }] });
  const tolerating = (toleration) => waiting(undefined, { tolerations: [toleration] });

  test.for([
    ["a service's Pod", "waits", waiting(undefined, { restartPolicy: "Always" })],
    ["a Pod behind a gate", "waits", waiting(undefined, { schedulingGates: [{ name: "queue" }] })],
    ["a Pod that has a node", "none", waiting(undefined, { nodeName: "b" })],
    ["a Pod that is larger than the node", "none", waiting([needing({ cpu: "5" })])],
    ["a Pod that needs something else", "none", waiting([needing({ memory: "1Gi" })])],
    ["any Pod, where the node has no place left", "waits", waiting([needing({})]), node({ pods: "1" })],
    ["a Pod for this pool", "waits", waiting(undefined, { nodeSelector: { pool: "batch" } })],
    ["a Pod for another pool", "none", waiting(undefined, { nodeSelector: { pool: "web" } })],
    ["an affinity with a term that fits", "waits", requiring(term("pool", "In", "web"), term("cores", "Gt", "2"))],
    ["an affinity with none", "none", requiring(term("pool", "NotIn", "batch"), term("zone", "Exists"))],
    [
      "another node's DaemonSet Pod",
      "none",
      requiring({ matchFields: [{ key: "metadata.name", operator: "In", values: ["b"] }] }),
    ],
    ["a Pod that a taint keeps off", "none", tolerating({ key: "team", value: "b" }), tainted],
    ["a Pod that tolerates it", "waits", tolerating({ operator: "Exists" }), tainted],
  ])("%s: %s", async ([, expected, other, host = node()]) => {
    const { api } = await serve([host, other]);
    expect(await findRival(api, placed(), false)).toBe(expected);
  });

  const claims = { resourceClaims: [{ name: "gpu" }] };
  test.for([
    ["the same port", "waits", waiting([onPort({ hostPort: 80 })])],
    ["that port on another address", "none", waiting([onPort({ hostPort: 80, hostIP: "10.0.0.2" })])],
    ["that port for UDP", "none", waiting([onPort({ hostPort: 80, protocol: "UDP" })])],
    ["a claimed device", "waits", waiting(undefined, claims)],
    ["only CPU", "none", waiting()],
  ])("beside a placeholder, a Pod that needs %s: %s", async ([, expected, other]) => {
    const { api } = await serve([node(), other]);
    const holder = placed([needing({ cpu: "1" }), onPort({ hostPort: 80, hostIP: "10.0.0.1" })], claims);
    expect(await findRival(api, holder, true)).toBe(expected);
  });

  test.for([
    ["shop", "waits"],
    ["other", "hidden"],
  ])("with rights in one namespace, a Pod in %s: %s", async ([namespace, expected]) => {
    const other = waiting(undefined, { metadata: { namespace } });
    const { api } = await serve([other], (request) => (request.namespace ? undefined : refusal(403, "no right")));
    expect(await findRival(api, placed(), false)).toBe(expected);
  });
});

describe("a finish", () => {
  const DENIED = refusal(422, "ValidatingAdmissionPolicy 'native-sidecars-hold-room' denied request");
  const stored = (body) => ({ body: { ...body, metadata: { ...body.metadata, name: "placeholder-a" } } });

  /** `answers` replace those of a sound cluster, by step. */
  async function finish(answers = {}, holder = placed()) {
    const steps = [];
    const sound = { create: stored, probe: () => DENIED, patch: () => ({ body: {} }), delete: () => ({ body: {} }) };
    const { api } = await serve([node(), ...(answers.others ?? [])], ({ method, query, body }) => {
      const step = { POST: "create", PATCH: query.dryRun ? "probe" : "patch", DELETE: "delete" }[method];
      if (step) steps.push(step);
      return step && (answers[step] ?? sound[step])(body);
    });
    let unheld;
    const goesAhead = (room) => (unheld = room)?.rival !== "waits" && !answers.isOff?.(steps);
    const { result } = await finishHoldingRoom(api, holder, "Succeeded", goesAhead).catch(() => ({ result: "error" }));
    return `${result}: ${steps.join(" ")}${unheld ? `; ${unheld.cause}` : ""}`;
  }

  const shrinking = (body) => stored({ ...body, spec: { ...body.spec, containers: [needing({ cpu: "10m" })] } });
  test.for([
    ["holds the room first", {}, "finished: create probe patch"],
    ["of a Pod that has changed", { patch: () => refusal(409, "") }, "changed: create probe patch delete"],
    ["that is refused", { patch: () => refusal(403, "") }, "error: create probe patch delete"],
    ["that may have landed", { patch: () => refusal(504, "") }, "error: create probe patch"],
    ["while the API server is overloaded", { create: () => refusal(500, "etcd timed out") }, "error: create"],
    ["whose dry run times out", { probe: () => refusal(504, "") }, "error: create probe delete"],
    [
      "with a webhook that is down",
      { create: () => refusal(500, 'failed calling webhook "a.example.com"') },
      /^finished: create patch; its placeholder was refused/,
    ],
    ["with no policy", { probe: () => ({ body: {} }) }, /^finished: create probe delete patch; .* not in force/],
    ["with no namespace", { create: () => refusal(404, "") }, /^finished: create patch; there is no namespace/],
    ["with a webhook that shrinks Pods", { create: shrinking }, /^finished: create delete patch; admission changed/],
    [
      "with no right and a rival",
      { create: () => refusal(403, 'User "a" cannot create resource "pods"'), others: [waiting()] },
      /^left: create; the caller may not/,
    ],
  ])("%s", async ([, answers, expected]) => {
    expect(await finish(answers)).toEqual(typeof expected === "string" ? expected : expect.stringMatching(expected));
  });

  test("of a Pod with a host port holds the rest, unless the port is waited for", async () => {
    const ports = [onPort({ hostPort: 80 })];
    expect(await finish({}, placed(ports))).toBe("finished: create probe patch; it has the host port 80");
    expect(await finish({ others: [waiting(ports)] }, placed(ports))).toBe("left: ; it has the host port 80");
  });

  test("sends no patch once its placeholder may be taken for abandoned", async ({ onTestFinished }) => {
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => vi.useRealTimers());
    expect(await finish({ probe: () => (vi.advanceTimersByTime(11_000), DENIED) })).toBe("error: create probe delete");
  });

  test.for([429, 503])("that a %i puts off is repeated only while it is wanted", async (code, { onTestFinished }) => {
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => vi.useRealTimers());
    function busyOnce(ms) {
      const answers = [{ ...refusal(code, "busy"), headers: { "retry-after": "0" } }, { body: {} }];
      return () => (vi.advanceTimersByTime(ms), answers.shift());
    }
    const isOff = (steps) => steps.includes("patch");
    const givenUp = `error: create probe patch${code === 429 ? " delete" : ""}`;
    expect(await finish({ patch: busyOnce(1000) })).toBe("finished: create probe patch patch");
    expect(await finish({ patch: busyOnce(11_000) })).toBe(givenUp);
    expect(await finish({ patch: busyOnce(1000), isOff })).toBe(givenUp);
  });

  test("is previewed by dry runs alone", async () => {
    const { api, requests } = await serve([node(), waiting()], ({ method, body }) =>
      method === "POST" ? { body } : undefined,
    );
    expect(await previewRoom(api, placed())).toMatchObject({
      cause: expect.stringContaining("not in force"),
      rival: "waits",
    });
    expect(requests.filter(({ method, query }) => method !== "GET" && !query.dryRun)).toEqual([]);
  });
});

describe("a placeholder has served", () => {
  const ended = (state, conditions) => ({
    phase: "Succeeded",
    containerStatuses: [{ name: "work", state }],
    conditions,
  });
  const sandbox = (status) => [{ type: "PodReadyToStartContainers", status }];
  test.for([
    ["while the patch is under way", false, { phase: "Running" }, 5],
    ["when the patch never came", true, { phase: "Running" }, 40],
    ["while a helper runs", false, ended({ running: {} }), 400],
    ["long after the grace period", true, ended({ running: {} }), 700],
    ["while the sandbox is up", false, ended({ waiting: {} }, sandbox("True")), 5],
    ["when all has stopped", true, ended({ terminated: {} }, sandbox("False")), 5],
    ["when another Pod has the name", true, ended({ running: {} }), 5, { uid: "other" }],
    ["when the Pod is gone", true, ended({ running: {} }), 5, { name: "other" }],
  ])("%s: %s", async ([, expected, status, age, identity]) => {
    const placeholder = placeholderFor(placed());
    placeholder.metadata.creationTimestamp = new Date(Date.now() - age * 1000).toISOString();
    const { api } = await serve([{ ...placed(undefined, { metadata: { ...metadata, ...identity } }), status }]);
    expect(hasServed(placeholder, await holderOf(api, placeholder), Date.now())).toBe(expected);
  });
});
