// For a caller who may not patch a Pod's status: puts their word on the Pod, and waits for the watcher to finish it.
import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "../../base/text.ts";
import { showDuration } from "../../base/time.ts";
import { ApiError, retryOnConflict, unless, type Api } from "../../kube/api.ts";
import { FIELD_MANAGER } from "../../kube/names.ts";
import { pathOf } from "../../kube/resources.ts";
import type { Handover } from "../../outcome/handover.ts";
import type { Observed } from "../../outcome/observed.ts";
import { wasFinished } from "../../outcome/pod.ts";
import { hasEnded, type FinalPhase, type Pod } from "../../outcome/status.ts";
import { HELPERS } from "../../workload/annotations.ts";
import { reread, type Candidate } from "./finish.ts";
import type { Judge } from "./judge.ts";
import { left, type PodReport } from "./report.ts";

export interface HandoverCandidate extends Candidate {
  readonly observed: Observed;
}

interface Options {
  readonly judge: Judge;
  readonly write: boolean;
  readonly warn: (warning: string) => void;
  /** Called before the wait, with the longest that it may take. */
  readonly onWait: (seconds: number) => void;
}

/** How long the watcher gets once a Pod is due. Its rate limit may have others to serve first. */
const GRACE_MS = 30_000;
/** A Pod that is due later than this is not waited for. */
const LATEST_MS = 120_000;
const POLL_MS = 500;
const MAX_CONFLICTS = 10;

interface Handed {
  readonly report: PodReport;
  /** Set if the watcher is to be waited for. */
  readonly handover?: Handover;
}

/** The final report on each candidate, in their order. */
export async function handOverAll(api: Api, candidates: readonly HandoverCandidate[], options: Options) {
  const handed = [];
  for (const candidate of candidates) handed.push({ candidate, ...(await handOver(api, candidate, options)) });

  const start = api.now();
  const untilOf = ({ dueAt }: Handover) => (dueAt > start + LATEST_MS ? start : Math.max(start, dueAt) + GRACE_MS);
  const longest = handed.reduce((most, { handover }) => Math.max(most, handover ? untilOf(handover) - start : 0), 0);
  if (longest > 0) options.onWait(Math.ceil(longest / 1000));

  const reports: PodReport[] = [];
  for (const { candidate, report, handover } of handed) {
    if (!handover) {
      reports.push(report);
      continue;
    }
    let pod = await reread(api, candidate);
    while (pod && !hasEnded(pod) && api.now() < untilOf(handover)) {
      await sleep(POLL_MS);
      pod = await reread(api, candidate);
    }
    reports.push(pod && !hasEnded(pod) ? stillHung(report, handover, start, api.now()) : ended(report, pod));
  }
  return reports;
}

function handOver(api: Api, candidate: HandoverCandidate, { judge, write, warn }: Options): Promise<Handed> {
  async function attempt(): Promise<Handed> {
    const pod = await reread(api, candidate);
    // With `--remember`, the watcher may have gone by the new config already.
    if (!pod || hasEnded(pod)) return { report: ended(candidate.report, pod) };
    const { diagnosis, report } = judge(pod, candidate.observed);
    const handover = diagnosis?.mayFinish ? diagnosis.handover : undefined;
    if (!handover) return { report };
    if (!handover.isSure)
      warn(
        `Whether a watcher finishes Pods in namespace ${quote(report.namespace)} may not be read. If none does, the Pod stays hung.`,
      );
    if (handover.annotation !== undefined) {
      const { uid, resourceVersion } = pod.metadata ?? {};
      const body = { metadata: { uid, resourceVersion, annotations: { [HELPERS]: handover.annotation } } };
      const query = { fieldManager: FIELD_MANAGER, dryRun: write ? undefined : "All" };
      const path = pathOf("Pod", report.namespace, report.name);
      await api.send({ method: "PATCH", patch: "merge", path, query, body }).catch(unless(404));
    }
    return { report: { ...report, by: "watcher" }, handover: write ? handover : undefined };
  }

  return retryOnConflict(MAX_CONFLICTS, attempt).catch((error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    const { report } = candidate;
    return { report: { ...left(report, `${report.reason}; ${error.message}`), result: "refused" } };
  });
}

function ended(report: PodReport, pod: Pod | undefined): PodReport {
  if (!pod) return left(report, "it was deleted meanwhile");
  if (!wasFinished(pod)) return left(report, "it has ended by itself");
  return { ...report, phase: pod.status?.phase as FinalPhase, result: "finished", by: "watcher" };
}

function stillHung(report: PodReport, { annotation, dueAt, isSure }: Handover, start: number, now: number): PodReport {
  const seconds = (ms: number) => showDuration(Math.round(ms / 1000));
  const outlook =
    dueAt > now
      ? `${isSure ? "the watcher" : "a watcher with the default settings"} finishes it in ${seconds(dueAt - now)}`
      : `no watcher has finished it in ${seconds(now - start)}: see its Job's Events, or ask someone who may patch pods/status`;
  const kept = annotation === undefined ? "" : `. The annotation ${HELPERS} stays on the Pod`;
  return { ...report, reason: `${report.reason}; ${outlook}${kept}`, result: "handed-over" };
}
