// Anyone who may create a Pod can send a script, so everything that its analysis does is charged to a budget.
// A unit stands for about a tenth of a microsecond, but nothing is timed: a script costs the same on every machine.

/** Thrown for a script that is past a limit, or does something that the interpreter does not follow. */
export class Unreadable extends Error {}

/** For all the scripts, probes and hooks of one Pod. */
export const POD_BUDGET = 256 * 1024;
/** The most that one command may take of it, so that a single large script leaves room for the other commands. */
export const COMMAND_BUDGET = 192 * 1024;
/** For all that is tried in order to take the workarounds out of one workload. */
export const TRIAL_BUDGET = 256 * 1024;
export const MAX_DEPTH = 64;

/** For a node of the syntax tree that is visited, and for a program or a file that is recorded. */
export const STEP = 8;

export interface Account {
  readonly limit: number;
  spent: number;
}

/** Made once: a Pod can have thousands of scripts past its budget, and a stack trace is costly. */
export const EXHAUSTED = new Unreadable("is too long or too complex");

/** Pays for work before it is done. */
export function charge(account: Account, cost: number): void {
  if (account.spent + cost > account.limit) throw EXHAUSTED;
  account.spent += cost;
}

/** A word is searched a few times whenever it is used, which is faster than parsing it. */
export const wordCost = (text: string): number => 3 + (text.length >> 2);

/** Text that can hide no closing parenthesis and open nothing: plain characters, simple quotes and `${name}`. */
const FLAT = String.raw`(?:(?!case|<<)[^()"'\x60\\#{}[]|\{\w{1,60}\}|'[^']{0,200}'|"(?:[^()"\x60\\{[]|\{\w{1,60}\}){0,200}"|\\\n)`;
/** Where a nested script may start, unless it visibly ends with nothing nested in it, as `$(date +%s)` does. */
const SUBSTITUTION = new RegExp(String.raw`[$<>]\((?!${FLAT}{0,200}\)|\([\w $+*/%-]{1,60}\)\))|[$<>]\\\n`, "g");
/** The same for the expansions that the parser only searches through. */
const EXPANSION = /\$\{(?![^{}()"'`\\[]{1,100}\})|\$\[|\\`/g;
/** Where the parser may search ahead for a closing bracket or line, unless the bracket visibly follows. */
const BRACKET =
  /\{(?![^{}()"'`\\[]{0,100}\})|(?<![\s[])\[(?![\w@*-]{0,40}\])|\[(?![ [])|\((?![^()"'`\\#]{0,100}\))|<</g;

function count(pattern: RegExp, text: string): number {
  let found = 0;
  for (pattern.lastIndex = 0; pattern.test(text);) found++;
  return found;
}

/** By character code: a blank starts a word, and an operator or a new line may start a whole command. */
const TOKEN_COST = new Uint8Array(128);
for (const character of " \t\"'$[{*?") TOKEN_COST[character.charCodeAt(0)] = 2;
for (const character of "\n;&|<>()`") TOKEN_COST[character.charCodeAt(0)] = 8;

/**
 * The parser cannot be interrupted, so it is charged for its worst case. It reads the text once more for each level of
 * substitutions, and for each bracket that is never closed. Only parsing tells which brackets those are, so every doubtful bracket counts.
 */
export function chargeParsing(account: Account, script: string): void {
  charge(account, script.length);
  let tokens = 0;
  for (let at = 0, previous = 0; at < script.length; at++) {
    const code = script.charCodeAt(at);
    // Indentation makes no words.
    if (code < TOKEN_COST.length && (code !== 32 || previous !== 32)) tokens += TOKEN_COST[code] ?? 0;
    previous = code;
  }
  const substitutions = count(SUBSTITUTION, script);
  const levels = substitutions + count(EXPANSION, script);
  const searches = (script.length * (levels + count(BRACKET, script) / 4)) / 16;
  charge(account, Math.ceil(tokens * (1 + substitutions / 2) + searches) + 16 * levels ** 2);
}
