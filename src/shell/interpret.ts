// Walks a script's syntax tree and finds its flow. Code that cannot be reached is walked too, since a server that is
// stopped from outside lets the lines after it run.
import { parse } from "unbash";
import type * as Syntax from "unbash";
import { charge, chargeParsing, MAX_DEPTH, STEP, Unreadable } from "./budget.ts";
import { runCommand } from "./command.ts";
import { testExpression } from "./conditions.ts";
import { asTested, copyOf, inSubshell, runSkippable, withLast, type Context } from "./context.ts";
import { expand } from "./expansion.ts";
import * as flows from "./flow.ts";
import { DONE, EXIT_FAIL, FAIL, HANG, OK, UNSURE, type Flow } from "./flow.ts";
import { certaintiesOf, noteJobId } from "./process-state.ts";
import { runRedirected, textPrintedSince } from "./redirection.ts";
import { locate, noteEndless, noteRole, type Visit } from "./trace.ts";

type Node = Syntax.Statement["command"] | Syntax.CompoundList | Syntax.ParsedScript;

export function runText(script: string, context: Context): Flow {
  // Starting the parser costs as much as a few commands.
  charge(context.trace, 4 * STEP);
  chargeParsing(context.trace, script);
  return run(parse(script), context);
}

export function run(node: Node, context: Context): Flow {
  const { trace } = context;
  if (++trace.depth > MAX_DEPTH) throw new Unreadable("is nested too deeply");
  charge(trace, STEP);
  const flow = trace.visit ? recordedFlowOf(node, context, trace.visit) : flowOf(node, context);
  trace.depth--;
  return flow;
}

function recordedFlowOf(node: Node, context: Context, parent: Pick<Visit, "events">): Flow {
  const visit: Visit = { node, events: [], flow: 0 };
  parent.events.push(visit);
  context.trace.visit = visit;
  visit.flow = flowOf(node, context);
  context.trace.visit = parent;
  return visit.flow;
}

function flowOf(node: Node, context: Context): Flow {
  switch (node.type) {
    case "Script":
      if (node.errors?.length) throw new Unreadable("does not parse");
      return runList(node.commands, context);
    case "CompoundList":
      return runList(node.commands, context);
    case "BraceGroup":
      return run(node.body, context);
    case "Subshell":
      return withErrexit(flows.afterShell(run(node.body, inSubshell(context))), context);
    case "Redirected":
      locate(node, context);
      return runRedirected(node.redirects, context, (inner) => run(node.command, inner));
    case "Command":
      return withErrexit(runCommand(node, context), context);
    case "Pipeline":
      return runPipeline(node, context);
    case "AndOr":
      return runAndOr(node, context);
    case "If":
      return runIf([node, ...node.elif], node.else, context);
    case "Case":
      return runCase(node, context);
    case "While":
      return runLoop(node, context, (inner) => {
        const flow = runCondition(node.clause, inner);
        return node.kind === "until" ? flows.negate(flow) : flow;
      });
    case "ArithmeticFor":
      return runLoop(node, context, () => arithmetic(node.test, context));
    case "For":
      return runFor(node, context);
    case "TestCommand":
      return withErrexit(
        expand(node.expression, context) | bashOnly(testExpression(node.expression, context), context),
        context,
      );
    case "ArithmeticCommand":
      return withErrexit(node.expression ? arithmetic(node.expression, context) : DONE, context);
    case "Function":
      if (context.conditional) throw new Unreadable("defines a function under a condition");
      charge(context.trace, context.shell.functions.size);
      context.shell.functions = new Map(context.shell.functions).set(node.name.value, node);
      return OK;
    case "Select":
    case "Coproc":
      throw new Unreadable(`uses ${node.type.toLowerCase()}`);
  }
}

/** Under `set -e` a failure ends the shell. */
export const withErrexit = (flow: Flow, { shell, tested }: Context): Flow =>
  flow & FAIL && shell.errexit && !tested ? flow | EXIT_FAIL : flow;

function runCondition(node: Node, context: Context): Flow {
  const flow = run(node, asTested(context));
  // Shells disagree on what `break` and `continue` do there.
  if (flow & flows.JUMPS) throw new Unreadable("leaves a loop from a condition");
  return flows.asCondition(flow);
}

/** A probe that uses `[[` was written for a shell that has it. But whether a script ends must not depend on `sh` knowing `[[`. */
const bashOnly = (value: boolean | undefined, { shell, trace }: Context): Flow =>
  shell.bash || trace.filesExist !== undefined ? flows.fromBoolean(value) : DONE;

function arithmetic(expression: Syntax.ArithmeticExpression | undefined, context: Context): Flow {
  const always = !expression || (expression.type === "ArithmeticWord" && expression.value === "1");
  return always ? bashOnly(true, context) : expand(expression, context) | DONE;
}

function runList(statements: readonly Syntax.Statement[], outer: Context): Flow {
  let flow = OK;
  const earlier = statements.length > 1 ? withLast(outer, false) : outer;
  for (const statement of statements) {
    const context = statement === statements[statements.length - 1] ? outer : earlier;
    // After a `return` that may have happened, the function's caller goes on without the rest.
    const next =
      flow & flows.RETURNS
        ? runSkippable(context, (inner) => runStatement(statement, inner))
        : runStatement(statement, context);
    flow = flows.andThen(flow, DONE, next);
  }
  return flow;
}

