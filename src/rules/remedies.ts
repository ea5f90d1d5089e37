// What an author can do about a helper that is left where it is.
import { quote } from "../base/text.ts";
import type { MoveBlocker, OwnWork } from "../detect/blockers.ts";
import type { ContainerVerdict } from "../detect/verdict.ts";
import { HELPERS, KEEP, MAINS } from "../workload/annotations.ts";
import { besideInjector, injectorRemedy, LEAVE_TO_WEBHOOK } from "./injector-remedies.ts";

function remedyFor(blocker: OwnWork | MoveBlocker, name: string): string {
  const annotate = `annotate the Pod template with ${HELPERS}: ${quote(name)}`;
  switch (blocker.kind) {
    case "runs-programs":
    case "not-certain":
      return `Make it exit when its work is done. If it can be stopped at any moment, ${annotate}.`;
    case "follows-work":
      return `Make it exit when its part is done. If it can be stopped with the work, ${annotate}.`;
    case "writes-back":
      return `Have the work wait until that is done, and then ${annotate}.`;
    case "holds-results":
      return `Store the results outside the Pod and remove it. If nobody fetches them, ${annotate}.`;
    case "only-previous-version":
      return `Put it back in initContainers with restartPolicy: Always. If it now exits, annotate the Pod template with ${KEEP}: ${quote(name)}.`;
    case "no-other-work":
      return `Name the work in the annotation ${MAINS}.`;
    case "invalid-annotation":
      return "Mend the annotation.";
    case "follows-pattern":
      return "Name each file and follow it with tail -F.";
    case "follows-missing-file":
      return "Use tail -F, which waits for the file.";
    case "reads-work-file":
      return `Write that file in an init container. If it can start without it, ${annotate}.`;
    case "startup-probe":
      return `Remove the startup probe, or let it ask only whether the helper is up, on a port beyond loopback. If it passes with no work running, ${annotate}.`;
    case "post-start-hook":
      return `Remove the postStart hook. If it passes with no work running, ${annotate}.`;
    case "looked-for":
      return `Read initContainerStatuses instead, and then ${annotate}.`;
    case "restart-rules":
      return "Remove its restartPolicyRules: a sidecar is always restarted.";
    case "configured":
      return `Leave it to the watcher or to "native-sidecars finish". If it can start before the work, ${annotate}.`;
    case "controller-awaits-init":
      return `Leave it to the watcher or to "native-sidecars finish". If the logs of init containers are not followed, ${annotate}.`;
    case "crd-drops-policy":
      return `${LEAVE_TO_WEBHOOK} Only if your CRD is from ${blocker.keptFrom} or later, you can make it a native sidecar by hand.`;
    case "operator-mounts":
      return LEAVE_TO_WEBHOOK;
    case "needs-container":
      return `Make ${quote(blocker.container)} a sidecar too. If it starts without it, ${annotate}.`;
    case "injected":
    case "injected-later":
      return injectorRemedy(blocker.injector);
    case "skipped-controller":
      return injectorRemedy(blocker.injector, false);
    case "awaits-injector":
      return LEAVE_TO_WEBHOOK;
    case "beside-injector":
      return besideInjector(blocker.injector);
  }
}

/** Why a helper stays in `containers` as it is written, and what to do, unless nothing keeps it there. */
export function whyItStays(one: ContainerVerdict): { reason: string; remedy: string } | undefined {
  const blocker = one.verdict === "helper" ? (one.ownWork ?? one.moveBlocker) : undefined;
  return blocker && { reason: blocker.reason, remedy: remedyFor(blocker, one.name) };
}
