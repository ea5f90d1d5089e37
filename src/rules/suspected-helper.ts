import { mayBeWork } from "../detect/verdict.ts";
import { HELPERS, KEEP } from "../workload/annotations.ts";
import { quoteWhole } from "../base/text.ts";
import { containerFinding } from "./container-finding.ts";
import type { Rule } from "./rule.ts";

/** The annotation to paste keeps the names that are in it already, up to this many. */
const MAX_NAMES = 20;

export const suspectedHelper: Rule = {
  id: "suspected-helper",
  severity: "warning",
  summary: "A container beside work looks like a helper, but nothing proves it.",
  explanation:
    "A name, a port, a probe or an image that sounds like a server is only a hint, so the container is never moved " +
    "or rejected. The finding gives the annotation that settles it either way.",
  check({ workload, containers, annotations, scope }) {
    if (scope.reach === "service") return [];
    const candidates = containers.filter(mayBeWork).length;
    const [helpers, keep] = [[...annotations.helpers].slice(0, MAX_NAMES), [...annotations.keep].slice(0, MAX_NAMES)];
    const adding = (names: readonly string[], name: string) => quoteWhole([...names, name].join(","));
    return containers
      .filter(({ verdict, list }) => verdict === "suspect" && (list === "initContainers" || candidates > 1))
      .map((one) => {
        const cure =
          one.list === "containers"
            ? `annotate the Pod template with ${HELPERS}: ${adding(helpers, one.name)}`
            : "add restartPolicy: Always to it";
        return containerFinding(
          workload,
          one,
          "may never exit",
          `If it only serves the work, ${cure}. If it is work, use ${KEEP}: ${adding(keep, one.name)}.`,
        );
      });
  },
};
