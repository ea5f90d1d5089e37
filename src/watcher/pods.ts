// Follows the Pods that run to completion, and visits each when there is something to do. All that it knows comes
// from the Pods, so a watcher that restarts loses nothing.
import type { Api } from "../kube/api.ts";
import { follow, keyOf } from "../kube/follow.ts";
import type { LoopOptions } from "../kube/loop.ts";
import { backOff } from "../kube/retry.ts";
import { find } from "../kube/resources.ts";
import type { Diagnosis } from "../outcome/diagnosis.ts";
import type { Pod } from "../outcome/status.ts";
import { createQueue } from "./queue.ts";
import { recordFor, summarize, type PodRecord } from "./record.ts";

const UNFINISHED = { fieldSelector: "spec.restartPolicy!=Always,status.phase!=Succeeded,status.phase!=Failed" };

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;
/** A node whose clock is far ahead can put a Pod's time beyond what a timer holds. */
const MAX_TIMER_MS = 24 * 3_600_000;

export type Duty = "finish" | "report" | "none";

export interface PodOptions extends LoopOptions {
  readonly perSecond: number;
  /** Called after each complete list: at the start, and when the API server cannot resume the watch. */
  readonly onListed: (count: number) => void;
  readonly dutyIn: (namespace: string) => Duty;
  readonly inspectionDueAt: (record: PodRecord, duty: Duty) => number;
  /** From the Pod alone, since it is called for each of the watch's events. */
  readonly diagnose: (pod: Pod) => Diagnosis | undefined;
  /** Gets a hung Pod that was read just now. If it throws, or leaves an obstacle in the record, it is called again later. */
  readonly act: (record: PodRecord, pod: Pod, diagnosis: Diagnosis) => Promise<void>;
}

export interface Pods {
  readonly records: ReadonlyMap<string, PodRecord>;
  readonly synced: Promise<void>;
  readonly queued: () => number;
  readonly dutyChanged: (namespace: string) => void;
  readonly configChanged: (namespace: string) => void;
  /** Resolves when the visits under way have ended. */
  readonly close: () => Promise<void>;
}

export function followPods(api: Api, options: PodOptions): Pods {
  const { signal, onError, dutyIn, diagnose, act } = options;
  const queue = createQueue(options.perSecond, visit);
  /** Those that have a summary, by namespace. */
  const candidates = new Map<string, Set<PodRecord>>();

  function index(record: PodRecord): void {
    const records = candidates.get(record.namespace) ?? new Set();
    if (record.summary) records.add(record);
    else records.delete(record);
    if (records.size > 0) candidates.set(record.namespace, records);
    else candidates.delete(record.namespace);
  }

  function dueAt(record: PodRecord, duty: Duty): number {
    const { summary, reported, retryAt } = record;
    if (!summary || duty === "none") return Infinity;
    const { hung, finishable, recheckAt = Infinity } = summary;
    const isDue = (finishable && duty === "finish") || (hung && hung.reason !== reported?.reason);
    return Math.max(isDue ? 0 : Math.min(recheckAt, options.inspectionDueAt(record, duty)), retryAt);
  }

  function schedule(record: PodRecord): void {
    index(record);
    clearTimeout(record.timer);
    record.timer = undefined;
    if (record.busy) return;
    const duty = dutyIn(record.namespace);
    const wait = dueAt(record, duty) - api.now();
    if (wait <= 0) {
      const { finishAt = Infinity } = record.summary ?? {};
      queue.add(record, duty === "finish" && record.failures === 0 && finishAt <= api.now());
      return;
    }
    queue.delete(record);
    if (wait !== Infinity) record.timer = setTimeout(schedule, Math.min(wait, MAX_TIMER_MS), record).unref();
  }

  function forget(record: PodRecord): void {
    record.summary = undefined;
    record.revision++;
    schedule(record);
  }

  async function readAndAct(record: PodRecord): Promise<void> {
    const { revision } = record;
    const pod = await find(api, "Pod", record.namespace, record.name);
    const isCurrent = record.revision === revision;
    if (!pod || pod.metadata?.uid !== record.uid) {
      record.summary = undefined;
      return;
    }
    const diagnosis = diagnose(pod);
    if (isCurrent) record.summary = summarize(pod, diagnosis);
    if (diagnosis?.isHung) await act(record, pod, diagnosis);
    else record.obstacle = undefined;
  }

  async function visit(record: PodRecord): Promise<void> {
    record.busy = true;
    let failed = true;
    try {
      await readAndAct(record);
      failed = record.obstacle !== undefined;
    } catch (error) {
      onError(error);
    }
    record.retryAt = failed ? api.now() + backOff(record.failures, FIRST_RETRY_MS, LAST_RETRY_MS) : 0;
    record.failures = failed ? record.failures + 1 : 0;
    record.busy = false;
    schedule(record);
  }

  const { items: records, synced } = follow<"Pod", PodRecord>(api, "Pod", {
    signal,
    onError,
    selectors: UNFINISHED,
    onListed: () => {
      options.onListed(records.size);
    },
    keep(pod, previous) {
      const record = previous && previous.uid === pod.metadata?.uid ? previous : recordFor(pod);
      record.revision++;
      // A Pod that cannot be judged is left alone until it changes.
      record.summary = undefined;
      try {
        record.summary = summarize(pod, diagnose(pod));
      } catch (error) {
        onError(new Error(`cannot judge Pod ${keyOf(pod)}: ${String(error)}`));
      }
      schedule(record);
      return record;
    },
    onChange(_key, _kept, previous) {
      if (previous) forget(previous);
    },
  });

  return {
    records,
    synced,
    queued: () => queue.size(),
    dutyChanged(namespace) {
      for (const record of candidates.get(namespace) ?? []) schedule(record);
    },
    configChanged(namespace) {
      for (const record of candidates.get(namespace) ?? []) {
        record.summary &&= { ...record.summary, recheckAt: 0, finishAt: 0 };
        record.revision++;
        schedule(record);
      }
    },
    close: () => queue.close(),
  };
}
