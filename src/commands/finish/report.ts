import type { FinishDecision } from "../../outcome/finish.ts";
import type { WordedAdvice } from "../../outcome/advice.ts";
import type { Obstacle } from "../../outcome/obstacles.ts";
import type { FinalPhase } from "../../outcome/status.ts";
import type { Forbidden, Unhandled } from "../cluster/list-readable.ts";
import type { Remembered } from "./remember.ts";

export interface PodReport {
  readonly namespace: string;
  readonly name: string;
  readonly action: FinishDecision["action"];
  readonly phase?: FinalPhase;
  readonly stops: readonly string[];
  readonly reason: string;
  /** It is left for now, and its time will tell whether it is hung. */
  readonly recheckAt?: Date;
  /** For a hung Pod that is left. */
  readonly advice?: WordedAdvice;
  /** What the cluster lacks to finish it safely, or the caller to finish it at all. */
  readonly needs?: "policy" | "newer-kubernetes" | "rights";
  /** What came of writing. `undone`: the kubelet changed the phase again. `handed-over`: the watcher has yet to act. */
  readonly result?: "finished" | "undone" | "refused" | "handed-over";
  /** Set if the caller may not finish it, and the watcher does it for them. */
  readonly by?: "watcher";
}

/** A namespace that `-A` left out. */
export interface Excluded {
  readonly namespace: string;
  /** Follows the namespace's name. */
  readonly because: string;
  /** How many would otherwise have been finished. */
  readonly pods: number;
}

export interface FinishReport {
  readonly pods: readonly PodReport[];
  readonly excluded: readonly Excluded[];
  readonly remembered?: Remembered;
  readonly warnings: readonly string[];
  readonly forbidden: readonly Forbidden[];
  readonly unhandled: readonly Unhandled[];
}

export const left = ({ namespace, name }: PodReport, reason: string): PodReport => ({
  namespace,
  name,
  action: "leave",
  stops: [],
  reason,
});

const NEEDS: Partial<Record<Obstacle["id"], PodReport["needs"]>> = {
  "no-policy": "policy",
  "old-kubernetes": "newer-kubernetes",
};

/** The report on a Pod that was to be finished, and that this obstacle has stopped. */
export function withNeeds(report: PodReport, obstacle: Obstacle | undefined): PodReport {
  if (obstacle?.id === "no-right") return { ...report, needs: "rights", result: "refused" };
  const needs = obstacle && NEEDS[obstacle.id];
  return needs ? { ...left(report, report.reason), needs } : report;
}
