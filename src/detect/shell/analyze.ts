import type { Environment } from "../environment.ts";
import type { Behaviour } from "./behaviour.ts";
import { HANG, isEndless, OK, UNSURE } from "./flow.ts";
import { runProgram } from "./interpret.ts";
import { newShell, Unreadable, type Place, type Trace } from "./state.ts";

/**
 * What a command does, be it a program or `sh -c` with a script. "Never" means: unless it crashes or is signalled.
 * @param filesExist to judge a probe, the answer to assume for every test for a file
 */
export function analyzeCommand(argv: readonly string[], env: Environment, filesExist?: boolean): Behaviour {
  const trace: Trace = {
    env,
    filesExist,
    invocations: [],
    files: [],
    variables: new Map(),
    endless: undefined,
    interruptible: false,
    steps: 0,
    parsed: 0,
  };
  try {
    const flow = runProgram(argv, start(trace));
    const { invocations, files, variables, interruptible } = trace;
    const certain = isEndless(flow) ? "never" : flow & (HANG | UNSURE) ? "unknown" : "ends";
    return {
      ending: interruptible && certain === "never" ? "unknown" : certain,
      canSucceed: (flow & OK) !== 0,
      endless: flow & HANG ? trace.endless : undefined,
      invocations,
      files,
      variables,
    };
  } catch (error) {
    // The parser recurses, so a script can be too deep for the stack before it is too deep for us.
    if (!(error instanceof Unreadable || error instanceof RangeError)) throw error;
    const unreadable = error instanceof Unreadable ? error.message : "is nested too deeply";
    const invocations = [{ argv, activity: "chore", background: false, bounded: false } as const];
    return { ending: "unknown", canSucceed: true, invocations, files: [], variables: new Map(), unreadable };
  }
}

const start = (trace: Trace): Place => ({
  trace,
  shell: newShell(false),
  depth: 0,
  loops: 0,
  ownLoops: 0,
  inFunction: false,
  conditional: false,
  tested: false,
  background: false,
  bounded: false,
  onSignal: false,
  endlessInput: false,
});
