// Follows files through the volumes that containers share, whatever path each mounts them at.
import { posix } from "node:path";
import type { PodSpec, VolumeMount } from "../../workload/objects.ts";
import type { Behaviour, Process } from "./process.ts";
import type { FileUse } from "../../shell/behaviour.ts";

/** Sources that no container can write to. */
const READ_ONLY_SOURCES = ["configMap", "secret", "projected", "downwardAPI", "image"];
const MAX_PATH = 4096;
const MAX_FOLDERS = 32;
/** Of a script that uses more files, the last are followed: markers are written at the end. */
export const MAX_FILES = 200;

export interface VolumePath {
  readonly volume: string;
  /** The volume and the path inside it, which is the same for every container. */
  readonly id: string;
}

export type SharedFile = FileUse & VolumePath;

export function readOnlyVolumes({ volumes }: PodSpec): Set<string> {
  const readOnly = (volumes ?? []).filter((volume) => READ_ONLY_SOURCES.some((source) => volume[source]));
  return new Set(readOnly.map(({ name }) => name));
}

/** Injectors mount these in every container, for their own secrets and sockets. */
export const INJECTED_VOLUME =
  /^((vault|openbao|infisical|ct|agent)-secrets(-custom)?(-\d+)?|vault-env|infisical-work-dir|ddsockets|dapr-unix-domain-socket|consul-connect-inject-data)$/;

/** A word of a script, with the values of those variables that are in sight. It may then hold a secret. */
export function withVariables(word: string, { env, behaviour }: Process, { variables } = behaviour): string {
  let resolved = word;
  for (let round = 0; round < 3 && resolved.includes("$") && resolved.length < MAX_PATH; round++) {
    resolved = resolved.replace(/\$(?:\{(\w+)\}|(\w+))/g, (text, braced?: string, bare?: string) => {
      const name = braced ?? bare ?? "";
      const value = variables.get(name) ?? env.get(name);
      return typeof value === "string" && value.length < 256 ? value : text;
    });
  }
  return resolved;
}

/** The absolute form of a path in a script, if its variables are in sight. */
export function resolvePath(path: string, process: Process, behaviour: Behaviour): string | undefined {
  const { container } = process;
  const resolved = withVariables(path, process, behaviour);
  if (resolved.startsWith("$") || resolved.length >= MAX_PATH) return undefined;
  const absolute = resolved.startsWith("/") ? resolved : `${container.workingDir ?? "."}/${resolved}`;
  return absolute.startsWith("/") ? posix.join(absolute, ".") : undefined;
}

/** Nearly every mount path is tidy as it stands, and a Pod may have thousands. */
const tidy = (path: string) => (/^[^/]|\/[./]|\/$/.test(path) ? posix.join("/", path, ".") : path);

const mountsByPath = new WeakMap<Process, Map<string, VolumeMount>>();

function mountsOf(process: Process): Map<string, VolumeMount> {
  let mounts = mountsByPath.get(process);
  if (!mounts) {
    mounts = new Map();
    for (const mount of process.container.volumeMounts ?? [])
      if (mount.mountPath) mounts.set(tidy(mount.mountPath), mount);
    mountsByPath.set(process, mounts);
  }
  return mounts;
}

/** A file on the volume that is mounted deepest above it, if any is. */
export function onVolume(written: string, process: Process, behaviour: Behaviour): VolumePath | undefined {
  const path = resolvePath(written, process, behaviour);
  if (path === undefined) return undefined;
  const mounts = mountsOf(process);
  for (let folder = path, depth = 0; folder !== "/" && depth < MAX_FOLDERS; folder = posix.dirname(folder), depth++) {
    const mount = mounts.get(folder);
    if (mount)
      return { volume: mount.name, id: posix.join(mount.name, mount.subPath ?? "", path.slice(folder.length), ".") };
  }
  return undefined;
}

/** The files on volumes that a command of this container uses in one of these ways. */
export function volumeFiles(
  process: Process,
  uses: readonly FileUse["use"][],
  behaviour = process.behaviour,
): SharedFile[] {
  if (!process.container.volumeMounts?.length) return [];
  const files = behaviour.files.filter(({ use }) => uses.includes(use)).slice(-MAX_FILES);
  return files.flatMap((file) => {
    const place = onVolume(file.path, process, behaviour);
    return place ? { ...file, ...place } : [];
  });
}

/** What a script does to files after all its work, on every path that ends with success. */
export function lastActs(process: Process): SharedFile[] {
  if (process.behaviour.ending === "never" || volumeFiles(process, ["write", "remove"]).length === 0) return [];
  const acts = volumeFiles(process, ["write", "remove"], { ...process.behaviour, files: process.lastActs() });
  // Two spellings may name one file, and then the later act counts.
  return [...new Map(acts.map((act) => [act.id, act])).values()];
}

/** The id of a file on a volume, and those of the folders above it. */
export function withFolders(id: string): string[] {
  const parts = id.split("/", MAX_FOLDERS);
  return parts.map((_, index) => parts.slice(0, index + 1).join("/"));
}
