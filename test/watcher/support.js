// The watcher against as much of an API server as it needs, in memory.
import { once } from "node:events";
import { setImmediate as yieldTurn } from "node:timers/promises";
import { pino } from "pino";
import { vi } from "vitest";
import { ApiError } from "../../src/kube/api.ts";
import { watch } from "../../src/watcher/watch.ts";
import { MODES } from "../../src/workload/mode.ts";
import { jobPod, PROXY, WORK } from "../support/objects.js";

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

/** A Pod of Job `parent`, whose first container exited that many seconds ago while the others run. */
export function hungPod(name, { namespace = "shop", containers = [WORK, PROXY], seconds = 3600, exitCode = 0 } = {}) {
  const finishedAt = new Date(Date.now() - seconds * 1000).toISOString();
  const containerStatuses = containers.map((one, index) => ({
    name: one.name,
    state: index === 0 ? { terminated: { exitCode, finishedAt } } : { running: {} },
  }));
  const pod = jobPod(containers, { name, metadata: { namespace, uid: `uid-${name}` } });
  return { ...pod, status: { phase: "Running", containerStatuses } };
}

export const namespace = (name, mode) => ({
  kind: "Namespace",
  metadata: { name, labels: { "native-sidecars/mode": mode } },
});

export const WEBHOOKS = {
  kind: "ValidatingWebhookConfiguration",
  metadata: { name: "native-sidecars" },
  webhooks: MODES.map((mode) => ({
    namespaceSelector: { matchLabels: { "native-sidecars/mode": mode } },
    clientConfig: { service: { path: `/validate/${mode}` } },
  })),
};

const JOB = { kind: "Job", metadata: { namespace: "shop", name: "parent", uid: "uid-1" } };

export const configMap = (text) => ({
  kind: "ConfigMap",
  metadata: { namespace: "shop", name: "native-sidecars" },
  data: { "config.yaml": text },
});

const PATH = /v1(?:\/namespaces\/([^/]+))?\/([a-z]+)s(?:\/([^/]+))?/;
const keyOf = ({ kind, metadata }) => [kind.toLowerCase(), metadata.namespace, metadata.name].join("/");
const isLive = ({ status }) => !["Succeeded", "Failed"].includes(status?.phase);

function isUnder(path, { kind, metadata }) {
  const [, space = metadata.namespace, listed] = PATH.exec(path);
  return listed === kind.toLowerCase() && space === metadata.namespace;
}

export function fakeCluster(...initial) {
  const objects = new Map();
  const history = [];
  const watches = new Set();
  const ofKind = (kind) => [...objects.values()].filter((object) => object.kind.toLowerCase() === kind);

  function put(object, type = isLive(object) ? "MODIFIED" : "DELETED") {
    const stored = { ...object, metadata: { ...object.metadata, resourceVersion: String(history.length + 1) } };
    objects.set(keyOf(stored), stored);
    history.push({ type, object: stored });
    for (const deliver of watches) deliver(history.at(-1));
  }

  function patchStatus(pod, { query, body }) {
    if (pod.metadata.generateName) throw new ApiError(422, { message: "Policy 'native-sidecars-hold-room' denied" });
    if (query.dryRun) {
      if (!cluster.hasPolicy) return pod;
      throw new ApiError(422, { message: "ValidatingAdmissionPolicy 'native-sidecars-hold-phase' denied request" });
    }
    if (body.metadata.resourceVersion !== pod.metadata.resourceVersion) throw new ApiError(409, {});
    cluster.finished.push(`${pod.metadata.name} ${body.status.phase}`);
    put({ ...pod, status: { ...pod.status, ...body.status } });
    return {};
  }

  async function answer(request) {
    const { method = "GET", path, body } = request;
    await yieldTurn();
    await cluster.before?.({ ...request, method });
    if (path === "/version") return { gitVersion: cluster.version };
    if (path.includes("policybindings") && cluster.hasPolicy) return {};
    const [, space, kind, name] = PATH.exec(path);
    if (method === "POST") {
      const { metadata } = body;
      if (metadata.generateName)
        Object.assign(metadata, { name: metadata.generateName + history.length, creationTimestamp: new Date() });
      if (objects.has(keyOf(body))) throw new ApiError(409, {});
      put(body);
      return body;
    }
    const items = () => ofKind(kind).filter((object) => isLive(object) && isUnder(path, object));
    if (!name) return { metadata: { resourceVersion: String(history.length) }, items: items() };
    const object = objects.get([kind, space, name].join("/"));
    if (!object) throw new ApiError(404, {});
    if (method === "DELETE") return cluster.remove(object);
    if (path.endsWith("/ephemeralcontainers")) return cluster.patchInspectors(object, request);
    return method === "GET" ? object : patchStatus(object, request);
  }

  const api = {
    now: Date.now,
    send: async (request) => ({ body: await answer(request) }),
    async watch({ path, query, signal }, onEvent) {
      const deliver = (event) => {
        if (!cluster.isSilent && isUnder(path, event.object)) onEvent(event);
      };
      history.slice(Number(query.resourceVersion)).forEach(deliver);
      watches.add(deliver);
      if (!signal.aborted) await once(signal, "abort");
      watches.delete(deliver);
    },
  };

  const cluster = {
    version: "v1.34.3",
    hasPolicy: true,
    /** While set, the watches lose their events. */
    isSilent: false,
    /** Called ahead of each request, which it may delay or refuse. */
    before: undefined,
    finished: [],
    events: () => ofKind("event"),
    placeholders: () => ofKind("pod").filter(({ metadata }) => metadata.generateName),
    pod: (name) => objects.get(`pod/shop/${name}`),
    put,
    remove(object) {
      put(object, "DELETED");
      objects.delete(keyOf(object));
    },
    /** Runs a watcher until the test ends. */
    async start({ onTestFinished }, options) {
      const log = [];
      const defaults = { healthPort: 0, host: "127.0.0.1", delaySeconds: 60, afterSeconds: 600, podsPerSecond: 1000 };
      const stopped = new AbortController();
      const logger = pino({}, { write: (line) => log.push(JSON.parse(line)) });
      const done = watch(api, { ...defaults, finish: true, ...options }, logger, once(stopped.signal, "abort"));
      const stop = () => (stopped.abort(), done);
      onTestFinished(stop);
      const port = await eventually(() => log.find(({ msg }) => msg === "watching").healthPort);
      const metrics = async () => (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
      return { log, metrics, stop };
    },
  };
  for (const object of [WEBHOOKS, JOB, namespace("shop", "convert"), ...initial]) put(object);
  return cluster;
}
