// When a placeholder has served. That follows from the placeholder and its Pod alone, so any replica of the watcher
// deletes what a killed replica or an interrupted `finish` has left.
import { conditionOf, createdAt, hasEnded, type Pod } from "../../outcome/status.ts";
import { graceSecondsOf } from "../../workload/workload.ts";
import type { Api } from "../api.ts";
import { find } from "../resources.ts";
import { deletePlaceholder, HOLDS_ROOM_OF, PLACEHOLDER_LABEL } from "./placeholder.ts";

export const PLACEHOLDERS_ONLY = { labelSelector: PLACEHOLDER_LABEL };

/** Whoever made a placeholder sends the patch within this time, or not at all. */
export const PATCH_WITHIN_MS = 10_000;
/** So at this age, a placeholder whose Pod has not ended is taken for abandoned. */
const ABANDONED_MS = 30_000;
/** After the grace period, for a kubelet that never reports the end. */
const OVERDUE_MS = 600_000;

const FIRST_LOOK_MS = 250;
const LAST_LOOK_MS = 5000;

/** The kubelet counts a Pod until its sandbox is down too, which matters where no container ran at the time of the patch. */
function isOnNode(pod: Pod): boolean {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = pod.status ?? {};
  const statuses = [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses];
  return statuses.some(({ state }) => state?.running) || conditionOf(pod, "PodReadyToStartContainers") !== undefined;
}

/** The Pod whose room is held, unless it is gone. */
export async function holderOf(api: Api, placeholder: Pod): Promise<Pod | undefined> {
  const { labels, annotations } = placeholder.metadata ?? {};
  const [, namespace, name] = /^([a-z\d-]+)\/([a-z\d][a-z\d.-]*)$/.exec(annotations?.[HOLDS_ROOM_OF] ?? "") ?? [];
  const pod = name === undefined ? undefined : await find(api, "Pod", namespace, name);
  return pod?.metadata?.uid === labels?.[PLACEHOLDER_LABEL] ? pod : undefined;
}

export function hasServed(placeholder: Pod, pod: Pod | undefined, now: number): boolean {
  // The kubelet stops counting a Pod as soon as it is gone from the API.
  if (!pod) return true;
  const age = now - createdAt(placeholder);
  if (!hasEnded(pod)) return age > ABANDONED_MS;
  return !isOnNode(pod) || age > graceSecondsOf(pod) * 1000 + OVERDUE_MS;
}

/** Deletes the placeholder if it has served. Otherwise returns the milliseconds after which to look again. */
export async function releaseIfServed(api: Api, placeholder: Pod, pod: Pod | undefined): Promise<number | undefined> {
  if (hasServed(placeholder, pod, api.now())) {
    await deletePlaceholder(api, placeholder);
    return undefined;
  }
  // Most helpers stop at once, and the slow ones should not cost a call each moment.
  return Math.min(Math.max((api.now() - createdAt(placeholder)) / 5, FIRST_LOOK_MS), LAST_LOOK_MS);
}
