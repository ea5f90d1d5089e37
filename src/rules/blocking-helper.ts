import type { Analysis } from "../detect/analysis.ts";
import { mayBecomeNative } from "../detect/injectors/injected.ts";
import { ISTIO } from "../detect/injectors/injectors.ts";
import { treatmentOf } from "../detect/treatment.ts";
import { hasFault, hasKillSwitch, mayBeWork } from "../detect/verdict.ts";
import { KEEP } from "../workload/annotations.ts";
import { quote } from "../base/text.ts";
import { helperFinding } from "./container-finding.ts";
import type { Rule } from "./rule.ts";

const HANGS = "never exits, so the Pod cannot complete";
const LEFT_TO_WATCHER = "never exits, so the watcher will finish the Pod once the work has exited";
const WATCHER_NEEDS =
  "It counts as left to the watcher only with watcher.finish, in the modes convert and convert-pods.";

/** The watcher finishes a Pod only if it may stop every regular container that never exits. */
export const canBeFinished = ({ containers }: Analysis): boolean =>
  containers.some(mayBeWork) &&
  containers.every(
    (one) => one.verdict !== "helper" || one.list !== "containers" || treatmentOf(one).finish !== "never",
  );

export const blockingHelper: Rule = {
  id: "blocking-helper",
  severity: "error",
  summary: "A helper is in `containers`, beside work.",
  explanation:
    "A Pod ends only when all its regular containers have exited, so the Job hangs after its work is done. " +
    "Most helpers can be moved to `initContainers` with `restartPolicy: Always`. A helper that may be work after all, " +
    "or could fail by starting first, is left in place, and its finding says what to do. " +
    "It is only a warning where the watcher will finish the Pod, and for Istio's stub, which Istio may make native.",
  check(analysis, { isFinishing }) {
    const { workload, containers } = analysis;
    if (!containers.some(mayBeWork)) return [];
    const willBeFinished = isFinishing && canBeFinished(analysis);
    return containers
      .filter((one) => hasFault(one, "in-containers") && !hasKillSwitch(one))
      .map((one) => {
        const remedy = `Move it to initContainers with restartPolicy: Always, as "native-sidecars fix" does. If it does exit, annotate the Pod template with ${KEEP}: ${quote(one.name)}.`;
        const finding = (claim: string) => helperFinding(workload, one, claim, remedy);
        if (mayBecomeNative(one, workload))
          return { ...finding(`${HANGS} unless you run ${ISTIO.nativeFrom}`), severity: "warning" };
        if (willBeFinished) return { ...finding(LEFT_TO_WATCHER), severity: "warning" };
        const problem = finding(HANGS);
        const needsWatcher =
          !isFinishing && one.verdict === "helper" && !one.ownWork && one.moveBlocker?.kind === "configured";
        return needsWatcher ? { ...problem, remedy: `${problem.remedy} ${WATCHER_NEEDS}` } : problem;
      });
  },
};
