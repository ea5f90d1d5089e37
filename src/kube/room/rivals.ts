// Looks for a rival: an unscheduled Pod that could take room which no placeholder holds.
import type { Pod } from "../../outcome/status.ts";
import { amountOf } from "../../workload/requests.ts";
import { unless, type Api } from "../api.ts";
import { find, list, listAll } from "../resources.ts";
import {
  claimsDevices,
  hostPortsOf,
  mayGoTo,
  portsClash,
  requestsOf,
  type PlacedPod,
  type SizedNode,
} from "./scheduling.ts";

const UNSCHEDULED = { fieldSelector: "spec.nodeName=,status.phase=Pending" };

/** A Pod behind a scheduling gate counts, since a queue such as Kueue opens the gate when another Pod ends. */
const isWaiting = ({ metadata, spec, status }: PlacedPod): boolean =>
  !spec?.nodeName && status?.phase === "Pending" && !metadata?.deletionTimestamp;

/** Whether the second Pod needs something of the first that a placeholder cannot hold. */
function needsPortOrDevice(pod: Pod, other: Pod): boolean {
  const wanted = hostPortsOf(other);
  const clashes = hostPortsOf(pod).some((port) => wanted.some((one) => portsClash(port, one)));
  return clashes || (claimsDevices(pod) && claimsDevices(other));
}

function needsSameResource(pod: Pod, other: Pod): boolean {
  const wanted = requestsOf(other);
  return [...requestsOf(pod)].some(([resource, amount]) => amount > 0 && Boolean(wanted.get(resource)));
}

/** Whether the node runs as many Pods as it may, so that any Pod at all could be waiting for a place. */
async function isAtPodLimit(api: Api, nodeName: string, node: SizedNode | undefined): Promise<boolean> {
  const fieldSelector = `spec.nodeName=${nodeName},status.phase!=Succeeded,status.phase!=Failed`;
  const pods = node && (await listAll(api, "Pod", undefined, { fieldSelector }).catch(unless(403)));
  return !pods || pods.length >= amountOf(node.status?.allocatable?.pods);
}

/**
 * Answers `hidden` if only the Pod's own namespace may be listed, or not even that, and no rival was seen.
 * With `hasPlaceholder`, only the Pod's host ports and claimed devices are at stake.
 */
export async function findRival(
  api: Api,
  pod: PlacedPod,
  hasPlaceholder: boolean,
): Promise<"waits" | "none" | "hidden"> {
  const nodeName = pod.spec?.nodeName ?? "";
  const node = (await find(api, "Node", undefined, nodeName).catch(unless(403))) as SizedNode | undefined;
  let isFull: boolean | undefined;

  async function isRival(other: PlacedPod): Promise<boolean> {
    if (!isWaiting(other) || (node && !mayGoTo(other, node))) return false;
    if (needsPortOrDevice(pod, other)) return true;
    if (hasPlaceholder) return false;
    return needsSameResource(pod, other) || (isFull ??= await isAtPodLimit(api, nodeName, node));
  }

  async function searchIn(namespace: string | undefined): Promise<boolean> {
    for await (const other of list(api, "Pod", namespace, UNSCHEDULED)) if (await isRival(other)) return true;
    return false;
  }

  const anywhere = await searchIn(undefined).catch(unless(403));
  if (anywhere !== undefined) return anywhere ? "waits" : "none";
  return (await searchIn(pod.metadata?.namespace).catch(unless(403))) ? "waits" : "hidden";
}
