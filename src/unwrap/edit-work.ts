// Takes the lines that stop a helper out of another container's script. Each of them succeeded, so `true` can stand
// in for any. It is left out where nothing could tell the difference.
import { parse } from "unbash";
import type * as Syntax from "unbash";
import {
  applyEdits,
  cut,
  handlerOf,
  isExit,
  isIdle,
  nodesIn,
  programOf,
  trapsIn,
  Unproven,
  wordsOf,
} from "./script.ts";
import type { Edit, Node, Script } from "./script.ts";
import { helpersOf, partition, type StopLine, type StopReader } from "./stop-lines.ts";
import { wholeStop } from "./whole-stop.ts";

export interface EditedWork {
  readonly text: string;
  readonly removed: readonly StopLine[];
  /** A line took the place of the work's exit status with its own, and a `true` still does. */
  readonly hidesFailure: boolean;
}

interface Editor {
  readonly script: Script;
  readonly reader: StopReader;
  readonly functions: ReadonlyMap<string, Syntax.Function>;
  /** Where the text that is being edited starts in the script. A trap's handler is parsed on its own. */
  readonly offset: number;
  readonly result: { readonly edits: Edit[]; readonly removed: StopLine[]; hidesFailure: boolean };
}

interface Place {
  /** No work follows, which might count on the helper having stopped: a dump that it writes, a port that it frees. */
  readonly atEnd: boolean;
  /** The status of what stands here is the container's. */
  readonly isLast: boolean;
}

const IN_HANDLER: Place = { atEnd: true, isLast: false };
const WORK_FOLLOWS = "the work goes on after stopping it, and may count on that";

export function withoutStops(script: Script, reader: StopReader): EditedWork {
  const functions = new Map(nodesIn(script.tree, "Function").map((one) => [one.name.value, one]));
  const result: Editor["result"] = { edits: [], removed: [], hidesFailure: false };
  editList(script.tree, { atEnd: true, isLast: true }, { script, reader, functions, offset: 0, result });
  const text = applyEdits(script.text, result.edits);
  const fault = result.removed.length > 0 ? faultOf(script, text) : undefined;
  if (fault) throw new Unproven(helpersOf(result.removed), fault);
  return { ...result, text };
}

