// Walks a script's syntax tree and finds its flow. Code that cannot be reached is walked too, since a server that is
// stopped from outside lets the lines after it run.
import { parse } from "unbash";
import type * as Syntax from "unbash";
import { baseName } from "../../workload/image.ts";
import { BUILTINS } from "./builtins.ts";
import { testExpression } from "./conditions.ts";
import * as flows from "./flow.ts";
import { DONE, EXIT_FAIL, FAIL, HANG, OK, UNKNOWN, UNSURE, type Flow } from "./flow.ts";
import { drainsInput, effectOf, seconds } from "./programs.ts";
import * as state from "./state.ts";
import { inSubshell, maybe, noteId, Unreadable, type Place } from "./state.ts";
import { expansionsIn, isDynamic } from "./words.ts";
import { isShell, unwrap } from "./wrappers.ts";

type Node = Syntax.Statement["command"] | Syntax.CompoundList | Syntax.ParsedScript;

/** The flow of a program that is started with these words. */
export function runProgram(words: readonly string[], outer: Place): Flow {
  const { argv, limit } = unwrap(words);
  const place = limit === undefined ? outer : { ...outer, bounded: true };
  const flow = runShell(argv, place) ?? runPlain(argv, place);
  if (limit === undefined) return flow;
  return seconds(limit) > 0 && seconds(limit) < Infinity ? DONE : UNKNOWN;
}

function runPlain(argv: readonly string[], place: Place): Flow {
  const { flow, activity, endless, recognition } = effectOf(argv, place);
  const { trace, background, bounded } = place;
  trace.invocations.push({ argv, activity, recognition, background, bounded });
  if (!bounded) trace.endless ??= endless;
  return place.endlessInput && drainsInput(argv) ? HANG : flow;
}

function runShell([program = "", ...args]: readonly string[], place: Place): Flow | undefined {
  if (!isShell(program)) return undefined;
  const shell = state.newShell(baseName(program) === "bash");
  const end = state.setOptions(shell, args, true);
  const flags = args
    .slice(0, end)
    .filter((flag) => /^-[a-zA-Z]+$/.test(flag))
    .join("");
  const script = args[end];
  if (script === undefined || !flags.includes("c") || flags.includes("n")) return undefined;
  const fresh = { shell, loops: 0, ownLoops: 0, inFunction: false, conditional: false, tested: false };
  return flows.afterShell(runText(script, { ...place, ...fresh }));
}

function runText(script: string, place: Place): Flow {
  place.trace.parsed += script.length;
  if (place.trace.parsed > state.MAX_SCRIPT_LENGTH) throw new Unreadable("is too long");
  return run(parse(script), place);
}

function run(node: Node, outer: Place): Flow {
  if (outer.depth >= state.MAX_DEPTH) throw new Unreadable("is nested too deeply");
  if (++outer.trace.steps > state.MAX_STEPS) throw new Unreadable("has too many steps");
  const place = { ...outer, depth: outer.depth + 1 };
  switch (node.type) {
    case "Script":
      if (node.errors?.length) throw new Unreadable("does not parse");
      return runList(node.commands, place);
    case "CompoundList":
      return runList(node.commands, place);
    case "BraceGroup":
      return run(node.body, place);
    case "Subshell":
      return checked(runInSubshell(node.body, place), place);
    case "Redirected":
      return runRedirected(node.redirects, place, (inner) => run(node.command, inner));
    case "Command":
      return checked(runCommand(node, place), place);
    case "Pipeline":
      return runPipeline(node, place);
    case "AndOr":
      return runAndOr(node, place);
    case "If":
      return runIf([node, ...node.elif], node.else, place);
    case "Case":
      return runCase(node, place);
    case "While":
      return runLoop(node.body, place, (inner) => {
        const flow = runTested(node.clause, inner);
        return node.kind === "until" ? flows.negate(flow) : flow;
      });
    case "ArithmeticFor":
      return runLoop(node.body, place, () => arithmetic(node.test, place));
    case "For":
      return runFor(node, place);
    case "TestCommand":
      return checked(
        expand([node.expression], place) | bashOnly(testExpression(node.expression, place.trace), place),
        place,
      );
    case "ArithmeticCommand":
      return checked(node.expression ? arithmetic(node.expression, place) : DONE, place);
    case "Function":
      if (place.conditional) throw new Unreadable("defines a function under a condition");
      place.trace.steps += place.shell.functions.size;
      place.shell.functions = new Map(place.shell.functions).set(node.name.value, node);
      return OK;
    case "Select":
    case "Coproc":
      throw new Unreadable(`uses ${node.type.toLowerCase()}`);
  }
}

