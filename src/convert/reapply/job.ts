import { withValue } from "../../base/json.ts";
import { misplacedPolicy } from "../../detect/evidence/restart-policy.ts";
import { CONVERTED, ORIGINAL } from "../../workload/annotations.ts";
import { isSidecar, type Container, type KubeObject } from "../../workload/objects.ts";
import { reread, type Workload } from "../../workload/workload.ts";
import { applyPlan } from "../apply.ts";
import { withPatch } from "../../base/patch.ts";
import { stepsIn } from "../conversion.ts";
import { annotationPatch } from "../patch.ts";
import { NO_PLAN } from "../plan.ts";
import { changesOf, interleave, recordOf } from "../record.ts";
import type { Authored } from "./authored.ts";

/**
 * A Job's template is immutable, so whatever the mode or the catalog says today, it gets the conversion that is stored.
 * If its author changed it, the API server refuses that as it always does.
 */
export function withStoredConversion(
  { workload, restated }: Authored,
  incoming: Workload,
  stored: Workload,
): KubeObject {
  const record = recordOf(stored);
  const base = restated ? workload : incoming;
  const storedInit = stored.spec.initContainers ?? [];
  const sidecars = new Set(storedInit.filter(isSidecar).map(({ name }) => name));
  const repairs = (base.spec.initContainers ?? []).flatMap((container, index) =>
    sidecars.has(container.name) && misplacedPolicy(container, true)
      ? [{ name: container.name, index, changes: [], evidence: [] }]
      : [],
  );
  const steps = record.map((moved) => ({ name: moved.name, changes: changesOf(moved), evidence: [] }));
  let object = applyPlan(base, { ...NO_PLAN, repairs, moves: stepsIn(base, steps) });
  if (record.length === 0) return object;

  const moved = reread(base, object);
  const init = inOrderOf(storedInit, moved.spec.initContainers ?? [], new Set(record.map(({ name }) => name)));
  const { annotations } = stored.podMetadata;
  object = withPatch(
    moved.object,
    annotationPatch(moved, { [CONVERTED]: annotations?.[CONVERTED], [ORIGINAL]: annotations?.[ORIGINAL] }),
  );
  return withValue(object, [...base.path, "spec", "initContainers"], init);
}

/** Puts our containers at their places in the stored list, to which another webhook may have added containers. */
function inOrderOf(stored: readonly Container[], init: readonly Container[], ours: ReadonlySet<string>): Container[] {
  const places = new Map(stored.map(({ name }, index) => [name, index]));
  const moved = init.filter(({ name }) => ours.has(name)).map((one) => [{ index: places.get(one.name) }, one] as const);
  return interleave(
    init.filter(({ name }) => !ours.has(name)),
    moved,
  );
}