const runStatement = ({ command, background }: Syntax.Statement, context: Context): Flow =>
  background ? startJob(command, context) : run(command, context);

function startJob(node: Node, context: Context): Flow {
  const { trace, shell } = context;
  if (!context.atShutdown) trace.beforeJobs = Math.min(trace.beforeJobs, trace.invocations.length);
  const inner = inSubshell(context);
  inner.background = true;
  inner.input = "none";
  const endless = flows.isEndless(flows.afterShell(run(node, inner)));
  noteRole(context, "aside");
  shell.startedJobs = true;
  shell.endlessJob ||= endless;
  shell.finiteJob ||= !endless;
  noteJobId(shell, "!", endless);
  return OK;
}

function runAndOr({ commands, operators }: Syntax.AndOr, context: Context): Flow {
  let flow = 0;
  commands.forEach((command, index) => {
    const inner = index < operators.length ? asTested(context) : context;
    if (index === 0) flow = run(command, inner);
    else if (operators[index - 1] === "&&") flow = flows.andThen(flow, OK, runBranch(command, inner));
    else flow = flows.andThen(flows.asCondition(flow), FAIL, runBranch(command, inner));
  });
  return flow;
}

const runBranch = (node: Node, context: Context): Flow => runSkippable(context, (inner) => run(node, inner));

function runIf(branches: readonly (Syntax.If | Syntax.Elif)[], otherwise: Node | undefined, context: Context): Flow {
  let flow = 0;
  let reached = true;
  for (const { clause, then } of branches) {
    const condition = runSkippable(context, (inner) => runCondition(clause, inner));
    const body = runBranch(then, context);
    if (reached) flow |= flows.andThen(condition & ~FAIL, OK, body);
    reached &&= (condition & FAIL) !== 0;
  }
  const rest = otherwise ? runBranch(otherwise, context) : OK;
  return reached ? flow | rest : flow;
}

function runCase(node: Syntax.Case, context: Context): Flow {
  let flow = expand(node.word, context);
  for (const { pattern, body } of node.items) {
    for (const word of pattern) flow |= expand(word, context);
    flow |= runBranch(body, context);
  }
  return flows.isExhaustive(node) ? flow : flow | OK;
}

function runFor(loop: Syntax.For, context: Context): Flow {
  const { name, wordlist = [] } = loop;
  noteJobId(context.shell, name.value, false);
  return wordlist.reduce((flow, word) => flow | expand(word, context), 0) | runLoop(loop, context);
}

/** A loop with no `condition` goes through a list, so it ends. */
function runLoop(
  loop: Syntax.For | Syntax.While | Syntax.ArithmeticFor,
  outer: Context,
  condition?: (context: Context) => Flow,
): Flow {
  if (outer.loops >= flows.MAX_LOOP_DEPTH) throw new Unreadable("is nested too deeply");
  const { shell, trace } = outer;
  const before = certaintiesOf(shell);
  const [invocations, files] = [trace.invocations.length, trace.files.length];
  const inner = copyOf(outer);
  inner.last = false;
  inner.loops++;
  inner.localLoops++;
  let test = DONE;
  const inside = runSkippable(inner, (context) => {
    if (condition) test = condition(context);
    return run(loop.body, context);
  });
  // What the first round changed, such as by `set -e`, holds for the whole of the second.
  if (certaintiesOf(shell) !== before) {
    trace.invocations.length = invocations;
    trace.files.length = files;
    return runLoop(loop, outer, condition);
  }

  const round = flows.andThen(test & ~FAIL, OK, inside);
  const flow = flows.outOfLoop(round) | (test & FAIL ? OK | (round & FAIL) : 0);
  if (!condition || !(round & (DONE | flows.CONTINUE))) return flow;
  // A loop that only `set -e` can end is meant to be endless, so it gets HANG beside its EXIT_FAIL.
  if (!flows.isEndless((flow & ~EXIT_FAIL) | HANG)) return flow | UNSURE;
  locate(loop, outer);
  noteEndless(outer, "a loop with no way out");
  return flow | HANG;
}

function runPipeline(node: Syntax.Pipeline, context: Context): Flow {
  const { prefixes, commands } = node;
  const negations = prefixes.filter(({ type }) => type === "Negation").length;
  if (negations > 0) {
    const flow = runCondition({ ...node, prefixes: [] }, context);
    return negations % 2 === 1 ? flows.negate(flow) : flow;
  }
  const [only] = commands;
  return only && commands.length === 1 ? run(only, context) : withErrexit(runStages(commands, context), context);
}

/** The last stage decides: if it can end, the stages before it may die of a broken pipe. */
function runStages(stages: readonly Node[], context: Context): Flow {
  let last = OK;
  let earlier = 0;
  let { input } = context;
  const { trace } = context;
  let first = 0;
  for (const stage of stages) {
    earlier |= last;
    const inner = inSubshell(context);
    inner.input = input;
    if (stage !== stages[0]) inner.inputText = textPrintedSince(first, trace);
    first = trace.invocations.length;
    last = flows.afterShell(run(stage, inner));
    input = flows.isEndless(last) ? "endless" : "finite";
  }
  if (flows.isEndless(last)) return last | (earlier & flows.CRASH);
  return (
    last | (earlier & (HANG | UNSURE) ? UNSURE : 0) | (context.shell.pipefail ? flows.asCondition(earlier) & FAIL : 0)
  );
}
