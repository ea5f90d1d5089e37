// The fields of a Pod template that its workarounds take up, each with what would be left of it.
import { applyEdits, type Edit } from "../../base/edits.ts";
import { isList, isRecord, valueAt } from "../../base/json.ts";
import { pointer, withPatch, type Patch } from "../../base/patch.ts";
import { quote } from "../../base/text.ts";
import type { Account } from "../../shell/budget.ts";
import { cutsOf } from "../../shell/cut.ts";
import { chargeWalks, nodesIn, scriptIn, treeOf, type Script } from "../../shell/script.ts";
import { variablesIn } from "../../shell/words.ts";
import { reread, type Workload } from "../../workload/workload.ts";
import type { Pod } from "../model/pod.ts";
import { rangeOf, type Process } from "../model/process.ts";
import { volumeFiles } from "../model/volumes.ts";
import { holdsOnlyMarker, killerMarks, markerVolume, pathOf, quitSwitches, sharedProcesses } from "./leftovers.ts";
import type { Change } from "./leftovers.ts";
import { MustStay } from "./must-stay.ts";
import type { StopLine } from "./stop-lines.ts";
import { stopStatementsOf, type StopStatement } from "./work-script.ts";
import type { Workaround } from "../workaround.ts";
import { wrapperCuts } from "./wrapper.ts";

export interface StoppedProcess {
  readonly process: Process;
  readonly workaround: Workaround;
}

export interface Changes {
  readonly changes: readonly Change[];
  readonly cautions: readonly string[];
}

const NOT_REMOVABLE: Partial<Record<Workaround["kind"], string>> = {
  "time-limit": "has a time limit, which may be what its author wants",
  "unknown-wrapper": "runs under a wrapper that may do more than stop it",
  "control-plane": "is stopped by its injector",
};

const MEANS: Record<StopLine["means"], string> = {
  marker: "the line that writes the marker",
  "quit-call": "the quit call",
  signal: "the kill command",
  lookup: "the kill command",
};

function scriptOf({ container: { command, args }, behaviour }: Process, trials: Account): Script | undefined {
  const script = behaviour.unreadable ? undefined : scriptIn([...(command ?? []), ...(args ?? [])]);
  if (script) chargeWalks(trials, script);
  return script;
}

/**
 * @throws MustStay unless all of the workarounds can plainly go
 * @throws Unreadable once `trials` is spent
 */
export function changesToFree(stopped: readonly StoppedProcess[], work: Process, pod: Pod, trials: Account): Changes {
  const helpers = stopped.map(({ process, workaround: { kind } }) => {
    const reason = NOT_REMOVABLE[kind];
    if (reason) throw new MustStay(`${quote(process.container.name)} ${reason}`);
    const marker = kind === "marker-file" ? pod.awaitedFile(process) : undefined;
    return { process, marker: marker?.id, volume: marker?.volume };
  });
  const script = scriptOf(work, trials);
  const statements = script ? stopStatementsOf(work, script, helpers, pod, trials) : [];
  const stoppedBy = (...means: StopLine["means"][]) => [
    ...new Set(
      statements.flatMap(({ lines }) => lines.flatMap((line) => (means.includes(line.means) ? line.helpers : []))),
    ),
  ];
  for (const { process, workaround } of stopped) {
    if (
      !/^killer-(target|switch)$/.test(workaround.kind) &&
      !stoppedBy("marker", "quit-call", "signal").includes(process)
    )
      throw new MustStay(
        work.behaviour.unreadable
          ? `the script of ${quote(work.container.name)} could not be read`
          : `${quote(work.container.name)} has no plain command that stops ${quote(process.container.name)}`,
      );
  }

  const wrapped = helpers.filter(({ marker }) => marker !== undefined);
  const wrappers = wrapped.map(({ process }) => withoutWrapper(process, pod, trials));
  const withoutLines = (cut: readonly StopStatement[]) => withoutStatements(work, script, cut, pod);
  const edited = withChanges(pod.workload, [...wrappers, ...withoutLines(statements).changes]).workload;

  // A marker that something else may read is still written.
  const users = [work, ...wrapped.map(({ process }) => process)].map(({ container }) => container.name);
  const volumes = [...new Set(wrapped.flatMap(({ volume = "" }) => volume))];
  const unneeded = volumes.filter((volume) => holdsOnlyMarker(volume, edited, users));
  const stillSignalled = wrapped.filter(({ volume = "" }) => !unneeded.includes(volume)).map(({ process }) => process);
  const remover = stillSignalled.find((process) => volumeFiles(process, ["remove"]).length > 0);
  if (remover)
    throw new MustStay(`${quote(remover.container.name)} removes the marker, which something else may count on`);
  const writesNeededMarker = ({ means, helpers }: StopLine) =>
    means === "marker" && helpers.some((helper) => stillSignalled.includes(helper));
  const inWork = withoutLines(statements.filter(({ lines }) => !lines.some(writesNeededMarker)));
  const stillWrites = `${quote(work.container.name)} still writes the marker, since its volume may have another use: if nothing reads the marker, delete that line`;

  const processes = helpers.map(({ process }) => process);
  return {
    changes: [
      ...inWork.changes,
      ...wrappers,
      ...killerMarks(processes, pod),
      ...stoppedBy("quit-call").flatMap((helper) => quitSwitches(helper, work, pod, edited)),
      ...unneeded.flatMap((volume) => markerVolume(volume, pod)),
      ...(stoppedBy("signal").length > 0 ? sharedProcesses(processes, work, edited) : []),
    ],
    cautions: [...inWork.cautions, ...(stillSignalled.length > 0 ? [stillWrites] : [])],
  };
}

