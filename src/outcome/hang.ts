// What keeps a Pod from ending: a container that outlives the work, or that keeps the work from starting.
import { quote } from "../base/text.ts";
import { latest } from "../base/time.ts";
import type { Analysis, Knowledge } from "../detect/analysis.ts";
import { isAtLeast } from "../detect/evidence/evidence.ts";
import type { OwnWork } from "../detect/blockers.ts";
import { treatmentOf } from "../detect/treatment.ts";
import { isStatedWork, type ContainerVerdict } from "../detect/verdict.ts";
import { analyzeAs, isHelper, judgedRuns, mayBeStopped, type JudgedRun } from "./analysis.ts";
import { stopperOf } from "./controllers-own.ts";
import { describeEarlyCall, type EarlyCall } from "./early-call.ts";
import { hangInInit } from "./init-hang.ts";
import { awaitedInit, hasStarted, runsOf, startFailureOf, type ContainerRun } from "./runs.ts";
import { hasEnded, isStopping, type Pod } from "./status.ts";

export interface Hang {
  /**
   * - `HelperStillRunning`: all that outlives the work is certainly a helper with no work of its own.
   * - `LikelyHelper`: nothing but the time that has passed suggests that one of the containers is a helper.
   * - `MayStillWork`: a container that outlives the work never exits, but shows signs of its own work.
   * - `AwaitsController`: a controller's own container outlives the work, and only that controller is to stop it.
   * - `LostRestartPolicy`: an init container never exits.
   * - `SidecarKeepsExiting`: the work waits for a sidecar that we moved, and that is in a crash loop.
   * - `InitWaiting`: any other wait in `Init`.
   */
  readonly reason:
    | "HelperStillRunning"
    | "LikelyHelper"
    | "MayStillWork"
    | "AwaitsController"
    | "LostRestartPolicy"
    | "SidecarKeepsExiting"
    | "InitWaiting";
  /** The containers that keep the Pod from ending. */
  readonly lingering: readonly [ContainerVerdict, ...ContainerVerdict[]];
  /** The work that has ended, well or badly. Empty in `Init`. */
  readonly finished: readonly ContainerRun[];
  readonly since: Date | undefined;
  /** It may yet pass by itself, so it counts only once it has lasted for `afterSeconds`. */
  readonly mayPass: boolean;
  /** For `InitWaiting`: a call that cannot be answered. */
  readonly earlyCall?: EarlyCall;
  /** The verdicts on all the Pod's containers, and what they rest on. */
  readonly analysis: Analysis;
}

export interface HangOptions extends Knowledge {
  /** Containers that a person calls helpers with no work of their own. */
  readonly helpers?: readonly string[];
}

/** What the Pod waits for, however briefly it has done so. Only `diagnose` calls this. */
export function findHang(pod: Pod, options: HangOptions): Hang | undefined {
  if (hasEnded(pod) || isStopping(pod)) return undefined;
  const runs = runsOf(pod);
  const inInit = awaitedInit(runs) !== undefined;
  // Analysis is the costly part, and most Pods do not need it.
  if (!inInit && !runs.some(({ part, end }) => part === "main" && end)) return undefined;
  const analysis = analyzeAs("Pod", pod, options);
  if (!analysis || (analysis.scope.reach === "none" && (inInit || !analysis.containers.some(isHelper))))
    return undefined;
  const judged = judgedRuns(pod, analysis);
  if (inInit) return hangInInit(pod, judged, analysis);
  return analysis.scope.reach === "service" ? undefined : outlivedWork(pod, judged, analysis, options.helpers ?? []);
}

