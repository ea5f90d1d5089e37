import type { FinishDecision, decideFinish } from "../../outcome/finish.ts";
import { adviceFor, type Advice } from "../../outcome/advice.ts";
import type { CommandWriter } from "../../outcome/kubectl.ts";
import { nameOf, type FinalPhase, type Pod } from "../../outcome/status.ts";
import { namespaceOf } from "../cluster/configs-in-force.ts";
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
  readonly advice?: Advice;
  /** What the cluster lacks to finish it safely. */
  readonly needs?: "policy" | "newer-kubernetes";
  /** What came of writing. `undone`: the kubelet changed the phase again. */
  readonly result?: "finished" | "undone" | "refused";
}

export interface FinishReport {
  readonly pods: readonly PodReport[];
  readonly remembered?: Remembered;
  readonly warnings: readonly string[];
  readonly forbidden: readonly Forbidden[];
  readonly unhandled: readonly Unhandled[];
}

export function podReport(pod: Pod, decision: ReturnType<typeof decideFinish>, cli: CommandWriter): PodReport {
  const { action, phase, stops, reason, recheckAt, hang } = decision;
  const needsPerson = action === "leave" && hang && !recheckAt && hang.reason !== "HelperStillRunning";
  const advice = needsPerson ? adviceFor(pod, hang, cli) : undefined;
  return { namespace: namespaceOf(pod), name: nameOf(pod), action, phase, stops, reason, recheckAt, advice };
}

export const left = ({ namespace, name }: PodReport, reason: string): PodReport => ({
  namespace,
  name,
  action: "leave",
  stops: [],
  reason,
});
