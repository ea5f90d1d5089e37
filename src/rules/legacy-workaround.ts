import type { Analysis } from "../detect/analysis.ts";
import { canRemoveWorkaround } from "../detect/removal.ts";
import { hasKillSwitch, type ContainerVerdict } from "../detect/verdict.ts";
import { HELPERS, KEEP } from "../workload/annotations.ts";
import { quote } from "../base/text.ts";
import { strayCallsIn } from "../detect/stray-calls.ts";
import { helperFinding } from "./container-finding.ts";
import type { Rule } from "./rule.ts";

function remedy(one: ContainerVerdict, analysis: Analysis): string {
  if (one.verdict !== "stopped-helper")
    return 'Move it to initContainers with restartPolicy: Always and drop the probe, as "native-sidecars fix" does.';
  const annotate = `annotate the Pod template with ${HELPERS}: ${quote(one.name)}`;
  if (!isWritten(one)) return `If nothing stops it, ${annotate}. To leave it, use ${KEEP}.`;
  return canRemoveWorkaround(one.name, analysis)
    ? `To make it native, run "native-sidecars fix --remove-workarounds", or remove the workaround and ${annotate}. To leave it, use ${KEEP}.`
    : `If it only serves the work, remove the workaround by hand and ${annotate}. To leave it, use ${KEEP}.`;
}

/** Any other workaround is only presumed, so the author may have written nothing that could be removed. */
const isWritten = (one: ContainerVerdict) => one.verdict !== "stopped-helper" || one.workaround.strength === "certain";

export const legacyWorkaround: Rule = {
  id: "legacy-workaround",
  severity: "warning",
  summary: "A helper is stopped by a workaround.",
  explanation:
    "A marker file, a quit call, `pkill` or a sidecar killer makes the Job complete today. As a native sidecar such " +
    "a helper would be restarted each time it stops, which can fail the Job, so it stays unless it is annotated. " +
    "A liveness probe used as a kill switch is different: the helper's exit code fails the Job, so the helper is " +
    "moved and the probe is dropped. A quit call that nothing answers is reported too.",
  check(analysis, { isInjected }) {
    const { workload, containers, scope } = analysis;
    const stopped = containers
      .filter((one) => one.verdict === "stopped-helper" || hasKillSwitch(one))
      .map((one) => {
        const claim = isWritten(one) ? "is stopped by a workaround" : "may be stopped when the work ends";
        return helperFinding(workload, one, claim, remedy(one, analysis));
      });
    const stray = (scope.reach === "service" ? [] : strayCallsIn(analysis, isInjected)).map(({ caller, port }) => ({
      container: caller.name,
      path: [...workload.path, "spec", "containers", caller.index],
      message: `container ${quote(caller.name)} sends a quit call to port ${port}, where nothing in the manifest answers one, and a failed call may fail the work`,
      remedy: "Remove the call. If an injected helper answers it, add || true.",
    }));
    return [...stopped, ...stray];
  },
};
