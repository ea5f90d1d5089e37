import { createReadStream, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { decode, type Decoded } from "./encoding.ts";

const MIB = 1024 * 1024;
export const MAX_FILE_BYTES = 64 * MIB;

export const MANIFEST_NAME = /\.(ya?ml|json)$/i;
export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** The path that stands for standard input. */
export const STDIN = "-";

export interface Input {
  readonly path: string;
  /** It was found in a folder or by a glob. The user did not name it, so it need not be a manifest. */
  readonly found: boolean;
}

export interface Source extends Decoded {
  /** Its name in reports. */
  readonly file: string;
  readonly found: boolean;
  /** A kustomization lists it as a patch, so what it holds is only a part of a workload. */
  readonly isPatch?: boolean;
}

export const STDIN_NAME = "<stdin>";

export const reportedNameOf = (path: string): string => (path === STDIN ? STDIN_NAME : path);

export async function readSource({ path, found }: Input): Promise<Source> {
  const decoded = decode(path === STDIN ? await readStream(process.stdin) : await readPath(path));
  return { ...decoded, file: reportedNameOf(path), found };
}

const tooLarge = (): Error => new Error(`it is larger than the limit of ${MAX_FILE_BYTES / MIB} MiB`);

async function readPath(path: string): Promise<Buffer> {
  const stats = statSync(path);
  // A pipe, as from `<(helm template .)`, has no size to ask for.
  if (!stats.isFile()) return readStream(createReadStream(path));
  return readBytes(path, stats.size);
}

function readBytes(path: string, size: number): Buffer {
  if (size > MAX_FILE_BYTES) throw tooLarge();
  return readFileSync(path);
}

export const readFile = (path: string): Decoded => decode(readBytes(path, statSync(path).size));

export const kustomizationIn = (folder: string): string | undefined =>
  KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find(isFile);

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

async function readStream(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
