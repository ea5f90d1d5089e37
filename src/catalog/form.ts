import { type Environment, HIDDEN } from "../workload/environment.ts";
import {
  anyHolds,
  applies,
  type CommandLine,
  hasForm,
  holds,
  isFalse,
  isFlag,
  isOpaque,
  matchesAny,
  mayHold,
} from "./command-line.ts";
import type { Doubt, ExitVariable, Program } from "./entry.ts";

export type Form =
  | { readonly form: "one-shot" | "serves" }
  | { readonly form: "unsure"; readonly because: string; readonly noLastingWork?: boolean };

export interface Run {
  readonly args: readonly string[];
  readonly line: CommandLine;
  /** The image's own entrypoint starts the program. */
  readonly viaEntrypoint: boolean;
  /** No script goes on after it, so a fork would end the container and be of no use to anybody. */
  readonly last: boolean;
  /** The image's tag, if the image is one of the program's own. */
  readonly ownTag: string | undefined;
  readonly imageName: string;
}

const ONE_SHOT: Form = { form: "one-shot" };
const HELP = ["--help", "--help-long", "--help-man", "--usage", "--version", "-?", "help", "version"];
/** With a value these are a host or a log level, and a program that lists such a letter as a switch means something else by it. */
const SHORT_HELP = new Set(["h", "v", "V"]);
/** Expansions that by custom hold several arguments. */
const ARGUMENT_LIST = /^"?\$[{(]?[@*]|ARGS|OPTS|OPTIONS|FLAGS/i;
const SUBCOMMAND = /^[a-z][a-z-]+$/;
const VARIABLE_ARGUMENT = "a variable in its arguments may make it exit";

function asksForHelp(program: Program, line: CommandLine): boolean {
  return (
    anyHolds(HELP, line) ||
    line.flags.some(
      ({ name, value }) => SHORT_HELP.has(name) && value === undefined && !program.switches?.includes(`-${name}`),
    )
  );
}

const isArgumentList = (word: string): boolean => isOpaque(word) && ARGUMENT_LIST.test(word);

function hidesArguments({ variableOperands }: Program, { operands, flags }: CommandLine): boolean {
  return (
    operands.some(variableOperands ? isArgumentList : isOpaque) ||
    flags.some(({ name, value = "", detached }) => name.includes("$") || (detached && isArgumentList(value)))
  );
}

function variableState(variable: ExitVariable, env: Environment): "exits" | "hidden" | "harmless" {
  const { name, values, unless, common } = variable;
  const declared = env.get(name) ?? (common && env.open ? HIDDEN : "");
  if (declared === HIDDEN || declared.includes("$")) return "hidden";
  const value = declared.trim().toLowerCase();
  if (unless) return matchesAny(unless, value) ? "harmless" : "exits";
  return (values ? matchesAny(values, value) : !isFalse(value)) ? "exits" : "harmless";
}

/** Whether the subcommand of a serving form may be an operand of another, as in `kubectl --unknown logs proxy`. */
function hidesSubcommand({ serves = [], takesValue = [] }: Program, line: CommandLine): boolean {
  const mayBeSubcommand = line.flags.some(
    ({ name, value = "", position }) =>
      position === 0 && SUBCOMMAND.test(value) && !takesValue.some((flag) => flag.replace(/^-+/, "") === name),
  );
  return mayBeSubcommand && serves.some((form) => SUBCOMMAND.test(form.split(" ")[0] ?? "") && hasForm(form, line));
}

/** Every reason why a command line in a serving form may end all the same. */
function doubtsAbout(program: Program, { line, last, ownTag }: Run): Doubt[] {
  const { exitVariables = [], exits = [], doubts = [], brief, runsCommands } = program;
  const hidden = (because: string): Doubt => ({ because, ...(applies(brief, line) && { outcome: "ends-soon" }) });
  return [
    ...exitVariables
      .filter((variable) => variableState(variable, line.env) === "hidden")
      .map(({ name }) => hidden(`${name}, which the manifest does not show, may make it exit`)),
    ...(hidesArguments(program, line) || exits.some((term) => mayHold(term, line)) ? [hidden(VARIABLE_ARGUMENT)] : []),
    ...(hidesSubcommand(program, line) ? [{ because: "a word after one of its flags may be its subcommand" }] : []),
    ...doubts.filter((doubt) => !(last && doubt.outcome === "forks") && applies(doubt, line)),
    ...(runsCommands && ownTag === undefined ? [{ because: "its config may run this image's own programs" }] : []),
  ];
}

/** What a command line that has none of the serving forms does. */
function otherForm(program: Program, { args, line }: Run): Form {
  // A known subcommand settles it, whatever variables follow.
  const [first] = line.operands;
  if (!program.variableOperands && (first === undefined || isOpaque(first)) && hidesArguments(program, line)) {
    return { form: "unsure", because: VARIABLE_ARGUMENT };
  }
  const strayOperand = (program.serves?.includes("") ?? true) && isFlag(args[0] ?? "");
  return strayOperand ? { form: "unsure", because: "the catalog does not know all of its arguments" } : ONE_SHOT;
}

/** Whether a program, run this way, ends by itself. */
export function formOf(program: Program, run: Run): Form {
  const { line } = run;
  const { serves = [""], exits = [], exitVariables = [] } = program;
  if (
    serves.length === 0 ||
    asksForHelp(program, line) ||
    exits.some((term) => holds(term, line) && !mayHold(term, line)) ||
    exitVariables.some((variable) => variableState(variable, line.env) === "exits")
  ) {
    return ONE_SHOT;
  }
  if (!serves.some((form) => hasForm(form, line))) return otherForm(program, run);
  const doubts = doubtsAbout(program, run);
  const [first] = doubts;
  if (!first) return { form: "serves" };
  return { form: "unsure", because: first.because, noLastingWork: doubts.every(({ outcome }) => outcome) };
}
