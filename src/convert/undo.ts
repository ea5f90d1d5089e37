// The way back from a converted template to the one that its author wrote.
import { isDeepStrictEqual } from "node:util";
import { CONVERTED, ORIGINAL } from "../workload/annotations.ts";
import { valueAt, without, withValue } from "../base/json.ts";
import { isSidecar, type Container, type KubeObject } from "../workload/objects.ts";
import type { Workload } from "../workload/workload.ts";
import { APPEND, withField, withoutField, type Field } from "./fields.ts";
import { asLastApplied, LAST_APPLIED, lastApplied } from "./last-applied.ts";
import { interleave, recordOf, type Moved } from "./record.ts";

/** The object as its author wrote it. An object that we never converted is returned as it is. */
export function undoConversion(workload: Workload): KubeObject {
  const object = undoMoves(workload);
  return object === workload.object ? object : withSourceUndone(object, workload);
}

/** The object with the conversion undone in kubectl's last-applied annotation, which `workload` has too. */
export function withSourceUndone(object: KubeObject, workload: Workload): KubeObject {
  const source = lastApplied(workload);
  if (!source || recordOf(source).length === 0) return object;
  return withValue(object, ["metadata", "annotations", LAST_APPLIED], asLastApplied(undoMoves(source)));
}

export function undoMoves(workload: Workload): KubeObject {
  const record = recordOf(workload);
  if (record.length === 0) return workload.object;
  const { containers } = workload.spec;
  const initContainers = workload.spec.initContainers ?? [];
  const sidecars = new Map(initContainers.filter(isSidecar).map((container) => [container.name, container]));
  const back = record.flatMap((moved) => {
    const sidecar = sidecars.get(moved.name);
    return sidecar ? [[moved, asWritten(sidecar, moved)] as const] : [];
  });
  const names = new Set(back.map(([{ name }]) => name));
  return withoutRecord(
    workload,
    interleave(containers, back),
    initContainers.filter(({ name }) => !names.has(name)),
  );
}

export function asWritten(sidecar: Container, { removed, added }: Moved): Container {
  // A probe that its author has edited stays, and still needs the flags that were appended for it.
  const isEdited = ({ path, value }: Field) =>
    path[0] === "startupProbe" && sidecar.startupProbe && !isDeepStrictEqual(valueAt(sidecar, path), value);
  const ours = added.some(isEdited) ? added.filter(({ path }) => path.at(-1) !== APPEND) : added;
  return removed.reduce(withField, ours.reduceRight(withoutField, without(sidecar, ["restartPolicy"])));
}

/** The object with these containers, and no trace of a conversion. */
export function withoutRecord(
  workload: Workload,
  containers: readonly Container[],
  init: readonly Container[],
): KubeObject {
  const { object, path, spec, podMetadata } = workload;
  const lists = { ...without(spec, ["initContainers"]), containers, ...(init.length > 0 && { initContainers: init }) };
  const changed = withValue(object, [...path, "spec"], lists);
  if (!podMetadata.annotations) return changed;
  const annotations = unlessEmpty(without(podMetadata.annotations, [CONVERTED, ORIGINAL]));
  return withValue(changed, [...path, "metadata"], unlessEmpty(withValue(podMetadata, ["annotations"], annotations)));
}

const unlessEmpty = (record: object) => (Object.keys(record).length > 0 ? record : undefined);
