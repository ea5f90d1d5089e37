// Turns a script that starts a server and watches for a marker file back into the server's own command.
import { parse } from "unbash";
import type * as Syntax from "unbash";
import type { Pod } from "../detect/model/pod.ts";
import type { Process } from "../detect/model/process.ts";
import { onVolume, volumeFiles } from "../detect/model/volumes.ts";
import { seconds } from "../shell/sleep.ts";
import { readinessIn, type Readiness } from "./readiness.ts";
import { onlyExitsWithIt, readsFile } from "./relayed-status.ts";
import {
  applyEdits,
  cut,
  isIdle,
  nodesIn,
  operandsOf,
  outputsOf,
  processLookupsIn,
  programOf,
  trapsIn,
  Unproven,
  wordsOf,
} from "./script.ts";
import type { Node, Script } from "./script.ts";
import { isNamedBy, processNamesIn } from "./stop-lines.ts";

export interface Unwrapped {
  readonly text: string;
  /** It takes over where the script told the work that the server was ready. */
  readonly startupProbe?: Readiness["probe"];
  /** The wrapper exited with the number that the marker holds. */
  readonly relaysStatus: boolean;
}

const WATCHING = new Set(["kill", "pkill", "killall", "wait", "exit", "return", "set", "jobs", "inotifywait"]);
/** These only watch if the marker is all that they are given. */
const ON_MARKER = new Set(["rm", "ls", "stat", "cat"]);
const SET_UP = new Set(["cd", "export", "mkdir", "umask", "ulimit"]);

/** A longer pause between the marker and the signal is there to let the helper send what it holds. */
const MAX_PAUSE_SECONDS = 2;

/** A node, and the handlers of its traps. */
const withHandlers = (node: Node): Node[] => [node, ...trapsIn(node).map((trap) => parse(wordsOf(trap)[0] ?? ""))];

function watchTest(tree: Node, isMarker: (path: string) => boolean): (node: Node) => boolean {
  const functions = new Set(nodesIn(tree, "Function").map(({ name }) => name.value));
  const watches = (command: Syntax.Command) => {
    const program = programOf(command);
    if (ON_MARKER.has(program)) return operandsOf(command).every(isMarker);
    return isIdle(command) || WATCHING.has(program) || functions.has(program) || program === "trap";
  };
  return (node) =>
    withHandlers(node).every((part) => {
      const lookups = processLookupsIn(part);
      return outputsOf(part).length === 0 && nodesIn(part, "Command").every((one) => lookups.has(one) || watches(one));
    });
}

/** Sleeps that are no part of a loop's own round. */
function pauses(root: Node): number[] {
  const rounds = new Set(nodesIn(root, "While").flatMap(({ body }) => body.commands.map(({ command }) => command)));
  return nodesIn(root, "Command")
    .filter((one) => programOf(one) === "sleep" && !rounds.has(one))
    .map((one) => seconds(wordsOf(one)[0] ?? ""));
}

/** What would be lost with statements that run nothing but tests, sleeps and signals. */
function purposeOf(watchers: readonly Node[], process: Process, pod: Pod): string | undefined {
  const marker = pod.awaitedFile(process)?.id;
  const others = pod.regular.filter((one) => one !== process);
  const commands = watchers.flatMap((one) => nodesIn(one, "Command"));
  const looksFor = (one: Process) => volumeFiles(one, ["test", "read"]).some(({ id }) => id === marker);
  const counts = (one: Node) =>
    (["For", "ArithmeticFor", "ArithmeticExpansion", "ArithmeticCommand"] as const).some(
      (type) => nodesIn(one, type).length > 0,
    );
  const names = watchers.flatMap(processNamesIn);
  const holdsData = process.behaviour.served.every(({ helper }) => helper.role !== "proxy");

  if (volumeFiles(process, ["test"]).some(({ id, volume }) => id !== marker && pod.isShared(volume, process)))
    return "its script looks for more than one file";
  if (!onlyExitsWithIt(watchers)) return "its script acts on what the marker holds";
  if (watchers.some(counts)) return "its script counts, and a time limit may be what the author wants";
  if (commands.some((one) => programOf(one) === "rm") && others.some(looksFor))
    return "its script removes the marker, which another container may wait for";
  if (pod.workload.spec.shareProcessNamespace && others.some((one) => names.some((name) => isNamedBy(name, one))))
    return "its script also looks for the process of another container";
  if (holdsData && watchers.flatMap(pauses).some((pause) => !(pause <= MAX_PAUSE_SECONDS)))
    return "its script gives it time before stopping it: replace that with a preStop hook";
  return undefined;
}

export function unwrapped(script: Script, process: Process, pod: Pod): Unwrapped {
  const { text, tree } = script;
  const refuse = (reason: string) => new Unproven([process.container.name], reason);
  const isMarker = (path: string) => {
    const id = onVolume(path, process, process.behaviour)?.id;
    return id !== undefined && id === pod.awaitedFile(process)?.id;
  };
  const onlyWatches = watchTest(tree, isMarker);
  const runs = ({ command }: Syntax.Statement) => (command.type === "Command" ? programOf(command) : "");
  const at = tree.commands.findIndex((one) => !onlyWatches(one) && !SET_UP.has(runs(one)));
  const server = tree.commands[at]?.command;
  if (server?.type !== "Command" || !server.name) throw refuse("its script does not start it with one plain command");
  if (nodesIn(server, "HereDoc").length > 0) throw refuse("its command has a here-document");

  const [before, after] = [tree.commands.slice(0, at), tree.commands.slice(at + 1)];
  const early = before.filter(
    (one) => one.background === true || one.command.type === "Function" || /^(trap|rm)$/.test(runs(one)),
  );
  // A probe does not see the folder or the variables that the script sets up.
  const mayProbe = !process.container.startupProbe && !before.some((one) => /^(cd|export|umask)$/.test(runs(one)));
  const readiness = mayProbe ? readinessIn(after, script) : undefined;
  const watchers = [...early, ...after].filter((one) => !readiness?.statements.includes(one));
  if (!watchers.every(onlyWatches)) {
    const writes = (one: Node) => outputsOf(one).length > 0 || nodesIn(one, "Command").map(programOf).includes("touch");
    throw refuse(
      watchers.some(writes)
        ? "its script also writes a file, which may tell the work that it is ready"
        : "its script does more than wait and stop it",
    );
  }
  const kept = before.filter((one) => !early.includes(one) && one.command.type !== "Command");
  if (kept.some((one) => nodesIn(one, "Word").some(({ value }) => isMarker(value))))
    throw refuse("its script looks for the marker before it starts it");
  const parts = watchers.flatMap(withHandlers);
  const purpose = purposeOf(parts, process, pod);
  if (purpose) throw refuse(purpose);

  // With `exec` the server gets the kubelet's SIGTERM, which a shell would not pass on.
  const exec = { pos: server.name.pos, end: server.name.pos, text: programOf(server) === "exec" ? "" : "exec " };
  const rest = { pos: server.end, end: text.length, text: /\r?\n$/.exec(text)?.[0] ?? "" };
  return {
    text: applyEdits(text, [...early.map((one) => cut(text, one)), exec, rest]),
    startupProbe: readiness?.probe,
    relaysStatus: parts.some((one) => nodesIn(one, "Command").some(readsFile)),
  };
}
