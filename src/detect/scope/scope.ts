// How far the product may go with a workload, given its kind and who made it.
import { isSidecar, type Container } from "../../workload/objects.ts";
import { controllerOf, groupOf, runsToCompletion, type Workload } from "../../workload/workload.ts";
import type { Config } from "./config.ts";
import type { BuiltInPolicy } from "./controllers.ts";
import { policiesOf } from "./match-controller.ts";
import { matchesWildcard } from "../../base/wildcard.ts";

export interface Scope {
  /**
   * - `all`: any certain helper may move.
   * - `support-only`: a Pod with no controller, whose server may be its point.
   * - `annotated`: only annotations act: its controller is not known, or its namespace's config is broken.
   * - `service`: not meant to complete, so only a lost restart policy matters.
   * - `none`: skipped.
   */
  readonly reach: "all" | "support-only" | "annotated" | "service" | "none";
  /** For `none`: who asked for it. */
  readonly skippedBy?: string;
  /** For `none`: no one who asked for it would stop an injected helper, so that may be finished. */
  readonly finishesInjected?: boolean;
  /** The tool or owner for whose sake a stored template stays as written. */
  readonly managedBy?: string;
  /** A controller made it, so no person is there to read a rejection. */
  readonly byController: boolean;
  /** Containers that a controller needs in `containers`, each with that controller's name. */
  readonly protectedBy: ReadonlyMap<Container, string>;
  /** A controller that may wait for every init container to exit, and so for ever for a sidecar. */
  readonly initAwaitedBy?: string;
}

export function scopeOf(workload: Workload, config: Config, fieldManager?: string): Scope {
  const policies = policiesOf(workload, config, fieldManager);
  const owner = controllerOf(workload.metadata);
  const frameworks = policies.filter((policy) => !policy.deployTool);
  const protectedBy = new Map<Container, string>();
  for (const policy of policies)
    for (const container of protectedIn(workload, policy)) protectedBy.set(container, policy.name);
  const allSkipping = policies.filter((policy) => skips(workload, policy));
  const [skipping] = allSkipping;
  const reach = skipping ? "none" : reachOf(workload, frameworks);
  return {
    reach: config.annotationsOnly && (reach === "all" || reach === "support-only") ? "annotated" : reach,
    skippedBy: skipping?.name,
    finishesInjected:
      skipping && !config.annotationsOnly && allSkipping.every((policy) => leavesInjected(workload, policy)),
    managedBy: policies.find(({ policy }) => policy === "pods-only")?.name ?? (owner && (owner.kind ?? "a controller")),
    byController: Boolean(workload.metadata.ownerReferences?.length) || frameworks.length > 0,
    protectedBy,
    initAwaitedBy: policies.find((policy) => mayAwaitInit(workload, policy))?.name,
  };
}

function leavesInjected(workload: Workload, { leavesInjected: where, primaryAnnotation }: BuiltInPolicy): boolean {
  if (where === undefined || !runsToCompletion(workload)) return false;
  if (where === "in-jobs" && !workload.job && !belongsToJob(workload)) return false;
  // The helper is one of the two, so the primary container alone decides the phase.
  return (
    !primaryAnnotation ||
    !workload.podMetadata.annotations?.[primaryAnnotation] ||
    workload.spec.containers.length === 2
  );
}

/** Nobody asks for the logs of init containers in a Pod that has none. */
const mayAwaitInit = ({ spec }: Workload, { stopsAfterInit }: BuiltInPolicy): boolean =>
  stopsAfterInit !== undefined &&
  spec.containers.some(({ name }) => name === stopsAfterInit) &&
  spec.initContainers?.some((container) => !isSidecar(container)) === true;

/** Whether a Pod is owned by a `batch` Job, which Volcano's kind of the same name is not. */
export function belongsToJob({ metadata }: Workload): boolean {
  const owner = controllerOf(metadata);
  return owner?.kind === "Job" && groupOf(owner.apiVersion ?? "") === "batch";
}

function reachOf(workload: Workload, frameworks: readonly BuiltInPolicy[]): Scope["reach"] {
  if (workload.job) return "all";
  if (!runsToCompletion(workload)) return "service";
  if (belongsToJob(workload) || frameworks.some(({ policy }) => policy === "convert")) return "all";
  return workload.operator || controllerOf(workload.metadata) ? "annotated" : "support-only";
}

function skips(workload: Workload, policy: BuiltInPolicy): boolean {
  if (policy.skipIf === "bare-pod") return workload.kind === "Pod" && !belongsToJob(workload);
  if (policy.skipIf === "nothing-protected") return protectedIn(workload, policy).length === 0;
  return policy.policy === "skip";
}

function protectedIn({ spec, malformed, podMetadata }: Workload, policy: BuiltInPolicy): Container[] {
  const { protect, protectEnv, workName, primaryAnnotation } = policy;
  const primary = primaryAnnotation && podMetadata.annotations?.[primaryAnnotation];
  const protectFirst = policy.protectFirst === true && !spec.containers.some(({ name }) => name === workName);
  return spec.containers.filter(
    (container, index) =>
      (protectFirst && index === 0) ||
      container.name === primary ||
      protect?.some((pattern) => matchesWildcard(pattern, container.name)) === true ||
      (protectEnv && !malformed.has(container) && container.env?.some(({ name }) => protectEnv.includes(name))),
  );
}
