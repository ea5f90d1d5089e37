// Pods that are not ours to judge, or whose containers' exits mean nothing.
import { phrasesOf } from "../../detect/evidence/evidence.ts";
import { neverExits } from "../../detect/evidence/never-exits.ts";
import { isStatedWork } from "../../detect/verdict.ts";
import { analyzeAs, judgedRuns, mayBeStopped } from "../analysis.ts";
import type { Diagnosis } from "../diagnosis.ts";
import { listNames } from "../hang.ts";
import { isWork, runsOf } from "../runs.ts";
import { conditionOf, hasEnded, isStopping, type Pod } from "../status.ts";
import { printable, quote } from "../../base/text.ts";
import type { Cause, WhyContext } from "./cause.ts";

/** The controller or the annotation for whose sake an unfinished Pod is skipped. */
export function skippedBy(pod: Pod, context: WhyContext): string | undefined {
  return hasEnded(pod) ? undefined : analyzeAs("Pod", pod, context)?.scope.skippedBy;
}

export function skippedCauses(pod: Pod, context: WhyContext): Cause[] {
  const by = skippedBy(pod, context);
  if (by === undefined) return [];
  const injected = analyzeAs("Pod", pod, context)?.containers.filter(mayBeStopped) ?? [];
  if (injected.length > 0) {
    const message = `The Pod is skipped for ${printable(by)}, which does not stop the injected ${listNames(injected)}.`;
    const remedy = "It can be finished once all its other containers have exited.";
    return [{ id: "skipped", severity: "note", message, remedy }];
  }
  const message = `The Pod is skipped for ${printable(by)}, so its containers are never judged, moved or finished.`;
  const remedy = "If it hangs, look at what manages it: most controllers that are skipped stop their own sidecars.";
  return [{ id: "skipped", severity: "note", message, remedy }];
}

/** A container that a person calls work is no hang. But if it never exits, it is why the Pod goes on. */
export function keptCauses(pod: Pod, context: WhyContext, diagnosis: Diagnosis | undefined): Cause[] {
  if (diagnosis || hasEnded(pod) || isStopping(pod)) return [];
  const analysis = runsOf(pod).some((run) => isWork(run) && run.end) ? analyzeAs("Pod", pod, context) : undefined;
  if (!analysis || analysis.scope.reach === "none" || analysis.scope.reach === "service") return [];
  return judgedRuns(pod, analysis).flatMap(({ name, part, status, verdict }): Cause[] => {
    const isKept = part === "main" && status?.state?.running && isStatedWork(verdict);
    const endless = isKept ? neverExits(analysis.pod.processOf(verdict)) : undefined;
    if (!endless) return [];
    const message = `${quote(name)} keeps the Pod running: it ${endless.evidence.text}. It is left alone, because it ${phrasesOf(verdict).join(" and ")}.`;
    const remedy = "If the Pod is meant to end, make it exit when its part is done.";
    return [{ id: "kept-container", severity: "note", container: name, message, remedy }];
  });
}

export function stoppingCause(pod: Pod): Cause | undefined {
  if (!isStopping(pod)) return undefined;
  const reason = conditionOf(pod, "DisruptionTarget")?.reason;
  return {
    id: "pod-stopped",
    severity: "note",
    message: `A Pod was ${reason ? `disrupted (${printable(reason)})` : "deleted"}, so its exit codes say nothing of its work.`,
    remedy: "Nothing needs to change. A Job that still needs that work starts another Pod.",
  };
}
