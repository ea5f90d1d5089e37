// When a sleep is a way to say "for ever".
import type { Context } from "./context.ts";
import { HANG, OK, UNKNOWN, UNSURE } from "./flow.ts";
import type { Effect } from "./programs.ts";

const SECONDS = { "": 1, s: 1, m: 60, h: 3600, d: 86_400 };
/** People write `sleep 2147483647` where `infinity` is not understood. */
const YEAR = 365 * SECONDS.d;
/** A sleep of exactly a week may keep something for that long on purpose. A longer sleep, such as `sleep 999999`, means for ever. */
const WEEK = 7 * SECONDS.d;

export function seconds(word: string): number {
  if (/^inf(inity)?$/i.test(word)) return Infinity;
  const [, amount, unit] = /^(\d{1,30}(?:\.\d{1,9})?)([smhd]?)$/.exec(word) ?? [];
  return Number(amount) * SECONDS[unit as keyof typeof SECONDS];
}

export function sleep(args: readonly string[], { trace, loops, background, bounded }: Context): Effect {
  const total = args.length === 0 ? NaN : args.reduce((sum, arg) => sum + seconds(arg), 0);
  const endless = (what: string): Effect => ({ flow: HANG, activity: "quiet", endless: what });
  if (Number.isNaN(total)) return { flow: UNKNOWN, activity: "quiet" };
  if (total >= YEAR) return endless(total === Infinity ? "sleep infinity" : "a sleep of a year or more");
  // In a loop, it is the pause between two rounds.
  if (loops > 0 || bounded) return { flow: total > WEEK ? OK | UNSURE : OK, activity: "quiet" };
  if (!background) trace.longestSleep = Math.max(trace.longestSleep, total);
  if (total <= WEEK) return { flow: OK, activity: "quiet" };
  trace.beforeLongSleep = Math.min(trace.beforeLongSleep, trace.invocations.length);
  return endless("a sleep of more than a week");
}
