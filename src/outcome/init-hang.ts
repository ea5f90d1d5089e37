// What a Pod in `Init` waits for, and since when.
import { instantOf, latest } from "../base/time.ts";
import type { Analysis } from "../detect/analysis.ts";
import { hasFault } from "../detect/verdict.ts";
import type { JudgedRun } from "./analysis.ts";
import { earlyCallIn } from "./early-call.ts";
import type { Hang } from "./hang.ts";
import { awaitedInit, hasStarted, lastExit, secondsRun, startFailureOf, type ContainerRun } from "./runs.ts";
import { conditionOf, type Pod } from "./status.ts";

export function hangInInit(pod: Pod, runs: readonly JudgedRun[], analysis: Analysis): Hang | undefined {
  const { scope, annotations } = analysis;
  const running = runs.find(({ part, status }) => part === "init" && status?.state?.running);
  const awaited = running ?? awaitedInit(runs);
  if (!awaited) return undefined;
  const earlier = runs.slice(0, runs.indexOf(awaited));
  const since = latest([pod.status?.startTime, ...earlier.map(passedAt), running?.status?.state?.running?.startedAt]);
  const found = { lingering: [awaited.verdict], finished: [], since, analysis } as const;
  if (running && hasFault(running.verdict, "lost-policy"))
    return { reason: "LostRestartPolicy", ...found, mayPass: false };
  if (scope.reach === "service") return undefined;

  const failure = startFailureOf(awaited);
  const wasMoved = awaited.part === "sidecar" && annotations.converted.has(awaited.name);
  const workBegan = conditionOf(pod, "Initialized") ?? runs.some((run) => run.part !== "sidecar" && isUnderWay(run));
  if (wasMoved && failure === "CrashLoopBackOff" && !workBegan)
    return { reason: "SidecarKeepsExiting", ...found, since: crashLoopStart(awaited, since), mayPass: false };
  return { reason: "InitWaiting", ...found, mayPass: failure === undefined, earlyCall: earlyCallIn(runs, analysis) };
}

/** When the kubelet went on to the next entry of `initContainers`. */
const passedAt = ({ end, status }: ContainerRun) => end?.finishedAt ?? status?.state?.running?.startedAt;

/** An init container between two attempts is still at work. */
const isUnderWay = (run: ContainerRun): boolean => hasStarted(run) && !(run.part === "init" && run.end);

const FIRST_BACK_OFF_SECONDS = 10;
const MAX_BACK_OFF_SECONDS = 300;
const DOUBLINGS = 5;

/**
 * A status shows only the last exit, so the first is worked out from the kubelet's back-off: one restart at once, then
 * one after 10 s, 20 s and so on. The Pod's age would not do, since an image may have taken long to pull.
 */
function crashLoopStart(run: ContainerRun, notBefore: Date | undefined): Date | undefined {
  const exit = lastExit(run);
  const last = instantOf(exit?.finishedAt);
  if (!exit || last === undefined) return undefined;
  const restarts = run.status?.restartCount ?? 0;
  const waits = Math.max(0, restarts - 1);
  const doubled = Math.min(waits, DOUBLINGS);
  const backOff = FIRST_BACK_OFF_SECONDS * (2 ** doubled - 1) + MAX_BACK_OFF_SECONDS * (waits - doubled);
  return latest([notBefore, new Date(last - 1000 * (backOff + restarts * secondsRun(exit)))]);
}
