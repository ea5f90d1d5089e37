import { isList, isRecord, valueAt, type Path } from "../base/json.ts";
import { assertShape, type ShapeError } from "../base/schema.ts";
import { malformedIn, metadataAt, pathsAt, recordAt } from "./fields.ts";
import { KINDS, type Kind, type Operator } from "./kinds.ts";
import type { Container, JobSpec, KubeObject, Metadata, OwnerReference, PodSpec } from "./objects.ts";
import { sparkPodAt, type AssembledPod } from "./spark.ts";
import { JOB_SPEC, POD_SPEC } from "./workload-schema.ts";

/** One Pod spec, with the object around it. */
export interface Workload {
  readonly object: KubeObject;
  /** Volcano has a `Job` and a `CronJob` too. Those have an `operator`. */
  readonly kind: string;
  readonly name: string;
  /** Tells the templates of one object apart: the name of a task, a replicated Job or a role. */
  readonly part?: string;
  /** Set for a custom kind. */
  readonly operator?: Operator;
  /** The object's own metadata. */
  readonly metadata: Metadata;
  /** Leads to the Pod template, which holds `metadata` and `spec`. Empty for a Pod. */
  readonly path: Path;
  /** Set if the Pod is put together from several fields, so that `path` leads to no template and nothing can be edited. */
  readonly placeOf?: AssembledPod["placeOf"];
  readonly podMetadata: Metadata;
  readonly spec: PodSpec;
  /** The Job, or Job template, that holds the Pod template. */
  readonly job?: { readonly path: Path; readonly spec: JobSpec; readonly metadata: Metadata };
  /** Containers with a field of the wrong type. Nothing but their name may be read. */
  readonly malformed: ReadonlyMap<Container, ShapeError>;
}

interface Layout extends Kind {
  readonly pattern: readonly string[];
  /** The index of the step that picks a part, or -1. */
  readonly partAt: number;
}

const LAYOUTS = new Map<unknown, Layout[]>();
for (const row of KINDS) {
  const pattern = row.at === "" ? [] : row.at.split(".");
  const partAt = pattern.findIndex((step) => step === "[]" || step === "*");
  LAYOUTS.set(row.kind, [...(LAYOUTS.get(row.kind) ?? []), { ...row, pattern, partAt }]);
}

const layoutOf = ({ apiVersion, kind }: { apiVersion?: unknown; kind?: unknown }): Layout | undefined =>
  LAYOUTS.get(kind)?.find(({ groups }) => typeof apiVersion !== "string" || groups.includes(groupOf(apiVersion)));

/** Custom kinds are often filled in by another tool, and their CRDs change, so a shape that we do not know proves little. */
export function mayHaveAnyShape(value: unknown): boolean {
  const layout = isRecord(value) ? layoutOf(value) : undefined;
  return layout?.operator !== undefined && !layout.isStrict;
}

/** The API group of an `apiVersion`, or `v1` for the core group. */
export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf("/");
  return slash < 0 ? apiVersion : apiVersion.slice(0, slash);
}

export const controllerOf = (metadata: Metadata): OwnerReference | undefined =>
  metadata.ownerReferences?.find((owner) => owner.controller);

export const containersOf = ({ spec }: Workload): Container[] => [...(spec.initContainers ?? []), ...spec.containers];

/**
 * The workloads in an object: one for each of its Pod templates, and none for other kinds.
 * @throws ShapeError if the path to a Pod spec, or its list of containers, has a field of the wrong type.
 */
export function workloadsOf(value: unknown): Workload[] {
  if (!isRecord(value)) return [];
  const layout = layoutOf(value);
  if (!layout) return [];
  return pathsAt(value, layout.pattern)
    .map((path) => read(value, layout, layout.holds === "job" ? [...path, "template"] : path))
    .filter((workload) => workload !== undefined);
}

export const DEFAULT_GRACE_SECONDS = 30;

/** How long the kubelet lets a container take to stop. */
export function graceSecondsOf({ spec }: { readonly spec?: object }): number {
  const grace = valueAt(spec, ["terminationGracePeriodSeconds"]);
  return typeof grace === "number" ? grace : DEFAULT_GRACE_SECONDS;
}

/** Whether its Pods are meant to complete. */
export function runsToCompletion(workload: Workload): boolean {
  const { object, kind, path, spec, job, operator } = workload;
  if (job) return true;
  if (operator ? onlyServes(workload, operator) : kind !== "Pod") return false;
  if (operator?.restartPolicy === "beside")
    return valueAt(object, [...path.slice(0, -1), "restartPolicy"]) !== "Always";
  return (operator?.restartPolicy ?? spec.restartPolicy ?? "Always") !== "Always";
}

function onlyServes({ object, part = "", path }: Workload, { servingParts = [], endsAll }: Operator): boolean {
  if (!endsAll) return servingParts.includes(part.toLowerCase());
  const parts = valueAt(object, path.slice(0, -2));
  return isList(parts) && !endsAll(valueAt(object, path.slice(0, -1))) && parts.some(endsAll);
}

/** Where the object has what a path through the Pod template stands for. That differs only for an assembled Pod. */
export const writtenAt = ({ path: start, placeOf }: Workload, path: Path): Path =>
  placeOf && start.every((key, index) => key === path[index]) ? placeOf(path.slice(start.length)) : path;

/** The same workload in a changed copy of its object. */
export function reread(workload: Workload, object: KubeObject): Workload {
  const layout = layoutOf(workload.object);
  const changed = layout && read(object, layout, workload.path);
  if (!changed) throw new Error("the changed object has no containers");
  return changed;
}

function read(object: KubeObject, layout: Layout, path: Path): Workload | undefined {
  const assembled = layout.holds === "spark" ? sparkPodAt(object, path) : undefined;
  const spec = layout.holds === "spark" ? assembled?.spec : podSpecAt(object, [...path, "spec"]);
  if (!spec) return undefined;
  const metadata = metadataAt(object, []);
  const name: unknown = metadata.name ?? metadata.generateName;
  return {
    object,
    kind: layout.kind,
    name: typeof name === "string" ? name : "",
    part: partOf(object, path.slice(0, layout.partAt + 1)),
    operator: layout.operator,
    metadata,
    path,
    placeOf: assembled?.placeOf,
    podMetadata: assembled?.podMetadata ?? (path.length === 0 ? metadata : metadataAt(object, path)),
    spec,
    job: layout.holds === "job" ? jobAt(object, path.slice(0, -1), metadata) : undefined,
    malformed: malformedIn(spec, assembled?.placeOf ?? ((field) => [...path, ...field])),
  };
}

function podSpecAt(object: KubeObject, path: Path): PodSpec | undefined {
  const spec = recordAt(object, path);
  assertShape(POD_SPEC, spec, path);
  return spec.containers ? (spec as unknown as PodSpec) : undefined;
}

/** A map's entry goes by its key, and a list's item by its name. */
function partOf(object: KubeObject, path: Path): string | undefined {
  const key = path.at(-1);
  const name = typeof key === "number" ? valueAt(object, [...path, "name"]) : key;
  return typeof name === "string" ? name : undefined;
}

function jobAt(object: KubeObject, path: Path, own: Metadata): Workload["job"] {
  const spec = recordAt(object, path);
  assertShape(JOB_SPEC, spec, path);
  return { path, spec, metadata: path.length === 1 ? own : metadataAt(object, path.slice(0, -1)) };
}
