// What the manifest says against taking an unknown container for a server that only the work needed.
import { quote } from "../../base/text.ts";
import type { Analysis } from "../analysis.ts";
import { soundsLikeWork } from "../evidence/names.ts";
import { mayBeWork, type ContainerVerdict } from "../verdict.ts";
import { mayDoWork, writesBack } from "./own-work.ts";
import { resultsVolume, whyItMayBeTheWork, whyTheRestOnlyPreparesIt } from "./point.ts";

/** Follows the container's name. Nothing that is observed in the running Pod outweighs it. */
export function whyItMayDoMoreThanServe(one: ContainerVerdict, analysis: Analysis): string | undefined {
  const { pod, scope, annotations, containers } = analysis;
  if (scope.reach === "annotated") return "is in a workload where only an annotation names a helper";
  if (annotations.faults.some(({ fatal }) => fatal)) return "is in a Pod with a wrong annotation";
  const process = pod.processOf(one);
  const steps = containers.filter((other) => other !== one && mayBeWork(other)).map((step) => pod.processOf(step));
  const point =
    one.evidence.find(({ source }) => source === "pod") ??
    whyItMayBeTheWork(process, { verdict: "suspect", evidence: [] }, analysis) ??
    whyTheRestOnlyPreparesIt(process, steps, pod, true);
  if (point) return point.text;
  if (soundsLikeWork(one.name)) return "is named for work";

  const { unreadable, invocations } = process.behaviour;
  if (unreadable) return `has a script that ${unreadable}`;
  if (invocations.filter(mayDoWork).length > 1) return "runs several programs, and one may be work";
  const awaited = pod.awaitedFile(process);
  if (awaited) return `looks for ${quote(awaited.path)}, so its part may come after the work`;
  if (writesBack(process)) return "may have data to write back";
  const results = resultsVolume(process, pod);
  return results && `may hold what the work left on the volume ${quote(results)}`;
}
