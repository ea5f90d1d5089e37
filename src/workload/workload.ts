import { isList, isRecord, valueAt, type Path } from "../base/json.ts";
import type { Container, JobSpec, KubeObject, Metadata, OwnerReference, PodSpec } from "./objects.ts";
import { assertShape, shapeError, ShapeError } from "../base/schema.ts";
import { CONTAINER, JOB_SPEC, METADATA, POD_SPEC } from "./workload-schema.ts";

export type WorkloadKind =
  "Pod" | "Job" | "CronJob" | "JobSet" | "ScaledJob" | "Deployment" | "StatefulSet" | "DaemonSet";

/** One Pod spec, with the object around it. */
export interface Workload {
  readonly object: KubeObject;
  readonly kind: WorkloadKind;
  readonly name: string;
  /** The object's own metadata. */
  readonly metadata: Metadata;
  /** Leads to the Pod template, which holds `metadata` and `spec`. Empty for a Pod. */
  readonly path: Path;
  readonly podMetadata: Metadata;
  readonly spec: PodSpec;
  /** The Job, or Job template, that holds the Pod template. */
  readonly job?: { readonly path: Path; readonly spec: JobSpec; readonly metadata: Metadata };
  /** Containers with a field of the wrong type. Nothing but their name may be read. */
  readonly malformed: ReadonlyMap<Container, ShapeError>;
}

interface Layout {
  /** API groups, with `v1` for the core group. */
  readonly groups: readonly string[];
  /** Paths to the Job specs of the object. */
  readonly jobs?: (object: KubeObject) => readonly Path[];
  readonly template?: Path;
}

function replicatedJobs(object: KubeObject): Path[] {
  const jobs = valueAt(object, ["spec", "replicatedJobs"]);
  return isList(jobs) ? jobs.map((_, index) => ["spec", "replicatedJobs", index, "template", "spec"]) : [];
}

const SERVICE: Layout = { groups: ["apps", "extensions"], template: ["spec", "template"] };

const LAYOUTS = new Map<unknown, Layout>([
  ["Pod", { groups: ["v1"], template: [] }],
  ["Job", { groups: ["batch"], jobs: () => [["spec"]] }],
  ["CronJob", { groups: ["batch"], jobs: () => [["spec", "jobTemplate", "spec"]] }],
  ["JobSet", { groups: ["jobset.x-k8s.io"], jobs: replicatedJobs }],
  ["ScaledJob", { groups: ["keda.sh", "keda.k8s.io"], jobs: () => [["spec", "jobTargetRef"]] }],
  ["Deployment", SERVICE],
  ["StatefulSet", SERVICE],
  ["DaemonSet", SERVICE],
]);

/** The API group of an `apiVersion`, or `v1` for the core group. */
export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf("/");
  return slash < 0 ? apiVersion : apiVersion.slice(0, slash);
}

export const controllerOf = (metadata: Metadata): OwnerReference | undefined =>
  metadata.ownerReferences?.find((owner) => owner.controller);

export const containersOf = ({ spec }: Workload): Container[] => [...(spec.initContainers ?? []), ...spec.containers];

/**
 * The workloads in an object: none for other kinds, several for a JobSet.
 * @throws ShapeError if the path to a Pod spec, or its list of containers, has a field of the wrong type.
 */
export function workloadsOf(value: unknown): Workload[] {
  if (!isRecord(value)) return [];
  const layout = LAYOUTS.get(value.kind);
  if (!layout || (typeof value.apiVersion === "string" && !layout.groups.includes(groupOf(value.apiVersion))))
    return [];
  const found = layout.jobs
    ? layout.jobs(value).map((jobPath) => read(value, [...jobPath, "template"], jobPath))
    : [read(value, layout.template ?? [])];
  return found.filter((workload) => workload !== undefined);
}

export const DEFAULT_GRACE_SECONDS = 30;

/** How long the kubelet lets a container take to stop. */
export function graceSecondsOf({ spec }: { readonly spec?: object }): number {
  const grace = valueAt(spec, ["terminationGracePeriodSeconds"]);
  return typeof grace === "number" ? grace : DEFAULT_GRACE_SECONDS;
}

/** The same workload in a changed copy of its object. */
export function reread(workload: Workload, object: KubeObject): Workload {
  const changed = read(object, workload.path, workload.job?.path);
  if (!changed) throw new Error("the changed object has no containers");
  return changed;
}

function read(object: KubeObject, path: Path, jobPath?: Path): Workload | undefined {
  const specPath = [...path, "spec"];
  const spec = recordAt(object, specPath);
  assertShape(POD_SPEC, spec, specPath);
  if (!spec.containers) return undefined;
  const metadata = metadataAt(object, []);
  const name: unknown = metadata.name ?? metadata.generateName;
  return {
    object,
    kind: object.kind as WorkloadKind,
    name: typeof name === "string" ? name : "",
    metadata,
    path,
    podMetadata: path.length === 0 ? metadata : metadataAt(object, path),
    spec: spec as unknown as PodSpec,
    job: jobPath && jobAt(object, jobPath, metadata),
    malformed: malformedIn(spec as unknown as PodSpec, specPath),
  };
}

function jobAt(object: KubeObject, path: Path, own: Metadata): Workload["job"] {
  const spec = recordAt(object, path);
  assertShape(JOB_SPEC, spec, path);
  return { path, spec, metadata: path.length === 1 ? own : metadataAt(object, path.slice(0, -1)) };
}

function metadataAt(object: KubeObject, parent: Path): Metadata {
  const path = [...parent, "metadata"];
  const metadata = recordAt(object, path);
  assertShape(METADATA, metadata, path);
  return metadata;
}

/** The object at a path, or an empty object if it is absent. */
function recordAt(object: KubeObject, path: Path): Record<string, unknown> {
  let value: unknown = object;
  for (let depth = 0; depth < path.length; depth++) {
    value = (value as Record<string | number, unknown>)[path[depth] ?? ""];
    if (value == null) return {};
    if (!isRecord(value) && typeof path[depth + 1] !== "number")
      throw new ShapeError(path.slice(0, depth + 1), "an object");
  }
  return value as Record<string, unknown>;
}

function malformedIn(spec: PodSpec, specPath: Path): Map<Container, ShapeError> {
  const malformed = new Map<Container, ShapeError>();
  for (const list of ["initContainers", "containers"] as const) {
    spec[list]?.forEach((container, index) => {
      const error = CONTAINER(container) && shapeError(CONTAINER, container, [...specPath, list, index]);
      if (error) malformed.set(container, error);
    });
  }
  return malformed;
}
