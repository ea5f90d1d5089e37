// `fix --remove-workarounds`: takes out what stops a helper, and makes that helper native. It is all or nothing for
// each helper, and the result is judged again before it is accepted.
import { isList, isRecord, valueAt, withValue } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { Analysis } from "../detect/analysis.ts";
import { analyze, type AnalysisOptions } from "../detect/analyze.ts";
import { hintsOf } from "../detect/evidence/hints.ts";
import { neverExits } from "../detect/evidence/never-exits.ts";
import type { Process } from "../detect/model/process.ts";
import { dependenceIn, hasStartGate } from "../detect/safety/dependents.ts";
import { ownWorkOf, writesBack } from "../detect/safety/own-work.ts";
import { moveBlockerOf } from "../detect/safety/start-first.ts";
import { treatmentOf } from "../detect/treatment.ts";
import type { ContainerVerdict, StoppedHelper } from "../detect/verdict.ts";
import type { Workaround } from "../detect/workarounds/workaround.ts";
import { HELPERS } from "../workload/annotations.ts";
import { reread, type Workload } from "../workload/workload.ts";
import { withPatch, pointer, type Patch } from "../base/patch.ts";
import { killerMarks, markerVolume, quitSwitches, sharedProcesses, type Change } from "./leftovers.ts";
import { scriptOf, Unproven } from "./script.ts";
import { editScripts, type ScriptEdits } from "./scripts.ts";
import { isNamedBy, processNamesIn } from "./stop-lines.ts";

export interface Removal {
  /** Takes the workarounds out. It moves nothing. */
  readonly patch: Patch;
  /** Of the workload after that patch, with the freed helpers taken for what they are. Its plan moves them. */
  readonly analysis: Analysis;
  /** One line for each thing that was removed. */
  readonly removed: readonly string[];
  readonly cautions: readonly string[];
}

type Stopped = ContainerVerdict & StoppedHelper;

/** Each round drops a helper and starts again. */
const MAX_HELPERS = 16;

const NOT_REMOVABLE: Partial<Record<Workaround["kind"], string>> = {
  "time-limit": "its time limit may be what the author wants",
  "unknown-wrapper": "it is not known what else its wrapper does",
  "control-plane": "its injector stops it",
};

export function removeWorkarounds(workload: Workload, options: AnalysisOptions = {}): Removal {
  const analysis = analyze(workload, options);
  const left: string[] = [];
  let helpers = analysis.containers.filter((one) => one.verdict === "stopped-helper").slice(0, MAX_HELPERS);
  while (helpers.length > 0) {
    try {
      const removal = attempt(analysis, helpers, options);
      return { ...removal, cautions: [...removal.cautions, ...left] };
    } catch (error) {
      if (!(error instanceof Unproven)) throw error;
      const blamed = helpers.filter(({ name }) => error.helpers.includes(name) || error.helpers.length === 0);
      left.push(...blamed.map(({ name }) => `${quote(name)} stays as it is, because ${error.message}`));
      helpers = helpers.filter((one) => !blamed.includes(one));
    }
  }
  return { patch: [], analysis, removed: [], cautions: left };
}

function attempt(before: Analysis, helpers: readonly Stopped[], options: AnalysisOptions): Removal {
  const { pod } = before;
  const retirees = helpers.map((one) => {
    const [process, { kind }] = [pod.processOf(one), one.workaround];
    const reason = NOT_REMOVABLE[kind];
    if (reason) throw new Unproven([one.name], reason);
    return { process, marker: kind === "marker-file" ? pod.awaitedFile(process)?.id : undefined };
  });
  const scripts = editScripts(before, retirees);
  const marks = killerMarks(
    before,
    retirees.map(({ process }) => process),
  );
  const first = change(before.workload, [...scripts.changes, ...marks]);

  const edited = analyze(first.workload, options);
  const processes = helpers.map((one) => {
    const now = edited.containers.find(({ name }) => name === one.name) as ContainerVerdict;
    const wasWrapped = retirees.some(
      ({ process, marker }) => process.container === one.container && marker !== undefined,
    );
    assertFreed(one, now, edited, wasWrapped || scripts.removed.some((stop) => stop.helpers.includes(one.name)));
    return edited.pod.processOf(now);
  });
  assertOthersStillStop(before, edited, helpers);
  const leftovers = leftoversOf(before, edited, processes, scripts);
  const second = change(first.workload, leftovers);
  return {
    patch: [...first.patch, ...second.patch],
    analysis: asHelpers(second.workload, helpers, options),
    removed: [...new Set([...scripts.changes, ...marks, ...leftovers].map(({ what }) => what))],
    cautions: scripts.cautions,
  };
}

function leftoversOf(
  before: Analysis,
  edited: Analysis,
  helpers: readonly Process[],
  { removed }: ScriptEdits,
): Change[] {
  const stoppedBy = (means: string) =>
    helpers.filter(({ container }) =>
      removed.some((stop) => stop.means === means && stop.helpers.includes(container.name)),
    );
  const volumeOf = ({ container }: Process) => {
    const wrapped = before.pod.regular.find((one) => one.container.name === container.name) as Process;
    return before.pod.awaitedFile(wrapped)?.volume ?? "";
  };
  const volumes = new Map(stoppedBy("marker").map((helper) => [volumeOf(helper), helper]));
  return [
    ...stoppedBy("quit-call").flatMap((helper) => quitSwitches(edited, helper)),
    ...[...volumes].flatMap(([volume, helper]) => markerVolume(edited, volume, helper)),
    ...(stoppedBy("signal").length > 0 ? sharedProcesses(edited, helpers) : []),
  ];
}

