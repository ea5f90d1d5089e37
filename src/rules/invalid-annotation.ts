import type { Rule } from "./rule.ts";

export const invalidAnnotation: Rule = {
  id: "invalid-annotation",
  severity: "error",
  summary: "One of our annotations is wrong, or in the wrong place.",
  explanation:
    "It is an error if `mains` has an unknown name, a name is in two lists, no work is left, `skip` is neither true " +
    "nor false, or the annotation is on the Job or CronJob and not on its Pod template. Nothing is moved until that " +
    "is mended. An unknown name in `helpers` or `keep` may be injected later, and an unknown key may come from a " +
    "newer release, so those are warnings.",
  check({ directives, scope }) {
    if (scope.reach === "service") return [];
    return directives.faults.map(({ fatal, ...problem }) => (fatal ? problem : { ...problem, severity: "warning" }));
  },
};
