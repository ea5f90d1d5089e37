// What is known of ordinary programs: how they end, and what they do to files.
import { baseName } from "../workload/image.ts";
import { HIDDEN, type Environment } from "../workload/environment.ts";
import type { Activity, FileUse, Recognized } from "./behaviour.ts";
import { charge, STEP } from "./budget.ts";
import { knownWord } from "./builtins.ts";
import { testWords } from "./conditions.ts";
import type { Context } from "./context.ts";
import { CRASH, DONE, FAIL, fromBoolean, HANG, OK, SERVES, UNKNOWN, type Flow } from "./flow.ts";
import { noteOutputs } from "./outputs.ts";
import { sleep } from "./sleep.ts";
import { noteEvent, noteFile } from "./trace.ts";
import { isDynamic, operands } from "./words.ts";

export interface Effect {
  readonly flow: Flow;
  readonly activity: Activity;
  /** How a message names it, if it is endless. */
  readonly endless?: string;
  readonly recognition?: Recognized;
  /** It may leave or remove a marker, so a script's last acts can include it. */
  readonly onlyChangesFiles?: boolean;
}

type Model = (args: readonly string[], context: Context) => Effect;

const quiet = (flow: Flow): Effect => ({ flow, activity: "quiet" });

function note(context: Context, use: FileUse["use"], paths: readonly string[]): void {
  for (const path of paths) noteFile(context, use, path);
}

const TAIL_VALUED = /^(-[a-zA-Z]*[ncs]|--lines|--bytes|--sleep-interval)$/;

const tail: Model = (args, context) => {
  const flags = args.filter((arg) => arg.startsWith("-"));
  const files = operands(args.filter((_, index) => !TAIL_VALUED.test(args[index - 1] ?? "")));
  const has = (letter: string, long: string) =>
    flags.some((flag) => (flag.startsWith("--") ? flag.startsWith(long) : flag.includes(letter)));
  const waits = has("F", "--retry");
  if (!has("F", "--follow") && !has("f", "--follow")) return reader(files, context);
  // It ends with that process, or with its input.
  if (files.length === 0 || flags.some((flag) => /^--(pid|help|version)/.test(flag))) return quiet(UNKNOWN);
  const logs = files.filter((file) => file !== "/dev/null");
  if (logs.length === 0) return { ...quiet(HANG), endless: "tail -f /dev/null" };
  note(context, waits ? "follow-name" : "follow", logs);
  return { flow: waits ? HANG : SERVES, activity: "follow", endless: waits ? "tail -F" : "tail -f" };
};

/** Fails if the file is missing, which is how many probes test for one. */
const reader: Model = (args, context) => {
  const files = operands(args);
  note(context, context.tested ? "test" : "read", files);
  const { filesExist } = context.trace;
  return quiet(files.length > 0 && filesExist !== undefined ? fromBoolean(filesExist) : UNKNOWN);
};

const cat: Model = (args, context) =>
  context.input === "open" && args.every((arg) => arg === "-")
    ? { flow: HANG, activity: "quiet", endless: "cat on an input that stays open" }
    : reader(args, context);

const changes =
  (use: FileUse["use"], activity: Activity): Model =>
  (args, context) => {
    note(context, use, operands(args));
    return { flow: DONE, activity, onlyChangesFiles: true };
  };

const copy: Model = (args, context) => {
  const sources = operands(args);
  const target = sources.pop();
  noteEvent(context, "work");
  if (target !== undefined) {
    const many = args.some((arg) => /^-[a-zA-Z]*[rRa]|^--(recursive|archive)$|[*?]/.test(arg));
    // The target may be a folder, and then each source keeps its name.
    if (!many)
      note(
        context,
        "write",
        sources.map((source) => `${target}/${baseName(source)}`),
      );
    noteFile(context, "write", target, many);
  }
  return { flow: DONE, activity: "unknown-program", onlyChangesFiles: true };
};

const tee: Model = (args, context) => {
  const files = operands(args);
  note(context, "write", files);
  return { flow: UNKNOWN, activity: files.length > 0 ? "unknown-program" : "quiet", onlyChangesFiles: true };
};

/** Making a script executable only prepares a server. Going through a whole tree, or doing so again and again, is work. */
const permissions: Model = (args, { loops }) =>
  loops > 0 || args.some((arg) => /^-[a-z]*R|^--recursive$|[*?]/.test(arg))
    ? { flow: DONE, activity: "unknown-program" }
    : { flow: OK | CRASH, activity: "quiet" };

