import { hasFault, type ContainerVerdict } from "../detect/verdict.ts";
import { CONVERTED, KEEP } from "../workload/annotations.ts";
import type { Workload } from "../workload/workload.ts";
import { quote } from "../base/text.ts";
import { helperFinding } from "./container-finding.ts";
import type { Rule } from "./rule.ts";

function otherwise({ evidence, name }: ContainerVerdict): string {
  const source = evidence[0]?.source;
  if (source === "record") return `remove its name from ${CONVERTED}`;
  return source === "probe" ? "remove the probe" : `annotate the Pod template with ${KEEP}: ${quote(name)}`;
}

function oldCrd({ operator }: Workload): string {
  const from = operator?.keepsSidecarsFrom;
  return from === undefined
    ? ""
    : ` A CRD from before ${from} may drop that field; it then belongs beside the work, as a regular container.`;
}

export const lostRestartPolicy: Rule = {
  id: "lost-restart-policy",
  severity: "error",
  summary: "An init container that is meant as a sidecar lacks `restartPolicy: Always`.",
  explanation:
    "Without the field, the kubelet waits for the container to exit, and the Pod stays at `Init:0/1`. It is found " +
    "when the container never exits, has a probe, is in the `converted` record, or had the policy in the previous " +
    "version with the same image name, command, args and env.",
  check: ({ workload, containers }) =>
    containers
      .filter((one) => hasFault(one, "lost-policy"))
      .map((one) =>
        helperFinding(
          workload,
          one,
          "lacks restartPolicy: Always, so the Pod would never start",
          `Add restartPolicy: Always to it. If it does exit, ${otherwise(one)}.${oldCrd(workload)}`,
        ),
      ),
};
