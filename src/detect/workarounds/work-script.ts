// The statements with which the work's script stops its helpers, and whether the script ends the same without them.
import type * as Syntax from "unbash";
import { applyEdits } from "../../base/edits.ts";
import { quote } from "../../base/text.ts";
import type { Account } from "../../shell/budget.ts";
import { replacing } from "../../shell/cut.ts";
import { trialReader } from "../../shell/reader.ts";
import {
  handlerOf,
  isIdle,
  nodesIn,
  programOf,
  signalsOf,
  trapsIn,
  withHandlers,
  wordsOf,
} from "../../shell/script.ts";
import type { Node, Script } from "../../shell/script.ts";
import { isShell, unwrap } from "../../shell/wrappers.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import { MustStay } from "./must-stay.ts";
import { contains, stopLinesIn, stopReader } from "./stop-lines.ts";
import type { HelperToFree, StopLine, StopReader } from "./stop-lines.ts";
import { linesOfWholeStop } from "./whole-stop.ts";

export interface StopStatement {
  readonly node: Node;
  readonly lines: readonly StopLine[];
}

/** The webhook asks this too, and each stop is compared with the rest of the script. */
const MAX_STOP_LINES = 32;

interface Reading {
  readonly work: Process;
  readonly script: Script;
  readonly reader: StopReader;
  /** The names of the functions that hold a stop. */
  readonly stopFunctions: ReadonlySet<string>;
}

/** @throws MustStay unless each statement can be cut out with no effect on the rest of the script or on the Pod's result */
export function stopStatementsOf(
  work: Process,
  script: Script,
  helpers: readonly HelperToFree[],
  pod: Pod,
  trials: Account,
): StopStatement[] {
  const reader = stopReader(work, script.tree, helpers, pod, trials);
  if (withHandlers(script.tree).flatMap((part) => stopLinesIn(part, reader)).length > MAX_STOP_LINES)
    throw new MustStay(`${quote(work.container.name)} has more than ${MAX_STOP_LINES} lines that stop something`);
  const functions = nodesIn(script.tree, "Function").filter((node) => linesFor(node, reader).length > 0);
  const reading = { work, script, reader, stopFunctions: new Set(functions.map(({ name }) => name.value)) };
  const statements = statementsIn(script.tree, reading);
  if (statements.length === 0) return [];
  checkTraps(reading);
  checkNothingFollows(statements, reading);
  checkResult(statements, reading, trials);
  return statements;
}

/** The lines that stop one of the helpers, under a node or in the handlers of its traps. */
const linesFor = (node: Node, reader: StopReader) =>
  withHandlers(node).flatMap((part) => stopLinesIn(part, reader).filter(({ helpers }) => helpers.length > 0));

const stopCallsIn = (node: Node, { stopFunctions }: Reading) =>
  withHandlers(node).flatMap((part) => nodesIn(part, "Command").filter((call) => stopFunctions.has(programOf(call))));

const holdsStop = (node: Node, reading: Reading) =>
  linesFor(node, reading.reader).length + stopCallsIn(node, reading).length > 0;

/** The parts of a node that run once at most, and the conditions that choose among them. */
function branchesOf(node: Node): { bodies: Node[]; conditions?: Node[] } | undefined {
  const handler = handlerOf(node);
  if (handler) return { bodies: [handler] };
  if (node.type === "BraceGroup") return { bodies: [node.body] };
  if (node.type === "Function" && node.body.type === "BraceGroup") return { bodies: [node.body] };
  if (node.type === "Case") return { bodies: node.items.map(({ body }) => body), conditions: [node.word] };
  if (node.type !== "If") return undefined;
  const branches = [node, ...node.elif];
  return {
    bodies: [...branches.map(({ then }) => then), ...(node.else ? [node.else] : [])],
    conditions: branches.map(({ clause }) => clause),
  };
}

/** Such a trap also decides what the signal does to the shell, so only the stop in its handler can go. */
const catchesSignal = (node: Node) =>
  node.type === "Command" && programOf(node) === "trap" && signalsOf(node).some((signal) => signal !== "EXIT");