/** Under `set -e` a failure ends the shell. */
const checked = (flow: Flow, { shell, tested }: Place): Flow =>
  flow & FAIL && shell.errexit && !tested ? flow | EXIT_FAIL : flow;

const runTested = (node: Node, place: Place): Flow => flows.tested(run(node, { ...place, tested: true }));

const runInSubshell = (node: Node, place: Place): Flow => flows.afterShell(run(node, inSubshell(place)));

/** A probe that uses `[[` was written for a shell that has it. Whether a script ends must not rest on that. */
const bashOnly = (value: boolean | undefined, { shell, trace }: Place): Flow =>
  shell.bash || trace.filesExist !== undefined ? flows.fromBoolean(value) : DONE;

function arithmetic(expression: Syntax.ArithmeticExpression | undefined, place: Place): Flow {
  const always = !expression || (expression.type === "ArithmeticWord" && expression.value === "1");
  return always ? bashOnly(true, place) : expand([expression], place) | DONE;
}

function runList(statements: readonly Syntax.Statement[], place: Place): Flow {
  let flow = OK;
  for (const { command, background } of statements) {
    flow = flows.andThen(flow, DONE, background ? startJob(command, place) : run(command, place));
  }
  return flow;
}

function startJob(node: Node, place: Place): Flow {
  const endless = flows.isEndless(runInSubshell(node, { ...place, background: true, endlessInput: false }));
  place.shell.startedJobs = true;
  place.shell.endlessJob ||= endless;
  noteId(place.shell, "!", endless);
  return OK;
}

function runAndOr({ commands, operators }: Syntax.AndOr, place: Place): Flow {
  let flow = 0;
  commands.forEach((command, index) => {
    const inner = index < operators.length ? { ...place, tested: true } : place;
    if (index === 0) flow = run(command, inner);
    else {
      const next = maybe(inner, (branch) => run(command, branch));
      flow =
        operators[index - 1] === "&&" ? flows.andThen(flow, OK, next) : flows.andThen(flows.tested(flow), FAIL, next);
    }
  });
  return flow;
}

function runIf(branches: readonly (Syntax.If | Syntax.Elif)[], otherwise: Node | undefined, place: Place): Flow {
  let flow = 0;
  let reached = true;
  for (const { clause, then } of branches) {
    const condition = maybe(place, (inner) => runTested(clause, inner));
    const body = maybe(place, (inner) => run(then, inner));
    if (reached) flow |= flows.andThen(condition & ~FAIL, OK, body);
    reached &&= (condition & FAIL) !== 0;
  }
  const rest = otherwise ? maybe(place, (inner) => run(otherwise, inner)) : OK;
  return reached ? flow | rest : flow;
}

function runCase({ word, items }: Syntax.Case, place: Place): Flow {
  const exhaustive = items.some(({ pattern }) => pattern.some(({ text }) => text === "*"));
  const start = expand([word, ...items.flatMap(({ pattern }) => pattern)], place) | (exhaustive ? 0 : OK);
  return items.reduce((flow, { body }) => flow | maybe(place, (inner) => run(body, inner)), start);
}

