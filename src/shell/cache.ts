// Every Pod of a Job and every run of a CronJob has the same scripts, so their analyses are kept.
import { LRUCache } from "lru-cache";
import type { Environment } from "../workload/environment.ts";
import { analyzeCommand } from "./analyze.ts";
import type { Behaviour, Programs, Recognized } from "./behaviour.ts";
import { COMMAND_BUDGET } from "./budget.ts";
import type { Setting } from "./context.ts";

/** About how many characters of script the cache holds. */
const MAX_SIZE = 512 * 1024;
/** What an entry costs beyond its text, so that many short commands are bounded too. */
const OVERHEAD = 256;
/** V8 hashes longer strings by their length alone, which would make look-ups slow. */
const MAX_KEY = 16_000;

interface Entry {
  readonly behaviour: Behaviour;
  /** The variables that the analysis looked at. It holds for any environment that agrees on them. */
  readonly read: ReadonlyMap<string, ReturnType<Environment["get"]>>;
  readonly open: boolean;
  readonly programs: Programs;
  readonly limit: number;
}

function holdsFor(entry: Entry, { env, programs: asked }: Setting, limit: number): boolean {
  const { read, open, programs, behaviour } = entry;
  // An analysis that ran to its end would do so under any limit that covers its cost.
  if (limit !== entry.limit && (behaviour.unreadable || behaviour.cost > limit)) return false;
  for (const [name, value] of read) if (env.get(name) !== value) return false;
  return open === env.open && programs === asked;
}

function analyze(argv: readonly string[], setting: Setting, limit: number): Entry {
  const { env, programs } = setting;
  const read = new Map<string, ReturnType<Environment["get"]>>();
  const get = (name: string) => {
    const value = env.get(name);
    read.set(name, value);
    return value;
  };
  const watched: Environment = { open: env.open, get };
  return {
    behaviour: analyzeCommand(argv, { ...setting, env: watched }, limit),
    read,
    open: env.open,
    programs,
    limit,
  };
}

function sizeOf({ behaviour, read }: Entry, key: string): number {
  let size = key.length + Math.ceil(behaviour.cost / 2) + OVERHEAD;
  for (const value of read.values()) if (typeof value === "string") size += value.length;
  return size;
}

export class ScriptCache {
  readonly #entries = new LRUCache<string, Entry>({ maxSize: MAX_SIZE, sizeCalculation: sizeOf });

  analyze<R extends Recognized>(argv: readonly string[], setting: Setting<R>, limit = COMMAND_BUDGET): Behaviour<R> {
    const { image, toEntrypoint, inputOpen, filesExist, findLastActs } = setting;
    const switches = [toEntrypoint, inputOpen, filesExist, findLastActs].map((on) => (on === undefined ? "-" : +on));
    // No process can be given a NUL, so it can only be a separator.
    const words = [image.name, image.tag, switches.join(""), String(setting.ports), ...argv];
    const key = words.join("\0");
    if (key.length > MAX_KEY || words.some((word) => word.includes("\0"))) return analyzeCommand(argv, setting, limit);
    const known = this.#entries.get(key);
    const entry = known && holdsFor(known, setting, limit) ? known : analyze(argv, setting, limit);
    if (entry !== known) this.#entries.set(key, entry);
    return entry.behaviour as Behaviour<R>;
  }
}
