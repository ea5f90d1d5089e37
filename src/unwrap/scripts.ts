// The edits to a Pod's scripts that take out what stops some helpers.
import { quote } from "../base/text.ts";
import type { Analysis } from "../detect/analysis.ts";
import type { Pod } from "../detect/model/pod.ts";
import { volumeFiles } from "../detect/model/volumes.ts";
import type { Process } from "../detect/model/process.ts";
import { mayBeWork } from "../detect/verdict.ts";
import { withoutStops } from "./edit-work.ts";
import { placeOf, type Change } from "./leftovers.ts";
import { exitsWithWhatItWrites } from "./relayed-status.ts";
import {
  isExit,
  isIdle,
  nodesIn,
  outputsOf,
  processLookupsIn,
  programOf,
  scriptOf,
  Unproven,
  wordsOf,
  type Script,
} from "./script.ts";
import { helpersOf, partition, stopReader, type Retiree, type StopLine, type StopReader } from "./stop-lines.ts";
import { unwrapped } from "./unwrap.ts";

export interface ScriptEdits {
  readonly changes: readonly Change[];
  readonly removed: readonly StopLine[];
  readonly cautions: readonly string[];
}

const MEANS = { marker: "the line that writes the marker", "quit-call": "the quit call", signal: "the kill command" };
const KILLER_NAME = /kill|terminat|stop|shutdown|reap/;

/** The stop lines of a container that waits for the work and stops helpers, and does nothing else. */
function killerStops(process: Process, { tree }: Script, reader: StopReader, { containers }: Analysis): StopLine[] {
  const { stops, others } = partition(tree, reader);
  const lookups = processLookupsIn(tree);
  // One that can exit with an error decides whether the Job fails.
  const onlyWaits = others.every(
    (one) => isIdle(one) || lookups.has(one) || programOf(one) === "set" || (isExit(one) && wordsOf(one)[0] === "0"),
  );
  const writes = nodesIn(tree, "Redirected").some(({ redirects }) => redirects.flatMap(outputsOf).length > 0);
  const watches = others.some((one) => lookups.has(one)) || KILLER_NAME.test(process.container.name);
  const hasOtherWork = containers.some((one) => mayBeWork(one) && one.container !== process.container);
  const isKiller =
    onlyWaits && !writes && watches && hasOtherWork && !process.behindEntrypoint && nodesIn(tree, "While").length > 0;
  return isKiller && stops.every(({ helpers }) => helpers.length > 0) ? stops : [];
}

/** Whether anything but the wrappers that go may look for a marker: the work, another container, or a later Pod. */
function isStillNeeded({ process }: Retiree, retirees: readonly Retiree[], pod: Pod): boolean {
  const { volume = "", id } = pod.awaitedFile(process) ?? {};
  const [writer, ...others] = pod.mounters(volume).filter((one) => !retirees.some((it) => it.process === one));
  const hasSidecar = pod.init.some(
    ({ container }) => container.restartPolicy && container.volumeMounts?.some(({ name }) => name === volume),
  );
  // A volume with no source is an `emptyDir`.
  const source = pod.workload.spec.volumes?.find(({ name }) => name === volume) ?? {};
  const outlivesPod = Object.keys(source).some((key) => key !== "name" && key !== "emptyDir");
  const looksForIt = writer && volumeFiles(writer, ["test", "read"]).some((file) => file.id === id);
  return others.length > 0 || hasSidecar || outlivesPod || looksForIt === true;
}

const editableScriptOf = ({ container, behaviour }: Process) =>
  behaviour.unreadable ? undefined : scriptOf(container);

const scriptChange = (process: Process, { field, index }: Script, value: string, what: string, pod: Pod): Change => ({
  path: [...placeOf(process, pod), field, index],
  value,
  what: `${what} in ${quote(process.container.name)}`,
});

function unwrap(retiree: Retiree, pod: Pod): Change[] {
  const { process } = retiree;
  const { name } = process.container;
  const script = editableScriptOf(process);
  if (!script) throw new Unproven([name], "it has no script that can be edited");
  const { text, startupProbe, relaysStatus } = unwrapped(script, process, pod);
  const exitsAlike = (writer: Process) => {
    const tree = editableScriptOf(writer)?.tree;
    return tree !== undefined && exitsWithWhatItWrites(tree, stopReader(writer, tree, [retiree], pod));
  };
  const writers = pod.writers(retiree.marker ?? "").filter((one) => one !== process);
  if (relaysStatus && (writers.length === 0 || !writers.every(exitsAlike)))
    throw new Unproven([name], "it exits with the number in the marker, and the work may not exit with the same");
  const what = startupProbe ? "the wrapper (a startup probe signals readiness in its place)" : "the wrapper";
  const change = scriptChange(process, script, text, what, pod);
  return startupProbe
    ? [change, { ...change, path: [...placeOf(process, pod), "startupProbe"], value: startupProbe }]
    : [change];
}

function editOther(process: Process, retirees: readonly Retiree[], analysis: Analysis): ScriptEdits | [] {
  const { pod } = analysis;
  const [name, script] = [quote(process.container.name), editableScriptOf(process)];
  if (!script) return [];
  const reader = stopReader(process, script.tree, retirees, pod);
  const kills = killerStops(process, script, reader, analysis);
  if (helpersOf(kills).length > 0) {
    const what = `the container ${name}, which only stopped it`;
    return { changes: [{ path: placeOf(process, pod), what }], removed: kills, cautions: [] };
  }
  const { text, removed, hidesFailure } = withoutStops(script, reader);
  if (removed.length === 0) return [];
  const what = [...new Set(removed.map(({ means }) => MEANS[means]))].join(" and ");
  const caution = `the workaround in ${name} hid a failure of the work, and the "true" in its place keeps that exit status: delete it to let such a failure fail the Job`;
  return {
    changes: [scriptChange(process, script, text, what, pod)],
    removed,
    cautions: hidesFailure ? [caution] : [],
  };
}

export function editScripts(analysis: Analysis, retirees: readonly Retiree[]): ScriptEdits {
  const { pod } = analysis;
  const wrappers = retirees.filter(({ marker }) => marker !== undefined).flatMap((one) => unwrap(one, pod));
  const stopped = retirees.map((one) => (isStillNeeded(one, retirees, pod) ? { process: one.process } : one));
  const edits = pod.regular
    .filter((one) => !retirees.some(({ process }) => process === one))
    .flatMap((one) => editOther(one, stopped, analysis));
  return {
    changes: [...edits.flatMap(({ changes }) => changes), ...wrappers],
    removed: edits.flatMap(({ removed }) => removed),
    cautions: edits.flatMap(({ cautions }) => cautions),
  };
}
