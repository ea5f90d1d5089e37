// The parts of live objects that are read here. They fit both the API's JSON and the classes of
// @kubernetes/client-node, which hold a time as a Date and leave `kind` out of a list's items.
import type {
  FailurePolicyRule,
  KubeObject,
  Labels,
  Metadata,
  OwnerReference,
  Resources,
} from "../workload/objects.ts";
import type { EphemeralContainer } from "../inspection/inspector.ts";
import { controllerOf } from "../workload/workload.ts";
import { instantOf, type Time } from "../base/time.ts";

export interface LiveMetadata extends Metadata {
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly creationTimestamp?: Time;
  readonly deletionTimestamp?: Time;
  readonly deletionGracePeriodSeconds?: number;
}

export interface LiveObject extends KubeObject {
  readonly metadata?: LiveMetadata;
}

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly lastTransitionTime?: Time;
}

export interface Termination {
  readonly exitCode: number;
  readonly reason?: string;
  readonly message?: string;
  readonly startedAt?: Time;
  readonly finishedAt?: Time;
}

export interface ContainerState {
  readonly waiting?: { readonly reason?: string; readonly message?: string };
  readonly running?: { readonly startedAt?: Time };
  readonly terminated?: Termination;
}

export interface ContainerStatus {
  readonly name: string;
  readonly state?: ContainerState;
  readonly lastState?: ContainerState;
  readonly restartCount?: number;
  readonly started?: boolean;
  readonly ready?: boolean;
}

export interface RestartRule {
  readonly action?: string;
  readonly exitCodes?: { readonly operator?: string; readonly values?: readonly number[] };
}

export interface LiveContainer {
  readonly name: string;
  readonly image?: string;
  readonly restartPolicy?: string;
  readonly restartPolicyRules?: readonly RestartRule[];
  readonly resources?: Resources;
  readonly startupProbe?: object;
}

export interface Pod extends LiveObject {
  readonly spec?: {
    readonly containers: readonly LiveContainer[];
    readonly initContainers?: readonly LiveContainer[];
    readonly ephemeralContainers?: readonly EphemeralContainer[];
    readonly hostNetwork?: boolean;
    readonly hostPID?: boolean;
    readonly shareProcessNamespace?: boolean;
    readonly os?: { readonly name?: string };
    readonly resourceClaims?: readonly object[];
    readonly restartPolicy?: string;
    readonly nodeName?: string;
    readonly activeDeadlineSeconds?: number;
    readonly terminationGracePeriodSeconds?: number;
    readonly resources?: Resources;
    readonly overhead?: Resources["requests"];
  };
  readonly status?: {
    readonly phase?: string;
    readonly reason?: string;
    readonly message?: string;
    readonly startTime?: Time;
    readonly conditions?: readonly Condition[];
    readonly initContainerStatuses?: readonly ContainerStatus[];
    readonly containerStatuses?: readonly ContainerStatus[];
    readonly ephemeralContainerStatuses?: readonly ContainerStatus[];
  };
}

export interface Job extends LiveObject {
  readonly spec?: {
    readonly completions?: number;
    readonly completionMode?: string;
    readonly parallelism?: number;
    readonly backoffLimit?: number;
    readonly backoffLimitPerIndex?: number;
    readonly activeDeadlineSeconds?: number;
    readonly podFailurePolicy?: { readonly rules?: readonly FailurePolicyRule[] };
    readonly successPolicy?: object;
    readonly suspend?: boolean;
    readonly selector?: { readonly matchLabels?: Labels };
  };
  readonly status?: {
    readonly active?: number;
    readonly ready?: number;
    readonly succeeded?: number;
    readonly failed?: number;
    readonly uncountedTerminatedPods?: { readonly succeeded?: readonly string[]; readonly failed?: readonly string[] };
    readonly conditions?: readonly Condition[];
  };
}

export interface CronJob extends LiveObject {
  readonly spec?: { readonly concurrencyPolicy?: string; readonly suspend?: boolean };
  readonly status?: { readonly lastScheduleTime?: Time; readonly active?: readonly { readonly uid?: string }[] };
}

export type BatchKind = "CronJob" | "Job" | "Pod";

export const nameOf = (object: LiveObject): string => object.metadata?.name ?? "";

/** The first of these conditions that holds. */
export function conditionOf({ status }: Pod | Job, ...types: string[]): Condition | undefined {
  return status?.conditions?.find((condition) => types.includes(condition.type) && condition.status === "True");
}

export type FinalPhase = "Succeeded" | "Failed";

/** Whether the kubelet is done with a Pod. */
export const hasEnded = ({ status }: Pod): boolean => status?.phase === "Succeeded" || status?.phase === "Failed";

/** Whether a Pod is being deleted, evicted or preempted. Its containers' exits then say little about their work. */
export const isStopping = (pod: Pod): boolean =>
  pod.metadata?.deletionTimestamp != null || conditionOf(pod, "DisruptionTarget") !== undefined;

/** The `batch` Job that a Pod belongs to. */
export function jobOf({ metadata = {} }: LiveObject): OwnerReference | undefined {
  const owner = controllerOf(metadata);
  return owner?.kind === "Job" && owner.apiVersion === "batch/v1" ? owner : undefined;
}

/** Objects that never met an API server have no uid, and are taken to belong together. */
export function isOwnedBy(object: LiveObject, owner: LiveObject): boolean {
  const uid = owner.metadata?.uid;
  const references = object.metadata?.ownerReferences ?? [];
  if (!uid || (!object.metadata?.uid && references.length === 0)) return true;
  return references.some((reference) => reference.uid === uid);
}

export const newestFirst = <T extends LiveObject>(objects: readonly T[]): T[] =>
  objects.toSorted((a, b) => createdAt(b) - createdAt(a));

export const createdAt = ({ metadata }: LiveObject): number => instantOf(metadata?.creationTimestamp) ?? 0;
