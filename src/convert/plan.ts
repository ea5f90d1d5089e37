import { isDeepStrictEqual } from "node:util";
import type { Analysis } from "../detect/analysis.ts";
import { lateSecretsIn } from "../detect/injectors/neighbours.ts";
import { phrasesOf } from "../detect/evidence/evidence.ts";
import { startOrderOf } from "../detect/safety/start-order.ts";
import { treatmentOf } from "../detect/treatment.ts";
import { hasKillSwitch, type ContainerVerdict } from "../detect/verdict.ts";
import { quote } from "../base/text.ts";
import { drainCaution, drainHook, needsDrain } from "./drain.ts";
import type { Field } from "./fields.ts";
import { quotaCautions } from "./quota.ts";
import type { Plan, Step } from "./steps.ts";
import { waitsFor } from "./wait-for.ts";

/**
 * - `source`: a file, whose lost policies are repaired too.
 * - `template`: a Job or CronJob on its way into the cluster. A lost policy there is reported, and not repaired.
 * - `pod`: a Pod after the injectors have run. For a template, this is what its Pods will get.
 */
export type Purpose = "source" | "template" | "pod";

export interface PlanOptions {
  /** Whether the cluster runs a `preStop` hook that sleeps, as it does from Kubernetes 1.30. */
  readonly sleepHook?: boolean;
  /** The startup probes that an earlier conversion of this template added, by container name. They stay. */
  readonly storedProbes?: ReadonlyMap<string, object>;
}

export const NO_PLAN: Plan = { moves: [], repairs: [], cautions: [] };

export function planConversion(analysis: Analysis, purpose: Purpose, options: PlanOptions = {}): Plan {
  const { containers, annotations, scope } = analysis;
  if (scope.reach === "none" || (scope.reach === "service" && purpose !== "source")) return NO_PLAN;
  if (analysis.workload.placeOf && purpose !== "pod") return NO_PLAN;
  const valid = !annotations.faults.some(({ fatal }) => fatal);

  const repairs = containers.filter((one) => {
    if (one.list !== "initContainers" || one.verdict !== "helper") return false;
    if (one.moveBlocker?.kind === "restart-rules") return false;
    const lost = one.fault === "lost-policy";
    // An older webhook that decodes and re-encodes the Pod strips the policy that we or an injector gave.
    if (lost && purpose === "pod")
      return annotations.converted.has(one.name) || one.evidence.some(({ source }) => source === "injector");
    return valid && (!lost || purpose === "source");
  });
  const movable = (one: ContainerVerdict) => {
    const { move } = treatmentOf(one);
    return move === "always" || (move === "in-pod" && purpose === "pod");
  };
  return planFor(containers.filter(movable), repairs, analysis, purpose, options);
}

/** Whether converting a Pod afresh would drop or change a startup probe that its stored template has. */
export function losesStoredProbe(written: Analysis, storedProbes: ReadonlyMap<string, object>): boolean {
  if (storedProbes.size === 0) return false;
  const movesWith = (options: PlanOptions) => planConversion(written, "pod", options).moves;
  return !isDeepStrictEqual(movesWith({}), movesWith({ storedProbes }));
}

/** The plan that moves and repairs just these containers. */
export function planFor(
  moving: readonly ContainerVerdict[],
  repairs: readonly ContainerVerdict[],
  analysis: Analysis,
  purpose: Purpose,
  { sleepHook, storedProbes }: PlanOptions,
): Plan {
  const init = analysis.containers.filter(({ list }) => list === "initContainers");
  if (moving.length + init.length + analysis.annotations.waitFor.size === 0) return NO_PLAN;
  // In a Pod, what we moved in its template goes behind the init containers that were injected since: a proxy that
  // starts before `vault-agent-init` has no credentials.
  const recorded = purpose === "pod" ? init.filter((one) => isRecorded(one, analysis)) : [];
  const placed = [...recorded, ...moving];
  const mayReorder = purpose === "source" && !analysis.annotations.faults.some(({ fatal }) => fatal);
  const order = startOrderOf(
    analysis,
    placed.map(({ name }) => name),
    mayReorder,
  ).names;
  const moves = moving.toSorted((a, b) => order.indexOf(a.name) - order.indexOf(b.name));

  const written = init.filter((one) => one.verdict === "sidecar" && !recorded.includes(one));
  const sidecars = new Set([
    ...placed,
    ...repairs,
    ...written.filter((one) => mayGetStartupProbe(one, analysis, purpose)),
  ]);
  const waits = waitsFor([...sidecars], order, analysis, storedProbes);
  const hook = sleepHook ? drainHook(analysis) : undefined;
  const stepOf = (one: ContainerVerdict) =>
    stepFor(one, [
      ...(hook && moves.includes(one) && needsDrain(one) ? [hook] : []),
      ...(waits.fields.get(one.name) ?? []),
    ]);
  const isReordered = [...init, ...moves].some(({ name }, index) => name !== order[index]);
  return {
    moves: moves.map(stepOf),
    repairs: repairs.map(stepOf),
    amendments: init.filter((one) => waits.fields.has(one.name) && !repairs.includes(one)).map(stepOf),
    initOrder: isReordered ? order : undefined,
    cautions: [
      ...(hook ? [] : moves.filter(needsDrain).map((one) => drainCaution(one, analysis, purpose === "source"))),
      ...waits.cautions,
      ...(isReordered ? quotaCautions(analysis.workload.spec, order) : []),
      ...(purpose === "template" ? [] : notWaitedFor(analysis, moving)),
      ...secretCautions(analysis, moves, purpose),
    ],
  };
}

const isRecorded = ({ name, verdict }: ContainerVerdict, { annotations }: Analysis) =>
  annotations.converted.has(name) && verdict !== "work";

/**
 * Whether a sidecar that its author wrote may get a startup probe. A template has no record of such a change, so its
 * Pods get it, and only by their own annotation: a Pod that runs today must not stop for a line in the config.
 */
function mayGetStartupProbe({ name }: ContainerVerdict, { annotations, scope }: Analysis, purpose: Purpose): boolean {
  if (purpose === "template" || scope.reach === "service" || annotations.faults.some(({ fatal }) => fatal))
    return false;
  return purpose === "source" || annotations.waitFor.has(name) || annotations.waitFor.has("*");
}

const notWaitedFor = ({ annotations, containers }: Analysis, moving: readonly ContainerVerdict[]) =>
  containers
    .filter((one) => annotations.waitFor.has(one.name) && one.list === "containers" && !moving.includes(one))
    .map(({ name }) => `the work will not wait for ${quote(name)}: it stays in containers, which all start together`);

function stepFor(one: ContainerVerdict, additions: readonly Field[]): Step {
  const { name, index, container, role } = one;
  const dropped = [hasKillSwitch(one) && "livenessProbe", container.sidecar !== undefined && "sidecar"];
  const changes = [
    ...dropped.filter((key) => key !== false).map((key) => ({ op: "remove" as const, path: [key] })),
    ...additions.map((field) => ({ op: "add" as const, ...field })),
  ];
  return { name, index, changes, role, evidence: phrasesOf(one) };
}

function secretCautions({ pod }: Analysis, moves: readonly ContainerVerdict[], purpose: Purpose): string[] {
  // In the cluster the late pass puts recorded sidecars after injected init containers. A fixed source has no record.
  const late = purpose === "source" ? lateSecretsIn(pod) : undefined;
  if (!late) return [];
  return moves.map(
    ({ name }) =>
      `${quote(name)} will start before the injected ${late.container} has written its secrets: if it needs them, annotate the Pod template with ${late.initFirst}: "true"`,
  );
}
