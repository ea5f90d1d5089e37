// Which commands of a script do nothing but stop a helper, and which helper that is.
import type * as Syntax from "unbash";
import type { Pod } from "../detect/model/pod.ts";
import type { Process } from "../detect/model/process.ts";
import { onVolume } from "../detect/model/volumes.ts";
import { unwrap } from "../shell/wrappers.ts";
import { baseName } from "../workload/image.ts";
import { quitTargetOf } from "./quit-lines.ts";
import { nodesIn, operandsOf, outputsOf, processLookupsIn, programOf, wordsOf, type Node } from "./script.ts";

/** A helper that is to become native. */
export interface Retiree {
  readonly process: Process;
  /** The id of the file on a volume that its wrapper watches. */
  readonly marker?: string;
}

export interface StopLine {
  readonly node: Node;
  readonly means: "marker" | "quit-call" | "signal";
  /** Their names. With none it stops something else, such as an injected proxy, and has to stay. */
  readonly helpers: readonly string[];
}

export interface StopReader {
  stopAt(node: Node): StopLine | undefined;
  /** Whether a command only asks if one of our helpers runs: `pgrep envoy`, `[ -n "$pid" ]`. */
  findsHelper(node: Node): boolean;
}

export const helpersOf = (stops: readonly StopLine[]): string[] => stops.flatMap(({ helpers }) => helpers);

/** The stop lines under a node, and its other commands. */
export function partition(root: Node, reader: StopReader): { stops: StopLine[]; others: Syntax.Command[] } {
  const commands = nodesIn(root, "Command");
  const stops: StopLine[] = [];
  const inStops = new Set<Node>();
  for (const node of [...nodesIn(root, "Pipeline"), ...commands]) {
    const stop = inStops.has(node) ? undefined : reader.stopAt(node);
    if (!stop) continue;
    stops.push(stop);
    for (const command of nodesIn(node, "Command")) inStops.add(command);
  }
  return { stops, others: commands.filter((one) => !inStops.has(one)) };
}

/** These ask a server to reload, pause or dump its state. */
const HARMLESS_SIGNAL = /^-(-signal=|s)?(SIG)?(0|1|HUP|USR[12]|STOP|CONT|WINCH)$|^(SIG)?(HUP|USR[12])$/i;
const PRINTS = new Set(["", ":", "true", "echo", "printf", "date"]);

/** Whether `pkill` would find a container's server by this pattern. */
export function isNamedBy(pattern: string, { behaviour, imageHelper }: Process): boolean {
  const wanted = baseName(pattern.replace(/[[\]^$]/g, ""));
  const programs = [
    ...behaviour.served.flatMap(({ helper }) => helper.programs),
    ...(behaviour.invocations.length === 0 ? (imageHelper?.programs ?? []) : []),
    ...behaviour.invocations.flatMap(({ activity, argv }) => (activity === "quiet" ? [] : baseName(argv[0] ?? ""))),
  ];
  return wanted.length >= 4 && programs.some((program) => program.includes(wanted));
}

/** A command's words from its program on, behind `sudo`, `timeout` and the like. */
const argvOf = (command: Syntax.Command) => unwrap([command.name?.value ?? "", ...wordsOf(command)]).argv;

/** The names that the commands under a node look for among the processes. */
export const processNamesIn = (node: Node): string[] =>
  nodesIn(node, "Command").flatMap((command) => {
    const [program = "", ...words] = argvOf(command);
    const operands = words.filter((word) => !/^(-|[A-Z]+$)/.test(word));
    if (/^(pidof|killall)$/.test(baseName(program))) return operands;
    return /^(pgrep|pkill|grep)$/.test(baseName(program)) && !words.includes("-v") ? operands.slice(-1) : [];
  });

function isKill(command: Syntax.Command): boolean {
  const program = programOf(command) === "xargs" ? operandsOf(command)[0] : argvOf(command)[0];
  return /^(p?kill|killall)$/.test(baseName(program ?? ""));
}

/** The variables that stand for processes, with their names: `pid=$(pgrep envoy)`, `for name in envoy nginx`. */
function processVariablesIn(script: Node): Map<string, string[]> {
  const variables = new Map<string, string[]>();
  const add = (variable: string, names: string[]) =>
    variables.set(variable, [...(variables.get(variable) ?? []), ...names]);
  const isLookup = (value: Node) => processLookupsIn(value).size > 0;
  for (const { name, value } of nodesIn(script, "Assignment")) if (isLookup(value)) add(name, processNamesIn(value));
  for (const { name, wordlist = [] } of nodesIn(script, "For"))
    add(
      name.value,
      wordlist.flatMap((word) => (isLookup(word) ? processNamesIn(word) : word.value)),
    );
  return variables;
}

