// Tells the containers that exited by themselves from those that were stopped with their Pod.
import { instantOf, latest } from "../base/time.ts";
import { FINISHED_AT } from "../workload/annotations.ts";
import { STOP_CODES } from "../workload/failure-policy.ts";
import { graceSecondsOf } from "../workload/workload.ts";
import { wasFinished } from "./pod.ts";
import { isStopping, type ContainerStatus, type Pod, type Termination } from "./status.ts";

/** The kubelet's times have whole seconds. */
const wholeSeconds = (instant: number): number => Math.floor(instant / 1000) * 1000;

/** When the Pod's containers were told to stop, in milliseconds since the epoch. Infinity if they were not. */
export function stoppedAt(pod: Pod, now: Date): number {
  const finishedAt = wasFinished(pod) ? instantOf(pod.metadata?.annotations?.[FINISHED_AT]) : undefined;
  if (finishedAt !== undefined) return wholeSeconds(finishedAt);
  if (!isStopping(pod) && pod.status?.reason === undefined) return Infinity;
  // Not every cause leaves a time, but none gives a container more than the grace period.
  const last = latest((pod.status?.containerStatuses ?? []).map(({ state }) => state?.terminated?.finishedAt ?? now));
  return wholeSeconds((last ?? now).getTime()) - graceSecondsOf(pod) * 1000;
}

const isBefore = (instant: number, exit: Termination | undefined): exit is Termination =>
  exit !== undefined && (instantOf(exit.finishedAt) ?? 0) < instant;

/** A server may well exit 0 when it is stopped, so only the time tells. Work that fails has exited by itself too. */
export function exitedByItself(pod: Pod, name: string, now: Date): boolean {
  const { state, lastState } = pod.status?.containerStatuses?.find((status) => status.name === name) ?? {};
  const stop = stoppedAt(pod, now);
  return [state?.terminated, lastState?.terminated].some(
    (exit) => isBefore(stop, exit) && !STOP_CODES.includes(exit.exitCode),
  );
}

/** A finished Pod as it stood just before, so that it can be diagnosed. Whether a container was ready is lost. */
export function asBeforeFinish(pod: Pod, now: Date): Pod {
  const stop = stoppedAt(pod, now);
  const revive = (status: ContainerStatus): ContainerStatus => {
    const { terminated, running } = status.state ?? {};
    const startedAt = (terminated ?? running)?.startedAt;
    return isBefore(stop, terminated) ? status : { ...status, ready: true, state: { running: { startedAt } } };
  };
  const containerStatuses = pod.status?.containerStatuses?.map(revive);
  return { ...pod, status: { ...pod.status, phase: "Running", containerStatuses } };
}
