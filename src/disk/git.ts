import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { quote } from "../base/text.ts";
import { causeOf } from "./problem.ts";
import { MANIFEST_NAME, MAX_FILE_BYTES } from "./read.ts";

interface Blob {
  readonly id: string;
  readonly size: number;
  readonly path: string;
}

function git(folder: string, args: readonly string[], input?: string): Buffer {
  const { status, stdout, stderr, error } = spawnSync("git", args, { cwd: folder, input, maxBuffer: Infinity });
  if (error) throw new Error(`git did not run: ${causeOf(error)}`);
  if (status !== 0) throw new Error(stderr.toString().trim().split("\n")[0]);
  return stdout;
}

/** Every YAML and JSON file of a folder's repository at a revision, since a manifest may have moved from anywhere. */
export function* filesAt(revision: string, folder: string): Generator<{ path: string; bytes: Buffer }> {
  const { top, tree } = resolveTree(revision, folder);
  const blobs = git(folder, ["ls-tree", "-r", "-l", "-z", "--full-tree", tree])
    .toString()
    .split("\0")
    .flatMap((row) => {
      const [, id = "", size = "", path = ""] = /^100\d+ blob (\S+) +(\d+)\t(.*)$/s.exec(row) ?? [];
      return MANIFEST_NAME.test(path) && Number(size) <= MAX_FILE_BYTES ? [{ id, size: Number(size), path }] : [];
    });
  for (const batch of batches(blobs)) {
    // Each blob comes as a line of heading, its bytes and a line break.
    const output = git(folder, ["cat-file", "--batch"], batch.map(({ id }) => `${id}\n`).join(""));
    let position = 0;
    for (const { size, path } of batch) {
      const start = output.indexOf("\n", position) + 1;
      yield { path: join(top, path), bytes: output.subarray(start, start + size) };
      position = start + size + 1;
    }
  }
}

function resolveTree(revision: string, folder: string): { top: string; tree: string } {
  const ask = (...args: string[]): string =>
    git(folder, ["rev-parse", ...args])
      .toString()
      .trimEnd();
  try {
    return { top: ask("--show-toplevel"), tree: ask("--verify", "--end-of-options", `${revision}^{tree}`) };
  } catch (error) {
    const advice = "in a shallow clone, fetch it first";
    throw new Error(
      `--against ${quote(revision)} is neither a path nor a git revision (${causeOf(error)}); ${advice}`,
      {
        cause: error,
      },
    );
  }
}

function* batches(blobs: readonly Blob[]): Generator<Blob[]> {
  let batch: Blob[] = [];
  let size = 0;
  for (const blob of blobs) {
    batch.push(blob);
    size += blob.size;
    if (size < MAX_FILE_BYTES) continue;
    yield batch;
    [batch, size] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
