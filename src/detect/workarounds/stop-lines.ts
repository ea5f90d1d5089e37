// The commands of a script that do nothing but stop a helper, and which helper that is. A verdict may guess at a stop,
// since a wrong guess only keeps a helper in its place. A line that is deleted has to be certain.
import type * as Syntax from "unbash";
import type { Account } from "../../shell/budget.ts";
import { argvOf, nodesIn, operandsOf, outputsOf, programOf, wordsOf, type Node } from "../../shell/script.ts";
import { variableIn } from "../../shell/words.ts";
import { baseName } from "../../workload/image.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import { onVolume } from "../model/volumes.ts";
import { containersRunning } from "./process-names.ts";
import { quitTargetOf } from "./quit-lines.ts";

/** A helper that is to lose its workaround. */
export interface HelperToFree {
  readonly process: Process;
  /** The id of the file on a volume that its wrapper watches. */
  readonly marker?: string;
}

export interface StopLine {
  readonly node: Node;
  /** A `lookup` keeps a process id in a variable, for a later `kill`. */
  readonly means: "marker" | "quit-call" | "signal" | "lookup";
  /** If this is empty, the line stops something else, such as an injected proxy, and has to stay. */
  readonly helpers: readonly Process[];
}

export interface StopReader {
  stopAt(node: Node): StopLine | undefined;
  /** Whether a command only asks if a helper runs: `pgrep envoy`, `[ -n "$pid" ]`. */
  findsHelper(node: Node): boolean;
}

/** The stop lines under a node. */
export function stopLinesIn(root: Node, reader: StopReader): StopLine[] {
  const lines: StopLine[] = [];
  for (const node of [...nodesIn(root, "Pipeline"), ...nodesIn(root, "Command")]) {
    const line = lines.some((outer) => contains(outer.node, node)) ? undefined : reader.stopAt(node);
    if (line) lines.push(line);
  }
  return lines;
}

export const contains = (outer: Node, inner: Node): boolean => outer.pos <= inner.pos && inner.end <= outer.end;

export const PROCESS_TOOLS = new Set(["pgrep", "pidof", "ps"]);
const FILTERS = new Set(["grep", "awk", "head", "cut", "tr", "wc"]);

/** The commands under a node that list processes, or sift such a list. On a file, `awk` or `grep` may be the work. */
export function processLookupsIn(root: Node): Set<Node> {
  const lists = (node?: Node) => node !== undefined && PROCESS_TOOLS.has(programOf(node));
  const filters = nodesIn(root, "Pipeline")
    .flatMap(({ commands }) => (lists(commands[0]) ? commands : []))
    .filter((stage) => FILTERS.has(programOf(stage)));
  return new Set(
    [...nodesIn(root, "Command").filter(lists), ...filters].filter((node) => outputsOf(node).length === 0),
  );
}

/** The names that the commands under a node look for among the processes. */
export const processNamesIn = (node: Node): string[] =>
  nodesIn(node, "Command").flatMap((command) => {
    const [program = "", ...words] = argvOf(command);
    const operands = words.filter((word) => !/^(-|[A-Z]+$)/.test(word));
    if (/^(pidof|killall)$/.test(baseName(program))) return operands;
    return /^(pgrep|pkill|grep)$/.test(baseName(program)) && !words.includes("-v") ? operands.slice(-1) : [];
  });

export function isKill(command: Syntax.Command): boolean {
  const program = programOf(command) === "xargs" ? operandsOf(command)[0] : argvOf(command)[0];
  return /^(p?kill|killall)$/.test(baseName(program ?? ""));
}

/** The signal that a kill command sends, by its name or number. */
export function signalOf(command: Syntax.Command): string {
  const words = wordsOf(command).join(" ");
  const [, named, short] = /(?:^| )(?:(?:-s|--signal)[ =](\S+)|-([A-Z\d$]\S*|[a-z]{3}\S*))/.exec(words) ?? [];
  return (named ?? short ?? "TERM").toUpperCase().replace(/^SIG/, "");
}

/** Another signal may tell a program to start, reload or dump something. After KILL the helper's exit fails the Pod. */
export const ASKS_TO_STOP = /^(TERM|INT|QUIT|15|2|3)$/;

const PRINTS = new Set(["", ":", "true", "echo", "printf", "date"]);

