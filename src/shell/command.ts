// One simple command: an assignment, a function, a builtin, a program, or another shell.
import type * as Syntax from "unbash";
import { baseName } from "../workload/image.ts";
import { charge, STEP } from "./budget.ts";
import { assignVariable, BUILTINS, knownWord } from "./builtins.ts";
import { copyOf, inSubshell, withLast, type Context } from "./context.ts";
import { expandWord } from "./expansion.ts";
import * as flows from "./flow.ts";
import { DONE, FAIL, HANG, OK, UNKNOWN, UNSURE, type Flow } from "./flow.ts";
import { run, runText } from "./interpret.ts";
import { newShell, noteJobId, setOptions, type Known } from "./process-state.ts";
import { drainsInput, effectOf, effectOfRecognition, type Effect } from "./programs.ts";
import { runRedirected } from "./redirection.ts";
import { seconds } from "./sleep.ts";
import { locate, noteEndless, noteEvent, noteInvocation, noteRole, noteVariable } from "./trace.ts";
import { isDynamic, valueOf } from "./words.ts";
import { dialectOf, isPortable, unwrap } from "./wrappers.ts";

export function runCommand(command: Syntax.Command, context: Context): Flow {
  const { name, prefix, suffix } = command;
  const { trace } = context;
  locate(command, context);
  const { location } = trace;
  const argv = name ? [valueOf(name)] : [];
  let expanded = name ? expandWord(name, context) : 0;
  let redirected = false;
  for (const item of prefix) {
    if (item.type === "Assignment") expanded |= expandWord(item, context);
    else redirected = true;
  }
  for (const item of suffix) {
    if (item.type === "Word" || item.type === "Assignment") {
      expanded |= expandWord(item, context);
      argv.push(item.type === "Word" ? valueOf(item) : assignmentText(item));
    } else redirected = true;
  }
  trace.location = location;
  if (!redirected) return runExpanded(command, argv, expanded, context);
  return runRedirected(command.redirects, context, (inner) => runExpanded(command, argv, expanded, inner));
}

/** @param expanded the flow of the substitutions in its words */
function runExpanded({ prefix }: Syntax.Command, argv: readonly string[], expanded: Flow, context: Context): Flow {
  for (const item of prefix) {
    if (item.type !== "Assignment") continue;
    const value = assignedValue(item);
    if (argv.length === 0 && !item.append && !item.index) assignVariable(context, item.name, value);
    else {
      noteVariable(context, item.name, value);
      noteJobId(context.shell, item.name, false);
    }
  }
  return argv.length === 0 ? OK | expanded : runWords(argv, context) | (expanded & ~FAIL);
}

const assignedValue = ({ value }: Syntax.Assignment) => (value.type === "Word" ? valueOf(value) : "$(array)");
const assignmentText = (assignment: Syntax.Assignment) => `${assignment.name}=${assignedValue(assignment)}`;

function runWords(argv: readonly string[], context: Context): Flow {
  const name = argv[0] ?? "";
  const defined = context.shell.functions.get(name);
  if (defined) return runFunction(defined, argv.slice(1), context);
  const builtin = BUILTINS.get(name);
  if (builtin) return builtin(argv.slice(1), context);
  if (name === "command" && BUILTINS.has(argv[1] ?? "")) return runWords(argv.slice(1), context) | DONE;
  if (name === "trap") return runTrap(argv.slice(argv[1] === "--" ? 2 : 1), context);
  if (name === "exec") {
    if (argv.length === 1) return OK;
    const flow = runProgram(argv.slice(1), withLast(context, context.last || context.shell.outermost));
    noteEvent(context, "exec");
    return flows.replacesShell(flow);
  }
  // Text that is not in the manifest runs in this very shell, and could leave it.
  if (name === "eval" || name === "." || name === "source" || isDynamic(baseName(name)))
    context.trace.interruptible = true;
  return runProgram(argv, context);
}

function runFunction({ body }: Syntax.Function, args: readonly string[], context: Context): Flow {
  const { shell } = context;
  const { positional } = shell;
  const known: Known[] = [];
  for (const arg of args.slice(0, 9)) {
    const value = knownWord(shell, arg);
    // Any other expansion may become no word or several, and so shift those after it.
    if (value !== "endless-job" && isDynamic(arg)) break;
    known.push(value ?? "set");
  }
  const inner = copyOf(context);
  inner.localLoops = 0;
  inner.locals = [];
  shell.positional = known;
  const flow = run(body, inner);
  noteRole(context, "call");
  shell.positional = positional;
  for (const name of inner.locals) {
    shell.assigned?.delete(name);
    noteJobId(shell, name, false);
  }
  return flows.afterFunction(flow);
}

