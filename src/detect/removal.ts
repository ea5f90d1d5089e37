// Whether a Pod's workarounds can be taken out. They go together or not at all, and only if the ordinary analysis of the
// result would move their helpers. `fix` and the remedies that name it both read this answer, so they cannot disagree.
import { withValue } from "../base/json.ts";
import type { Patch } from "../base/patch.ts";
import { quote } from "../base/text.ts";
import { charge, Unreadable } from "../shell/budget.ts";
import { HELPERS } from "../workload/annotations.ts";
import { matchesExit, STOP_CODES } from "../workload/failure-policy.ts";
import { DEFAULT_GRACE_SECONDS, graceSecondsOf, reread, type Workload } from "../workload/workload.ts";
import type { Analysis } from "./analysis.ts";
import { isAtLeast } from "./evidence/evidence.ts";
import { dependenceIn, hasStartGate } from "./safety/dependents.ts";
import { moveBlockerOf } from "./safety/start-first.ts";
import { treatmentOf } from "./treatment.ts";
import type { ContainerVerdict } from "./verdict.ts";
import { changesToFree, withChanges, type Changes } from "./workarounds/changes.ts";
import { MustStay } from "./workarounds/must-stay.ts";
import { workaroundOf } from "./workarounds/stopped.ts";
import type { Workaround } from "./workaround.ts";

export interface Removable extends Changes {
  /** Makes those changes in the workload's object. */
  readonly patch: Patch;
  /** After the changes. */
  readonly workload: Workload;
  /** The helpers that only a sidecar killer's marker names. To be moved, they have to be taken as annotated. */
  readonly named: readonly string[];
}

export interface Removal {
  /** The containers that a workaround stops. */
  readonly helpers: readonly ContainerVerdict[];
  readonly outcome: Removable | MustStay;
}

/** The interpreter keeps track of this many stops. */
const MAX_HELPERS = 8;

/** An edit is checked by comparing each container, variable and mount with the others. In the units of budget.ts. */
const CONTAINER_COST = 2048;
const TOO_LARGE = new MustStay("the Pod or its scripts are too large to check the edit");

const removals = new WeakMap<Analysis, Removal | undefined>();

/** Gives nothing for a workload that has no workaround. */
export function removalOf(analysis: Analysis): Removal | undefined {
  if (!removals.has(analysis)) removals.set(analysis, findRemoval(analysis));
  return removals.get(analysis);
}

/** Whether `fix --remove-workarounds` would take out what stops this container, and make it native. */
export function canRemoveWorkaround(container: string, analysis: Analysis): boolean {
  const removal = removalOf(analysis);
  return removal?.helpers.some(({ name }) => name === container) === true && !(removal.outcome instanceof MustStay);
}

/** A helper that a person has named is moved whatever stops it, so its verdict does not hold its workaround. */
function workaroundIn(one: ContainerVerdict, { pod }: Analysis): Workaround | undefined {
  if (one.verdict === "stopped-helper") return one.workaround;
  const isNamed = one.verdict === "helper" && one.list === "containers" && isAtLeast("stated", one);
  const found = isNamed ? workaroundOf(pod.processOf(one), one, pod) : undefined;
  return found?.strength === "certain" ? found : undefined;
}

function findRemoval(analysis: Analysis): Removal | undefined {
  const helpers = analysis.containers.filter((one) => workaroundIn(one, analysis));
  if (helpers.length === 0) return undefined;
  try {
    return { helpers, outcome: tryRemoval(helpers, analysis) };
  } catch (error) {
    if (error instanceof MustStay) return { helpers, outcome: error };
    if (error instanceof Unreadable) return { helpers, outcome: TOO_LARGE };
    throw error;
  }
}

