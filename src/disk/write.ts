import { access, constants, open, readFile, stat } from "node:fs/promises";
import writeFileAtomic from "write-file-atomic";
import { causeOf, type FileProblem } from "./problem.ts";

export interface Replacement {
  readonly file: string;
  readonly before: Buffer;
  readonly after: Buffer;
}

/** Changes all the files or none. Their modes, owners and links stay. */
export async function replaceFiles(replacements: readonly Replacement[]): Promise<FileProblem[]> {
  const problems: FileProblem[] = [];
  const attempt = (file: string, what: string, action: Promise<void>): Promise<unknown> =>
    action.catch((error: unknown) => problems.push({ file, severity: "error", message: `${what}: ${causeOf(error)}` }));
  for (const it of replacements) await attempt(it.file, "cannot write it", assertWritable(it));
  const started: Replacement[] = [];
  for (const it of replacements) {
    if (problems.length > 0) break;
    started.push(it);
    await attempt(it.file, "cannot write it", write(it.file, it.after));
  }
  if (problems.length > 0) for (const it of started) await attempt(it.file, "cannot restore it", restore(it));
  return problems;
}

async function assertWritable({ file, before }: Replacement): Promise<void> {
  // A rename would succeed on a file that its owner made read-only.
  await access(file, constants.W_OK);
  if (!before.equals(await readFile(file))) throw new Error("it changed while it was being fixed");
}

async function restore({ file, before }: Replacement): Promise<void> {
  if (!before.equals(await readFile(file))) await write(file, before);
}

/**
 * An atomic rename would break hard links and make us the owner, so a file with links or another owner is written in
 * place.
 */
async function write(file: string, bytes: Buffer): Promise<void> {
  const { nlink, uid, gid } = await stat(file);
  const isOurs = uid === (process.geteuid?.() ?? uid) && gid === (process.getegid?.() ?? gid);
  if (nlink === 1 && isOurs) return writeFileAtomic(file, bytes);
  // Not truncated first, so that the old text still has its room if the disk is full.
  const handle = await open(file, "r+");
  try {
    await handle.writeFile(bytes);
    await handle.truncate(bytes.length);
    await handle.sync();
  } finally {
    await handle.close();
  }
}
