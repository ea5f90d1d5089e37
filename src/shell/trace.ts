// What the interpreter records over one whole run, through all its subshells.
import type { SyntaxNode } from "unbash";
import type { Activity, FileUse, Invocation, Location, Recognized } from "./behaviour.ts";
import { charge, STEP, type Account } from "./budget.ts";
import type { Context, Setting } from "./context.ts";
import type { Flow } from "./flow.ts";

/** One run of a node of the syntax tree, with what happened during it, in order. */
export interface Visit {
  readonly node: SyntaxNode;
  readonly events: (Visit | FileUse | "work" | "exec")[];
  flow: Flow;
  /** Why it ran, where its parent's syntax does not say. An `aside` is a substitution or a background job. */
  role?: "aside" | "call" | "shell" | "exit-trap" | "error-trap" | "signal-trap";
}

export interface Trace extends Setting, Account {
  readonly invocations: Invocation[];
  readonly files: FileUse[];
  readonly variables: Map<string, string>;
  /** The variables whose value depends on the path that the script takes. */
  readonly varying: Set<string>;
  endless: string | undefined;
  endlessAt: Location | undefined;
  longestSleep: number;
  /** A signal, a trap or text that is not in the manifest may end the script at any point. */
  interruptible: boolean;
  /** The script is for zsh or ksh, which may read it differently. */
  isOtherDialect: boolean;
  waits: boolean;
  /** The script is endless only as long as a background job runs. */
  awaitsJob: boolean;
  /** The numbers of invocations before the first background job, and before a sleep that is taken for endless. */
  beforeJobs: number;
  beforeLongSleep: number;
  /** The command of the outermost script that is being followed. */
  location: Location | undefined;
  /** The present visit. Visits are recorded only to find the last acts. */
  visit: Pick<Visit, "events"> | undefined;
  depth: number;
}

export const newTrace = (
  { programs, image, env, ports, inputOpen, filesExist, findLastActs }: Setting,
  limit: number,
): Trace => ({
  programs,
  image,
  env,
  ports,
  inputOpen,
  filesExist,
  invocations: [],
  files: [],
  variables: new Map(),
  varying: new Set(),
  endless: undefined,
  endlessAt: undefined,
  longestSleep: 0,
  interruptible: false,
  isOtherDialect: false,
  waits: false,
  awaitsJob: false,
  beforeJobs: Infinity,
  beforeLongSleep: Infinity,
  location: undefined,
  visit: findLastActs ? { events: [] } : undefined,
  depth: 0,
  limit,
  spent: 0,
});

/** Makes this node the location of what is recorded next. */
export function locate({ pos, end }: { pos: number; end: number }, { trace, scriptWord }: Context): void {
  if (scriptWord !== undefined) trace.location = { word: scriptWord, start: pos, end };
}

export function noteInvocation(
  { trace, background, bounded, atShutdown, inputText }: Context,
  argv: readonly string[],
  activity: Activity,
  recognition?: Recognized,
): void {
  charge(trace, STEP + (inputText ? inputText.length >> 2 : 0));
  const { location } = trace;
  trace.invocations.push({ argv, activity, recognition, background, bounded, atShutdown, location, input: inputText });
}

export function noteFile({ trace }: Context, use: FileUse["use"], path: string, tree = false): void {
  // The price includes following the path to its volume.
  charge(trace, 4 * STEP + path.length);
  const file = { path, use, tree, location: trace.location };
  trace.files.push(file);
  trace.visit?.events.push(file);
}

export function noteVariable({ trace, conditional }: Context, name: string, value: string): void {
  if (trace.visit && (conditional || (trace.variables.get(name) ?? value) !== value)) trace.varying.add(name);
  trace.variables.set(name, value);
}

/** Keeps the first thing that runs for ever, for a message to name. */
export function noteEndless({ trace, bounded }: Context, what: string): void {
  if (bounded || trace.endless) return;
  trace.endless = what;
  trace.endlessAt = trace.location;
}

export function noteEvent({ trace }: Context, event: "work" | "exec"): void {
  trace.visit?.events.push(event);
}

/** Says why the node that has just been run was run. */
export function noteRole({ trace }: Context, role: Visit["role"]): void {
  const last = trace.visit?.events.at(-1);
  if (typeof last === "object" && "node" in last) last.role = role;
}
