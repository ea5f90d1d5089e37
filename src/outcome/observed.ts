// What bears on finishing a Pod, but does not stand in it. A field that is left out was not looked at.
import { instantOf, secondsBetween, type Time } from "../base/time.ts";
import { convertsPods, type Mode } from "../workload/mode.ts";
import type { FailurePolicyRule, Labels } from "../workload/objects.ts";
import type { Job, LiveObject } from "./status.ts";

/** The object does not exist, or RBAC hides it. */
export type Unread = "missing" | "hidden";

export interface Observed {
  readonly node?: NodeFacts | Unread;
  readonly lease?: LeaseFacts | Unread;
  readonly job?: JobFacts | Unread;
  /** The API server's version, if that is too old for the policy that holds the phase. */
  readonly oldVersion?: string;
  /** Whether that policy is in force. */
  readonly holdsPhase?: boolean;
  /** Set if no placeholder can keep the Pod's room from the scheduler while its helpers stop. */
  readonly unheldRoom?: UnheldRoom;
  /** The names of the Services that select the Pod. Only an inspection needs them. */
  readonly services?: readonly string[] | "hidden";
  /** Set if the person who asks, or who will read the advice, may not patch the Pod's status. */
  readonly limits?: Limits;
}

export interface Limits {
  /** Whether they may patch the Pod itself, as the role `edit` may. */
  readonly mayAnnotate: boolean;
  readonly watcher: WatcherFacts | "hidden";
}

interface Waits {
  readonly delaySeconds: number;
  readonly afterSeconds: number;
}

/** The waits of a watcher that finishes Pods in the Pod's namespace, or a clause that says why none does. */
export type WatcherFacts = Waits | { readonly idleBecause: string };

export function watcherFacts(settings: Waits & { readonly watcherFinishes: boolean }, mode: Mode): WatcherFacts {
  const { watcherFinishes, delaySeconds, afterSeconds } = settings;
  if (!watcherFinishes) return { idleBecause: "the watcher is not set to finish Pods" };
  return convertsPods(mode)
    ? { delaySeconds, afterSeconds }
    : { idleBecause: `the watcher finishes nothing in mode ${mode}` };
}

export interface UnheldRoom {
  /** Follows "its room cannot be held, because". */
  readonly cause: string;
  /** A sentence that says how it could be held. */
  readonly cure: string;
  /** An unscheduled Pod that could take the room. Its name is left out, since it may be another team's. */
  readonly rival: "waits" | "none" | "hidden";
}

export interface NodeFacts {
  /** The product that stands in for a kubelet, and would not stop a finished Pod's containers. */
  readonly virtual?: string;
}

export interface LeaseFacts {
  /** How long ago the kubelet renewed it. */
  readonly ageSeconds: number;
  readonly isFresh: boolean;
  /** It was stale a moment ago, so the kubelet may not have written what happened meanwhile. */
  readonly isCatchingUp?: boolean;
}

export interface JobFacts {
  readonly failureRules?: readonly FailurePolicyRule[];
  readonly needsOnePod: boolean;
}

export interface KubeNode extends LiveObject {
  readonly spec?: { readonly taints?: readonly { readonly key?: string }[] };
  readonly status?: { readonly nodeInfo?: { readonly kubeletVersion?: string } };
}

export interface Lease extends LiveObject {
  readonly spec?: { readonly renewTime?: Time; readonly leaseDurationSeconds?: number };
}

export interface Service extends LiveObject {
  readonly spec?: { readonly selector?: Labels };
}

/** A Service with no selector selects nothing. */
export function selects({ spec }: Service, { metadata }: LiveObject): boolean {
  const wanted = Object.entries(spec?.selector ?? {});
  return wanted.length > 0 && wanted.every(([key, value]) => metadata?.labels?.[key] === value);
}

export function nodeFacts({ metadata, spec }: KubeNode): NodeFacts {
  const labels = metadata?.labels ?? {};
  if (labels["vcluster.loft.sh/fake-node"] === "true") return { virtual: "vcluster" };
  const isTainted = spec?.taints?.some(({ key }) => key === "virtual-kubelet.io/provider");
  return isTainted || labels.type === "virtual-kubelet" ? { virtual: "virtual-kubelet" } : {};
}

const DEFAULT_LEASE_SECONDS = 40;

/** A kubelet renews its Lease four times in its duration, so at half of that it has missed a renewal. */
export function leaseFacts({ spec = {} }: Lease, now: Date): LeaseFacts | "missing" {
  if (instantOf(spec.renewTime) === undefined) return "missing";
  const ageSeconds = secondsBetween(spec.renewTime, now);
  return { ageSeconds, isFresh: ageSeconds < (spec.leaseDurationSeconds ?? DEFAULT_LEASE_SECONDS) / 2 };
}

/** A scan keeps the facts of every Job, and nearly all have one of these two. */
const [ONE_POD, SEVERAL_PODS] = [{ needsOnePod: true }, { needsOnePod: false }];

export function jobFacts({ spec = {}, status }: Job): JobFacts {
  const { completions, parallelism = 1, podFailurePolicy } = spec;
  const needsOnePod = (completions ?? parallelism) === 1 && (status?.active ?? 0) <= 1;
  if (podFailurePolicy?.rules) return { failureRules: podFailurePolicy.rules, needsOnePod };
  return needsOnePod ? ONE_POD : SEVERAL_PODS;
}
