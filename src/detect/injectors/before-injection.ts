// The annotations that the early pass gives a Pod before the injectors see it.
import type { Analysis } from "../analysis.ts";
import { DEFAULT_CONTAINER } from "../safety/point.ts";
import { mayBeWork } from "../verdict.ts";
import type { Injector } from "../injector.ts";
import { INJECTORS } from "./injectors.ts";
import { secretsChange } from "./neighbours.ts";
import { awaitedIn, holds, isStopped, mayCome, switchOf, valueOf } from "./requests.ts";

/** A native proxy would be restarted when it is told to quit, and could get secrets that a regular one is denied. */
const takesSwitch = (injector: Injector, { workload, annotations, pod }: Analysis) =>
  switchOf(injector, workload) === undefined &&
  !holds(injector.switchConflict, workload) &&
  !injector.containers.some((name) => annotations.keep.has(name)) &&
  !isStopped(injector, pod) &&
  !pod.once(awaitedIn).some((other) => secretsChange(other, injector.containers[0], workload));

export function annotationsForInjectors(analysis: Analysis): Record<string, string> {
  const { workload, containers } = analysis;
  const annotations: Record<string, string> = {};
  for (const injector of INJECTORS) {
    if (injector.switches && mayCome(injector, workload) && takesSwitch(injector, analysis))
      for (const key of injector.switches) annotations[key] = "true";
  }

  // A default container may be the point of its Pod, so a helper would stay if an injector made it the default.
  const first = containers.find(({ list }) => list === "containers");
  const work = containers.find(mayBeWork);
  const wouldNameHelper =
    first !== work &&
    valueOf(workload, DEFAULT_CONTAINER) === undefined &&
    INJECTORS.some((one) => one.namesDefaultContainer && mayCome(one, workload));
  if (work && wouldNameHelper) annotations[DEFAULT_CONTAINER] = work.name;
  return annotations;
}
