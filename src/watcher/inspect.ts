// The watcher's part in an inspection: it adds an inspector when one is due, and says in an Event what came of it.
// The Pod holds all that was done so far, so neither a restart nor a second replica adds another.
import type { Logger } from "pino";
import { printable } from "../base/text.ts";
import type { InspectorSettings } from "../inspection/inspector.ts";
import { hasCode, type Api } from "../kube/api.ts";
import type { Notice } from "../kube/events.ts";
import { addInspector, hasChanged, isLimitedToInspectors, nextInspector } from "../kube/inspect-pod.ts";
import { INSPECT_POLICY } from "../kube/names.ts";
import { observePod, type Observer } from "../kube/observe.ts";
import { inspectionNotice, notInspectedNotice } from "../kube/pod-notices.ts";
import { backOff } from "../kube/retry.ts";
import type { Diagnosis } from "../outcome/diagnosis.ts";
import type { Inspection } from "../outcome/inspection.ts";
import type { Observed } from "../outcome/observed.ts";
import type { Pod } from "../outcome/status.ts";
import type { WatcherMetrics } from "./metrics.ts";
import type { Duty } from "./pods.ts";
import { lookOf, type Inspecting, type Look, type PodRecord } from "./record.ts";

const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 600_000;

const SET_IMAGE = "Set watcher.inspectImage to a busybox image that this Pod may pull and run.";
const REINSTALL = "Install the chart again with watcher.inspect=true.";

/** A Pod that is at rest is looked at again only to finish it. */
const nextLookAt = ({ inspectAt, isAtRest }: Look, duty: Duty): number =>
  isAtRest && duty !== "finish" ? Infinity : inspectAt;

/** When the Pod needs a visit for the sake of its inspection. */
export function inspectionDueAt({ summary, inspecting }: PodRecord, duty: Duty): number {
  if (!summary?.look) return Infinity;
  const { result } = summary.look;
  if (result !== undefined && result !== inspecting?.told) return 0;
  return Math.max(nextLookAt(summary.look, duty), inspecting?.retryAt ?? 0);
}

export interface InspectOptions {
  readonly settings: InspectorSettings;
  readonly log: Logger;
  readonly metrics: WatcherMetrics;
  readonly observer: Observer;
  readonly diagnose: (pod: Pod, observed: Observed) => Diagnosis | undefined;
  readonly send: (notice: Notice) => Promise<unknown>;
  readonly inspectsIn: (namespace: string) => boolean;
  readonly onError: (task: "inspect", error: unknown) => void;
}

export function createInspector(api: Api, options: InspectOptions) {
  const { settings, log, metrics, observer, diagnose, send, inspectsIn, onError } = options;

  /** The cause and its remedy, if the inspector was refused. */
  async function add(record: PodRecord, pod: Pod, inspection: Inspection): Promise<string | undefined> {
    const { namespace, name } = record;
    const inspector = nextInspector(inspection, settings);
    try {
      if (!(await isLimitedToInspectors(api, pod, inspector)))
        return `The policy ${INSPECT_POLICY}, which limits what the watcher may add to a Pod, is not in force. ${REINSTALL}`;
      if (!inspectsIn(namespace)) return undefined;
      await addInspector(api, pod, inspector);
      metrics.inspections.inc({ namespace });
      log.info({ namespace, name, container: inspection.container, inspector: inspector.name }, "inspecting");
      return undefined;
    } catch (error) {
      // A Pod that has changed is visited again at once.
      if (hasChanged(error)) return undefined;
      if (!hasCode(error, 400, 403, 422)) throw error;
      onError("inspect", error);
      const remedy = error.message.includes("cannot patch resource") ? REINSTALL : SET_IMAGE;
      return `The API server refused the inspector (${printable(error.message).slice(0, 600)}). ${remedy}`;
    }
  }

  async function tell(pod: Pod, diagnosis: Diagnosis | undefined): Promise<void> {
    const { state, text = "" } = diagnosis?.inspection ?? {};
    if (state === "cannot-start" || state === "unknown")
      await send(notInspectedNotice(pod, state, `${text}. ${SET_IMAGE}`));
    else if (state === "unfit") await send(notInspectedNotice(pod, state, `${text}.`));
    else if (diagnosis?.inspection) await send(inspectionNotice(pod, diagnosis));
  }

  async function begin(
    record: PodRecord,
    state: Inspecting,
    pod: Pod,
    diagnosis: Diagnosis | undefined,
  ): Promise<void> {
    // A result would be stale by the time that an obstacle has gone.
    const wanted = diagnosis && !diagnosis.obstacle && api.now() >= diagnosis.inspectAt && diagnosis.inspection;
    const refusal = wanted && (await add(record, pod, wanted));
    const failures = wanted && !refusal ? 0 : state.failures + 1;
    state.retryAt = failures === 0 ? 0 : api.now() + backOff(state.failures, FIRST_RETRY_MS, LAST_RETRY_MS);
    state.failures = failures;
    // One refusal is not worth a word: a policy takes a second to load after an install.
    if (refusal && failures > 1) await send(notInspectedNotice(pod, "refused", refusal));
  }

  return async (record: PodRecord, pod: Pod, first: Diagnosis, duty: Duty): Promise<void> => {
    const look = lookOf(first);
    if (!look || !inspectsIn(record.namespace)) return;
    const state = (record.inspecting ??= { told: undefined, failures: 0, retryAt: 0 });
    const hasNews = look.result !== undefined && look.result !== state.told;
    const isDue = api.now() >= Math.max(nextLookAt(look, duty), state.retryAt);
    if (!hasNews && !isDue) return;

    const diagnosis = diagnose(pod, await observePod(observer, pod, true));
    if (hasNews || diagnosis?.inspection?.state === "unfit") await tell(pod, diagnosis);
    state.told = look.result;
    if (isDue) await begin(record, state, pod, diagnosis);
  };
}
