// A diagnosis as a decision to finish a Pod or leave it, with the reason in one line.
import { quote } from "../base/text.ts";
import { showDuration } from "../base/time.ts";
import { isStatedWork } from "../detect/verdict.ts";
import { analyzeAs, mayBeStopped } from "./analysis.ts";
import type { Diagnosis, FinishOptions } from "./diagnosis.ts";
import { describeHang, isInInit, listNames } from "./hang.ts";
import { runsOf } from "./runs.ts";
import { hasEnded, isStopping, type FinalPhase, type Pod } from "./status.ts";

export type FinishDecision = {
  /** One line for a person. */
  readonly reason: string;
  /** The containers that finishing stops, apart from the sidecars that any Pod's end stops. */
  readonly stops: readonly string[];
  /** When the decision changes even if the Pod does not. */
  readonly recheckAt?: Date;
} & ({ readonly action: "finish"; readonly phase: FinalPhase } | { readonly action: "leave"; readonly phase?: never });

export function decisionOf(pod: Pod, diagnosis: Diagnosis | undefined, options: FinishOptions): FinishDecision {
  if (!diagnosis) return { action: "leave", stops: [], reason: whyNotHung(pod, options) };
  const { hang, phase, mayFinish, recheckAt, inspection } = diagnosis;
  const situation = describeHang(hang);
  if (mayFinish) {
    const reason = inspection ? `${situation}. ${inspection.text}` : situation;
    return { action: "finish", phase, stops: hang.lingering.map(({ name }) => name), reason };
  }
  return { action: "leave", stops: [], reason: `${situation}; ${whyLeft(diagnosis, options)}`, recheckAt };
}

function whyLeft(
  { hang, isHung, obstacle, finishAt, inspection }: Diagnosis,
  { now, helpers = [] }: FinishOptions,
): string {
  if (isInInit(hang) && hang.reason !== "SidecarKeepsExiting") return "a wait in Init is only reported";
  if (hang.reason === "AwaitsController") return "what a controller needs in its Pod is never stopped";
  const doubtful = isInInit(hang)
    ? []
    : hang.lingering.filter((one) => !mayBeStopped(one) && !helpers.includes(one.name));
  if (obstacle && inspection?.freshUntil) return obstacle.reason;
  // For a Pod that counts as hung, the advice says what was seen.
  const seen = inspection && !isHung ? `. ${inspection.text}` : "";
  if (doubtful.length > 0) return `${listNames(doubtful)} may be work${seen}`;
  if (obstacle) return obstacle.reason;
  return Number.isFinite(finishAt)
    ? `it can be finished in ${showDuration(Math.ceil((finishAt - now.getTime()) / 1000))}`
    : "its status does not say for how long";
}

function whyNotHung(pod: Pod, options: FinishOptions): string {
  if (hasEnded(pod)) return "it has ended";
  if (isStopping(pod)) return "it is being deleted or evicted";
  if (pod.spec?.restartPolicy === "Always") return "it has restartPolicy: Always, so it is not meant to end";
  const mains = runsOf(pod).filter(({ part }) => part === "main");
  if (!mains.some(({ end }) => end)) return "none of its work has exited for good";
  const unfinished = mains.filter(({ end }) => !end);
  if (unfinished.length === 0) return "all its containers have exited, so it ends by itself";

  const { scope, containers = [] } = analyzeAs("Pod", pod, options) ?? {};
  if (scope?.reach === "none" && !containers.some(mayBeStopped)) return `it is skipped for ${scope.skippedBy ?? ""}`;
  const { helpers = [] } = options;
  const running = containers.filter(({ name }) => unfinished.some((run) => run.name === name));
  const overruled = running.find((one) => helpers.includes(one.name) && isStatedWork(one));
  if (overruled) return `${quote(overruled.name)} ${overruled.evidence[0]?.text ?? "is work"}, so it is never stopped`;
  const work = running.filter((one) => !mayBeStopped(one) && !helpers.includes(one.name));
  if (work.length > 0) return `${listNames(work)} may still be at work`;
  const waiting = unfinished.filter(({ status }) => status?.state?.waiting);
  return waiting.length > 0 ? `${listNames(waiting)} has yet to run` : "only helpers have exited, so it has no result";
}
