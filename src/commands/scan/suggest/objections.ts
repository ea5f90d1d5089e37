// Why an entry must not be suggested, judged by one workload that it would match.
import { quote } from "../../../base/text.ts";
import type { Analysis } from "../../../detect/analysis.ts";
import { isAtLeast, phrasesOf } from "../../../detect/evidence/evidence.ts";
import { whyItMayDoMoreThanServe } from "../../../detect/safety/only-serves.ts";
import { isStatedWork, mayBeWork, type ContainerVerdict } from "../../../detect/verdict.ts";
import { mayBeStopped } from "../../../outcome/analysis.ts";
import { statedOwnWork } from "../../../outcome/hang.ts";
import { resourceNamesOf } from "../../../workload/requests.ts";

/**
 * Follows the container's name.
 * @param matched are all the containers of the workload that any candidate matches.
 */
export function objectionTo(
  one: ContainerVerdict,
  analysis: Analysis,
  matched: ReadonlyMap<ContainerVerdict, unknown>,
): string | undefined {
  const { containers, scope } = analysis;
  if (one.verdict !== "suspect" && mayBeStopped(one)) return undefined;
  // Every container of a skipped workload is called work, which says nothing of any.
  if (isStatedWork(one) && scope.reach !== "none") return phrasesOf(one).join(" and ");
  if (!containers.some((other) => mayBeWork(other) && !matched.has(other)))
    return "has nothing beside it that could be the work";
  // No entry acts there, and the manifest has not been judged.
  if (scope.reach === "none" || scope.reach === "annotated") return undefined;
  if (one.verdict === "work" && isAtLeast("certain", one)) return phrasesOf(one).join(" and ");
  // Such a container is never inspected, so nothing else would tell that it computes.
  const device = resourceNamesOf({ spec: { containers: [one.container] } }).find((name) => name.includes("/"));
  if (device) return `asks for the device ${quote(device)}`;
  const ownWork = statedOwnWork(one);
  return ownWork ? `may have work of its own, since ${ownWork.reason}` : whyItMayDoMoreThanServe(one, analysis);
}
