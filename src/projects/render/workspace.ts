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

  get editedPaths(): string[] {
    return [...this.edited.keys()];
  }

  /** Copies what a program needs to a temporary folder, with the edits made. `at` maps a path to its copy. */
  staged<T>(needed: readonly string[], use: (at: (path: string) => string) => T): T {
    if (this.edited.size === 0) return use((path) => path);
    return inTemporaryFolder((copy) => {
      const at = (path: string): string => join(copy, resolve(path).slice(parse(resolve(path)).root.length));
      for (const path of [...needed.toSorted(), ...this.edited.keys()]) this.copy(path, at(path));
      return use(at);
    });
  }

  /** Copies a file or folder with the edits made. Links are followed, so that writing into the copy never reaches an original. */
  copy(from: string, to: string, leaveOut?: (path: string, isFolder: boolean) => boolean): void {
    const walk = (path: string, copy: string, ancestors: readonly string[]): void => {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats || existsSync(copy) || leaveOut?.(path, stats.isDirectory())) return;
      mkdirSync(stats.isDirectory() ? copy : dirname(copy), { recursive: true });
      const text = this.edited.get(path);
      if (text !== undefined) writeFileSync(copy, encode({ ...this.original(path), text }));
      else if (stats.isFile()) copyFileSync(path, copy);
      const real = stats.isDirectory() ? realpathSync(path) : undefined;
      if (real === undefined || ancestors.includes(real)) return;
      for (const name of readdirSync(path))
        if (!NEVER_ENTERED.includes(name)) walk(join(path, name), join(copy, name), [...ancestors, real]);
    };
    walk(from, to, []);
  }
}

export function inTemporaryFolder<T>(use: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "native-sidecars-"));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
