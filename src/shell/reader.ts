import { analyzeCommand } from "./analyze.ts";
import type { Behaviour, Recognized } from "./behaviour.ts";
import { COMMAND_BUDGET, EXHAUSTED, POD_BUDGET, type Account } from "./budget.ts";
import type { ScriptCache } from "./cache.ts";
import type { Setting } from "./context.ts";
import { isShell } from "./wrappers.ts";

/** Enough for a program and its flags. That is cheap, so it is read even when scripts have used up the budget. */
const PLAIN_COMMAND = 4096;

export type CommandReader = <R extends Recognized>(argv: readonly string[], setting: Setting<R>) => Behaviour<R>;

/** Analyses the commands of one Pod. A cached analysis counts at its first cost, so verdicts do not depend on the cache. */
export function commandReader(cache?: ScriptCache): CommandReader {
  let left = POD_BUDGET;
  return (argv, setting) => {
    const limit = left >= PLAIN_COMMAND ? Math.min(left, COMMAND_BUDGET) : argv.some(isShell) ? 0 : PLAIN_COMMAND;
    const behaviour = cache && limit > 0 ? cache.analyze(argv, setting, limit) : analyzeCommand(argv, setting, limit);
    left -= behaviour.cost;
    return behaviour;
  };
}

/**
 * Analyses the commands of a trial edit, all on one account.
 * @throws Unreadable once that is spent, since a command that is left unread could hide what the edit breaks
 */
export function trialReader(account: Account, cache?: ScriptCache): CommandReader {
  return (argv, setting) => {
    const limit = Math.min(account.limit - account.spent, COMMAND_BUDGET);
    if (limit <= 0) throw EXHAUSTED;
    const behaviour = cache ? cache.analyze(argv, setting, limit) : analyzeCommand(argv, setting, limit);
    account.spent += behaviour.cost;
    if (behaviour.unreadable === EXHAUSTED.message) throw EXHAUSTED;
    return behaviour;
  };
}
