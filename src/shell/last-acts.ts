// The writes and removals with which a script says that it has finished: those that follow all its work, on every path
// that ends with success. A file that is written only after a failure is an abort flag, and means the opposite.
// This goes over the visits that the interpreter recorded, and carries along each path what has certainly been done.
import type * as Syntax from "unbash";
import type { FileUse } from "./behaviour.ts";
import { charge, STEP } from "./budget.ts";
import * as flows from "./flow.ts";
import { DONE, EXIT_FAIL, EXIT_OK, EXITS, FAIL, OK, type Flow } from "./flow.ts";
import type { Trace, Visit } from "./trace.ts";
import { isDynamic, variablesIn } from "./words.ts";

interface State {
  /** What has certainly been done since the last piece of work. */
  readonly acts: readonly FileUse[];
  /** The EXIT traps that may be set. `undefined` in this list means that no trap may be set at all. */
  readonly traps: readonly (Visit | undefined)[];
}

/** The paths that end in one of these ways. */
interface Path {
  readonly flow: Flow;
  readonly state: State;
}

type Event = Visit["events"][number];

const NO_TRAP = [undefined];
/** A script leaves a marker or two. Forgetting older acts is safe, and keeps this cheap. */
const MAX_ACTS = 8;

export function lastActsOf(trace: Trace): FileUse[] {
  const [script] = visitsIn(trace.visit?.events ?? []);
  const start = { acts: [], traps: NO_TRAP };
  const paths = runEvents(trace.visit?.events ?? [], script?.flow ?? OK, start, trace);
  const isFixed = ({ path }: FileUse) => !variablesIn(path).some((name) => trace.varying.has(name));
  return merge(paths, OK)?.acts.filter(isFixed) ?? [];
}

const isVisit = (event: Event): event is Visit => typeof event === "object" && "node" in event;
const visitsIn = (events: readonly Event[]) => events.filter(isVisit);

const changed = (paths: readonly Path[], change: (flow: Flow) => Flow): Path[] =>
  paths.map(({ flow, state }) => ({ flow: change(flow), state })).filter(({ flow }) => flow !== 0);
const without = (paths: readonly Path[], bits: Flow) => changed(paths, (flow) => flow & ~bits);

/** What holds on all the paths that end in one of these ways, if any does. */
function merge(paths: readonly Path[], bits: Flow): State | undefined {
  let merged: State | undefined;
  for (const { flow, state } of paths) {
    if (!(flow & bits) || state === merged) continue;
    const isShared = (act: FileUse) => state.acts.some(({ use, path }) => use === act.use && path === act.path);
    merged = merged
      ? { acts: merged.acts.filter(isShared), traps: [...new Set([...merged.traps, ...state.traps])] }
      : state;
  }
  return merged;
}

/** Goes on with `next` from the paths that end in one of these ways. */
const andThen = (paths: readonly Path[], on: Flow, next: Visit | undefined, trace: Trace): Path[] => {
  charge(trace, paths.length);
  return [...without(paths, on), ...walk(next, merge(paths, on), trace)];
};

function walk(visit: Visit | undefined, state: State | undefined, trace: Trace): Path[] {
  if (!state) return [];
  if (!visit) return [{ flow: OK, state }];
  if (visit.role === "aside") return [{ flow: OK, state: undoneBy(visit, state, trace) }];
  const paths = pathsOf(visit, state, trace);
  charge(trace, STEP + paths.length * (STEP + state.traps.length ** 2));
  if (!(visit.flow & EXIT_FAIL)) return paths;
  // `set -e` may end the shell after it, and a failed expansion before it.
  return [...changed(paths, (flow) => (flow & FAIL ? flow | EXIT_FAIL : flow)), { flow: EXIT_FAIL, state }];
}

function pathsOf(visit: Visit, state: State, trace: Trace): Path[] {
  const { node, events, flow } = visit;
  const parts = visitsIn(events).filter(({ role }) => !role);
  switch (node.type) {
    case "Script":
    case "CompoundList":
    case "BraceGroup":
      return visitsIn(events).reduce((paths, next) => andThen(paths, DONE, next, trace), walk(undefined, state, trace));
    case "Subshell":
      return runShell(parts[0], state, trace);
    case "AndOr":
      return node.operators.reduce(
        (paths, operator, index) =>
          operator === "&&"
            ? andThen(paths, OK, parts[index + 1], trace)
            : andThen(changed(paths, flows.asCondition), FAIL, parts[index + 1], trace),
        walk(parts[0], state, trace),
      );
    case "If":
      return runIf(parts, state, trace);
    case "Case": {
      // An item may fall through into the next, so whatever any of them may undo is taken for undone.
      const start = node.items.some(({ terminator = ";;" }) => terminator !== ";;")
        ? undoneBy(visit, state, trace)
        : afterAsides(events, state, trace);
      const unmatched = flows.isExhaustive(node) ? [] : [undefined];
      return [...parts, ...unmatched].flatMap((item) => walk(item, start, trace));
    }
    case "While":
    case "For":
    case "ArithmeticFor":
      return runLoop(node, parts, afterAsides(events, state, trace), trace);
    case "Pipeline":
      return runPipeline(node, visit, state, trace);
    default:
      return runEvents(events, flow, state, trace);
  }
}

const afterAsides = (events: readonly Event[], state: State, trace: Trace) =>
  visitsIn(events).reduce((now, one) => (one.role === "aside" ? undoneBy(one, now, trace) : now), state);