const kill: Model = (args, context) => {
  const { trace, shell } = context;
  if (args[0] === "-0") {
    // `while kill -0 $pid` is another way to wait for a job.
    const runs = args.length === 2 && knownWord(shell, args[1] ?? "") === "endless-job";
    trace.awaitsJob ||= runs;
    return quiet(runs ? OK : DONE);
  }
  if (!context.atShutdown) trace.interruptible = true;
  return { flow: DONE, activity: "kill" };
};

const xargs: Model = (args, context) => (operands(args)[0] === "kill" ? kill([], context) : UNKNOWN_PROGRAM);

const test: Model = (args, context) => quiet(fromBoolean(testWords(args, context)));

const grep: Model = (args, context) => reader(operands(args).slice(1), context);

/** A failing `cd` or `mkdir` counts as a crash, not as a planned exit. In a loop it may be a test, as for a lock. */
const setUpStep =
  (model: Model): Model =>
  (args, context) => ({ flow: context.loops > 0 ? DONE : OK | CRASH, activity: model(args, context).activity });

const all = (names: string, model: Model) => names.split(" ").map((name) => [name, model] as const);

const MODELS = new Map<string, Model>([
  ...all("true : echo printf date hostname pwd whoami uname uptime", () => quiet(OK)),
  ...all("umask ulimit id env printenv seq expr let basename dirname pgrep pidof ps df free", () => quiet(DONE)),
  ...all("jobs which type nproc readlink realpath", () => quiet(DONE)),
  ...all("cut tr sort ts", () => quiet(UNKNOWN)),
  ...all("ls stat head wc inotifywait", reader),
  ...all("grep egrep", grep),
  ["cd", setUpStep(() => quiet(DONE))],
  ...all("touch mkdir mkfifo", setUpStep(changes("write", "quiet"))),
  ...all("rm rmdir unlink", changes("remove", "unknown-program")),
  ...all("cp mv ln", copy),
  ...all("chmod chown", permissions),
  ...all("kill pkill killall killall5", kill),
  ["false", () => quiet(FAIL)],
  ["sleep", sleep],
  ["tail", tail],
  ["cat", cat],
  ["tee", tee],
  ["xargs", xargs],
  ["test", test],
  ["[", (args, context) => (args.at(-1) === "]" ? test(args.slice(0, -1), context) : quiet(FAIL))],
]);

const UNKNOWN_PROGRAM: Effect = { flow: UNKNOWN, activity: "unknown-program" };

export function effectOfRecognition(recognition: Recognized | undefined): Effect {
  if (!recognition) return UNKNOWN_PROGRAM;
  const { form, helper } = recognition;
  if (form === "serves") return { flow: SERVES, activity: "serve", endless: helper.title, recognition };
  return { flow: UNKNOWN, activity: form === "one-shot" ? "unknown-program" : "serve", recognition };
}

const SYSTEM_PROGRAM = /^(\/?(usr\/)?(local\/)?s?bin\/|\/busybox\/)?[^/]+$/;

export function effectOf(argv: readonly string[], context: Context): Effect {
  const program = argv[0] ?? "";
  const name = baseName(program);
  // `./test` and `/app/sleep` are somebody's own programs.
  const model = name === program || SYSTEM_PROGRAM.test(program) ? MODELS.get(name) : undefined;
  if (model) return model(argv.slice(1), context);
  const recognition = isDynamic(name) ? undefined : recognize(argv, context);
  // For a program that it knows, the catalog compares each word with all of that program's flags.
  charge(context.trace, recognition ? STEP * (48 + 4 * argv.length) : argv.length);
  if (!recognition || recognition.form === "one-shot") noteOutputs(argv, context);
  return effectOfRecognition(recognition);
}

function recognize(
  argv: readonly string[],
  { trace: { programs, env, image, variables }, input, last }: Context,
): Recognized | undefined {
  // What the script assigns may or may not reach the program, so it counts as hidden.
  const seen: Environment = { open: env.open, get: (name) => (variables.has(name) ? HIDDEN : env.get(name)) };
  return programs.recognizeProgram(argv, seen, image, input === "finite", last);
}

/** Whether a program copies its input until that ends. A program that may stop earlier ends the pipeline that feeds it. */
export function drainsInput([program = "", ...args]: readonly string[]): boolean {
  if (args.some(isDynamic)) return false;
  if (program === "cat") return operands(args).length === 0;
  if (program === "grep")
    return operands(args).length === 1 && !args.some((arg) => /^-([a-zA-Z]*[mqlLefr]|-(?!line-buffered))/.test(arg));
  return program === "tee" || program === "tr" || program === "ts";
}