/** The variables that stand for processes, with their names: `pid=$(pgrep envoy)`, `for name in envoy nginx`. */
function processVariablesIn(script: Node): Map<string, string[]> {
  const variables = new Map<string, string[]>();
  const add = (variable: string, value: Node, otherwise: string) => {
    const names = processLookupsIn(value).size > 0 ? processNamesIn(value) : [otherwise];
    variables.set(variable, [...(variables.get(variable) ?? []), ...names]);
  };
  for (const { name, value } of nodesIn(script, "Assignment")) add(name, value, "");
  for (const { name, wordlist = [] } of nodesIn(script, "For"))
    for (const word of wordlist) add(name.value, word, word.value);
  return variables;
}

export function stopReader(
  work: Process,
  script: Node,
  helpers: readonly HelperToFree[],
  pod: Pod,
  trials: Account,
): StopReader {
  const variables = processVariablesIn(script);
  const processes = helpers.map(({ process }) => process);

  /** The helpers that go by these process names, if nothing else does. */
  function helpersCalled(words: readonly string[]): Process[] {
    const names = [...new Set(words.flatMap((word) => variables.get(variableIn(word) ?? "") ?? [word]))];
    const found = names.map((name) => containersRunning(name, pod, trials));
    const onlyHelpers = found.every((all) => all.length > 0 && all.every((process) => processes.includes(process)));
    return onlyHelpers ? [...new Set(found.flat())] : [];
  }

  function marker(node: Syntax.Command): StopLine | undefined {
    const program = programOf(node);
    const paths = [...(program === "touch" ? operandsOf(node) : []), ...outputsOf(node)];
    const watchers = paths.map((path) => {
      const id = onVolume(path, work, work.behaviour)?.id;
      return helpers.flatMap(({ marker, process }) => (id !== undefined && marker === id ? process : []));
    });
    const writesOnlyMarkers = paths.length > 0 && watchers.every(({ length }) => length > 0);
    return writesOnlyMarkers && (program === "touch" || PRINTS.has(program))
      ? { node, means: "marker", helpers: watchers.flat() }
      : undefined;
  }

  function quitCall(node: Syntax.Command): StopLine | undefined {
    const reaches = quitTargetOf(argvOf(node), work, pod);
    return reaches && { node, means: "quit-call", helpers: processes.filter(reaches) };
  }

  function signal(node: Syntax.Command | Syntax.Pipeline): StopLine | undefined {
    const [commands, lookups] = [nodesIn(node, "Command"), processLookupsIn(node)];
    const kills = commands.filter(isKill);
    const keepsIds = node.type === "Command" && !node.name && node.prefix.length === 1 && lookups.size > 0;
    const doesMore = commands.some((part) => !isKill(part) && !lookups.has(part) && !(keepsIds && part === node));
    if ((kills.length === 0 && !keepsIds) || doesMore) return undefined;
    if (!kills.every((kill) => ASKS_TO_STOP.test(signalOf(kill)))) return undefined;
    const ids = kills
      .flatMap((kill) => (programOf(kill) === "kill" ? operandsOf(kill) : []))
      .filter((word) => !/^(\$\(|`|[A-Z]+$)/.test(word));
    return { node, means: keepsIds ? "lookup" : "signal", helpers: helpersCalled([...processNamesIn(node), ...ids]) };
  }

  function read(node: Node): StopLine | undefined {
    if (node.type !== "Command" && (node.type !== "Pipeline" || node.prefixes.length > 0)) return undefined;
    // A here-document lies outside the range of its command.
    if (nodesIn(node, "HereDoc").length > 0) return undefined;
    const isPlain =
      node.type === "Command" && nodesIn(node, "Command").every((part) => part === node || programOf(part) === "date");
    const written = isPlain ? marker(node) : undefined;
    if (written || outputsOf(node).length > 0) return written;
    return (isPlain ? quitCall(node) : undefined) ?? signal(node);
  }

  function findsHelper(node: Node): boolean {
    if (node.type !== "Command" && node.type !== "Pipeline" && node.type !== "TestCommand") return false;
    const lookups = processLookupsIn(node);
    const asks = (part: Syntax.Command) =>
      lookups.has(part) || /^(test|\[)$/.test(programOf(part)) || (isKill(part) && signalOf(part) === "0");
    const used = [...nodesIn(node, "SimpleExpansion"), ...nodesIn(node, "ParameterExpansion")].map(({ text }) => text);
    return nodesIn(node, "Command").every(asks) && helpersCalled([...processNamesIn(node), ...used]).length > 0;
  }

  const known = new WeakMap<Node, StopLine | undefined>();
  const stopAt = (node: Node) => (known.has(node) ? known : known.set(node, read(node))).get(node);
  return { stopAt, findsHelper };
}