/** How the rest of a script would miss what was taken out. */
function faultOf({ text, tree }: Script, edited: string): string | undefined {
  const after = parse(edited);
  if (after.errors?.length) return "the script would not parse without it";
  const signals = trapsIn(tree)
    .flatMap((trap) => wordsOf(trap).slice(1))
    .map((name) => name.replace(/^SIG/i, "").replace(/^0$/, "EXIT").toUpperCase());
  if (trapsIn(after).length < trapsIn(tree).length && new Set(signals).size < signals.length)
    return "its trap replaces another, or is replaced";
  const kept = new Set(nodesIn(after, "Assignment").map(({ pos, end }) => edited.slice(pos, end)));
  const used = new Set(edited.match(/(?<=\$\{?)\w+/g));
  return nodesIn(tree, "Assignment").some(({ name, pos, end }) => used.has(name) && !kept.has(text.slice(pos, end)))
    ? "the script uses a variable that the workaround sets"
    : undefined;
}

function replace({ pos, end }: Pick<Edit, "pos" | "end">, text: string, { result, offset }: Editor): void {
  result.edits.push({ pos: pos + offset, end: end + offset, text });
}

/** The helpers that a node stops, by itself or in a function that it calls. */
function stoppedIn(node: Node, { reader, functions }: Editor): string[] {
  const handlers = trapsIn(node).flatMap((trap) => handlerOf(trap)?.tree ?? []);
  const calls = [node, ...handlers].flatMap((one) => nodesIn(one, "Command").map(programOf));
  const called = [...new Set(calls)].flatMap((name) => functions.get(name) ?? []);
  return [node, ...handlers, ...called].flatMap((one) => helpersOf(partition(one, reader).stops));
}

/** For each of some commands in a row, whether no work comes after it. */
function endsAfter(nodes: readonly Node[], atEnd: boolean, { reader }: Editor): boolean[] {
  let ends = atEnd;
  const backwards = nodes.toReversed().map((node) => {
    const endsHere = ends;
    const waits = nodesIn(node, "While").length > 0;
    const isNoWork =
      !waits && partition(node, reader).others.every((one) => isIdle(one) || isExit(one) || programOf(one) === "set");
    ends = (ends || isExit(node)) && (isNoWork || wholeStop(node, reader) !== undefined);
    return endsHere;
  });
  return backwards.reverse();
}

const isTrap = (node: Node) => node.type === "Command" && programOf(node) === "trap";

/** Whether a node goes as a whole. If it does not, the stops inside it are taken out. */
function goes(node: Node, place: Place, editor: Editor): boolean {
  const stops = wholeStop(node, editor.reader);
  if (!stops) editInside(node, place, editor);
  else if (place.atEnd || isTrap(node)) editor.result.removed.push(...stops);
  else throw new Unproven(helpersOf(stops), WORK_FOLLOWS);
  return stops !== undefined;
}

const ALWAYS_SUCCEEDS = new Set([":", "true", "echo", "date", "sleep", "trap"]);

/** Whether `$?` is 0 if the script gets past this statement of a list. */
function leavesZero(node: Node, list: Node, { script }: Editor): boolean {
  const isPlain = node.type === "Command" || (node.type === "Pipeline" && node.prefixes.length === 0);
  if (isPlain && list === script.tree && node.pos >= script.errexitFrom) return true;
  if (node.type !== "Command") return false;
  return node.name ? ALWAYS_SUCCEEDS.has(programOf(node)) : nodesIn(node, "Command").length === 1;
}

/** An `exit` or `return` with no number passes `$?` on. */
const READS_STATUS = /\$\{?\?|PIPESTATUS|\b(exit|return)[ \t]*($|[;&|)}#\n])/;

function readsStatus(node: Node, { script, functions, offset }: Editor): boolean {
  return (
    READS_STATUS.test(script.text.slice(node.pos + offset, node.end + offset)) ||
    nodesIn(node, "Command").some((one) => functions.has(programOf(one)))
  );
}

function editList(list: Syntax.CompoundList | Syntax.ParsedScript, place: Place, editor: Editor): void {
  const nodes = list.commands.map(({ command }) => command);
  const ends = endsAfter(nodes, place.atEnd, editor);
  const isGone = nodes.map((node, index) =>
    goes(node, { atEnd: ends[index] === true, isLast: place.isLast && index === nodes.length - 1 }, editor),
  );
  let before: Node | undefined;
  list.commands.forEach((statement, index) => {
    const next = nodes[index + 1];
    if (!isGone[index]) {
      before = statement.command;
    } else if (
      (before && leavesZero(before, list, editor)) ||
      (next && (isGone[index + 1] || !readsStatus(next, editor)))
    ) {
      const { offset, script, result } = editor;
      result.edits.push(cut(script.text, { pos: statement.pos + offset, end: statement.end + offset }));
    } else {
      replace(statement.command, "true", editor);
      editor.result.hidesFailure ||= before !== undefined && (next ? isExit(next) : place.isLast);
    }
  });
}

function editChain({ commands, operators }: Syntax.AndOr, { atEnd, isLast }: Place, editor: Editor): void {
  // An `exit` in a chain may be skipped, so it does not make the end.
  const ends = endsAfter(commands, true, editor);
  const isGone = commands.map((node, index) =>
    goes(node, { atEnd: ends[index] === true && (atEnd || endsWithExit(node)), isLast: false }, editor),
  );
  commands.forEach((node, index) => {
    if (!isGone[index]) return;
    const [before, operator] = [commands[index - 1], operators[index - 1]];
    // Under `set -e`, only the failure of a chain's last command ends the script, so no other may become the last.
    const holdsLastPlace = editor.script.errexit && index === operators.length && !isLast;
    if (before && operator === "&&" && !holdsLastPlace) replace({ pos: before.end, end: node.end }, "", editor);
    else replace(node, "true", editor);
    editor.result.hidesFailure ||= operator === "||" && isLast;
  });
}

const endsWithExit = (node: Node) =>
  node.type === "BraceGroup" && node.body.commands.some(({ command }) => isExit(command));

/** The lists in a node that run once at most, and the conditions that choose among them. */
function branchesOf(node: Node): { bodies: Syntax.CompoundList[]; conditions: Node[] } | undefined {
  if (node.type === "BraceGroup" || node.type === "Subshell") return { bodies: [node.body], conditions: [] };
  if (node.type === "Case") return { bodies: node.items.map(({ body }) => body), conditions: [node.word] };
  if (node.type !== "If") return undefined;
  const branches = [node, ...node.elif];
  return {
    bodies: [...branches.map(({ then }) => then), ...(node.else ? [node.else] : [])],
    conditions: branches.map(({ clause }) => clause),
  };
}

function editInside(node: Node, place: Place, editor: Editor): void {
  const helpers = stoppedIn(node, editor);
  if (helpers.length === 0) return;
  const [handler, branches] = [handlerOf(node), branchesOf(node)];
  const isCall = node.type === "Command" && editor.functions.has(programOf(node));
  // A subshell's `exit` and its traps do not end the script.
  if ((isCall || node.type === "Subshell") && !place.atEnd) throw new Unproven(helpers, WORK_FOLLOWS);

  if (node.type === "If" && node.else && place.isLast && wholeStop(node.else, editor.reader))
    editor.result.hidesFailure = true;

  if (handler) editList(handler.tree, IN_HANDLER, { ...editor, offset: editor.offset + handler.pos });
  else if (node.type === "AndOr") editChain(node, place, editor);
  else if (node.type === "Function" && node.body.type === "BraceGroup") editList(node.body.body, IN_HANDLER, editor);
  else if (branches?.conditions.every((one) => stoppedIn(one, editor).length === 0))
    for (const body of branches.bodies) editList(body, place, editor);
  else if (!isCall) throw new Unproven(helpers, "the line that stops it is part of a loop, a pipeline or a condition");
}