export function stopReader(by: Process, script: Node, retirees: readonly Retiree[], pod: Pod): StopReader {
  const variables = processVariablesIn(script);
  const namesOf = (word: string) => variables.get(/^\$\{?(\w+)\}?$/.exec(word)?.[1] ?? "") ?? [word];
  const named = (picks: (retiree: Retiree) => boolean) =>
    retirees.filter(picks).map(({ process }) => process.container.name);

  /** The helpers that go by these process names, if nothing else does. */
  function helpersCalled(words: readonly string[]): string[] {
    const names = [...new Set(words.flatMap(namesOf))];
    const isOurs = (name: string) => {
      const found = pod.regular.filter((one) => isNamedBy(name, one));
      return found.length > 0 && found.every((one) => retirees.some(({ process }) => process === one));
    };
    return names.every(isOurs) ? named(({ process }) => names.some((name) => isNamedBy(name, process))) : [];
  }

  function marker(node: Syntax.Command): StopLine | undefined {
    const program = programOf(node);
    const paths = program === "touch" ? operandsOf(node) : PRINTS.has(program) ? outputsOf(node) : [];
    const ids = paths.map((path) => onVolume(path, by, by.behaviour)?.id);
    const helpers = named((retiree) => retiree.marker !== undefined && ids.includes(retiree.marker));
    const isOnlyMarkers = ids.every((id) => retirees.some((retiree) => id !== undefined && retiree.marker === id));
    return helpers.length > 0 && isOnlyMarkers ? { node, means: "marker", helpers } : undefined;
  }

  function quitCall(node: Syntax.Command): StopLine | undefined {
    const reaches = quitTargetOf(argvOf(node), by, pod);
    return reaches && { node, means: "quit-call", helpers: named(({ process }) => reaches(process)) };
  }

  /** A command that signals processes, or one that looks up their ids for it. */
  function signal(node: Syntax.Command | Syntax.Pipeline): StopLine | undefined {
    const [commands, lookups] = [nodesIn(node, "Command"), processLookupsIn(node)];
    const kills = commands.filter(isKill);
    const keepsIds = node.type === "Command" && !node.name && node.prefix.length === 1 && lookups.size > 0;
    if (kills.length === 0 && !keepsIds) return undefined;
    if (!commands.every((one) => isKill(one) || lookups.has(one) || (keepsIds && one === node))) return undefined;
    if (kills.flatMap(wordsOf).some((word) => HARMLESS_SIGNAL.test(word))) return undefined;
    const ids = kills
      .flatMap((one) => (programOf(one) === "kill" ? operandsOf(one) : []))
      .filter((word) => !/^(\$\(|`|[A-Z]+$)/.test(word));
    return { node, means: "signal", helpers: helpersCalled([...processNamesIn(node), ...ids]) };
  }

  function read(node: Node): StopLine | undefined {
    if (node.type !== "Command" && (node.type !== "Pipeline" || node.prefixes.length > 0)) return undefined;
    // A here-document lies outside the range of its command.
    if (nodesIn(node, "HereDoc").length > 0) return undefined;
    const isPlain =
      node.type === "Command" && nodesIn(node, "Command").every((one) => one === node || programOf(one) === "date");
    const written = isPlain ? marker(node) : undefined;
    if (written || outputsOf(node).length > 0) return written;
    return (isPlain ? quitCall(node) : undefined) ?? signal(node);
  }

  function findsHelper(node: Node): boolean {
    if (node.type !== "Command" && node.type !== "Pipeline" && node.type !== "TestCommand") return false;
    const lookups = processLookupsIn(node);
    const asks = (one: Syntax.Command) =>
      lookups.has(one) || /^(test|\[)$/.test(programOf(one)) || (isKill(one) && wordsOf(one)[0] === "-0");
    const used = [...nodesIn(node, "SimpleExpansion"), ...nodesIn(node, "ParameterExpansion")].map(({ text }) => text);
    return nodesIn(node, "Command").every(asks) && helpersCalled([...processNamesIn(node), ...used]).length > 0;
  }

  const known = new WeakMap<Node, StopLine | undefined>();
  const stopAt = (node: Node) => (known.has(node) ? known : known.set(node, read(node))).get(node);
  return { stopAt, findsHelper };
}
