// What people read in kubectl's output.
import { additionsOf, type Plan, type Step } from "../convert/steps.ts";
import type { Analysis } from "../detect/analysis.ts";
import type { ContainerVerdict } from "../detect/verdict.ts";
import type { Finding } from "../rules/rule.ts";
import { CONVERTED } from "../workload/annotations.ts";
import { printable, quote } from "../base/text.ts";
import type { Workload } from "../workload/workload.ts";

const MAX_ERRORS = 20;

const because = ({ evidence }: Step) => `it ${evidence.join(", and ")}`;

export function announce({ moves, repairs, amendments = [], cautions }: Plan): string[] {
  const moved = (step: Step) =>
    `moved ${quote(step.name)} to initContainers with restartPolicy: Always${step.changes.some(({ path }) => path[0] === "livenessProbe") ? " and dropped its liveness probe" : ""}: ${because(step)}`;
  const repaired = (step: Step) => `set restartPolicy: Always on ${quote(step.name)}: ${because(step)}`;
  const added = (step: Step) => additionsOf(step).map((what) => `gave ${quote(step.name)} ${what}`);
  return [
    ...moves.map(moved),
    ...repairs.map(repaired),
    ...[...moves, ...repairs, ...amendments].flatMap(added),
    ...cautions,
  ];
}

/** For helpers that stay in a template, and are moved in its Pods. */
export function podConversionNotices({ workload, scope }: Analysis, moves: readonly Step[]): string[] {
  const stays = `this ${workload.kind} stays as written${scope.managedBy ? ` for ${printable(scope.managedBy)}` : ""}`;
  return moves.map(
    (step) =>
      `${stays}, and its Pods will be converted to run ${quote(step.name)} as a native sidecar: ${because(step)}`,
  );
}

/** The late pass cannot tell whether an init container behind our sidecars was written or injected there. */
export function orderCaution({ containers, annotations: { converted } }: Analysis, { initOrder }: Plan): string[] {
  if (!initOrder) return [];
  const init = containers.filter(({ list }) => list === "initContainers");
  const overtakerOf = (ours: ContainerVerdict) =>
    init
      .slice(ours.index + 1)
      .find(({ name }) => !converted.has(name) && initOrder.indexOf(name) < initOrder.indexOf(ours.name));
  const first = init
    .filter(({ name }) => converted.has(name))
    .slice(0, MAX_ERRORS)
    .find(overtakerOf);
  const later = first && overtakerOf(first);
  if (!later) return [];
  return [
    `in its Pods ${quote(first.name)} will start after ${quote(later.name)}: to keep the written order, remove its name from ${CONVERTED}`,
  ];
}

export const warningOf = ({ rule, message, remedy }: Finding): string => `${message}. ${remedy} [${rule}]`;

export function refusalOf({ kind, name }: Workload, errors: readonly Finding[]): string {
  const lines = errors
    .slice(0, MAX_ERRORS)
    .map(({ rule, message, remedy }) => `  - ${message}. [${rule}]\n    ${remedy}`);
  if (errors.length > MAX_ERRORS) lines.push(`  - and ${errors.length - MAX_ERRORS} more`);
  return [`${kind} ${quote(name)} has ${errors.length === 1 ? "an error" : `${errors.length} errors`}:`, ...lines].join(
    "\n",
  );
}
