// Finishes Pods on a live cluster, or goes as far as the last step before that.
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, type Api } from "../../kube/api.ts";
import { createEventSender } from "../../kube/events.ts";
import { holdsPhase } from "../../kube/finish-pod.ts";
import { observeAll, type Observer } from "../../kube/observe.ts";
import { finishedNotice } from "../../kube/pod-notices.ts";
import { find } from "../../kube/resources.ts";
import { finishHoldingRoom, previewRoom } from "../../kube/room/hold.ts";
import type { UnheldRoom } from "../../outcome/observed.ts";
import { runsOf } from "../../outcome/runs.ts";
import { hasEnded, type Pod } from "../../outcome/status.ts";
import type { Judge } from "./judge.ts";
import { createReleaser } from "./placeholders.ts";
import { left, withNeeds, type PodReport } from "./report.ts";

/** A Pod that was to be finished when it was listed. */
export interface Candidate {
  readonly report: PodReport;
  readonly uid: string | undefined;
}

interface Options {
  readonly judge: Judge;
  readonly observer: Observer;
  readonly write: boolean;
  readonly warn: (warning: string) => void;
}

/** A flapping probe changes a Pod every few seconds. */
const MAX_CONFLICTS = 10;
const MAX_ROUNDS = 3;
/** The kubelet undoes a phase, if at all, with a status that it was about to write when it was patched. */
const SETTLE_MS = 5000;
const POLL_MS = 250;

/** Undefined if the Pod is gone, even if another has taken its name. */
export async function reread(api: Api, { report: { namespace, name }, uid }: Candidate): Promise<Pod | undefined> {
  const pod = await find(api, "Pod", namespace, name);
  return pod?.metadata?.uid === uid ? pod : undefined;
}

/** The final report on each candidate, in their order. */
export async function finishAll(api: Api, candidates: readonly Candidate[], options: Options): Promise<PodReport[]> {
  const { judge, observer, write, warn } = options;
  const sendEvent = createEventSender(api, { burst: Infinity });
  const releaser = createReleaser(api, warn);

  /** `until` is how long the phase has to be watched, if it was written. */
  async function attempt(candidate: Candidate): Promise<{ report: PodReport; until?: number }> {
    for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      const pod = await reread(api, candidate);
      if (!pod) return { report: left(candidate.report, "it was deleted meanwhile") };
      const first = judge(pod);
      if (!first.diagnosis?.mayFinish) return { report: first.report };
      const seen = await observeAll(observer, pod);
      const isHeld = seen.oldVersion === undefined && (await holdsPhase(api, pod));
      const observed = { ...seen, holdsPhase: isHeld };
      let judged = judge(pod, observed);
      const goesAhead = (unheldRoom: UnheldRoom | undefined) => {
        judged = judge(pod, { ...observed, unheldRoom });
        return judged.diagnosis?.mayFinish === true;
      };
      if (write) {
        const { result, placeholder } = await finishHoldingRoom(api, pod, first.diagnosis.phase, goesAhead);
        if (placeholder) releaser.add(placeholder);
        if (result === "changed" || result === "gone") continue;
      } else if (goesAhead(undefined)) goesAhead(await previewRoom(api, pod));

      const { diagnosis, report } = judged;
      if (!diagnosis?.mayFinish) return { report: withNeeds(report, diagnosis?.obstacle) };
      diagnosis.warnings.forEach(warn);
      if (!write) return { report };
      await sendEvent(finishedNotice(pod, diagnosis)).catch(() => {
        warn(`No Event could be recorded in namespace ${report.namespace}.`);
      });
      return { report: { ...report, result: "finished" }, until: isHeld ? 0 : Date.now() + SETTLE_MS };
    }
    return { report: { ...left(candidate.report, "it changed each time that it was read"), result: "refused" } };
  }

  /** One Pod that RBAC or an admission rule protects does not stop the rest. */
  const attemptSafely = (candidate: Candidate): ReturnType<typeof attempt> =>
    attempt(candidate).catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      const { report } = candidate;
      return { report: { ...left(report, `${report.reason}; ${error.message}`), result: "refused" } };
    });

  /** The Pod, if it has lost the phase that it was given. */
  async function undone(candidate: Candidate, { phase }: PodReport, until: number): Promise<Pod | undefined> {
    for (;;) {
      const pod = await reread(api, candidate);
      if (pod?.status?.phase !== phase) return pod;
      if (Date.now() >= until || !pod || runsOf(pod).every(({ status }) => !status?.state?.running)) return undefined;
      await sleep(POLL_MS);
    }
  }

  async function confirm(candidate: Candidate, first: Awaited<ReturnType<typeof attempt>>): Promise<PodReport> {
    let { report, until } = first;
    for (let round = 1; until !== undefined; round++) {
      const pod = await undone(candidate, report, until);
      if (!pod) break;
      const again = hasEnded(pod) || round === MAX_ROUNDS ? undefined : await attemptSafely(candidate);
      if (again?.until === undefined)
        return {
          ...report,
          result: "undone",
          reason: `the kubelet set its phase to ${pod.status?.phase ?? "nothing"}`,
        };
      ({ report, until } = again);
    }
    return report;
  }

  // All are written before any is watched, so that their waits overlap.
  const attempts = [];
  for (const candidate of candidates) attempts.push([candidate, await attemptSafely(candidate)] as const);
  const reports: PodReport[] = [];
  for (const [candidate, first] of attempts) reports.push(await confirm(candidate, first));
  await releaser.untilDone();
  return reports;
}
