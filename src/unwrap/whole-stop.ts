// Whether a statement is nothing but a workaround: lines that stop our helpers, with their tests, retries and messages.
// Such a statement succeeded, and did no work, so it can go as a whole.
import type * as Syntax from "unbash";
import { handlerOf, isExit, isIdle, nodesIn, outputsOf, PROCESS_TOOLS, programOf, wordsOf } from "./script.ts";
import type { Node } from "./script.ts";
import { partition, type StopLine, type StopReader } from "./stop-lines.ts";

interface Scope {
  readonly reader: StopReader;
  /** A sleep before this place gives the helper time to send what it holds, and has to stay. */
  readonly firstStop: number;
  readonly inLoop?: boolean;
  /** In a loop that may be waiting for the work, unless it asks about nothing but the helper. */
  readonly mayWait?: boolean;
  /** This only runs to stop the helper, so what it prints is about that. */
  readonly isAboutHelper?: boolean;
}

const ABOUT_STOPPING = /kill|stop|terminat|shut|quit|signal|sidecar|proxy/i;

/** The stop lines of a statement that can go as a whole. */
export function wholeStop(node: Node, reader: StopReader): readonly StopLine[] | undefined {
  const root = handlerOf(node)?.tree ?? node;
  const { stops } = partition(root, reader);
  if (stops.length === 0 || stops.some(({ helpers }) => helpers.length === 0)) return undefined;
  const firstStop = stops.reduce((first, stop) => Math.min(first, stop.node.pos), Infinity);
  return onlyStops(root, { reader, firstStop }) ? stops : undefined;
}

function onlyStops(node: Node | undefined, scope: Scope): boolean {
  if (!node || scope.reader.stopAt(node)) return true;
  switch (node.type) {
    case "Script":
    case "CompoundList":
      return node.commands.every(({ command }) => onlyStops(command, scope));
    case "BraceGroup":
    case "Subshell":
      return onlyStops(node.body, scope);
    case "Redirected":
      return node.redirects.flatMap(outputsOf).length === 0 && onlyStops(node.command, scope);
    case "Command":
      return goesWithStop(node, scope);
    case "AndOr":
      return chainOnlyStops(node, scope);
    case "If":
      return branchesOnlyStop(node, scope);
    case "While":
    case "For":
      return loopOnlyStops(node, scope);
    default:
      return false;
  }
}

function goesWithStop(command: Syntax.Command, { firstStop, inLoop = false, isAboutHelper = false }: Scope): boolean {
  if (!nodesIn(command, "Command").every(isIdle)) return false;
  const [program, text] = [programOf(command), wordsOf(command).join(" ")];
  // Any other message may be the work's result.
  if (program === "echo" || program === "printf")
    return isAboutHelper || (ABOUT_STOPPING.test(text) && !text.includes("$"));
  if (program === "sleep") return command.pos > firstStop;
  return program === "break" || program === "continue" ? inLoop : program === ":" || program === "true";
}

function chainOnlyStops({ commands: [first, ...rest], operators }: Syntax.AndOr, scope: Scope): boolean {
  if (!first || !asksAboutHelper(first, scope)) return [first, ...rest].every((one) => onlyStops(one, scope));
  const handlesFailure = (node: Node) => nodesIn(node, "Command").every((one) => isIdle(one) || isExit(one));
  const neverRuns = scope.reader.stopAt(first) && !operators.includes("&&");
  return rest.every((one) => onlyStops(one, scope) || (neverRuns && handlesFailure(one)));
}

function branchesOnlyStop(node: Syntax.If, scope: Scope): boolean {
  const branches = [node, ...node.elif];
  const isAboutHelper = branches.every(({ clause }) => asksAboutHelper(clause, scope));
  if (!isAboutHelper && (scope.mayWait || !branches.every(({ clause }) => onlyTests(clause)))) return false;
  const inner = isAboutHelper ? { ...scope, isAboutHelper } : scope;
  return branches.every(({ then }) => onlyStops(then, inner)) && onlyStops(node.else, inner);
}

function loopOnlyStops(node: Syntax.While | Syntax.For, scope: Scope): boolean {
  const programsIn = (part: Node) => nodesIn(part, "Command").map(programOf);
  const inBody = programsIn(node.body);
  const ends =
    node.type === "For"
      ? (node.wordlist ?? []).flatMap(programsIn).every((program) => program === "seq" || PROCESS_TOOLS.has(program))
      : asksAboutHelper(node.clause, scope) ||
        (/^(true|:)$/.test(programsIn(node.clause).join()) && inBody.includes("break"));
  const mayWait = node.type === "While" || inBody.includes("sleep");
  return ends && onlyStops(node.body, { ...scope, inLoop: true, mayWait, isAboutHelper: true });
}

/** A condition that stops a helper, or asks whether it still runs. */
function asksAboutHelper(node: Node, scope: Scope): boolean {
  if (scope.reader.stopAt(node) !== undefined || scope.reader.findsHelper(node)) return true;
  if (node.type === "CompoundList") return node.commands.every(({ command }) => asksAboutHelper(command, scope));
  return node.type === "Pipeline" && node.commands.every((one) => asksAboutHelper(one, scope));
}

const onlyTests = (clause: Node) =>
  outputsOf(clause).length === 0 &&
  nodesIn(clause, "Command").every((one) =>
    /^(test|\[|which|command -v)( |$)/.test(`${programOf(one)} ${wordsOf(one)[0] ?? ""}`),
  );
