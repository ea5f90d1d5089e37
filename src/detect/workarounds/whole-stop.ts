// Whether a statement is nothing but a workaround: lines that stop helpers, with their retries and messages. Such a
// statement does no work and depends on nothing but the helper, so it can go as a whole.
import type * as Syntax from "unbash";
import { handlerOf, isIdle, nodesIn, outputsOf, programOf, wordsOf, type Node } from "../../shell/script.ts";
import { isDynamic } from "../../shell/words.ts";
import { processLookupsIn, stopLinesIn, type StopLine, type StopReader } from "./stop-lines.ts";

interface Place {
  readonly reader: StopReader;
  /** A sleep before this position gives the helper time to send what it holds, and has to stay. */
  readonly firstStop: number;
  readonly inLoop?: boolean;
  /** This only runs to stop the helper, so what it prints is about that. */
  readonly isAboutHelper?: boolean;
}

const ABOUT_STOPPING = /kill|stop|terminat|shut|quit|signal|sidecar|proxy/i;

/** The stop lines of a statement that can go as a whole. */
export function linesOfWholeStop(node: Node, reader: StopReader): readonly StopLine[] | undefined {
  const root = handlerOf(node) ?? node;
  const lines = stopLinesIn(root, reader);
  if (lines.length === 0 || lines.some(({ helpers }) => helpers.length === 0)) return undefined;
  const firstStop = Math.min(...lines.map((line) => line.node.pos));
  return onlyStops(root, { reader, firstStop }) ? lines : undefined;
}

function onlyStops(node: Node | undefined, place: Place): boolean {
  if (!node || place.reader.stopAt(node)) return true;
  switch (node.type) {
    case "Script":
    case "CompoundList":
      return node.commands.every(({ command }) => onlyStops(command, place));
    case "BraceGroup":
    case "Subshell":
      return onlyStops(node.body, place);
    case "Redirected":
      return node.redirects.flatMap(outputsOf).length === 0 && onlyStops(node.command, place);
    case "Command":
      return belongsToStop(node, place);
    case "AndOr":
      return chainOnlyStops(node, place);
    case "If": {
      const inner = { ...place, isAboutHelper: true };
      const stops = ({ clause, then }: Syntax.If | Syntax.Elif) =>
        asksAboutHelper(clause, place) && onlyStops(then, inner);
      return [node, ...node.elif].every(stops) && onlyStops(node.else, inner);
    }
    case "While":
    case "For":
      return isRetryLoop(node, place) && onlyStops(node.body, { ...place, inLoop: true, isAboutHelper: true });
    default:
      return false;
  }
}

function belongsToStop(command: Syntax.Command, { firstStop, inLoop = false, isAboutHelper = false }: Place): boolean {
  if (!nodesIn(command, "Command").every(isIdle)) return false;
  const [program, text] = [programOf(command), wordsOf(command).join(" ")];
  // Any other message may be the work's result.
  if (program === "echo" || program === "printf")
    return isAboutHelper || (ABOUT_STOPPING.test(text) && !text.includes("$"));
  if (program === "sleep") return command.pos > firstStop;
  return program === "break" || program === "continue" ? inLoop : program === ":" || program === "true";
}

function chainOnlyStops({ commands: [first, ...rest], operators }: Syntax.AndOr, place: Place): boolean {
  if (!first || !asksAboutHelper(first, place)) return [first, ...rest].every((link) => onlyStops(link, place));
  const handlesFailure = (node: Node) =>
    nodesIn(node, "Command").every((command) => isIdle(command) || programOf(command) === "exit");
  const runsOnlyIfStopFails = place.reader.stopAt(first) && !operators.includes("&&");
  return rest.every((link) => onlyStops(link, place) || (runsOnlyIfStopFails && handlesFailure(link)));
}

/** Whether the rounds of a loop depend on nothing but the helper, or are a fixed list. */
function isRetryLoop(loop: Syntax.While | Syntax.For, place: Place): boolean {
  if (loop.type === "While") return asksAboutHelper(loop.clause, place);
  const isFixed = (word: Syntax.Word) =>
    !isDynamic(word.text) || /^\$\(seq[ \d]+\)$/.test(word.text) || processLookupsIn(word).size > 0;
  return loop.wordlist?.every((word) => isFixed(word) && !/[*?]/.test(word.text)) === true;
}

/** A condition that stops a helper, or asks whether it still runs. */
function asksAboutHelper(node: Node, place: Place): boolean {
  if (place.reader.stopAt(node) !== undefined || place.reader.findsHelper(node)) return true;
  if (node.type === "CompoundList") return node.commands.every(({ command }) => asksAboutHelper(command, place));
  return node.type === "Pipeline" && node.commands.every((stage) => asksAboutHelper(stage, place));
}
