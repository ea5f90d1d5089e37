// Finds a workload in an earlier version, although its file may have moved and its name may carry a hash.
import { resolve, sep } from "node:path";
import { parseImage } from "../workload/image.ts";
import type { Container } from "../workload/objects.ts";
import { containersOf, type Workload } from "../workload/workload.ts";

export interface WorkloadInFile {
  readonly workload: Workload;
  readonly file: string;
}

/** The parts of a name that hold a digit are taken for a timestamp, a hash or a version. */
const stemOf = (name: string): string[] => name.split(/[-._]/).filter((part) => part !== "" && !/\d/.test(part));

/** Keys that two versions of a workload may share, the most reliable first. */
function keysOf({ workload, file }: WorkloadInFile): string[] {
  const { kind, name, metadata, part } = workload;
  const names = containersOf(workload)
    .map((container) => container.name)
    .sort();
  const keys = [
    [kind, metadata.namespace, name, resolve(file)],
    [kind, metadata.namespace, name],
    [kind, name],
    [kind, stemOf(name), names],
    [kind, stemOf(name)],
    // The last three match a Job that became a CronJob, a suffix that `stemOf` misses, and a renamed workload.
    [stemOf(name), names],
    [kind, name.replace(/-[^-]*$|\d[\da-f]{0,63}$/, ""), names],
    [kind, resolve(file), names],
  ];
  return keys.map((key, rank) => JSON.stringify([rank, part, key]));
}

const RANKS_WITH_SAME_NAME = 3;

export function counterpartFinder(
  earlier: readonly WorkloadInFile[],
): (workload: Workload, file: string) => Workload | undefined {
  const index = new Map<string, WorkloadInFile[]>();
  for (const placed of earlier)
    for (const key of keysOf(placed)) {
      const group = index.get(key) ?? [];
      group.push(placed);
      index.set(key, group);
    }
  return (workload, file) => {
    for (const [rank, key] of keysOf({ workload, file }).entries()) {
      const group = index.get(key) ?? [];
      const likely = rank < RANKS_WITH_SAME_NAME ? group : group.filter((old) => sharesWork(old.workload, workload));
      if (likely.length > 0) return nearest(likely, file)?.workload;
    }
    return undefined;
  };
}

const imageOf = ({ image }: Container): string => (typeof image === "string" ? parseImage(image).name : "");

const sharesWork = (old: Workload, now: Workload): boolean =>
  old.spec.containers.some((a) => now.spec.containers.some((b) => a.name === b.name || imageOf(a) === imageOf(b)));

/** Several overlays may hold a workload of the same name, so the path with the most parts in common wins. */
function nearest(candidates: readonly WorkloadInFile[], file: string): WorkloadInFile | undefined {
  const parts = new Set(resolve(file).split(sep));
  const shared = candidates.map((candidate) => candidate.file.split(sep).filter((part) => parts.has(part)).length);
  return candidates[shared.indexOf(shared.reduce((a, b) => Math.max(a, b)))];
}
