// The state of one shell process: its options, functions, background jobs and variables.
import type { Function as FunctionNode } from "unbash";

/** What a variable or an argument certainly holds: the process id of an endless job, or just some value. */
export type Known = "endless-job" | "set";

export interface Shell {
  /** Plain `sh` may be dash, which lacks `[[`, `((` and `&>`. */
  readonly bash: boolean;
  /** Its end is the container's end. */
  readonly outermost: boolean;
  /** The shell that this one is a subshell of. */
  readonly parent: Shell | undefined;
  /** An option is on if it may be on. */
  errexit: boolean;
  nounset: boolean;
  pipefail: boolean;
  functions: ReadonlyMap<string, FunctionNode>;
  /** A background job may have been started. */
  startedJobs: boolean;
  /** A background job that ends may have been started. */
  finiteJob: boolean;
  /** An endless background job has certainly been started. */
  endlessJob: boolean;
  /** The variables, `!` among them, that certainly hold the process id of an endless job. */
  endlessIds: ReadonlySet<string>;
  /** The variables that it has certainly set. */
  assigned: Set<string> | undefined;
  /** It may have unset some variable, so no variable is certainly set. */
  unsets: boolean;
  /** `$1`, `$2` and so on, as far as they are known. */
  positional: readonly Known[];
}

const NO_IDS: ReadonlySet<string> = new Set();
const NO_FUNCTIONS: Shell["functions"] = new Map();
export const NO_ARGUMENTS: readonly Known[] = [];

export const newShell = (bash: boolean, outermost: boolean, parent?: Shell): Shell => ({
  bash,
  outermost,
  parent,
  errexit: parent?.errexit ?? false,
  nounset: parent?.nounset ?? false,
  pipefail: parent?.pipefail ?? false,
  functions: parent?.functions ?? NO_FUNCTIONS,
  startedJobs: false,
  finiteJob: false,
  endlessJob: false,
  endlessIds: NO_IDS,
  assigned: undefined,
  unsets: parent?.unsets ?? false,
  positional: NO_ARGUMENTS,
});

export const subshellOf = (parent: Shell): Shell => newShell(parent.bash, false, parent);

/** After code that may have been skipped, given what held before it. */
export function forgetUncertainJobs(shell: Shell, endlessJob: boolean, endlessIds: Shell["endlessIds"]): void {
  shell.endlessJob = endlessJob;
  if (shell.endlessIds !== endlessIds) shell.endlessIds = NO_IDS;
}

/** A number that changes when we lose knowledge of the shell that the next round of a loop could have relied on. */
export const certaintiesOf = (shell: Shell): number =>
  Number(!shell.errexit) +
  Number(!shell.nounset) +
  Number(!shell.pipefail) +
  Number(!shell.unsets) +
  shell.positional.length +
  shell.endlessIds.size;

/** Records whether a variable holds the process id of an endless job. */
export function noteJobId(shell: Shell, name: string, endless: boolean): void {
  if (endless === shell.endlessIds.has(name)) return;
  const others = [...shell.endlessIds].filter((other) => other !== name);
  // Scripts keep a few ids; forgetting the oldest is safe, and keeps this cheap.
  shell.endlessIds = new Set(endless ? [...others.slice(-3), name] : others);
}

/** What the script itself has certainly put into a variable. */
export function knownValue(shell: Shell, name: string): Known | undefined {
  if (shell.endlessIds.has(name)) return "endless-job";
  if (name.length === 1 && name >= "1" && name <= "9") return shell.positional[Number(name) - 1];
  for (let scope = shell.unsets ? undefined : shell; scope; scope = scope.parent)
    if (scope.assigned?.has(name)) return "set";
  return undefined;
}

const OPTION_LETTERS = [
  ["e", "errexit"],
  ["u", "nounset"],
] as const;

/** Applies flags as `set` and `sh` take them, and returns the index of the first word that is not one. */
export function setOptions(shell: Shell, words: readonly string[], mayClear: boolean): number {
  const set = (name: string | undefined, on: boolean) => {
    if ((name === "errexit" || name === "nounset" || name === "pipefail") && (on || mayClear)) shell[name] = on;
  };
  let index = 0;
  for (let word = words[0]; word !== undefined && /^[-+]/.test(word); word = words[++index]) {
    if (word === "--") return index + 1;
    if (word.startsWith("--")) continue;
    const on = word.startsWith("-");
    for (const [letter, name] of OPTION_LETTERS) if (word.includes(letter)) set(name, on);
    if (word.includes("o")) set(words[++index], on);
  }
  return index;
}