const OUTSIDE_SIGNAL = /^(SIG)?(TERM|INT|HUP|QUIT|KILL)$|^(1|2|3|9|15)$/i;
const AT_EXIT = /^(EXIT|0)$/i;

function runTrap(args: readonly string[], context: Context): Flow {
  const { trace, shell } = context;
  // `trap EXIT` is `trap - EXIT`.
  const [handler = "-", ...signals] = args.length === 1 ? ["-", ...args] : args;
  const atExit = signals.some((signal) => AT_EXIT.test(signal));
  const fromInside = signals.some((signal) => !AT_EXIT.test(signal) && !OUTSIDE_SIGNAL.test(signal));
  const resets = handler === "-" || handler === "";
  if (resets && !atExit) return OK;
  if (fromInside && !resets) trace.interruptible = true;

  const inner = inSubshell(context);
  inner.scriptWord = undefined;
  // A subshell exits, and `timeout` sends its signal, while the container goes on.
  inner.atShutdown ||= !fromInside && !context.bounded && (shell.outermost || !atExit);
  const { endless, endlessAt } = trace;
  const flow = runText(resets ? "" : handler, inner);
  noteRole(context, atExit ? "exit-trap" : fromInside ? "error-trap" : "signal-trap");
  trace.endless = endless;
  trace.endlessAt = endlessAt;
  return atExit && flow & (HANG | UNSURE) ? OK | UNSURE : OK;
}

/** The flow of a program that is started with these words. */
export function runProgram(words: readonly string[], context: Context): Flow {
  const { argv, limit } = unwrap(words);
  const skipped = words.length - argv.length;
  for (let index = 0; index < skipped; index++) {
    const [, name, value] = /^(\w+)=(.*)/s.exec(words[index] ?? "") ?? [];
    if (name !== undefined) noteVariable(context, name, value ?? "");
  }
  if (limit === undefined) return runShell(argv, skipped, context) ?? runPlain(argv, context);
  const inner = copyOf(context);
  inner.bounded = true;
  if (runShell(argv, skipped, inner) === undefined) runPlain(argv, inner);
  else noteRole(context, "aside");
  return seconds(limit) > 0 && seconds(limit) < Infinity ? DONE : UNKNOWN;
}

export function runEntrypoint(args: readonly string[], context: Context): Flow {
  const { programs, image, env, ports } = context.trace;
  return record(args, effectOfRecognition(programs.recognizeImage(image, args, env, ports)), context);
}

const runPlain = (argv: readonly string[], context: Context): Flow => record(argv, effectOf(argv, context), context);

function record(argv: readonly string[], effect: Effect, context: Context): Flow {
  const { flow, activity, endless, recognition, onlyChangesFiles } = effect;
  noteInvocation(context, argv, activity, recognition);
  if (!onlyChangesFiles && (activity === "unknown-program" || activity === "serve")) noteEvent(context, "work");
  if (endless) noteEndless(context, endless);
  return context.input === "endless" && drainsInput(argv) ? HANG : flow;
}

/** @param skipped how many words of wrappers came before the shell */
function runShell(argv: readonly string[], skipped: number, context: Context): Flow | undefined {
  const dialect = dialectOf(argv[0] ?? "");
  if (!dialect) return undefined;
  const { trace } = context;
  const outermost = trace.depth === 0;
  const args = argv.slice(1);
  const shell = newShell(dialect === "bash", outermost);
  const end = setOptions(shell, args, true);
  const flags = args
    .slice(0, end)
    .filter((flag) => /^-[a-zA-Z]+$/.test(flag))
    .join("");
  const script = args[end];
  if (script === undefined || !flags.includes("c") || flags.includes("n")) return undefined;

  // Even a short script has a fixed cost: it is cached, and searched for quit calls and ports.
  charge(trace, 32 * STEP);
  const inner = copyOf(context);
  inner.shell = shell;
  inner.scriptWord = outermost ? skipped + 1 + end : undefined;
  inner.loops = inner.localLoops = 0;
  inner.locals = undefined;
  inner.conditional = inner.tested = false;
  // `env -i`, `sudo` or the outer script may have taken variables away.
  shell.unsets = context.shell.unsets || skipped > 0;
  const first = trace.invocations.length;
  const flow = runText(script, inner);
  noteRole(context, "shell");
  // In zsh or ksh, what looks like a program may be a builtin that steers the shell, such as `setopt`.
  if (dialect === "other")
    trace.isOtherDialect ||=
      !isPortable(script) || trace.invocations.slice(first).some(({ activity }) => activity === "unknown-program");
  return flows.afterShell(flow);
}
