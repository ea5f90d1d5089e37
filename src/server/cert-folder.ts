// A certificate in files: mounted from a Secret, or made here for use outside a cluster.
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startLoop, type LoopOptions } from "../kube/loop.ts";
import { issueLeaf, type KeyPair } from "../certs/x509.ts";

const LOCAL_HOSTS = ["localhost", "127.0.0.1", "::1"];
const LIFETIME_MS = 2 * 365 * 24 * 3_600_000;
/** The kubelet updates a mounted Secret by swapping a link above the files, which a watch on them would miss. */
const POLL_MS = 1000;

const filesIn = (folder: string) => ({ cert: join(folder, "tls.crt"), key: join(folder, "tls.key") });

/** Makes a self-signed certificate if the folder has neither file, and says whether it did. */
export async function ensureCertificate(folder: string): Promise<boolean> {
  const files = filesIn(folder);
  if (existsSync(files.cert) || existsSync(files.key)) return false;
  const now = Date.now();
  const { cert, key } = await issueLeaf(LOCAL_HOSTS, { from: now, to: now + LIFETIME_MS });
  await mkdir(folder, { recursive: true });
  await writeFile(files.key, key, { flag: "wx", mode: 0o600 });
  await writeFile(files.cert, cert, { flag: "wx" });
  return true;
}

/**
 * Gives `use` the folder's certificate now, or throws. Later it does so every second, and reports a bad certificate.
 */
export async function followFolder(folder: string, use: (pair: KeyPair) => void, options: LoopOptions): Promise<void> {
  const files = filesIn(folder);
  async function load(): Promise<number> {
    try {
      const pair = { cert: await readFile(files.cert, "utf8"), key: await readFile(files.key, "utf8") };
      use(pair);
      return POLL_MS;
    } catch (error) {
      throw new Error(`cannot use tls.crt and tls.key in ${folder}: ${(error as Error).message}`, { cause: error });
    }
  }
  await load();
  startLoop(load, options);
}
