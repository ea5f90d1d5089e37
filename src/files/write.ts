import { access, constants, readFile } from "node:fs/promises";
import writeFileAtomic from "write-file-atomic";

/** Replaces a file in one step. Its mode and owner stay, and so does a link to it. */
export async function replaceFile(path: string, before: Buffer, after: Buffer): Promise<void> {
  // A rename would succeed on a file that its owner made read-only.
  await access(path, constants.W_OK);
  if (!before.equals(await readFile(path))) throw new Error("it changed while it was being fixed");
  await writeFileAtomic(path, after);
}
