// The diagnosis's advice as `why` gives it.
import type { WordedAdvice } from "../advice.ts";
import { advisesFinish, type Diagnosis } from "../diagnosis.ts";
import type { Cause, WhyContext } from "./cause.ts";

/** Undefined where the advice is to run `why`. */
export const finishStep = (diagnosis: Diagnosis, { cli }: WhyContext): WordedAdvice | undefined =>
  advisesFinish(diagnosis) ? { text: diagnosis.advice.text, command: cli(...diagnosis.advice.args) } : undefined;

export function obstacleCauses(diagnosis: Diagnosis | undefined): Cause[] {
  const obstacle = diagnosis?.advice.about;
  if (!obstacle) return [];
  const lead = obstacle.overruledBy
    ? "Only a person who names it may finish this Pod"
    : "This Pod cannot be finished as it is";
  const remedy = obstacle.remedy ?? "See the finish command above.";
  return [{ id: "cannot-be-finished", severity: "note", message: `${lead}, since ${obstacle.reason}.`, remedy }];
}
