import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, parse, relative, resolve } from "node:path";
import { encode } from "../../disk/encoding.ts";
import { readFile, type Source } from "../../disk/read.ts";
import { NEVER_ENTERED } from "../../disk/walk.ts";

/** A path as reports give it. */
export const shownPath = (path: string): string => relative(".", path) || ".";

/** The files on disk, seen through edits that are not written yet. Paths are absolute. */
export class Workspace {
  private readonly originals: Map<string, Source>;
  private readonly edited: ReadonlyMap<string, string>;

  constructor(originals = new Map<string, Source>(), edited: ReadonlyMap<string, string> = new Map()) {
    this.originals = originals;
    this.edited = edited;
  }

  private original(path: string): Source {
    const source = this.originals.get(path) ?? { ...readFile(path), file: shownPath(path), found: true };
    this.originals.set(path, source);
    return source;
  }

  read(path: string): string {
    return this.edited.get(path) ?? this.original(path).text;
  }

  with(texts: Iterable<readonly [string, string]>): Workspace {
    return new Workspace(this.originals, new Map([...this.edited, ...texts]));
  }

  changes(): { source: Source; text: string }[] {
    const all = [...this.edited].map(([path, text]) => ({ source: this.original(path), text }));
    return all.filter(({ source, text }) => text !== source.text);
  }

  /** Copies what a program needs to a temporary folder, with the edits made. `at` maps a path to its copy. */
  staged<T>(needed: readonly string[], use: (at: (path: string) => string) => T): T {
    if (this.edited.size === 0) return use((path) => path);
    const copy = mkdtempSync(join(tmpdir(), "native-sidecars-"));
    const at = (path: string): string => join(copy, resolve(path).slice(parse(resolve(path)).root.length));
    try {
      for (const path of needed.toSorted()) copyTree(path, at(path), []);
      for (const [path, text] of this.edited) {
        mkdirSync(dirname(at(path)), { recursive: true });
        // The copy may be read-only.
        rmSync(at(path), { force: true });
        writeFileSync(at(path), encode({ ...this.original(path), text }));
      }
      return use(at);
    } finally {
      rmSync(copy, { recursive: true, force: true });
    }
  }
}

/** Links are followed, so that writing into the copy can never reach an original. */
function copyTree(from: string, to: string, ancestors: readonly string[]): void {
  const stats = statSync(from, { throwIfNoEntry: false });
  if (!stats || existsSync(to)) return;
  mkdirSync(stats.isDirectory() ? to : dirname(to), { recursive: true });
  if (stats.isFile()) copyFileSync(from, to);
  const real = realpathSync(from);
  if (!stats.isDirectory() || ancestors.includes(real)) return;
  for (const name of readdirSync(from))
    if (!NEVER_ENTERED.includes(name)) copyTree(join(from, name), join(to, name), [...ancestors, real]);
}