function outlivedWork(
  pod: Pod,
  runs: readonly JudgedRun[],
  analysis: Analysis,
  helpers: readonly string[],
): Hang | undefined {
  const isNamed = (one: ContainerVerdict) => helpers.includes(one.name) && !isStatedWork(one);
  const mains = runs.filter(({ part }) => part === "main");
  const unfinished = mains.filter(({ end }) => !end);
  if (unfinished.some((run) => !isNamed(run.verdict) && isYetToRun(run))) return undefined;
  const [first, ...others] = unfinished.map(({ verdict }) => verdict);
  // The exit of a certain helper counts no more than that of a sidecar.
  const counts = (one: ContainerVerdict) => !isNamed(one) && !(isHelper(one) && mayBeStopped(one));
  const finished = mains.filter(({ end, verdict }) => end && counts(verdict));
  if (!first || finished.length === 0) return undefined;
  const lingering = [first, ...others] as const;
  const times = finished.map(({ end }) => end?.finishedAt);
  const since = times.every(Boolean) ? latest([...times, ...unfinished.map(runningSince)]) : undefined;
  const found = { lingering, finished, since, analysis };

  const judged = lingering.filter((one) => !isNamed(one));
  const workHasEnded = finished.some(({ verdict }) => !isHelper(verdict) && !mayBeStopped(verdict));
  if (judged.length > 0 && !workHasEnded) return undefined;
  const doubtful = judged.filter((one) => !mayBeStopped(one));
  if (doubtful.length === 0)
    return { reason: "HelperStillRunning", ...found, mayPass: judged.some((one) => mayExitSoon(one, pod)) };
  if (doubtful.every((one) => stopperOf(one, analysis))) return { reason: "AwaitsController", ...found, mayPass: true };
  if (doubtful.some(isPlainWork) || finishedWasTheHelper(finished, doubtful)) return undefined;
  return { reason: doubtful.some(statedOwnWork) ? "MayStillWork" : "LikelyHelper", ...found, mayPass: true };
}

/**
 * Quick work can end while a log shipper's image is still being pulled. And a container that counts as a helper only
 * because it keeps running has not shown that while it is down.
 */
function isYetToRun(run: JudgedRun): boolean {
  const { waiting, running } = run.status?.state ?? {};
  if (mayBeStopped(run.verdict) && !isHelper(run.verdict)) return !running;
  return waiting !== undefined && !hasStarted(run) && !startFailureOf(run);
}

/** A certain helper's restarts do not start the wait again. Otherwise a crash loop would hold its Pod for ever. */
const runningSince = ({ status, verdict }: JudgedRun) =>
  isHelper(verdict) && status?.restartCount ? undefined : status?.state?.running?.startedAt;

/** Under `OnFailure` a container that its kill switch ends is only started again. */
const mayExitSoon = (one: ContainerVerdict, { spec }: Pod): boolean =>
  treatmentOf(one).finish === "after-timeout" &&
  !(one.verdict === "helper" && one.killSwitch && spec?.restartPolicy === "OnFailure");

const isPlainWork = (one: ContainerVerdict): boolean => one.verdict === "work" && isAtLeast("certain", one);

const finishedWasTheHelper = (finished: readonly JudgedRun[], running: readonly ContainerVerdict[]) =>
  finished.every(({ verdict }) => verdict.verdict !== "work") && running.some(({ verdict }) => verdict === "work");

/** What in the manifest, beyond a mere lack of evidence, says that a helper may have work to do. */
export function statedOwnWork(one: ContainerVerdict): OwnWork | undefined {
  return "ownWork" in one && one.ownWork?.kind !== "not-certain" ? one.ownWork : undefined;
}

export const isInInit = ({ finished }: Hang): boolean => finished.length === 0;

/** Quoted names for a sentence. */
export const listNames = (named: readonly { readonly name: string }[]): string =>
  named.map(({ name }) => quote(name)).join(", ");

export function describeHang(hang: Hang): string {
  const names = listNames(hang.lingering);
  switch (hang.reason) {
    case "HelperStillRunning":
    case "LikelyHelper":
    case "MayStillWork":
    case "AwaitsController":
      return `${describeEnd(hang)}, but ${names} still ${hang.lingering.length > 1 ? "run" : "runs"}`;
    case "LostRestartPolicy":
      return `init container ${names} never exits, so the work cannot start`;
    case "SidecarKeepsExiting":
      return `sidecar ${names} keeps exiting, so the work cannot start`;
    case "InitWaiting":
      return hang.earlyCall
        ? `the Pod is still in Init, where ${describeEarlyCall(hang.earlyCall)}`
        : `the Pod is still in Init, where the work waits for ${names}`;
  }
}

function describeEnd({ finished }: Hang): string {
  const failed = finished.find(({ end }) => end?.exitCode);
  return failed
    ? `the work ${quote(failed.name)} failed with exit code ${failed.end?.exitCode ?? 0}`
    : `the work ${listNames(finished)} finished`;
}