function runFor({ name, wordlist = [], body }: Syntax.For, place: Place): Flow {
  noteId(place.shell, name.value, false);
  return expand(wordlist, place) | runLoop(body, place);
}

/** A loop with no `condition` goes through a list, so it ends. */
function runLoop(body: Node, outer: Place, condition?: (place: Place) => Flow): Flow {
  if (outer.loops >= flows.MAX_LOOP_DEPTH) throw new Unreadable("is nested too deeply");
  const { shell } = outer;
  const options = () => String([shell.errexit, shell.nounset, shell.pipefail]);
  const before = options();
  const [test, inside] = maybe({ ...outer, loops: outer.loops + 1, ownLoops: outer.ownLoops + 1 }, (place) => [
    condition?.(place) ?? DONE,
    run(body, place),
  ]);
  // An option that the first round switched on holds for the whole of the second.
  if (options() !== before) return runLoop(body, outer, condition);

  const round = flows.andThen(test & ~FAIL, OK, inside);
  const flow = flows.outOfLoop(round) | (test & FAIL ? OK | (round & FAIL) : 0);
  if (!condition || !(round & (DONE | flows.CONTINUE))) return flow;
  if (!flows.isEndless(flow | HANG))
    return flow | UNSURE | (flows.isEndless((flow & ~EXIT_FAIL) | HANG) ? endlessLoop(outer) : 0);
  return flow | endlessLoop(outer);
}

function endlessLoop({ trace, bounded }: Place): Flow {
  if (!bounded) trace.endless ??= "a loop with no way out";
  return HANG;
}

function runPipeline({ prefixes, commands }: Syntax.Pipeline, outer: Place): Flow {
  const negations = prefixes.filter(({ type }) => type === "Negation").length;
  const place = negations > 0 ? { ...outer, tested: true } : outer;
  const [only] = commands;
  const flow = only && commands.length === 1 ? run(only, place) : checked(runStages(commands, place), place);
  return negations % 2 === 1 ? flows.negate(flows.tested(flow)) : flow;
}

/** The last stage decides: if it can end, the stages before it may die of a broken pipe. */
function runStages(stages: readonly Node[], place: Place): Flow {
  let last = OK;
  let earlier = 0;
  let { endlessInput } = place;
  for (const stage of stages) {
    earlier |= last;
    last = runInSubshell(stage, { ...place, endlessInput });
    endlessInput = flows.isEndless(last);
  }
  if (flows.isEndless(last)) return last | (earlier & flows.CRASH);
  return last | (earlier & (HANG | UNSURE) ? UNSURE : 0) | (place.shell.pipefail ? flows.tested(earlier) & FAIL : 0);
}

/** Runs the substitutions in some words. `FAIL` in the result is their status, and matters only to an assignment. */
function expandWithStatus(nodes: readonly Syntax.SyntaxNode[], place: Place): Flow {
  let flow = 0;
  for (const node of nodes) {
    if ("text" in node && !isDynamic(node.text) && !node.text.includes("(")) continue;
    const { scripts, usesVariables, fatal } = expansionsIn(node);
    if (fatal || (usesVariables && place.shell.nounset)) flow |= EXIT_FAIL;
    for (const script of scripts) {
      const inner = flows.tested(runInSubshell(script, { ...place, tested: false }));
      flow |= (inner & FAIL) | (inner & (HANG | UNSURE) ? UNSURE : 0);
    }
  }
  return flow;
}

const expand = (nodes: readonly Syntax.SyntaxNode[], place: Place): Flow => expandWithStatus(nodes, place) & ~FAIL;

const STREAM = /^(\/dev\/(null|stdout|stderr|fd\/\d)|\/proc\/(1|self)\/fd\/[12]|\d|-)$/;

