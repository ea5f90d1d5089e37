import { phrasesOf } from "../detect/evidence/evidence.ts";
import { belongsToJob } from "../detect/scope/scope.ts";
import { MAINS } from "../workload/annotations.ts";
import { quote } from "../base/text.ts";
import type { Rule } from "./rule.ts";

const MAX_LISTED = 5;

export const neverCompletes: Rule = {
  id: "never-completes",
  severity: "warning",
  summary: "No container of a Job exits.",
  explanation: "With no work to wait for, there is no telling which container the others serve, so nothing is moved.",
  check({ workload, containers }) {
    const regular = containers.filter(({ list }) => list === "containers");
    const endless = regular.length > 0 && regular.every(({ verdict }) => verdict === "helper");
    if (!endless || !(workload.job ?? belongsToJob(workload))) return [];
    const reasons = regular.slice(0, MAX_LISTED).map((one) => `${quote(one.name)} ${phrasesOf(one).join(", and ")}`);
    return [
      {
        container: regular[0]?.name,
        path: [...workload.path, "spec", "containers"],
        message: `no container exits, so the Job never completes: ${reasons.join("; ")}`,
        remedy: `If one of these containers is the work and does end, name it in the annotation ${MAINS}. Otherwise use a Deployment.`,
      },
    ];
  },
};
