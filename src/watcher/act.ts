// What the watcher does to one hung Pod: it finishes it, or else it says so in an Event.
//
// Two watchers may do this at once. The patch names the Pod's version and an Event has a fixed name, so the API server
// takes each from only one of them.
import type { Logger } from "pino";
import type { InspectorSettings } from "../inspection/inspector.ts";
import type { Api } from "../kube/api.ts";
import { createEventSender, type Notice } from "../kube/events.ts";
import { holdsPhase } from "../kube/finish-pod.ts";
import { createObserver, observeAll, observePod } from "../kube/observe.ts";
import { finishedNotice, hangNotice, topicOf } from "../kube/pod-notices.ts";
import { retry } from "../kube/retry.ts";
import { finishHoldingRoom } from "../kube/room/hold.ts";
import { advisesFinish, restsOnInspection, type Diagnosis } from "../outcome/diagnosis.ts";
import type { CommandWriter } from "../outcome/kubectl.ts";
import type { Observed } from "../outcome/observed.ts";
import type { Pod } from "../outcome/status.ts";
import { requestOf } from "../workload/requests.ts";
import { createInspector } from "./inspect.ts";
import type { WatcherMetrics } from "./metrics.ts";
import type { Duty } from "./pods.ts";
import type { PodRecord } from "./record.ts";

/** The pauses between attempts to send the Event of a finish. The watch no longer brings that Pod up. */
const EVENT_RETRY_MS = [1000, 4000];

export interface ActOptions {
  readonly log: Logger;
  readonly metrics: WatcherMetrics;
  readonly dutyIn: (namespace: string) => Duty;
  readonly diagnose: (pod: Pod, observed: Observed) => Diagnosis | undefined;
  readonly cli: CommandWriter;
  readonly configsAreReadable: () => boolean;
  /** Undefined if the watcher does not inspect. */
  readonly inspect: InspectorSettings | undefined;
  readonly inspectsIn: (namespace: string) => boolean;
  readonly onError: (task: "finish" | "inspect" | "events", error: unknown) => void;
}

interface Attempt {
  readonly diagnosis?: Diagnosis;
  /** What stood in the way of the finish, if anything did. */
  readonly refusal?: string;
}

/** Of what is observed, only a Service can make an inspection worthless. */
const refusalIn = (diagnosis: Diagnosis | undefined): string | undefined =>
  diagnosis?.obstacle?.reason ?? (diagnosis?.inspection?.state === "unfit" ? "other Pods may use it" : undefined);

export function createActor(api: Api, options: ActOptions) {
  const { log, metrics, dutyIn, diagnose, cli, configsAreReadable, onError } = options;
  const observer = createObserver(api);
  // The queue has limited the rate already.
  const send = createEventSender(api, { burst: Infinity });
  const inspect = options.inspect && createInspector(api, { ...options, settings: options.inspect, observer, send });

  async function announce(notice: Notice): Promise<void> {
    const report = (error: unknown): void => {
      onError("events", error);
    };
    const pauseAfter = (error: unknown, failures: number) => {
      report(error);
      return EVENT_RETRY_MS[failures];
    };
    await retry(EVENT_RETRY_MS.length, pauseAfter, () => send(notice)).catch(report);
  }

  /** The policy is tried only before a finish, since that takes the right to patch. */
  async function observe(pod: Pod, finishes: boolean): Promise<Observed> {
    if (!finishes) return observeAll(observer, pod);
    return { ...(await observePod(observer, pod)), holdsPhase: await holdsPhase(api, pod) };
  }

  async function finish(record: PodRecord, pod: Pod, first: Diagnosis): Promise<Attempt> {
    const { namespace, name, revision } = record;
    if (!configsAreReadable())
      return {
        diagnosis: first,
        refusal: "it may not read the namespace's config, which could name a container as work",
      };
    try {
      const observed = await observe(pod, true);
      let diagnosis: Diagnosis | undefined;
      const { result } = await finishHoldingRoom(api, pod, first.phase, (unheldRoom) => {
        diagnosis = diagnose(pod, { ...observed, unheldRoom });
        // During the calls so far it may have been switched off, or the Pod or its config changed.
        return diagnosis?.mayFinish === true && dutyIn(namespace) === "finish" && record.revision === revision;
      });
      if (result === "left") return { diagnosis, refusal: refusalIn(diagnosis) };
      // A Pod that has changed is visited again at once.
      if (result !== "finished" || !diagnosis) return {};
      record.summary = undefined;
      await recordFinish(pod, diagnosis, { namespace, name });
      return {};
    } catch (error) {
      onError("finish", error);
      return { diagnosis: first, refusal: "its call to the API server failed, as its log shows" };
    }
  }

  async function recordFinish(
    pod: Pod,
    diagnosis: Diagnosis,
    { namespace, name }: Pick<PodRecord, "namespace" | "name">,
  ) {
    const { phase, hang, warnings } = diagnosis;
    metrics.finished.inc({ namespace, phase });
    metrics.freedCpu.inc({ namespace }, requestOf(pod, "cpu"));
    metrics.freedMemory.inc({ namespace }, requestOf(pod, "memory"));
    if (restsOnInspection(diagnosis)) metrics.finishedByInspection.inc({ namespace, phase });
    for (const warning of warnings) log.warn({ namespace, name }, warning);
    log.info({ namespace, name, phase, stops: hang.lingering.map((one) => one.name) }, "finished");
    await announce(finishedNotice(pod, diagnosis));
  }

  async function report(record: PodRecord, pod: Pod, diagnosis: Diagnosis): Promise<void> {
    const { namespace, name, reported, obstacle } = record;
    const { reason, lingering } = diagnosis.hang;
    const topic = topicOf(diagnosis);
    if (reported?.topic === topic) return;
    await send(hangNotice(pod, diagnosis, cli, obstacle));
    record.reported = { reason, topic };
    log.info({ namespace, name, reason, containers: lingering.map((one) => one.name) }, "hung");
  }

  return async (record: PodRecord, pod: Pod, first: Diagnosis): Promise<void> => {
    const { namespace, name, failures } = record;
    const duty = dutyIn(namespace);
    if (duty === "none") return;
    if (!first.mayFinish || duty === "report") {
      record.obstacle = undefined;
      await report(record, pod, (advisesFinish(first) && diagnose(pod, await observe(pod, false))) || first);
      await inspect?.(record, pod, first, duty);
      return;
    }
    const { diagnosis, refusal } = await finish(record, pod, first);
    record.obstacle = refusal;
    // One failed attempt is not worth a word: a policy takes a second to load after an install.
    if (!diagnosis || !refusal || failures === 0) return;
    if (failures === 1) log.warn({ namespace, name, reason: refusal }, "not finished");
    await report(record, pod, diagnosis);
  };
}