function runRedirected(redirects: readonly Syntax.Redirection[], place: Place, body: (place: Place) => Flow): Flow {
  let flow = expand(redirects, place);
  let { endlessInput } = place;
  for (const redirect of redirects) {
    if (redirect.operator.startsWith("<")) endlessInput = false;
    // To dash, `a &> b` is `a &` and then `> b`.
    if (redirect.operator.startsWith("&") && !place.shell.bash) flow |= OK;
    const path = redirect.type === "Redirect" ? redirect.target?.value : undefined;
    if (path === undefined || STREAM.test(path)) continue;
    const reads = redirect.operator.startsWith("<");
    place.trace.files.push({ path, use: reads ? "read" : "write" });
    if (!reads) place.trace.invocations.push({ ...pick(place), argv: [redirect.operator, path], activity: "chore" });
    flow |= place.shell.errexit || place.tested ? checked(FAIL, place) : flows.CRASH;
  }
  const inside = body(endlessInput === place.endlessInput ? place : { ...place, endlessInput });
  return inside | (inside & HANG ? flow : flows.tested(flow));
}

const pick = ({ background, bounded }: Place) => ({ background, bounded });

function runCommand({ name, prefix, args, redirects }: Syntax.Command, place: Place): Flow {
  const assignments = prefix.filter((item) => item.type === "Assignment");
  const expanded = expandWithStatus(name ? [...assignments, name, ...args] : assignments, place);
  const body = (inner: Place) => {
    if (!name) return assign(assignments, inner) | expanded;
    const words = args.map((arg) => (arg.type === "Word" ? arg.value : assignmentText(arg)));
    return runWords(name.value, words, inner) | (expanded & ~FAIL);
  };
  return redirects.length === 0 ? body(place) : runRedirected(redirects, place, body);
}

const assignedValue = ({ value }: Syntax.Assignment) => (value.type === "Word" ? value.value : "$(array)");
const assignmentText = (assignment: Syntax.Assignment) => `${assignment.name}=${assignedValue(assignment)}`;

function assign(assignments: readonly Syntax.Assignment[], { shell, trace }: Place): Flow {
  for (const assignment of assignments) {
    const value = assignedValue(assignment);
    noteId(shell, assignment.name, value === "$!" && !assignment.append && shell.endlessIds.has("!"));
    trace.variables.set(assignment.name, value);
  }
  return OK;
}

function runWords(name: string, args: readonly string[], place: Place): Flow {
  const defined = place.shell.functions.get(name);
  if (defined) {
    return flows.afterFunction(maybe({ ...place, ownLoops: 0, inFunction: true }, (inner) => run(defined.body, inner)));
  }
  const builtin = BUILTINS.get(name);
  if (builtin) return builtin(args, place);
  const [first = "", ...rest] = args;
  if (name === "command" && BUILTINS.has(first)) return runWords(first, rest, place) | DONE;
  if (name === "exec") return args.length === 0 ? OK : flows.replacesShell(runProgram(args, place));
  if (name === "trap") return runTrap(first === "--" ? rest : args, place);
  const flow = runProgram([name, ...args], place);
  if (name !== "eval" && name !== "." && name !== "source" && !isDynamic(baseName(name))) return flow;
  // Text that is not in the manifest runs in this very shell, and could leave it.
  place.trace.interruptible = true;
  return flow;
}

const OUTSIDE_SIGNAL = /^(SIG)?(TERM|INT|HUP|QUIT|KILL)$|^(1|2|3|9|15)$/i;

function runTrap([handler = "-", ...signals]: readonly string[], place: Place): Flow {
  if (handler === "-" || handler === "") return OK;
  const atExit = (signal: string) => /^(EXIT|0)$/i.test(signal);
  if (!signals.every((signal) => atExit(signal) || OUTSIDE_SIGNAL.test(signal))) place.trace.interruptible = true;
  const { endless } = place.trace;
  const flow = runText(handler, { ...inSubshell(place), onSignal: true });
  place.trace.endless = endless;
  return signals.some(atExit) && flow & (HANG | UNSURE) ? OK | UNSURE : OK;
}
