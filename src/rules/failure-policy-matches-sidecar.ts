import { planConversion } from "../convert/plan.ts";
import { treatmentOf } from "../detect/treatment.ts";
import { mayBeWork } from "../detect/verdict.ts";
import { matchesExit, STOP_CODES } from "../workload/failure-policy.ts";
import { quote } from "../base/text.ts";
import type { Rule } from "./rule.ts";

export const failurePolicyMatchesSidecar: Rule = {
  id: "failure-policy-matches-sidecar",
  severity: "warning",
  summary: "A `podFailurePolicy` rule matches the exit code 137 or 143 of a sidecar or helper.",
  explanation:
    "When the work fails, its sidecars are stopped, and a rule with no `containerName` sees their exit codes too. " +
    "`FailJob` then skips the retries, and `Ignore` retries without end. A Pod that succeeds is not affected. " +
    "A helper that stays in `containers` has the same exit codes when its Pod is finished, so the watcher leaves that Pod.",
  check(analysis) {
    const { job } = analysis.workload;
    const rules = job?.spec.podFailurePolicy?.rules;
    if (!job || !rules) return [];
    const sidecars = [
      ...analysis.containers.filter(({ verdict }) => verdict === "sidecar"),
      ...planConversion(analysis, "pod").moves,
    ];
    const staying = analysis.containers.filter(
      (one) => one.verdict !== "suspect" && treatmentOf(one).finish !== "never",
    );
    const work = quote(analysis.containers.find(mayBeWork)?.name ?? "WORK");
    return rules.flatMap((rule, index) => {
      const named = rule.onExitCodes?.containerName;
      const codesOf = (name: string) => STOP_CODES.filter((code) => matchesExit(rule, name, code));
      const isMatched = ({ name }: { name: string }) => codesOf(name).length > 0;
      const sidecar = sidecars.find(isMatched);
      const stopped = sidecar ?? staying.find(isMatched);
      if (!stopped) return [];
      const when = sidecar
        ? `sidecar ${quote(stopped.name)} has when it is stopped after failed work`
        : `helper ${quote(stopped.name)} has when it is stopped, so a Pod whose work fails may be left to hang`;
      return {
        container: stopped.name,
        path: [...job.path, "podFailurePolicy", "rules", index],
        message: `podFailurePolicy rule ${index} (${quote(rule.action ?? "")}) matches the exit code ${codesOf(stopped.name).join(" or ")} that ${when}`,
        remedy:
          named == null
            ? `Add containerName: ${work} to its onExitCodes.`
            : "Make it pass over the exit codes 137 and 143.",
      };
    });
  },
};
