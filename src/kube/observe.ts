// Reads what the diagnosis needs to know beyond the Pod itself. It sends GET requests only.
import { LRUCache } from "lru-cache";
import { numberInName } from "../inspection/inspector.ts";
import {
  jobFacts,
  leaseFacts,
  nodeFacts,
  selects,
  type Observed,
  type Service,
  type Unread,
} from "../outcome/observed.ts";
import { FIRST_FINISHING_MINOR } from "../outcome/obstacles.ts";
import { jobOf, nameOf, type Pod } from "../outcome/status.ts";
import { hasCode, unless, type Api } from "./api.ts";
import { HOLD_PHASE_POLICY } from "./names.ts";
import { get, listAll, type Kind, type Kinds } from "./resources.ts";
import { isTooOld, serverVersion } from "./versions.ts";

const LEASES = "kube-node-lease";
/** The most that a cluster supports. */
const MAX_NODES = 5000;
const MAX_NAMESPACES = 100;
const NODE_MS = 600_000;
const CLUSTER_MS = 60_000;
/** A kubelet writes the statuses that it could not write before within 10 s of coming back. */
const CATCH_UP_MS = 15_000;
/** The watcher tries a Pod on a silent node again within a minute, which renews this. */
const SILENCE_MS = 180_000;

export interface Observer {
  readonly node: (pod: Pod) => Promise<Pick<Observed, "node" | "lease">>;
  readonly job: (pod: Pod) => Promise<Pick<Observed, "job">>;
  readonly services: (pod: Pod) => Promise<Pick<Observed, "services">>;
  /** Whether the policy is bound is only a guess at whether it is in force: before a write, a dry run decides. */
  readonly cluster: () => Promise<Pick<Observed, "oldVersion" | "holdsPhase">>;
}

/** Everything at once, for a caller that knows none of it yet. */
export async function observeAll(observer: Observer, pod: Pod, inspects = false): Promise<Observed> {
  const [ofPod, ofCluster] = await Promise.all([observePod(observer, pod, inspects), observer.cluster()]);
  return { ...ofPod, ...ofCluster };
}

/** What differs from Pod to Pod. Services bear only on an inspection, so they are read only if one is meant or was made. */
export async function observePod({ node, job, services }: Observer, pod: Pod, inspects = false): Promise<Observed> {
  const isInspected = inspects || pod.spec?.ephemeralContainers?.some(({ name }) => numberInName(name) > 0);
  const [ofNode, ofJob, ofServices] = await Promise.all([node(pod), job(pod), isInspected ? services(pod) : {}]);
  return { ...ofNode, ...ofJob, ...ofServices };
}

/** @param leaseMs is how long one reading of a Lease, or of a namespace's Services, serves. Whoever writes keeps it short. */
export function createObserver(api: Api, leaseMs = 1000): Observer {
  async function read<K extends Kind>(kind: K, namespace: string | undefined, name: string) {
    return get(api, kind, namespace, name).catch((error: unknown): Kinds[K] | Unread => {
      if (!hasCode(error, 403, 404)) throw error;
      return error.code === 403 ? "hidden" : "missing";
    });
  }

  const byNode = <T extends object | string>(ttl: number, fetchMethod: (name: string) => Promise<T>) =>
    new LRUCache<string, T>({ max: MAX_NODES, ttl, fetchMethod });

  const nodes = byNode(NODE_MS, async (name) => {
    const node = await read("Node", undefined, name);
    return typeof node === "string" ? node : nodeFacts(node);
  });

  /** For the nodes that were seen to be silent: when they were first heard again. */
  const backAt = new LRUCache<string, number>({ max: MAX_NODES, ttl: SILENCE_MS });
  const leases = byNode(leaseMs, async (name) => {
    const lease = await read("Lease", LEASES, name);
    const now = api.now();
    const facts = typeof lease === "string" ? lease : leaseFacts(lease, new Date(now));
    if (typeof facts === "string") return facts;
    if (!facts.isFresh) backAt.set(name, Infinity);
    else if (backAt.get(name) === Infinity) backAt.set(name, now);
    return { ...facts, isCatchingUp: now < (backAt.get(name) ?? -Infinity) + CATCH_UP_MS };
  });

  const services = new LRUCache<string, Service[] | "hidden">({
    max: MAX_NAMESPACES,
    ttl: leaseMs,
    // Without this, a list that is pushed out of the cache while it is read fails its callers.
    ignoreFetchAbort: true,
    fetchMethod: async (namespace) => (await listAll(api, "Service", namespace).catch(unless(403))) ?? "hidden",
  });

  async function readCluster(): ReturnType<Observer["cluster"]> {
    const [version, binding] = await Promise.all([
      serverVersion(api).catch(unless(403, 404)),
      read("ValidatingAdmissionPolicyBinding", undefined, HOLD_PHASE_POLICY),
    ]);
    return {
      oldVersion: version !== undefined && isTooOld(version, FIRST_FINISHING_MINOR) ? version : undefined,
      holdsPhase: binding === "hidden" ? undefined : binding !== "missing",
    };
  }
  const cluster = new LRUCache({ max: 1, ttl: CLUSTER_MS, fetchMethod: readCluster });

  return {
    async node({ spec }) {
      if (!spec?.nodeName) return {};
      const [node, lease] = await Promise.all([nodes.fetch(spec.nodeName), leases.fetch(spec.nodeName)]);
      return { node, lease };
    },
    async job(pod) {
      const owner = jobOf(pod);
      if (!owner?.name) return {};
      const job = await read("Job", pod.metadata?.namespace ?? api.namespace, owner.name);
      if (typeof job === "string") return { job };
      return { job: job.metadata?.uid === owner.uid ? jobFacts(job) : "missing" };
    },
    async services(pod) {
      const all = await services.forceFetch(pod.metadata?.namespace ?? api.namespace);
      return { services: all === "hidden" ? all : all.filter((one) => selects(one, pod)).map(nameOf) };
    },
    cluster: () => cluster.forceFetch("cluster"),
  };
}
