// A container's shell script as text to edit: where it is, what it runs, and how to cut a range out of it.
import { forEachChild, parse } from "unbash";
import type * as Syntax from "unbash";
import { isShell } from "../shell/wrappers.ts";
import { baseName } from "../workload/image.ts";
import type { Container } from "../workload/objects.ts";

/** Thrown where it cannot be shown that an edit is safe. The message completes "It stays, because ...". */
export class Unproven extends Error {
  /** The helpers whose workaround has to stay. */
  readonly helpers: readonly string[];

  constructor(helpers: Iterable<string>, reason: string) {
    super(reason);
    this.helpers = [...helpers];
  }
}

export type Node = Syntax.SyntaxNode;

export interface Script {
  /** The program that runs it, such as `/bin/sh`. */
  readonly shell: string;
  readonly field: "command" | "args";
  readonly index: number;
  readonly text: string;
  readonly tree: Syntax.ParsedScript;
  /** `set -e` may be on. */
  readonly errexit: boolean;
  /** It is certainly on from this place in the text to the end. */
  readonly errexitFrom: number;
}

const SETS_ERREXIT = /\bset +(-\w+ +)*(-\w*e|-o +errexit)/;
const UNSETS_OPTION = /\bset +(-\w+ +)*\+/;

/** The script that a container gives to `sh -c`, behind any wrapper. Only call it for one that the analysis could read. */
export function scriptOf({ command, args }: Container): Script | undefined {
  const words = [...(command ?? []), ...(args ?? [])];
  const shell = words.findIndex(isShell);
  const at = words.findIndex(
    (word, index) => index > shell && !/^[-+]/.test(word) && !/^-\w*o$/.test(words[index - 1] ?? ""),
  );
  const [flags, text] = [words.slice(shell + 1, at).join(" "), words[at]];
  if (shell < 0 || text === undefined || !/(^| )-[a-z]*c/.test(flags)) return undefined;
  const tree = parse(text);
  if (tree.errors?.length) return undefined;
  const byFlag = /(^| )-[a-z]*e|errexit/.test(flags);
  const set = tree.commands.find(
    ({ command, pos, end }) =>
      command.type === "Command" && programOf(command) === "set" && SETS_ERREXIT.test(text.slice(pos, end)),
  );
  const inArgs = at - (command?.length ?? 0);
  return {
    ...(inArgs < 0 ? { field: "command", index: at } : { field: "args", index: inArgs }),
    text,
    tree,
    shell: words[shell] ?? "",
    errexit: byFlag || SETS_ERREXIT.test(text),
    errexitFrom: UNSETS_OPTION.test(text) ? Infinity : byFlag ? 0 : (set?.pos ?? Infinity),
  };
}

/** The nodes of one type at or under a node, those in substitutions too. */
export function nodesIn<T extends Syntax.SyntaxNode["type"]>(root: Syntax.SyntaxNode, type: T) {
  const found: Extract<Syntax.SyntaxNode, { type: T }>[] = [];
  const visit = (node: Syntax.SyntaxNode) => {
    if (node.type === type) found.push(node as (typeof found)[number]);
    forEachChild(node, visit);
  };
  visit(root);
  return found;
}

/** Empty for a command that only assigns. */
export const programOf = ({ name }: Syntax.Command): string => baseName(name?.value ?? "");

export const wordsOf = ({ args }: Syntax.Command): string[] =>
  args.map((arg) => (arg.type === "Word" ? arg.value : arg.text));

export const operandsOf = (command: Syntax.Command): string[] =>
  wordsOf(command).filter((word) => !word.startsWith("-"));

/** The files that a node's redirections write. */
export const outputsOf = (node: Syntax.SyntaxNode): string[] =>
  nodesIn(node, "Redirect")
    .filter(({ operator }) => operator.includes(">"))
    .map(({ target }) => target?.value ?? "")
    .filter((path) => !/^(\/dev\/(null|stdout|stderr)|\d|-)$/.test(path));

const IDLE = new Set(["", ":", "true", "echo", "printf", "date", "sleep", "test", "[", "break", "continue"]);

/** Whether a command only prints, waits, tests or assigns. */
export const isIdle = (command: Syntax.Command): boolean =>
  IDLE.has(programOf(command)) && outputsOf(command).length === 0;

export const isExit = (node: Node): boolean => node.type === "Command" && programOf(node) === "exit";

export const trapsIn = (root: Node): Syntax.Command[] =>
  nodesIn(root, "Command").filter((one) => programOf(one) === "trap");

/** The handler of a trap, if its text can be edited in place: one word in one pair of quotes. */
export function handlerOf(node: Node): { pos: number; tree: Syntax.ParsedScript } | undefined {
  const word = node.type === "Command" && programOf(node) === "trap" ? node.args[0] : undefined;
  const text = word && /^'([^']*)'$|^"([^"\\`]*)"$/.exec(word.text)?.[0].slice(1, -1);
  const tree = text ? parse(text) : undefined;
  return word && tree && !tree.errors?.length ? { pos: word.pos + 1, tree } : undefined;
}

export const PROCESS_TOOLS = new Set(["pgrep", "pidof", "ps"]);
const FILTERS = new Set(["grep", "awk", "head", "cut", "tr", "wc"]);

/** The commands under a node that list processes, or sift such a list. On a file, `awk` or `grep` may be the work. */
export function processLookupsIn(root: Node): Set<Syntax.Command> {
  const lists = (node?: Node) => node?.type === "Command" && PROCESS_TOOLS.has(programOf(node));
  const filters = nodesIn(root, "Pipeline")
    .flatMap(({ commands }) => (lists(commands[0]) ? commands : []))
    .filter((one): one is Syntax.Command => one.type === "Command" && FILTERS.has(programOf(one)));
  return new Set([...nodesIn(root, "Command").filter(lists), ...filters].filter((one) => outputsOf(one).length === 0));
}

export interface Edit {
  readonly pos: number;
  readonly end: number;
  readonly text: string;
}

/** Cuts out a statement with the `;`, `&` or line break that ends it. If it had a line to itself, the line goes. */
export function cut(text: string, { pos, end }: Pick<Edit, "pos" | "end">): Edit {
  const after = /^[ \t]*(?:[;&](?![;&])[ \t]*)?(?:\\\r?\n[ \t]*)?/.exec(text.slice(end))?.[0] ?? "";
  const indent = /(?:^|\n)([ \t]*)$/.exec(text.slice(Math.max(0, pos - 200), pos))?.[1];
  const lineEnd = /^\r?\n/.exec(text.slice(end + after.length))?.[0];
  if (indent === undefined || lineEnd === undefined) return { pos, end: end + after.length, text: "" };
  return { pos: pos - indent.length, end: end + after.length + lineEnd.length, text: "" };
}

export function applyEdits(text: string, edits: readonly Edit[]): string {
  let [result, from] = ["", 0];
  for (const edit of edits.toSorted((a, b) => a.pos - b.pos)) {
    result += text.slice(from, Math.max(from, edit.pos)) + edit.text;
    from = Math.max(from, edit.end);
  }
  return result + text.slice(from);
}
