// What the interpreter carries through a script.
import type { Environment } from "../workload/environment.ts";
import type { Image } from "../workload/image.ts";
import type { Programs, Recognized } from "./behaviour.ts";
import { forgetUncertainJobs, newShell, subshellOf, type Shell } from "./process-state.ts";
import type { Trace } from "./trace.ts";

/** What is known of the container that a command runs in, and what is asked about the command. */
export interface Setting<R extends Recognized = Recognized> {
  readonly programs: Programs<R>;
  readonly image: Image;
  readonly env: Environment;
  /** The words are the `args` of the image's own entrypoint. */
  readonly toEntrypoint?: boolean;
  /** The ports that the container declares. */
  readonly ports?: readonly number[];
  /** The container has a terminal, or a standard input that is never closed. */
  readonly inputOpen?: boolean;
  /** To judge a probe: the answer to assume for every test for a file. */
  readonly filesExist?: boolean;
  /** Few Pods need a behaviour's `lastActs`, so they are found only on request. */
  readonly findLastActs?: boolean;
}

interface Surroundings {
  trace: Trace;
  shell: Shell;
  /** The word of the container's command that holds this text. Missing for a script inside a script. */
  scriptWord: number | undefined;
  /** Loops around this command, and those of them inside the present function or subshell. */
  loops: number;
  localLoops: number;
  /** Inside a function, the variables that it has declared local. */
  locals: string[] | undefined;
  /** It may be skipped. */
  conditional: boolean;
  /** Its status is tested, so `set -e` does not apply. */
  tested: boolean;
  background: boolean;
  /** The container ends when this command does. */
  last: boolean;
  /** It runs under `timeout`. */
  bounded: boolean;
  /** It is in a trap that runs only once the container is ending anyway. */
  atShutdown: boolean;
  /** Standard input: none, the container's own that stays open, or a pipe or file that does or does not end. */
  input: "none" | "open" | "finite" | "endless";
  inputText: string | undefined;
}

/** What surrounds the command that the interpreter has reached. */
export type Context = Readonly<Surroundings>;

export const startOf = (trace: Trace): Context => ({
  trace,
  shell: newShell(false, false),
  scriptWord: undefined,
  loops: 0,
  localLoops: 0,
  locals: undefined,
  conditional: false,
  tested: false,
  background: false,
  last: true,
  bounded: false,
  atShutdown: false,
  input: trace.inputOpen ? "open" : "none",
  inputText: undefined,
});

/** A copy for the caller to change. Spreading an object that was itself spread is many times slower in V8. */
export const copyOf = (context: Context): Surroundings => ({
  trace: context.trace,
  shell: context.shell,
  scriptWord: context.scriptWord,
  loops: context.loops,
  localLoops: context.localLoops,
  locals: context.locals,
  conditional: context.conditional,
  tested: context.tested,
  background: context.background,
  last: context.last,
  bounded: context.bounded,
  atShutdown: context.atShutdown,
  input: context.input,
  inputText: context.inputText,
});

export function asTested(context: Context): Context {
  const inner = copyOf(context);
  inner.tested = true;
  inner.last = false;
  return inner;
}

export function withLast(context: Context, last: boolean): Context {
  if (last === context.last) return context;
  const inner = copyOf(context);
  inner.last = last;
  return inner;
}

export function inSubshell(context: Context): Surroundings {
  const inner = copyOf(context);
  inner.shell = subshellOf(context.shell);
  inner.localLoops = 0;
  inner.conditional = inner.last = false;
  return inner;
}

/** Runs something that may be skipped, and afterwards keeps only the jobs that are certain either way. */
export function runSkippable<T>(context: Context, run: (context: Context) => T): T {
  const { endlessJob, endlessIds } = context.shell;
  const inner = copyOf(context);
  inner.conditional = true;
  const result = run(inner);
  forgetUncertainJobs(context.shell, endlessJob, endlessIds);
  return result;
}
