// What the watcher remembers of a Pod. The Pod itself is not kept: it is read again before anything is done to it.
import { requestOf } from "../workload/requests.ts";
import type { Diagnosis } from "../outcome/diagnosis.ts";
import type { Hang } from "../outcome/hang.ts";
import { runsOf } from "../outcome/runs.ts";
import { nameOf, type Pod } from "../outcome/status.ts";

/** The last diagnosis of a Pod, with no part of the Pod in it. */
export interface Summary {
  readonly hung: { readonly reason: Hang["reason"]; readonly cpu: number; readonly memory: number } | undefined;
  readonly finishable: boolean;
  /** From when a visit may end in a finish. */
  readonly finishAt: number;
  readonly recheckAt: number | undefined;
  readonly look: Look | undefined;
}

/** How the inspection of a hung Pod stands. */
export interface Look {
  readonly inspectAt: number;
  readonly isAtRest: boolean;
  /** Tells one outcome from the next. Undefined while there is none. */
  readonly result: string | undefined;
}

export interface Inspecting {
  /** The last `result` that was told in an Event. */
  told: string | undefined;
  /** Attempts in a row that added no inspector. */
  failures: number;
  retryAt: number;
}

export function lookOf({ isHung, inspection, inspectAt }: Diagnosis): Look | undefined {
  if (!isHung || !inspection || inspection.state === "unfit") return undefined;
  const { state, count } = inspection;
  const result = state === "none" || state === "running" ? undefined : `${count} ${state}`;
  return { inspectAt, isAtRest: state === "at-rest", result };
}

export interface PodRecord {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string | undefined;
  /** Undefined while no config and no passing of time could make the Pod hung. */
  summary: Summary | undefined;
  /** Counts the watch's events and the config's changes, so that a slow read cannot overwrite what they brought. */
  revision: number;
  /** The last Event that was sent. */
  reported: { readonly reason: Hang["reason"]; readonly topic: string } | undefined;
  /** Why the last attempt to finish it was not made, or failed. */
  obstacle: string | undefined;
  inspecting: Inspecting | undefined;
  /** Of attempts in a row. */
  failures: number;
  retryAt: number;
  timer: NodeJS.Timeout | undefined;
  busy: boolean;
}

export const recordFor = (pod: Pod): PodRecord => ({
  namespace: pod.metadata?.namespace ?? "",
  name: nameOf(pod),
  uid: pod.metadata?.uid,
  summary: undefined,
  revision: 0,
  reported: undefined,
  obstacle: undefined,
  inspecting: undefined,
  failures: 0,
  retryAt: 0,
  timer: undefined,
  busy: false,
});

export function summarize(pod: Pod, diagnosis: Diagnosis | undefined): Summary | undefined {
  const { isHung, mayFinish = false, finishAt = Infinity, recheckAt } = diagnosis ?? {};
  const hang = isHung ? diagnosis?.hang : undefined;
  const isAtWork = pod.status?.phase === "Running" && !runsOf(pod).some(({ part, end }) => part === "main" && end);
  if (isAtWork && !hang && !recheckAt) return undefined;
  return {
    hung: hang && { reason: hang.reason, cpu: requestOf(pod, "cpu"), memory: requestOf(pod, "memory") },
    finishable: mayFinish,
    finishAt,
    recheckAt: recheckAt?.getTime(),
    look: diagnosis && lookOf(diagnosis),
  };
}