function tryRemoval(helpers: readonly ContainerVerdict[], analysis: Analysis): Removable {
  const { pod, containers, trials } = analysis;
  if (pod.workload.placeOf) throw new MustStay(`a ${pod.workload.kind} has no single Pod template to edit`);
  if (helpers.length > MAX_HELPERS) throw new MustStay(`the Pod has more than ${MAX_HELPERS} such helpers`);
  const [work, other] = containers.filter(
    (one) => one.list === "containers" && !helpers.includes(one) && treatmentOf(one).move === "never",
  );
  if (!work) throw new MustStay("no other container is work");
  // A sidecar is stopped only after all regular containers have exited, so one that waits for that would hang.
  if (other)
    throw new MustStay(
      `${quote(work.name)} and ${quote(other.name)} both stay, and either may wait for the stop`,
      "If neither waits for a helper to exit, take the workaround out by hand.",
    );

  charge(trials, CONTAINER_COST * containers.length);
  charge(trials, JSON.stringify([pod.workload.podMetadata, pod.workload.spec]).length);
  const stopped = helpers.map((one) => ({
    process: pod.processOf(one),
    workaround: workaroundIn(one, analysis) as Workaround,
  }));
  const { changes, cautions } = changesToFree(stopped, pod.processOf(work), pod, trials);
  const { workload, patch } = withChanges(analysis.workload, changes);
  const edited = analysis.analyzeEdited(workload);
  const named = namedByKiller(helpers, edited);
  const result = named.length === 0 ? edited : edited.analyzeEdited(withHelpersNamed(workload, named));
  checkStartsFirst(named, result);
  for (const one of result.containers.filter(({ name }) => helpers.some((helper) => helper.name === name)))
    checkMoves(one, result);
  for (const { name } of helpers) checkKubeletsStop(name, workload);
  return { changes, cautions, patch, workload, named };
}

/**
 * A sidecar killer's marker that names a container says that it never exits, which a private image does not show.
 * It counts as the annotation `helpers`, for the analysis alone. It does not say that the container can start first.
 */
function namedByKiller(helpers: readonly ContainerVerdict[], edited: Analysis): string[] {
  if (edited.scope.initAwaitedBy !== undefined) return [];
  const isNamed = (name: string) =>
    helpers.some(
      (one) =>
        one.name === name &&
        one.verdict === "stopped-helper" &&
        one.workaround.kind === "killer-target" &&
        !one.ownWork,
    );
  return edited.containers.filter(({ name, verdict }) => verdict !== "helper" && isNamed(name)).map(({ name }) => name);
}

/** A copy of the workload whose annotation `helpers` has these names too. */
export function withHelpersNamed(workload: Workload, names: readonly string[]): Workload {
  if (names.length === 0) return workload;
  const listed = [workload.podMetadata.annotations?.[HELPERS] ?? [], names].flat().join(",");
  const annotated = withValue(workload.object, [...workload.path, "metadata", "annotations", HELPERS], listed);
  return reread(workload, annotated);
}

function checkStartsFirst(names: readonly string[], result: Analysis): void {
  const dependenceOf = dependenceIn(result.containers, result.pod);
  for (const one of result.containers.filter(({ name }) => names.includes(name))) {
    const blocker = moveBlockerOf(result.pod.processOf(one), result.pod) ?? dependenceOf(one, hasStartGate(one));
    if (blocker) throw new MustStay(`${quote(one.name)} could not be moved: ${blocker.reason}`, LEAVE_IT);
  }
}

/** The workaround lets a helper take its time, and exit 0. The kubelet's stop promises neither. */
function checkKubeletsStop(helper: string, workload: Workload): void {
  const rule = workload.job?.spec.podFailurePolicy?.rules?.findIndex((one) =>
    STOP_CODES.some((code) => matchesExit(one, helper, code)),
  );
  if (rule !== undefined && rule >= 0)
    throw new MustStay(
      `podFailurePolicy rule ${rule} would match the exit code of ${quote(helper)} when the kubelet stops it`,
      "Set the containerName of that rule to the work, and run this again.",
    );
  const grace = graceSecondsOf(workload);
  if (grace < DEFAULT_GRACE_SECONDS)
    throw new MustStay(
      `${quote(helper)} would be killed ${grace} s after the work, and may need longer to stop`,
      `Raise terminationGracePeriodSeconds to ${DEFAULT_GRACE_SECONDS} and run this again, or take the workaround out by hand.`,
    );
}

const LEAVE_IT = "Mend that first, or leave the workaround in place.";

function checkMoves(one: ContainerVerdict, result: Analysis): void {
  const name = quote(one.name);
  const left = workaroundIn(one, result);
  if (left) throw new MustStay(`even without the lines that can be cut out, ${name} ${left.text}`);
  if (treatmentOf(one).move === "always") return;
  const blocker = one.verdict === "helper" ? (one.ownWork ?? one.moveBlocker) : undefined;
  const remedy = blocker?.kind === "crd-drops-policy" || blocker?.kind === "operator-mounts" ? undefined : LEAVE_IT;
  if (blocker) throw new MustStay(`${name} could not be moved: ${blocker.reason}`, remedy);
  throw new MustStay(
    `nothing else shows that ${name} is a helper`,
    `If it only serves the work, annotate the Pod template with ${HELPERS}: ${name}, and run this again.`,
  );
}
