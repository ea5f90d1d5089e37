import { baseName, type Image } from "../workload/image.ts";
import type { Entry, Program } from "./entry.ts";
import { isPublishedAs } from "./image-name.ts";
import type { KnownHelper } from "./recognition.ts";

export interface Known {
  readonly entry: Entry;
  readonly helper: KnownHelper;
}

export interface KnownImage extends Known {
  /** False if only the last part of its name matches, or its entrypoint is not confirmed. */
  readonly certain: boolean;
}

export interface KnownProgram extends Known {
  readonly program: Program;
}

export interface Index {
  readonly images: Map<string, Known[]>;
  readonly programs: Map<string, KnownProgram>;
  /** Programs by the names that other software has too. */
  readonly localPrograms: Map<string, KnownProgram>;
  readonly modules: Map<string, KnownProgram>;
}

/** Last path segments that say nothing without their owner. */
const COMMON_WORDS = new Set(
  "agent all-in-one chrome chromium cli client docker emulator firefox hub infrastructure multi php php-fpm proxy registry server serving video warp".split(
    " ",
  ),
);

const CLIENT: Program = { serves: [] };

function helperOf({ id, title, role, frontsWork, holds, run, processes = [] }: Entry): KnownHelper {
  const names = run.flatMap(({ names = [], localNames = [] }) => [...names, ...localNames]).map(baseName);
  return {
    id,
    title,
    role,
    programs: [...new Set([...names, ...processes])],
    ...(frontsWork && { frontsWork }),
    ...(holds && { holds }),
  };
}

export function buildIndex(entries: readonly Entry[]): Index {
  const built: Index = { images: new Map(), programs: new Map(), localPrograms: new Map(), modules: new Map() };
  for (const entry of entries) {
    const known = { entry, helper: helperOf(entry) };
    const { images = [], unconfirmed = [], distinctive = [], clients = [] } = entry;
    for (const name of new Set([...images, ...unconfirmed, ...distinctive].map(baseName))) {
      built.images.set(name, [...(built.images.get(name) ?? []), known]);
    }
    for (const program of entry.run) {
      for (const name of program.names ?? []) built.programs.set(name, { ...known, program });
      for (const name of program.signs ? (program.localNames ?? []) : [])
        built.localPrograms.set(name, { ...known, program });
      for (const name of program.modules ?? []) built.modules.set(name, { ...known, program });
    }
    for (const name of clients) built.programs.set(name, { ...known, program: CLIENT });
  }
  return built;
}

export function findImage(index: Index, image: Image): KnownImage | undefined {
  const name = baseName(image.name);
  const candidates = index.images.get(name);
  if (!candidates) return undefined;
  const among = (names?: readonly string[]) =>
    names?.some((one) => baseName(one) === name && isPublishedAs(one, image));
  const published = candidates.find(({ entry }) => entry.distinctive?.includes(name) === true || among(entry.images));
  if (published) return { entry: published.entry, helper: published.helper, certain: true };
  const likely =
    candidates.find(({ entry }) => among(entry.unconfirmed)) ?? (COMMON_WORDS.has(name) ? undefined : candidates[0]);
  return likely && { ...likely, certain: false };
}

const SYSTEM_FOLDER = /^(?:\/usr)?(?:\/local)?\/s?bin\/$/;

/** Whether a program is in the folder of its own package, as in `/opt/kafka/bin` or `/usr/lib/postgresql/17/bin`. */
function isInOwnFolder(path: string, { id }: Entry): boolean {
  const [, name] = /\/([a-z-]+?)(?:ql)?(?:[-_/][\d.]+)*\/s?bin\/[^/]+$/.exec(path.slice(-200)) ?? [];
  return name === id;
}

export interface FoundProgram extends KnownProgram {
  /** What its path alone shows. `/scripts/postgres` may be a backup script, and a bare `agent` anything at all. */
  readonly match: "certain" | "likely" | "unlikely";
}

/** The program at a path. In one of an entry's own images, any of its names is enough. */
export function findProgram(index: Index, path: string, home: Known | undefined): FoundProgram | undefined {
  const name = baseName(path);
  const local = home?.entry.run.find(({ localNames }) => localNames?.includes(name));
  if (home && local) return { entry: home.entry, helper: home.helper, program: local, match: "certain" };
  const known = index.programs.get(path) ?? index.programs.get(name);
  if (!known) {
    const shared = index.localPrograms.get(name);
    return shared && { ...shared, match: "unlikely" };
  }
  const certain =
    index.programs.has(path) ||
    known.entry === home?.entry ||
    SYSTEM_FOLDER.test(path.slice(0, -name.length)) ||
    isInOwnFolder(path, known.entry);
  return { ...known, match: certain ? "certain" : "likely" };
}
