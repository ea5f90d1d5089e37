import { printable, quote } from "../base/text.ts";
import type { Analysis } from "../detect/analysis.ts";
import type { AnnotationFault } from "../detect/scope/annotations.ts";
import { HELPERS, KEEP, MAINS, SKIP, WAIT_FOR } from "../workload/annotations.ts";
import { writtenAt, type Workload } from "../workload/workload.ts";
import type { Problem, Rule } from "./rule.ts";

const MAX_CHOICES = 10;

const REMEDIES: Record<AnnotationFault["kind"], (workload: Workload, fatal: boolean) => string> = {
  "unknown-key": () => `Check its spelling: the keys are ${HELPERS}, ${MAINS}, ${KEEP}, ${WAIT_FOR} and ${SKIP}.`,
  "outside-template": (workload) =>
    `Move it to ${printable(writtenAt(workload, [...workload.path, "metadata", "annotations"]).join("."))}.`,
  "bad-skip": () => `Write "true", or name single containers in ${KEEP}.`,
  "unknown-name": ({ spec }, fatal) => {
    const choices = spec.containers.slice(0, MAX_CHOICES).map(({ name }) => quote(name));
    return `${fatal ? "Use" : "Unless it is injected later, use"} one of: ${choices.join(", ")}.`;
  },
  "two-lists": () => "Remove the name from one of the two annotations.",
  "no-mains": () => "Name the work in it, or remove it.",
  "no-work": () => "Remove the name of the work from it.",
};

function overridden({ workload, annotations, scope }: Analysis): Problem[] {
  const problem = (key: string, message: string, container?: string): Problem => ({
    severity: "warning",
    container,
    path: [...workload.path, "metadata", "annotations", key],
    message: `annotation ${key} has no effect${message}`,
    remedy: "Remove it, or replace that policy under controllers in the config file.",
  });
  if (scope.reach === "none") {
    const lists = [
      [HELPERS, annotations.helpers],
      [MAINS, annotations.mains],
      [WAIT_FOR, annotations.waitFor],
    ] as const;
    const why = `, since the workloads of ${printable(scope.skippedBy ?? "")} are skipped`;
    return lists.filter(([, names]) => names.size > 0).map(([key]) => problem(key, why));
  }
  return [...scope.protectedBy]
    .filter(([{ name }]) => annotations.helpers.has(name))
    .map(([{ name }, by]) => problem(HELPERS, ` on ${quote(name)}, which ${printable(by)} needs in containers`, name));
}

export const invalidAnnotation: Rule = {
  id: "invalid-annotation",
  severity: "error",
  summary: "One of our annotations is wrong, or in the wrong place.",
  explanation:
    "It is an error if `mains` has an unknown name, a name is in two lists, no work is left, `skip` is neither true " +
    "nor false, or the annotation is on the Job or CronJob and not on its Pod template. Nothing is moved until that " +
    "is mended. An unknown name in `helpers`, `keep` or `wait-for` may be injected later, and an unknown key may " +
    "come from a newer release, so those are warnings. So is an annotation that the policy for a controller overrides.",
  check(analysis) {
    const { workload, annotations, scope } = analysis;
    if (scope.reach === "service") return [];
    const faults = (scope.reach === "none" ? [] : annotations.faults).map(({ fatal, kind, ...problem }): Problem => {
      return { ...problem, remedy: REMEDIES[kind](workload, fatal), ...(!fatal && { severity: "warning" }) };
    });
    return [...faults, ...overridden(analysis)];
  },
};
