// One Pod's diagnosis as the flags of `finish` ask for it, and its line in the report.
import type { InspectorSettings } from "../../inspection/inspector.ts";
import { wordAdvice } from "../../outcome/advice.ts";
import { diagnose, type Diagnosis } from "../../outcome/diagnosis.ts";
import { decisionOf } from "../../outcome/finish.ts";
import type { Observed } from "../../outcome/observed.ts";
import type { Asker } from "../../outcome/obstacles.ts";
import { nameOf, type Pod } from "../../outcome/status.ts";
import { namespaceOf, type Judging } from "../cluster/configs-in-force.ts";
import type { PodReport } from "./report.ts";

export type Judge = (pod: Pod, observed?: Observed) => { diagnosis: Diagnosis | undefined; report: PodReport };

export interface Request {
  readonly asker: Asker;
  readonly delaySeconds: number;
  readonly helpers?: readonly string[];
  readonly inspect?: InspectorSettings;
}

export function createJudge({ optionsFor, cli }: Judging, request: Request): Judge {
  function adviceOn({ isHung, mayFinish, recheckAt, advice }: Diagnosis, reason: string): PodReport["advice"] {
    if (!isHung || mayFinish || recheckAt) return undefined;
    const { about, text } = advice;
    if (!about || !reason.endsWith(about.reason)) return wordAdvice(advice, cli);
    return { text: about.remedy ? `${about.remedy} ${text}` : text, command: cli(...advice.args) };
  }

  return (pod, observed) => {
    const options = { ...optionsFor(pod), ...request };
    const diagnosis = diagnose(pod, options, observed);
    const decision = decisionOf(pod, diagnosis, options);
    const advice = diagnosis && adviceOn(diagnosis, decision.reason);
    return { diagnosis, report: { namespace: namespaceOf(pod), name: nameOf(pod), ...decision, advice } };
  };
}