function statementsIn(node: Node, reading: Reading): StopStatement[] {
  if (!holdsStop(node, reading) || reading.stopFunctions.has(programOf(node))) return [];
  const wholeOrInside = (part: Node) => {
    const lines = catchesSignal(part) ? undefined : linesOfWholeStop(part, reading.reader);
    return lines ? { node: part, lines } : statementsIn(part, reading);
  };
  const name = quote(reading.work.container.name);
  if (node.type === "AndOr") return node.commands.flatMap(wholeOrInside);
  if (node.type === "Script" || node.type === "CompoundList") {
    if (node.commands.some(({ background, command }) => background && holdsStop(command, reading)))
      throw new MustStay(`${name} stops it from a background job, which may set a time limit`, USE_DEADLINE);
    return node.commands.flatMap(({ command }) => wholeOrInside(command));
  }
  const branches = branchesOf(node);
  const isIndirect = node.type === "Function" && stopCallsIn(node, reading).length > 0;
  if (!branches || isIndirect || branches.conditions?.some((condition) => holdsStop(condition, reading)))
    throw new MustStay(`the stop in ${name} is part of a loop, a pipeline, a subshell, a condition or a nested call`);
  return branches.bodies.flatMap((body) => statementsIn(body, reading));
}

export const USE_DEADLINE = "If it is a time limit, replace it with activeDeadlineSeconds, and run this again.";
const STOP_LAST = "If nothing needs the helper to be gone, make the stop the last step, and run this again.";
const STOP_ALWAYS =
  "Let the script exit with an error when the work fails, or stop the helper in a trap on EXIT, and run this again.";

/** After one of these the script is ending. After `ERR` it may go on without its helper. */
const ENDS_SCRIPT = /^(EXIT|TERM|INT|HUP|QUIT|1|2|3|15)$/;

function checkTraps(reading: Reading): void {
  const traps = trapsIn(reading.script.tree);
  const signals = traps.flatMap(signalsOf);
  const name = quote(reading.work.container.name);
  if (new Set(signals).size < signals.length) throw new MustStay(`a trap in ${name} replaces another`);
  if (traps.some((trap) => holdsStop(trap, reading) && !signalsOf(trap).every((signal) => ENDS_SCRIPT.test(signal))))
    throw new MustStay(`a trap in ${name} stops it while the script may go on`, STOP_LAST);
}

const ENDS_QUIETLY = new Set(["exit", "return", "set"]);
const FILE_TEST = /^-[a-mo-yA-Z]$/;