/** @throws Unproven if a helper that stays has lost what stopped it, so that the Job would hang. */
function assertOthersStillStop(before: Analysis, edited: Analysis, freed: readonly Stopped[]): void {
  const stopOf = (one?: ContainerVerdict) => (one?.verdict === "stopped-helper" ? one.workaround : undefined);
  const after = new Map(edited.containers.map((one) => [one.name, one]));
  const lost = before.containers.find((one) => {
    const [was, now] = [stopOf(one), stopOf(after.get(one.name))];
    const isWeaker = was && (!now || (was.strength === "certain" && now.strength !== "certain"));
    return isWeaker && after.has(one.name) && !freed.some(({ name }) => name === one.name);
  });
  if (lost) throw new Unproven([], `its workaround also stops ${quote(lost.name)}, which stays`);
}

/** These only make a stop possible. With the stop itself gone, they keep no helper in its place. */
const MEANS_ONLY: readonly Workaround["kind"][] = ["quit-endpoint", "shared-processes"];

/** @throws Unproven unless nothing stops the helper any more, and it can be a sidecar. */
function assertFreed(was: Stopped, now: ContainerVerdict, { pod }: Analysis, wasEdited: boolean): void {
  const refuse = (reason: string) => new Unproven([was.name], reason);
  const process = pod.processOf(now);
  const isNamed = was.workaround.kind === "killer-target";
  if (now.verdict === "stopped-helper" && !((wasEdited || isNamed) && MEANS_ONLY.includes(now.workaround.kind))) {
    throw refuse(
      now.workaround.strength === "certain"
        ? `it ${now.workaround.text}, in a way that cannot be taken out safely`
        : "the manifest does not show what stops it",
    );
  }
  const isEndless = neverExits(process) !== undefined;
  // As a sidecar, a program that does exit would be run again and again.
  if (!isEndless && !isNamed && !hintsOf(process).some(({ strength }) => strength === "strong-hint"))
    throw refuse("nothing else shows that it never exits");
  const blocker = (isEndless ? ownWorkOf(process, pod) : writesBack(process)) ?? moveBlockerOf(process, pod);
  if (blocker) throw refuse(blocker.reason);
  const watcher = pod.regular.find(({ container, behaviour }) => {
    const tree = container === now.container || behaviour.unreadable ? undefined : scriptOf(container)?.tree;
    return (
      tree &&
      behaviour.invocations.some(({ argv }) => /^(pgrep|pidof|ps)$/.test(argv[0] ?? "")) &&
      processNamesIn(tree).some((name) => isNamedBy(name, process))
    );
  });
  if (watcher) throw refuse(`${quote(watcher.container.name)} looks for its process, and may wait for it to end`);
}

/** The author's workaround is as good as the annotation `helpers`, which is put in for the judgement alone. */
function asHelpers(workload: Workload, helpers: readonly Stopped[], options: AnalysisOptions): Analysis {
  const names = helpers.map(({ name }) => name);
  const listed = [workload.podMetadata.annotations?.[HELPERS] ?? [], names].flat().join(",");
  const annotated = withValue(workload.object, [...workload.path, "metadata", "annotations", HELPERS], listed);
  const analysis = analyze(reread(workload, annotated), options);
  const blockerOf = dependenceIn(analysis.containers, analysis.pod);
  for (const one of analysis.containers.filter(({ name }) => names.includes(name))) {
    const blocker =
      (one.verdict === "helper" ? (one.ownWork ?? one.moveBlocker) : undefined) ?? blockerOf(one, hasStartGate(one));
    if (blocker ?? treatmentOf(one).move !== "always")
      throw new Unproven([one.name], blocker?.reason ?? "it cannot be moved");
  }
  return { ...analysis, workload };
}

function change(original: Workload, changes: readonly Change[]): { patch: Patch; workload: Workload } {
  const patch: Patch = [];
  let workload = original;
  // From the back, so that no removal shifts the place of another.
  const order = ({ path }: Change) => path.map((key) => String(key).padStart(6, "0")).join("/");
  for (const { path, value } of changes.toSorted((a, b) => (order(a) < order(b) ? 1 : -1))) {
    let target = [...workload.path, ...path];
    // A list or map that would be left empty goes too.
    while (
      value === undefined &&
      target.length > workload.path.length + 1 &&
      sizeOf(valueAt(workload.object, target.slice(0, -1))) === 1
    )
      target = target.slice(0, -1);
    const op = valueAt(workload.object, target) === undefined ? "add" : "replace";
    const operation: Patch[number] =
      value === undefined ? { op: "remove", path: pointer(target) } : { op, path: pointer(target), value };
    patch.push(operation);
    workload = reread(workload, withPatch(workload.object, [operation]));
  }
  return { patch, workload };
}

const sizeOf = (value: unknown) => (isList(value) || isRecord(value) ? Object.keys(value).length : 0);
