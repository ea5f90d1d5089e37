// What the watcher does to one hung Pod: it finishes it, or else it says so in an Event.
//
// Two watchers may do this at once. The patch names the Pod's version and an Event has a fixed name, so the API server
// takes each from only one of them.
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Api } from "../kube/api.ts";
import { createEventSender, type Notice } from "../kube/events.ts";
import { finishPod, holdsPhase } from "../kube/finish-pod.ts";
import { HOLD_PHASE_POLICY } from "../kube/names.ts";
import { finishedNotice, hangNotice } from "../kube/pod-notices.ts";
import type { Hang } from "../outcome/hang.ts";
import type { Pod } from "../outcome/status.ts";
import type { WatcherMetrics } from "./metrics.ts";
import type { Duty } from "./pods.ts";
import type { Decision, PodRecord } from "./record.ts";

/** The pauses between attempts to send the Event of a finish. The watch no longer brings that Pod up. */
const EVENT_RETRY_MS = [1000, 4000];

export interface ActOptions {
  readonly log: Logger;
  readonly metrics: WatcherMetrics;
  readonly dutyIn: (namespace: string) => Duty;
  readonly configsAreReadable: () => boolean;
  readonly onError: (task: "finish" | "events", error: unknown) => void;
}

export function createActor(api: Api, { log, metrics, dutyIn, configsAreReadable, onError }: ActOptions) {
  // The queue has limited the rate already.
  const send = createEventSender(api, { burst: Infinity });

  async function announce(notice: Notice): Promise<void> {
    for (const pause of [...EVENT_RETRY_MS, undefined]) {
      try {
        await send(notice);
        return;
      } catch (error) {
        onError("events", error);
        if (pause !== undefined) await sleep(pause);
      }
    }
  }

  /** Returns what stood in the way, if anything. */
  async function finish(record: PodRecord, pod: Pod, decision: Decision & { action: "finish" }) {
    const { namespace, name, revision } = record;
    const { phase, stops } = decision;
    if (!configsAreReadable()) return "it may not read the namespace's config, which could name a container as work";
    try {
      if (!(await holdsPhase(api, pod))) return `the policy ${HOLD_PHASE_POLICY} is not in force`;
      // During that call it may have been switched off, or the Pod or its config changed. It is then visited again.
      const isStillDue = dutyIn(namespace) === "finish" && record.revision === revision;
      if (!isStillDue || (await finishPod(api, pod, phase)) !== "finished") return undefined;
    } catch (error) {
      onError("finish", error);
      return "its call to the API server failed, as its log shows";
    }
    record.summary = undefined;
    metrics.finished.inc({ namespace, phase });
    log.info({ namespace, name, phase, stops }, "finished");
    await announce(finishedNotice(pod, decision));
    return undefined;
  }

  async function report(record: PodRecord, pod: Pod, hang: Hang): Promise<void> {
    const { namespace, name, reported, obstacle } = record;
    if (reported === hang.reason) return;
    await send(hangNotice(pod, hang, obstacle));
    record.reported = hang.reason;
    const containers = hang.lingering.map((one) => one.name);
    log.info({ namespace, name, reason: hang.reason, containers }, "hung");
  }

  return async (record: PodRecord, pod: Pod, decision: Decision): Promise<void> => {
    const { namespace, name, failures } = record;
    const duty = dutyIn(namespace);
    const finishes = decision.action === "finish" && duty === "finish";
    record.obstacle = finishes ? await finish(record, pod, decision) : undefined;
    // One failed attempt is not worth a word: a policy takes a second to load after an install.
    if (finishes && (!record.obstacle || failures === 0)) return;
    if (record.obstacle && failures === 1) log.warn({ namespace, name, reason: record.obstacle }, "not finished");
    if (decision.hang && duty !== "none") await report(record, pod, decision.hang);
  };
}