/** The commands, loops and tests under a node that may notice whether the helper has stopped. */
function stepsThatMayNotice(root: Node): Node[] {
  const mayNotice = (command: Syntax.Command) =>
    /^(test|\[)$/.test(programOf(command))
      ? wordsOf(command).some((word) => FILE_TEST.test(word))
      : !isIdle(command) && !ENDS_QUIETLY.has(programOf(command));
  return [
    ...nodesIn(root, "Command").filter(mayNotice),
    ...nodesIn(root, "While"),
    ...nodesIn(root, "TestUnary").filter(({ operator }) => FILE_TEST.test(operator)),
  ];
}

/** What runs after a stop may count on it: on a dump that the helper writes, or on a port that it frees. */
function checkNothingFollows(statements: readonly StopStatement[], reading: Reading): void {
  const { work, script, reader } = reading;
  const [traps, functions] = [trapsIn(script.tree), nodesIn(script.tree, "Function")];
  const name = quote(work.container.name);
  // A function or a trap does not run where it is written, so each is a block of its own.
  const blocks = [...withHandlers(script.tree), ...functions.map(({ body }) => body)].map((block) => {
    const elsewhere = [...nodesIn(block, "Function"), ...trapsIn(block)];
    const isHere = (node: Node) => !elsewhere.some((part) => contains(part, node));
    const [lines, calls] = [stopLinesIn(block, reader), stopCallsIn(block, reading)];
    const stops = [...lines.flatMap(({ node, helpers }) => (helpers.length > 0 ? node : [])), ...calls].filter(isHere);
    const harmless = [...statements, ...lines].map(({ node }) => node);
    const steps = stepsThatMayNotice(block).filter(
      (step) => isHere(step) && !calls.some((call) => call === step) && !harmless.some((part) => contains(part, step)),
    );
    return { block, stops, steps };
  });
  if (blocks.some(({ stops, steps }) => steps.some((step) => stops.some((stop) => stop.pos < step.pos))))
    throw new MustStay(`${name} goes on after the stop, and may count on it`, STOP_LAST);

  const stoppers = blocks.filter(
    ({ block, stops }) => stops.length > 0 && !functions.some(({ body }) => body === block),
  );
  const stepsOf = (root: Node) => blocks.find(({ block }) => block === root)?.steps ?? [];
  for (const trap of traps) {
    const handler = handlerOf(trap);
    const called = functions.filter(
      ({ name }) => handler && stopCallsIn(handler, reading).map(programOf).includes(name.value),
    );
    const works = !handler || [handler, ...called.map(({ body }) => body)].some((part) => stepsOf(part).length > 0);
    if (works && stoppers.some(({ block }) => block !== handler))
      throw new MustStay(`a trap in ${name} runs after the stop, and may count on it`, STOP_LAST);
  }
}

const NO_CATALOG = { recognizeProgram: () => undefined, recognizeImage: () => undefined };

/** How a script of a container ends, for a text that differs from the container's own. */
export const behaviourOfText = (
  text: string,
  { shell }: Script,
  { image, env }: Process,
  trials: Account,
  filesExist?: boolean,
) => trialReader(trials)([...shell, text], { programs: NO_CATALOG, image, env, filesExist, findLastActs: true });

/**
 * A script that exits 0 without stopping its helper hangs the Pod today, and would complete it afterwards. The
 * interpreter knows which files a script writes on every path to success, so here each stop is written as a `touch`.
 */
function checkResult(statements: readonly StopStatement[], reading: Reading, trials: Account): void {
  const { work, script, reader } = reading;
  const name = quote(work.container.name);
  const fileOf = ({ container }: Process) => `/${container.name.replace(/[^\w-]/g, "_")}/stopped`;
  const stoppedBy = (lines: readonly StopLine[]) =>
    lines.flatMap(({ means, helpers }) => (means === "lookup" ? [] : helpers));
  const touches = statements.map(({ node, lines }) => {
    const files = stoppedBy(lines).map(fileOf);
    const handler = handlerOf(node)?.commands;
    const range = handler ? { pos: handler[0]?.pos ?? 0, end: handler.at(-1)?.end ?? 0 } : node;
    return replacing(range, files.length > 0 ? `touch ${files.join(" ")}` : "true");
  });
  // A stop of something else is no work either, but it may fail.
  const otherStops = withHandlers(script.tree)
    .flatMap((part) => stopLinesIn(part, reader))
    .flatMap(({ node, helpers }) => (helpers.length === 0 ? replacing(node, "pgrep other") : []));
  const text = applyEdits(script.text, [...touches, ...otherStops]);

  const { command = [], args = [] } = work.container;
  // An unknown program that starts the shell may turn its failure into a success, so then every path counts.
  const mayHideFailure = work.behindEntrypoint || !isShell(unwrap([command, args].flat()).argv[0] ?? "");
  const written = behaviourOfText(mayHideFailure ? `(${text}\n) || true` : text, script, work, trials).lastActs ?? [];
  // Text that is not in the manifest may exit at any point, and then only a trap still runs.
  const runsHiddenText = nodesIn(script.tree, "Command").some((node) => /^(eval|source|\.)$/.test(programOf(node)));
  const hasExitTrap = trapsIn(script.tree).some((trap) => signalsOf(trap).includes("EXIT") && holdsStop(trap, reading));

  for (const helper of new Set(statements.flatMap(({ lines }) => lines.flatMap(({ helpers }) => helpers)))) {
    const helperName = quote(helper.container.name);
    if (!written.some(({ path }) => path === fileOf(helper)) || (runsHiddenText && !hasExitTrap))
      throw new MustStay(
        `${name} may exit 0 without stopping ${helperName}, so a Job that hangs today could complete`,
        STOP_ALWAYS,
      );
    // The helper's exit status may differ between two ways of stopping it, and so carry the work's result.
    const ways = statements
      .map(({ lines }) => lines.filter((line) => line.means !== "marker" && stoppedBy([line]).includes(helper)))
      .map((lines) => lines.map(({ node }) => script.text.slice(node.pos, node.end)).join())
      .filter((way) => way !== "");
    if (new Set(ways).size > 1) throw new MustStay(`${name} stops ${helperName} in more than one way`, STOP_ALWAYS);
  }
}
