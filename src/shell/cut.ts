// Cuts statements that always succeed out of a script. `true` can stand in for any such statement, and is left out
// where nothing could tell the difference.
import { forEachChild } from "unbash";
import type * as Syntax from "unbash";
import type { Edit } from "../base/edits.ts";
import { handlerOf, nodesIn, programOf, type Node, type Script } from "./script.ts";

export interface Cuts {
  readonly edits: Edit[];
  /** A statement replaced the exit status of what ran before it with its own, and a `true` still does. */
  hidesFailure: boolean;
}

interface Cutting extends Cuts {
  readonly script: Script;
  readonly unwanted: ReadonlySet<Node>;
  readonly functions: ReadonlySet<string>;
}

/** Cuts out a statement with the `;`, `&` or line break that ends it. If it had a line to itself, the line goes. */
export function cutStatement(text: string, { pos, end }: Node): Edit {
  const after = /^[ \t]*(?:[;&](?![;&])[ \t]*)?(?:\\\r?\n[ \t]*)?/.exec(text.slice(end))?.[0] ?? "";
  const indent = /(?:^|\n)([ \t]*)$/.exec(text.slice(Math.max(0, pos - 200), pos))?.[1];
  const lineEnd = /^\r?\n/.exec(text.slice(end + after.length))?.[0];
  if (indent === undefined || lineEnd === undefined) return { start: pos, end: end + after.length, text: "" };
  return { start: pos - indent.length, end: end + after.length + lineEnd.length, text: "" };
}

export const replacing = ({ pos, end }: Pick<Node, "pos" | "end">, text: string): Edit => ({ start: pos, end, text });

/** @param unwanted statements of lists, and links of `&&` and `||` chains */
export function cutsOf(script: Script, unwanted: ReadonlySet<Node>): Cuts {
  const functions = new Set(nodesIn(script.tree, "Function").map(({ name }) => name.value));
  const cutting: Cutting = { script, unwanted, functions, edits: [], hidesFailure: false };
  cutInside(script.tree, true, cutting);
  return cutting;
}

/** @param isLast the status of this node is the script's */
function cutInside(node: Node, isLast: boolean, cutting: Cutting): void {
  if (cutting.unwanted.has(node)) return;
  const inner = handlerOf(node) ?? node;
  const endsScript = isLast && inner === node && node.type !== "Function";
  if (inner.type === "Script" || inner.type === "CompoundList") cutFromList(inner, endsScript, cutting);
  else if (inner.type === "AndOr") cutFromChain(inner, endsScript, cutting);
  else
    forEachChild(inner, (child) => {
      cutInside(child, endsScript, cutting);
    });
  if (node.type === "If" && endsScript && node.else?.commands.every(({ command }) => cutting.unwanted.has(command)))
    cutting.hidesFailure = true;
}

const SETS_ERREXIT = /\bset +(-\w+ +)*(-\w*e|-o +errexit)/;
const UNSETS_OPTION = /\bset +(-\w+ +)*\+/;
const ALWAYS_SUCCEEDS = new Set([":", "true", "echo", "date", "sleep", "trap"]);

/** Whether `set -e` is certainly on at a statement of the script's outermost list. */
function isUnderErrexit(node: Node, { text, tree, startsWithErrexit }: Script): boolean {
  const setsIt = ({ command, pos, end }: Syntax.Statement) =>
    pos <= node.pos && programOf(command) === "set" && SETS_ERREXIT.test(text.slice(pos, end));
  return !UNSETS_OPTION.test(text) && (startsWithErrexit || tree.commands.some(setsIt));
}

/** Whether `$?` is 0 if the script gets past this statement of a list. */
function leavesZero(node: Node, list: Node, { script }: Cutting): boolean {
  const isPlain = node.type === "Command" || (node.type === "Pipeline" && node.prefixes.length === 0);
  if (isPlain && list === script.tree && isUnderErrexit(node, script)) return true;
  if (node.type !== "Command") return false;
  return node.name ? ALWAYS_SUCCEEDS.has(programOf(node)) : nodesIn(node, "Command").length === 1;
}

/** An `exit` or `return` with no number passes `$?` on. */
const READS_STATUS = /\$\{?\?|PIPESTATUS|\b(exit|return)[ \t]*($|[;&|)}#\n])/;

const readsStatus = (node: Node, { script, functions }: Cutting): boolean =>
  READS_STATUS.test(script.text.slice(node.pos, node.end)) ||
  nodesIn(node, "Command").some((command) => functions.has(programOf(command)));

function cutFromList(list: Syntax.CompoundList | Syntax.ParsedScript, isLast: boolean, cutting: Cutting): void {
  const { script, unwanted, edits } = cutting;
  let before: Node | undefined;
  list.commands.forEach((statement, index) => {
    const [node, next] = [statement.command, list.commands[index + 1]?.command];
    if (!unwanted.has(node)) {
      cutInside(node, isLast && !next, cutting);
      before = node;
    } else if (
      (before && leavesZero(before, list, cutting)) ||
      (next && (unwanted.has(next) || !readsStatus(next, cutting)))
    ) {
      edits.push(cutStatement(script.text, statement));
    } else {
      edits.push(replacing(node, "true"));
      cutting.hidesFailure ||= before !== undefined && (next ? programOf(next) === "exit" : isLast);
    }
  });
}

function cutFromChain({ commands, operators }: Syntax.AndOr, isLast: boolean, cutting: Cutting): void {
  const { script, unwanted, edits } = cutting;
  commands.forEach((node, index) => {
    cutInside(node, false, cutting);
    if (!unwanted.has(node)) return;
    const [before, operator] = [commands[index - 1], operators[index - 1]];
    // Under `set -e`, only the failure of a chain's last command ends the script, so no other may become the last.
    const mayHaveErrexit = script.startsWithErrexit || SETS_ERREXIT.test(script.text);
    const holdsLastPlace = mayHaveErrexit && index === operators.length && !isLast;
    const isDropped = before && operator === "&&" && !holdsLastPlace;
    edits.push(isDropped ? { start: before.end, end: node.end, text: "" } : replacing(node, "true"));
    cutting.hidesFailure ||= operator === "||" && isLast;
  });
}
