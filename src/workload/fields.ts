// Reads the fields on the way to a Pod's containers, and checks their types.
import { valueAt, isList, isRecord, type Path } from "../base/json.ts";
import { assertShape, shapeError, ShapeError } from "../base/schema.ts";
import type { Container, KubeObject, Metadata, PodSpec } from "./objects.ts";
import { CONTAINER, METADATA } from "./workload-schema.ts";

/** The paths in an object that a kind's pattern stands for. */
export function pathsAt(object: KubeObject, pattern: readonly string[]): Path[] {
  let paths: Path[] = [[]];
  for (const step of pattern) paths = paths.flatMap((path) => keysFor(step, object, path).map((key) => [...path, key]));
  return paths;
}

function keysFor(step: string, object: KubeObject, path: Path): Path {
  if (step !== "[]" && step !== "*") return [step];
  const value = valueAt(object, path);
  if (step === "[]") return isList(value) ? [...value.keys()] : [];
  return isRecord(value) ? Object.keys(value) : [];
}

/** The object at a path, or an empty object if it is absent. */
export function recordAt(object: KubeObject, path: Path): Record<string, unknown> {
  let value: unknown = object;
  for (let depth = 0; depth < path.length; depth++) {
    value = (value as Record<string | number, unknown>)[path[depth] ?? ""];
    if (value == null) return {};
    if (!isRecord(value) && typeof path[depth + 1] !== "number")
      throw new ShapeError(path.slice(0, depth + 1), "an object");
  }
  return value as Record<string, unknown>;
}

export function metadataAt(object: KubeObject, parent: Path): Metadata {
  const path = [...parent, "metadata"];
  const metadata = recordAt(object, path);
  assertShape(METADATA, metadata, path);
  return metadata;
}

/** @param placeOf leads from a field of the Pod to where the object has it. */
export function malformedIn(spec: PodSpec, placeOf: (field: Path) => Path): Map<Container, ShapeError> {
  const malformed = new Map<Container, ShapeError>();
  for (const list of ["initContainers", "containers"] as const) {
    spec[list]?.forEach((container, index) => {
      const error = CONTAINER(container) && shapeError(CONTAINER, container, placeOf(["spec", list, index]));
      if (error) malformed.set(container, error);
    });
  }
  return malformed;
}
