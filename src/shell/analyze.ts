import type { Behaviour, Invocation, Recognized } from "./behaviour.ts";
import { charge, COMMAND_BUDGET, Unreadable } from "./budget.ts";
import { runEntrypoint, runProgram } from "./command.ts";
import { startOf, type Setting } from "./context.ts";
import { HANG, isEndless, OK, UNSURE, type Flow } from "./flow.ts";
import { lastActsOf } from "./last-acts.ts";
import { newTrace, type Trace } from "./trace.ts";

/** What a command does, be it a program or `sh -c` with a script. "Never" means: unless it crashes or is signalled. */
export function analyzeCommand<R extends Recognized>(
  argv: readonly string[],
  setting: Setting<R>,
  limit = COMMAND_BUDGET,
): Behaviour<R> {
  if (limit <= 0) return unreadableBehaviour(argv, "is past the limit for one Pod", 0);
  const trace = newTrace(setting, limit);
  try {
    charge(trace, argv.length);
    // Every recognition in the result came from `setting.programs`, so it has that type.
    return behaviourOf(
      (setting.toEntrypoint ? runEntrypoint : runProgram)(argv, startOf(trace)),
      trace,
    ) as Behaviour<R>;
  } catch (error) {
    // The parser recurses, so a script can be too deep for the stack before it is too deep for us.
    if (!(error instanceof Unreadable || error instanceof RangeError)) throw error;
    return unreadableBehaviour(argv, error instanceof Unreadable ? error.message : "is nested too deeply", trace.spent);
  }
}

function behaviourOf(flow: Flow, trace: Trace): Behaviour {
  const { invocations, files, variables, longestSleep, waits } = trace;
  const served: Recognized[] = [];
  for (const { activity, recognition } of invocations)
    if (activity === "serve" && recognition) served.push(recognition);
  return {
    ending: endingOf(flow, trace, served.length > 0),
    canSucceed: (flow & OK) !== 0,
    endless: flow & HANG ? trace.endless : undefined,
    endlessAt: flow & HANG ? trace.endlessAt : undefined,
    invocations,
    served,
    files,
    lastActs: trace.visit && lastActsOf(trace),
    longestSleep,
    waits,
    variables,
    cost: trace.spent,
  };
}

function endingOf(flow: Flow, trace: Trace, serves: boolean): Behaviour["ending"] {
  if (trace.isOtherDialect) return "unknown";
  if (!isEndless(flow)) return flow & (HANG | UNSURE) ? "unknown" : "ends";
  const runsFrom = (first: number, test: (invocation: Invocation) => boolean) =>
    trace.invocations.some(
      (one, index) => index >= first && one.activity === "unknown-program" && !one.atShutdown && test(one),
    );
  const mayEnd =
    trace.interruptible ||
    runsFrom(0, maySignal) ||
    // A program that runs beside a job or a server may be what stops it: `mysqld & …; mysqladmin shutdown; wait`.
    ((trace.awaitsJob || serves) && runsFrom(trace.beforeJobs, isProgram)) ||
    // A script with something to do after its sleep expects to wake up.
    runsFrom(trace.beforeLongSleep, () => true);
  return mayEnd ? "unknown" : "never";
}

/** A redirection is recorded as a program too, but only a redirection to a socket can tell a server to stop. */
const isProgram = ({ argv: [name = "", path = ""] }: Invocation) => !name.includes(">") || path.startsWith("/dev/");

const SIGNALLING = /\b(p?kill|killall5?|killpg|fuser|halt|poweroff)\b|\$\{?(\$|!(?!\w)|PPID\b|BASHPID\b)/;

/** Whether a program names a way to send a signal, or is given the id of one of the script's own processes. */
const maySignal = (one: Invocation) =>
  isProgram(one) && (one.argv.some((word) => SIGNALLING.test(word)) || SIGNALLING.test(one.input ?? ""));

const unreadableBehaviour = (argv: readonly string[], unreadable: string, cost: number): Behaviour<never> => ({
  ending: "unknown",
  canSucceed: true,
  invocations: [{ argv, activity: "unknown-program", background: false, bounded: false }],
  served: [],
  files: [],
  variables: new Map(),
  unreadable,
  cost,
});
