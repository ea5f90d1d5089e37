// A script that starts a server and watches for a marker file, and the ranges that leave the server's own command.
import type * as Syntax from "unbash";
import { applyEdits, type Edit } from "../../base/edits.ts";
import { quote } from "../../base/text.ts";
import type { Account } from "../../shell/budget.ts";
import { cutStatement, replacing } from "../../shell/cut.ts";
import {
  handlerOf,
  isIdle,
  nodesIn,
  operandsOf,
  outputsOf,
  programOf,
  withHandlers,
  wordsOf,
} from "../../shell/script.ts";
import type { Node, Script } from "../../shell/script.ts";
import { seconds } from "../../shell/sleep.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import { onVolume } from "../model/volumes.ts";
import { MustStay } from "./must-stay.ts";
import { containersRunning } from "./process-names.ts";
import { ASKS_TO_STOP, isKill, processLookupsIn, processNamesIn, signalOf } from "./stop-lines.ts";
import { behaviourOfText, USE_DEADLINE } from "./work-script.ts";

/** These may come before the server, and are kept. */
const SET_UP = new Set(["", "cd", "export", "mkdir", "umask", "ulimit", "set", "echo", "sleep"]);

/** A longer pause outside the loop is a time limit, or lets the helper send what it holds. */
const MAX_PAUSE_SECONDS = 2;

interface Wrapper {
  readonly process: Process;
  readonly pod: Pod;
  readonly trials: Account;
  readonly functions: ReadonlySet<string>;
  isMarker(path: string): boolean;
}

/** @throws MustStay unless all that is cut only waits for the marker and stops the server */
export function wrapperCuts(process: Process, script: Script, pod: Pod, trials: Account): Edit[] {
  const { text, tree } = script;
  const marker = pod.awaitedFile(process)?.id;
  const wrapper: Wrapper = {
    process,
    pod,
    trials,
    functions: new Set(nodesIn(tree, "Function").map(({ name }) => name.value)),
    isMarker: (path) => marker !== undefined && onVolume(path, process, process.behaviour)?.id === marker,
  };
  const refuse = (what: string, remedy?: string) =>
    new MustStay(`the script of ${quote(process.container.name)} ${what}`, remedy);

  const isSetUp = ({ command, background }: Syntax.Statement) =>
    !background && command.type === "Command" && SET_UP.has(programOf(command));
  const preparesWatch = ({ command, background }: Syntax.Statement) =>
    command.type === "Command" ? /^(trap|rm)$/.test(programOf(command)) : command.type === "Function" || background;
  const at = tree.commands.findIndex((statement) => !isSetUp(statement) && !preparesWatch(statement));
  const server = tree.commands[at]?.command;
  if (server?.type !== "Command" || !server.name || nodesIn(server, "HereDoc").length > 0)
    throw refuse("does not start it with one plain command");

  const early = tree.commands.slice(0, at).filter(preparesWatch);
  const watchers = [...early, ...tree.commands.slice(at + 1)];
  for (const part of watchers.flatMap(withHandlers)) {
    const purpose = otherPurposeOf(part, wrapper);
    if (purpose) throw refuse(...purpose);
  }
  const ignoresMarker = (job: Syntax.Statement) =>
    job.background && !nodesIn(job, "Word").some(({ value }) => wrapper.isMarker(value));
  const withEndlessServer = applyEdits(text, [replacing(server, "sleep infinity")]);
  const hasTimeout = process.behaviour.invocations.some(({ bounded }) => bounded);
  if (
    hasTimeout ||
    watchers.some(ignoresMarker) ||
    behaviourOfText(withEndlessServer, script, process, trials, false).canSucceed
  )
    throw refuse("may stop it before the marker is there", USE_DEADLINE);

  return [
    ...early.map((statement) => cutStatement(text, statement)),
    // With `exec` the server gets the kubelet's SIGTERM, which a shell would not pass on.
    { start: server.name.pos, end: server.name.pos, text: programOf(server) === "exec" ? "" : "exec " },
    { start: server.end, end: text.length, text: /\r?\n$/.exec(text)?.[0] ?? "" },
  ];
}

const COUNTING = ["For", "ArithmeticFor", "ArithmeticExpansion", "ArithmeticCommand", "Case", "TestBinary"] as const;

/** What would be lost with a part of a wrapper, and what can take its place. */
function otherPurposeOf(part: Node, wrapper: Wrapper): [purpose: string, remedy?: string] | undefined {
  const commands = nodesIn(part, "Command");
  const runs = (programs: RegExp) => commands.filter((command) => programs.test(programOf(command)));
  if (outputsOf(part).length + runs(/^touch$/).length > 0)
    return [
      "writes a file, which may tell the work that it is ready",
      "Move that step to a startup probe, and run this again.",
    ];

  const tests = [
    ...runs(/^(test|\[)$/).map((test) => wordsOf(test).filter((word) => word !== "!" && word !== "]")),
    ...nodesIn(part, "TestUnary").map(({ operator, operand }) => [operator, operand.value]),
  ];
  const asksForMarker = ([flag = "", path = "", more]: string[]) =>
    /^-[ef]$/.test(flag) && wrapper.isMarker(path) && !more;
  if (!tests.every(asksForMarker) || COUNTING.some((type) => nodesIn(part, type).length > 0))
    return ["counts, or tests more than whether the marker exists", USE_DEADLINE];

  if (runs(/^(exit|return)$/).some((exit) => (wordsOf(exit)[0] ?? "0") !== "0"))
    return ["can fail the Pod, which a sidecar cannot", "Let the work exit with that status, and run this again."];

  const rounds = new Set<Node>(
    nodesIn(part, "While").flatMap(({ body }) => body.commands.map(({ command }) => command)),
  );
  if (runs(/^sleep$/).some((sleep) => !rounds.has(sleep) && !(seconds(wordsOf(sleep)[0] ?? "") <= MAX_PAUSE_SECONDS)))
    return ["pauses before it stops it", "Use a preStop hook for time to drain, or activeDeadlineSeconds for a limit."];

  const lookups = processLookupsIn(part);
  const isOwn = (name: string) => {
    const found = containersRunning(name, wrapper.pod, wrapper.trials);
    return found.length === 1 && found[0] === wrapper.process;
  };
  return commands.every((command) => lookups.has(command) || onlyWatches(command, wrapper)) &&
    processNamesIn(part).every(isOwn)
    ? undefined
    : ["does more than wait for the marker and stop it"];
}

function onlyWatches(command: Syntax.Command, wrapper: Wrapper): boolean {
  const program = programOf(command);
  if (/^(rm|ls|stat)$/.test(program)) return operandsOf(command).every((path) => wrapper.isMarker(path));
  if (program === "trap") return handlerOf(command) !== undefined;
  if (isKill(command)) {
    // With a shared process namespace, a plain number may be another container's process.
    const aimsAtNumber = operandsOf(command).some((word) => /^\d+$/.test(word));
    return !aimsAtNumber && (ASKS_TO_STOP.test(signalOf(command)) || /^(0|9|KILL)$/.test(signalOf(command)));
  }
  return isIdle(command) || /^(wait|exit|return|set|jobs)$/.test(program) || wrapper.functions.has(program);
}