/** A simple command, or a compound one with redirections. */
function runEvents(events: readonly Event[], flow: Flow, start: State, trace: Trace): Path[] {
  let state = start;
  let paths: Path[] | undefined;
  const early: Path[] = [];
  for (const event of events) {
    charge(trace, STEP);
    if (event === "exec") {
      // The program takes the shell's place, so the shell's EXIT trap never runs.
      const replaced = changed(paths ?? [{ flow, state }], flows.replacesShell);
      return replaced.map((path) => ({ flow: path.flow, state: { acts: path.state.acts, traps: NO_TRAP } }));
    }
    if (!isVisit(event)) state = after(event, state);
    else if (event.role === "aside") state = undoneBy(event, state, trace);
    else if (event.role === "exit-trap") state = { acts: state.acts, traps: [event] };
    else if (event.role === "error-trap") early.push({ flow: event.flow & EXITS, state: after("work", state) });
    else if (event.role === "shell") paths = runShell(event, state, trace);
    else if (event.role === "call") paths = changed(walk(event, state, trace), flows.afterFunction);
    else if (!event.role) paths = walk(event, state, trace);
  }
  return [...early, ...(paths ?? [{ flow, state }])];
}

const mayCover = (one: string, other: string) =>
  [one, other].some((path) => isDynamic(path) || /[*?[{]|^[^/]/.test(path)) || other.startsWith(one);

function after(event: FileUse | "work", { acts, traps }: State): State {
  if (event === "work") return { acts: [], traps };
  if (event.use !== "write" && event.use !== "remove") return { acts, traps };
  const kept = acts.filter(({ use, path }) => (use === event.use ? path !== event.path : !mayCover(event.path, path)));
  return { acts: event.tree ? kept : [...kept.slice(1 - MAX_ACTS), event], traps };
}

/** After something that may or may not have run, or may still be running: it adds no act, but may undo some. */
function undoneBy({ events }: Visit, start: State, trace: Trace): State {
  let state = start;
  for (const event of events) {
    if (state.acts.length === 0) break;
    charge(trace, STEP);
    if (isVisit(event)) state = undoneBy(event, state, trace);
    else if (event !== "exec") {
      const { acts } = after(event, state);
      state = { acts: state.acts.filter((act) => acts.includes(act)), traps: state.traps };
    }
  }
  return state;
}

/** A shell or a subshell, with its own EXIT trap. */
function runShell(body: Visit | undefined, outer: State, trace: Trace): Path[] {
  const ended = changed(walk(body, { acts: outer.acts, traps: NO_TRAP }, trace), flows.afterShell);
  return [OK, FAIL].flatMap((status) => {
    const state = merge(ended, status);
    // The status stays, unless the trap exits with its own.
    const statusAfter = (flow: Flow) =>
      (flow & EXIT_OK ? OK : 0) |
      (flow & EXIT_FAIL ? FAIL : 0) |
      (flow & ~(EXITS | flows.SERVES | flows.UNSURE) ? status : 0);
    const paths = state?.traps.flatMap((trap) => walk(trap, { acts: state.acts, traps: NO_TRAP }, trace)) ?? [];
    return changed(paths, statusAfter).map((path) => ({ ...path, state: { ...path.state, traps: outer.traps } }));
  });
}

/** The parts are each condition and its body in turn, and then the `else`. */
function runIf(parts: readonly Visit[], start: State, trace: Trace): Path[] {
  const paths: Path[][] = [];
  let state: State | undefined = start;
  let index = 0;
  for (; index + 1 < parts.length; index += 2) {
    const condition = changed(walk(parts[index], state, trace), flows.asCondition);
    paths.push(andThen(without(condition, FAIL), OK, parts[index + 1], trace));
    state = merge(condition, FAIL);
  }
  return [...paths.flat(), ...walk(parts[index], state, trace)];
}

function runLoop(loop: Syntax.SyntaxNode, parts: readonly Visit[], start: State, trace: Trace): Path[] {
  const asCondition = (flow: Flow) =>
    loop.type === "While" && loop.kind === "until" ? flows.negate(flows.asCondition(flow)) : flows.asCondition(flow);
  const round = (state: State) => {
    const test =
      loop.type === "While" ? changed(walk(parts.at(-2), state, trace), asCondition) : [{ flow: DONE, state }];
    return { test, inside: andThen(without(test, FAIL), OK, parts.at(-1), trace) };
  };
  // The second round starts from what the first has left. Later rounds undo nothing that the second did not, so two are enough.
  const again = merge([{ flow: OK, state: start }, ...round(start).inside], DONE | flows.CONTINUE) ?? start;
  const { test, inside } = round(again);
  return [...changed(test, (flow) => (flow & FAIL ? DONE : 0)), ...changed(inside, flows.outOfLoop)];
}

function runPipeline({ prefixes }: Syntax.Pipeline, visit: Visit, start: State, trace: Trace): Path[] {
  const stages = visitsIn(visit.events);
  if (stages.length === 1) {
    const negations = prefixes.filter(({ type }) => type === "Negation").length;
    const paths = walk(stages[0], start, trace);
    if (negations === 0) return paths;
    return changed(changed(paths, flows.asCondition), (flow) => (negations % 2 === 1 ? flows.negate(flow) : flow));
  }
  // The stages run at once, so a write in the last stage may come before the work of the other stages.
  const last = merge(runShell(stages.at(-1), start, trace), DONE) ?? after("work", start);
  const state = stages.slice(0, -1).reduce((now, stage) => undoneBy(stage, now, trace), last);
  return [{ flow: visit.flow, state }];
}
