// A plan with its record: what admission does to a template or a Pod.
import type { Analysis } from "../detect/analysis.ts";
import { CONVERTED } from "../workload/annotations.ts";
import type { Workload } from "../workload/workload.ts";
import { annotationPatch, planPatch, reorderPatch, type Patch } from "./patch.ts";
import { inStartOrder, planConversion } from "./plan.ts";
import { annotationsFor, interleave, recordOf, type Moved } from "./record.ts";
import type { Plan } from "./steps.ts";

export interface Conversion {
  readonly plan: Plan;
  readonly patch: Patch;
}

export function templatePatch(workload: Workload, plan: Plan): Patch {
  const patch = planPatch(workload, plan);
  if (plan.moves.length === 0) return patch;
  const staying = workload.spec.containers.length - plan.moves.length;
  return [...patch, ...annotationPatch(workload, annotationsFor(recordAfter(workload, plan), staying))];
}

function recordAfter(workload: Workload, { moves }: Plan): Moved[] {
  const { containers, initContainers } = workload.spec;
  const added = moves.map(({ name, index, drop }) => ({
    name,
    index,
    livenessProbe: drop.includes("livenessProbe") ? containers[index]?.livenessProbe : undefined,
  }));
  const earlier = recordOf(workload).filter(({ name }) => initContainers?.some((container) => container.name === name));
  if (earlier.length === 0) return added;
  const written = interleave(
    containers.map(({ name }) => name),
    earlier.map((moved) => [moved, moved.name]),
  );
  return [...earlier, ...added].map((moved) => ({ ...moved, index: written.indexOf(moved.name) }));
}

export function convertTemplate(analysis: Analysis): Conversion {
  const plan = planConversion(analysis, "template");
  return { plan, patch: templatePatch(analysis.workload, plan) };
}

/**
 * The late pass. Besides the plan, it keeps all that we moved behind the init containers that were injected since:
 * a proxy that starts before `vault-agent-init` has no credentials.
 */
export function convertPod(analysis: Analysis): Conversion {
  const { workload, containers, directives, scope } = analysis;
  const plan = planConversion(analysis, "pod");
  const patch = planPatch(workload, plan);
  if (scope.reach === "none" || scope.reach === "service") return { plan, patch };

  const init = containers.filter(({ list }) => list === "initContainers");
  const ours = inStartOrder([
    ...init.filter(({ name, verdict }) => directives.converted.has(name) && verdict !== "work"),
    ...plan.moves.map(({ name, role }, count) => ({ name, role, index: init.length + count })),
  ]);
  const first = init.length + plan.moves.length - ours.length;
  if (ours.some(({ index }, place) => index !== first + place)) {
    patch.push(
      ...reorderPatch(
        workload,
        ours.map(({ index }) => index),
      ),
    );
  }
  if (plan.moves.length > 0)
    patch.push(...annotationPatch(workload, { [CONVERTED]: ours.map(({ name }) => name).join(",") }));
  return { plan, patch };
}