function scriptChange(process: Process, script: Script, edits: readonly Edit[], what: string, pod: Pod): Change {
  const [name, value] = [quote(process.container.name), applyEdits(script.text, edits)];
  const tree = treeOf(value);
  if (!tree) throw new MustStay(`the script of ${name} would not parse without it`);
  const kept = new Set(nodesIn(tree, "Assignment").map(({ text }) => text));
  const used = variablesIn(value);
  if (nodesIn(script.tree, "Assignment").some(({ name, text }) => used.includes(name) && !kept.has(text)))
    throw new MustStay(`the script of ${name} uses a variable that the workaround sets`);
  const { field, index } = rangeOf({ word: script.word, start: 0, end: 0 }, process);
  return { path: [...pathOf(process, pod), field, index], value, what: `${what} in ${name}` };
}

function withoutWrapper(process: Process, pod: Pod, trials: Account): Change {
  const script = scriptOf(process, trials);
  if (!script) throw new MustStay(`${quote(process.container.name)} has no script that can be edited`);
  return scriptChange(process, script, wrapperCuts(process, script, pod, trials), "the wrapper", pod);
}

function withoutStatements(
  work: Process,
  script: Script | undefined,
  cut: readonly StopStatement[],
  pod: Pod,
): Changes {
  if (!script || cut.length === 0) return { changes: [], cautions: [] };
  const { edits, hidesFailure } = cutsOf(script, new Set(cut.map(({ node }) => node)));
  const what = [...new Set(cut.flatMap(({ lines }) => lines.map(({ means }) => MEANS[means])))].join(" and ");
  const caution = `the workaround in ${quote(work.container.name)} hid a failure of the work, and the "true" in its place keeps that exit status: delete it to let such a failure fail the Job`;
  return { changes: [scriptChange(work, script, edits, what, pod)], cautions: hidesFailure ? [caution] : [] };
}

/** The workload after some changes, and the patch that makes them. */
export function withChanges(original: Workload, changes: readonly Change[]): { workload: Workload; patch: Patch } {
  let { object } = original;
  // From the back, so that no removal shifts the place of another.
  const order = ({ path }: Change) => path.map((key) => String(key).padStart(6, "0")).join("/");
  const patch: Patch = [];
  for (const { path, value } of changes.toSorted((a, b) => (order(a) < order(b) ? 1 : -1))) {
    let target = [...original.path, ...path];
    // A list or map that would be left empty goes too.
    while (
      value === undefined &&
      target.length > original.path.length + 1 &&
      sizeOf(valueAt(object, target.slice(0, -1))) === 1
    )
      target = target.slice(0, -1);
    patch.push(
      value === undefined ? { op: "remove", path: pointer(target) } : { op: "replace", path: pointer(target), value },
    );
    object = withPatch(object, patch.slice(-1));
  }
  return { workload: reread(original, object), patch };
}

const sizeOf = (value: unknown) => (isList(value) || isRecord(value) ? Object.keys(value).length : 0);
