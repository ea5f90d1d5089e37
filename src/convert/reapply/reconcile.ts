// An update to an object that we rewrote arrives as a mix of our move and the author's change. One rule sorts it out:
// undo our move, take the author's change, convert again.
import { isDeepStrictEqual } from "node:util";
import jsonPatch from "fast-json-patch";
import type { Analysis } from "../../detect/analysis.ts";
import { valueAt } from "../../base/json.ts";
import type { Container, KubeObject } from "../../workload/objects.ts";
import { reread, type Workload } from "../../workload/workload.ts";
import { fitsLimit, OVER_LIMIT } from "../annotation-limit.ts";
import { withPatch } from "../../base/patch.ts";
import { templatePatch, type Conversion } from "../conversion.ts";
import { NO_PLAN, planConversion, planFor, type PlanOptions } from "../plan.ts";
import { changesOf, type Moved } from "../record.ts";
import type { Plan, Step } from "../steps.ts";
import { addedProbesOf } from "../wait-for.ts";
import { authorsVersion, type Authored } from "./authored.ts";
import { applyOf, type Update } from "./claims.ts";
import { withStoredConversion } from "./job.ts";
import { restoredFieldWarnings, updateWarnings } from "./warnings.ts";

export interface Converter extends PlanOptions {
  analyze(workload: Workload): Analysis;
  /** Whether this template is to be converted, given its namespace and its owner. */
  converts(analysis: Analysis): boolean;
}

export function reconcile(update: Update, converter: Converter): Conversion {
  const { incoming, stored, fieldManager } = update;
  const apply = applyOf(incoming, stored, fieldManager);
  const authored = authorsVersion(incoming, stored, apply);
  const patchTo = (object: KubeObject) => jsonPatch.compare(incoming.object, object);
  if (incoming.kind === "Job")
    return { plan: NO_PLAN, patch: patchTo(withStoredConversion(authored, incoming, stored)) };

  const warnings = updateWarnings(update, apply);
  const isSame = isDeepStrictEqual(valueAt(incoming.object, incoming.path), valueAt(stored.object, stored.path));
  const leavesTemplateAlone = isSame && authored.untouched.length > 0 && !authored.restated;
  if (leavesTemplateAlone && fitsLimit(incoming, [])) return { plan: NO_PLAN, patch: [], warnings };

  const { workload } = authored;
  const { plan, kept } = reconvert(authored, update, converter);
  const patch = templatePatch(workload, plan);
  const fits = patch.length === 0 || fitsLimit(workload, patch);
  const result = fits ? reread(workload, withPatch(workload.object, patch)) : workload;
  // The caller reports on the last analysis. Without this one, it would report the kept sidecars as unmoved helpers.
  if (fits && kept.size > 0) converter.analyze(result);
  return {
    plan: fits ? { ...plan, moves: plan.moves.filter(({ name }) => !kept.has(name)) } : NO_PLAN,
    patch: patchTo(result.object),
    warnings: [...(fits ? [] : [OVER_LIMIT]), ...warnings, ...restoredFieldWarnings(update, result)],
  };
}

/**
 * A sidecar that the update says nothing of is `kept`: it stays a sidecar, in any mode, until an annotation calls it
 * work.
 */
function reconvert({ workload, untouched, restated }: Authored, { incoming, stored }: Update, converter: Converter) {
  const analysis = converter.analyze(workload);
  const { skip, keep, mains } = analysis.annotations;
  const staying = untouched.filter(({ name }) => !skip && !keep.has(name) && !mains.has(name));
  const kept = new Map(staying.map((moved) => [moved.name, moved]));
  const options = { ...converter, storedProbes: addedProbesOf(stored) };
  const planned = converter.converts(analysis) ? planConversion(analysis, "template", options) : NO_PLAN;
  if (kept.size === 0) return { plan: planned, kept };

  const among = (steps: readonly Step[]) => {
    const names = new Set(steps.map(({ name }) => name));
    return analysis.containers.filter(({ name }) => names.has(name));
  };
  const regular = analysis.containers.filter(({ name, list }) => list === "containers" && kept.has(name));
  const moving = new Set([...among(planned.moves), ...regular].sort((a, b) => a.index - b.index));
  const fresh = planFor([...moving], among(planned.repairs), analysis, "template", options);
  const sidecars = new Map(
    [...(stored.spec.initContainers ?? []), ...(incoming.spec.initContainers ?? [])].map((one) => [one.name, one]),
  );
  const plan: Plan = {
    ...fresh,
    moves: fresh.moves.map((step) => withRecordedChanges(step, kept.get(step.name), sidecars.get(step.name))),
  };
  if (restated || plan.moves.length > kept.size) return { plan, kept };
  // Nothing comes or goes, so the init containers keep the order that the update gives them.
  const names = new Set(incoming.spec.initContainers?.map(({ name }) => name));
  const isWhole = analysis.containers.every(
    ({ name, list }) => names.has(name) || (list === "containers" && !kept.has(name)),
  );
  return { plan: isWhole ? { ...plan, initOrder: [...names] } : plan, kept };
}

/**
 * Adds the recorded changes that the detector would not make today, for example since the image is now private.
 * A startup probe is not among them: its helper may have got another port, so it is always worked out again.
 */
function withRecordedChanges(step: Step, moved: Moved | undefined, sidecar: Container | undefined): Step {
  if (!moved || !sidecar) return step;
  const removed = moved.removed.filter(({ path }) => valueAt(sidecar, path) === undefined);
  const added = moved.added.filter(
    ({ path, value }) => path[0] === "lifecycle" && isDeepStrictEqual(valueAt(sidecar, path), value),
  );
  const planned = new Set(step.changes.map(({ path }) => path.join("/")));
  const repeated = changesOf({ removed, added }).filter(({ path }) => !planned.has(path.join("/")));
  return { ...step, changes: [...repeated, ...step.changes] };
}
