// A container that a controller adds to its Pod, and that outlives the work until that controller stops it.
import type { Analysis } from "../detect/analysis.ts";
import { neverExits } from "../detect/evidence/never-exits.ts";
import { policiesOf } from "../detect/scope/match-controller.ts";
import { mayBeWork, type ContainerVerdict } from "../detect/verdict.ts";

/** The controller that is to stop this container. The first that may be work is what the Pod is for, even if it never exits. */
export function stopperOf(one: ContainerVerdict, analysis: Analysis): string | undefined {
  const { scope, containers, workload, config, pod } = analysis;
  const controller = scope.protectedBy.get(one.container);
  if (controller === undefined || scope.reach === "none" || one === containers.find(mayBeWork)) return undefined;
  const isKnown = policiesOf(workload, config).some(({ stopsAfterInit }) => stopsAfterInit === one.name);
  return isKnown || neverExits(pod.processOf(one)) ? controller : undefined;
}
