// The helpers that a manifest does not show, since they will be injected.
import type { Analysis } from "../analysis.ts";
import { mayBeWork } from "../verdict.ts";
import type { Injector } from "../injector.ts";
import { awaitedIn, holdsAny, isNamedFor, isStopped, switchOf } from "./requests.ts";

/** Whether an injected helper would keep work from completing, and be ours to move. */
export function takesInjectedHelpers({ scope: { reach }, annotations, containers }: Analysis): boolean {
  const inReach = reach === "all" || reach === "support-only" || (reach === "annotated" && annotations.mains.size > 0);
  return inReach && !annotations.faults.some(({ fatal }) => fatal) && containers.some(mayBeWork);
}

/** The injectors that a manifest asks for, whose container would stay regular with nothing to stop it. */
export function hangingInjectors(analysis: Analysis): Injector[] {
  const { workload, pod, annotations } = analysis;
  const hanging = pod.once(awaitedIn).filter((injector) => {
    const isOutOfMesh = injector.redirects === true && workload.spec.hostNetwork === true;
    // A stub has a verdict of its own, and what the author calls work is not reported.
    const isNamed = [...workload.spec.containers.map(({ name }) => name), ...annotations.keep].some((name) =>
      isNamedFor(injector, name),
    );
    if (injector.treatment === "stopped" || isOutOfMesh || isNamed) return false;
    return !holdsAny(injector.unless, workload) && switchOf(injector, workload) !== "on" && !isStopped(injector, pod);
  });
  return hanging.length > 0 && takesInjectedHelpers(analysis) ? hanging : [];
}

/** The injected containers that the late pass will move, where Pods are converted. */
export const curedInPods = (analysis: Analysis): string[] =>
  hangingInjectors(analysis)
    .filter((injector) => injector.treatment === "move" && switchOf(injector, analysis.workload) !== "off")
    .map(({ containers: [name] }) => name);
