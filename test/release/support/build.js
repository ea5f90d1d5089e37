import { execFile } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** The releases that every later commit must stay compatible with, oldest first. Each has a folder in recorded/. */
export const RELEASES = ["1d0f696", "e71b695"];

const exec = promisify(execFile);

/** Puts a release's files into a new folder, which the caller removes. It needs the git history. */
export async function checkOutRelease(release = RELEASES[0]) {
  const folder = mkdtempSync(join(tmpdir(), "release-"));
  const archive = join(folder, "release.tar");
  await exec("git", ["archive", `--output=${archive}`, release], { cwd: join(import.meta.dirname, "../../..") });
  await exec("tar", ["-xf", archive], { cwd: folder });
  return folder;
}
