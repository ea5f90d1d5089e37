// A plan with its record: what admission does to a template or a Pod.
import type { Analysis } from "../detect/analysis.ts";
import { CONVERTED } from "../workload/annotations.ts";
import { valueAt } from "../base/json.ts";
import type { Container } from "../workload/objects.ts";
import type { Workload } from "../workload/workload.ts";
import { fitsLimit, OVER_LIMIT } from "./annotation-limit.ts";
import { withPatch, pointer, type Patch } from "../base/patch.ts";
import { atFreeKey } from "./fields.ts";
import { asLastApplied, LAST_APPLIED, lastApplied } from "./last-applied.ts";
import { annotationPatch, planPatch } from "./patch.ts";
import { NO_PLAN, planConversion, type PlanOptions } from "./plan.ts";
import { annotationsFor, interleave, recordOf, type Moved } from "./record.ts";
import type { Plan, Step } from "./steps.ts";

export interface Conversion {
  readonly plan: Plan;
  readonly patch: Patch;
  /** Warnings that hold even if the patch is empty. */
  readonly warnings?: readonly string[];
}

export const templatePatch = (workload: Workload, plan: Plan): Patch => [
  ...recordedPatch(workload, plan),
  ...lastAppliedPatch(workload, plan),
];

/**
 * Makes the same moves in kubectl's copy of a CronJob's source. If the copy still had the helper in `containers`, deleting
 * one of its variables or mounts would give a patch that the API server refuses before it calls any webhook.
 */
function lastAppliedPatch(workload: Workload, plan: Plan): Patch {
  const source = workload.kind === "CronJob" && plan.moves.length > 0 ? lastApplied(workload) : undefined;
  if (!source) return [];
  const moves = stepsIn(source, plan.moves);
  if (moves.length === 0) return [];
  const value = asLastApplied(withPatch(source.object, recordedPatch(source, { ...NO_PLAN, moves })));
  return [{ op: "add", path: pointer(["metadata", "annotations", LAST_APPLIED]), value }];
}

/** Moves that were planned for one version of a workload, for those containers that another version has in `containers`. */
export function stepsIn({ spec }: Workload, moves: readonly Omit<Step, "index">[]): Step[] {
  const places = new Map(spec.containers.map(({ name }, index) => [name, index]));
  return moves.flatMap((step) => {
    const index = places.get(step.name);
    return index === undefined ? [] : { ...step, index };
  });
}

function recordedPatch(workload: Workload, plan: Plan): Patch {
  const patch = planPatch(workload, plan);
  if (plan.moves.length === 0) return patch;
  const staying = workload.spec.containers.length - plan.moves.length;
  return [...patch, ...annotationPatch(workload, annotationsFor(recordAfter(workload, plan), staying))];
}

function recordAfter(workload: Workload, { moves, initOrder }: Plan): Moved[] {
  const { containers, initContainers } = workload.spec;
  const place = ({ name }: Step) => initOrder?.indexOf(name) ?? 0;
  const added = moves
    .toSorted((a, b) => place(a) - place(b))
    .map((step) => recordFor(step, containers[step.index] as Container));
  const earlier = recordOf(workload).filter(({ name }) => initContainers?.some((container) => container.name === name));
  if (earlier.length === 0) return added;
  const written = interleave(
    containers.map(({ name }) => name),
    earlier.map((moved) => [moved, moved.name]),
  );
  return [...earlier, ...added].map((moved) => ({ ...moved, index: written.indexOf(moved.name) }));
}

function recordFor({ name, index, changes }: Step, container: Container): Moved {
  const fieldAt = (path: readonly string[]) => ({ path, value: valueAt(container, path) });
  const added = changes.filter((change) => change.op === "add").filter((change) => atFreeKey(container, change));
  const removed = changes.filter(({ op }) => op === "remove").map(({ path }) => fieldAt(path));
  // Undoing an addition drops the parent that it leaves empty, so a parent that was written empty has to be put back.
  const emptyParents = added
    .map(({ path }) => fieldAt(path.slice(0, -1)))
    .filter(({ value }) => value != null && Object.keys(value).length === 0);
  return {
    name,
    index,
    removed: [...removed, fieldAt(["restartPolicy"]), ...emptyParents].filter(({ value }) => value != null),
    added: added.map(({ path, value }) => ({ path, value })),
  };
}

export function convertTemplate(analysis: Analysis, options?: PlanOptions): Conversion {
  const { workload } = analysis;
  const plan = planConversion(analysis, "template", options);
  const patch = templatePatch(workload, plan);
  return fitsLimit(workload, patch) ? { plan, patch } : { plan: NO_PLAN, patch: [], warnings: [OVER_LIMIT] };
}

/** The late pass. A Pod is never undone, so its record is only the names, and is left out where it does not fit. */
export function convertPod(analysis: Analysis, options?: PlanOptions): Conversion {
  const { workload, annotations } = analysis;
  const plan = planConversion(analysis, "pod", options);
  const patch = planPatch(workload, plan);
  if (plan.moves.length === 0) return { plan, patch };
  const moved = plan.moves.map(({ name }) => name);
  const order = plan.initOrder ?? [...(workload.spec.initContainers ?? []).map(({ name }) => name), ...moved];
  const names = order.filter((name) => annotations.converted.has(name) || moved.includes(name));
  const record = annotationPatch(workload, { [CONVERTED]: names.join(",") });
  return { plan, patch: fitsLimit(workload, record) ? [...patch, ...record] : patch };
}
