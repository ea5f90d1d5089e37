// A container's script as text and syntax tree, for the few questions that need the place of each command.
import { forEachChild, parse } from "unbash";
import type * as Syntax from "unbash";
import { baseName } from "../workload/image.ts";
import { charge, chargeParsing, MAX_DEPTH, Unreadable, type Account } from "./budget.ts";
import { newShell, setOptions } from "./process-state.ts";
import { operands } from "./words.ts";
import { isShell, unwrap } from "./wrappers.ts";

export type Node = Syntax.SyntaxNode;

export interface Script {
  /** The shell and its flags. */
  readonly shell: readonly string[];
  /** The place of the script among the words of the whole command. */
  readonly word: number;
  readonly text: string;
  readonly tree: Syntax.ParsedScript;
  /** The shell's flags switch `set -e` on. */
  readonly startsWithErrexit: boolean;
}

/** In the units of budget.ts, about 200 lines. */
const PARSING_BUDGET = 24 * 1024;
/** For traps and functions together, since they are compared with each other. */
const MAX_BLOCKS = 32;

function isShallow(node: Node, depth = 0): boolean {
  let shallow = depth < MAX_DEPTH;
  forEachChild(node, (child) => {
    shallow &&= isShallow(child, depth + 1);
  });
  return shallow;
}

/** Gives nothing for text that does not parse, or is too long or too deep. */
export function treeOf(text: string, offset = 0): Syntax.ParsedScript | undefined {
  try {
    chargeParsing({ limit: PARSING_BUDGET, spent: 0 }, text);
    const tree = parse(" ".repeat(offset) + text);
    return !tree.errors?.length && isShallow(tree) ? tree : undefined;
  } catch (error) {
    if (error instanceof Unreadable || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The script that a command gives to `sh -c`, behind any other program. */
export function scriptIn(words: readonly string[]): Script | undefined {
  const first = words.findIndex(isShell);
  const options = newShell(false, true);
  const word = first + 1 + setOptions(options, words.slice(first + 1), true);
  const [shell, text] = [words.slice(first, word), words[word]];
  if (first < 0 || text === undefined || !shell.some((flag) => /^-[a-z]*c/.test(flag))) return undefined;
  const tree = treeOf(text);
  if (!tree || trapsIn(tree).length + nodesIn(tree, "Function").length > MAX_BLOCKS) return undefined;
  return { shell, word, text, tree, startsWithErrexit: options.errexit };
}

/** What it costs to visit a node once for each question that is asked about a script. */
const WALK_COST = 16;

/** Pays for parsing a script, and for the walks of its tree: a node is visited again for each node above it. */
export function chargeWalks(account: Account, { text, tree }: Script): void {
  chargeParsing(account, text);
  for (const part of withHandlers(tree))
    for (const node of allIn(part)) charge(account, WALK_COST + allIn(node).length);
}

const descendants = new WeakMap<Node, readonly Node[]>();

function allIn(root: Node): readonly Node[] {
  let all = descendants.get(root);
  if (!all) {
    const found = [root];
    forEachChild(root, (child) => {
      found.push(...allIn(child));
    });
    descendants.set(root, (all = found));
  }
  return all;
}

/** The nodes of one type at or under a node, those in substitutions too. */
export const nodesIn = <T extends Node["type"]>(root: Node, type: T) =>
  allIn(root).filter((node): node is Extract<Node, { type: T }> => node.type === type);

/** Empty for a command that only assigns, and for any other node. */
export const programOf = (node: Node): string => (node.type === "Command" ? baseName(node.name?.value ?? "") : "");

export const wordsOf = ({ args }: Syntax.Command): string[] =>
  args.map((arg) => (arg.type === "Word" ? arg.value : arg.text));

export const operandsOf = (command: Syntax.Command): string[] => operands(wordsOf(command));

/** A command's words from its program on, behind `sudo`, `timeout` and the like. */
export const argvOf = (command: Syntax.Command): readonly string[] =>
  unwrap([command.name?.value ?? "", ...wordsOf(command)]).argv;

/** The files that a node's redirections write. */
export const outputsOf = (node: Node): string[] =>
  nodesIn(node, "Redirect")
    .filter(({ operator }) => operator.includes(">"))
    .map(({ target }) => target?.value ?? "")
    .filter((path) => !/^(\/dev\/(null|stdout|stderr)|\d|-)$/.test(path));

const IDLE = new Set(["", ":", "true", "echo", "printf", "date", "sleep", "test", "[", "break", "continue"]);

/** Whether a command only prints, waits, tests or assigns. */
export const isIdle = (command: Syntax.Command): boolean =>
  IDLE.has(programOf(command)) && outputsOf(command).length === 0;

export const trapsIn = (root: Node): Syntax.Command[] =>
  nodesIn(root, "Command").filter((command) => programOf(command) === "trap");

/** The names that a trap is set for, such as `EXIT` and `TERM`. */
export const signalsOf = (trap: Syntax.Command): string[] =>
  wordsOf(trap)
    .slice(1)
    .map((name) => name.toUpperCase().replace(/^SIG/, "").replace(/^0$/, "EXIT"));

const handlers = new WeakMap<Node, Syntax.ParsedScript | undefined>();

/** A trap's handler, with positions in the whole script. It must be one word, in one pair of quotes or none. */
export function handlerOf(node: Node): Syntax.ParsedScript | undefined {
  const word = node.type === "Command" && programOf(node) === "trap" ? node.args[0] : undefined;
  if (word && !handlers.has(node)) {
    const [, single, double, bare] = /^(?:'([^']*)'|"([^"\\`]*)"|(\w+))$/.exec(word.text) ?? [];
    const text = single ?? double ?? bare;
    handlers.set(node, text === undefined ? undefined : treeOf(text, bare ? word.pos : word.pos + 1));
  }
  return handlers.get(node);
}

/** A node, and the handlers of the traps in it. */
export const withHandlers = (node: Node): Node[] => [node, ...trapsIn(node).flatMap((trap) => handlerOf(trap) ?? [])];
