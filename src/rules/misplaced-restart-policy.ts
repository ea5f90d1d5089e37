import { hasFault, type ContainerVerdict } from "../detect/verdict.ts";
import { helperFinding } from "./container-finding.ts";
import type { Rule } from "./rule.ts";

function remedy({ list, container }: ContainerVerdict): string {
  const write = container.sidecar === undefined ? "restartPolicy: Always" : "restartPolicy: Always in place of sidecar";
  return list === "containers"
    ? `Move it to initContainers, with ${write}. If it is the work, remove the field.`
    : `Write ${write}.`;
}

export const misplacedRestartPolicy: Rule = {
  id: "misplaced-restart-policy",
  severity: "error",
  summary: "`Always` is on a regular container or in another letter case, or a container says `sidecar: true`.",
  explanation:
    "None of these makes a sidecar, and some versions of the API server drop the field without a word before a " +
    "validating webhook sees it. The CLI always sees it. In the cluster, mode `convert` repairs it, and the other " +
    "modes warn.",
  check: ({ workload, containers }) =>
    containers
      .filter((one) => hasFault(one, "misplaced-policy"))
      .map((one) => helperFinding(workload, one, "is meant as a sidecar but is none", remedy(one))),
};
