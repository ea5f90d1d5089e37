// What Pods keep from the scheduler: their requests, added up.
import type { Pod } from "../../outcome/status.ts";
import { requestOf } from "../../workload/requests.ts";

export interface Held {
  pods: number;
  cpuMillicores: number;
  memoryBytes: number;
}

export const nothingHeld = (): Held => ({ pods: 0, cpuMillicores: 0, memoryBytes: 0 });

export const heldBy = (pod: Pod): Held => ({
  pods: 1,
  cpuMillicores: Math.round(requestOf(pod, "cpu") * 1000),
  memoryBytes: Math.ceil(requestOf(pod, "memory")),
});

export function addHeld(sum: Held, more: Held): Held {
  sum.pods += more.pods;
  sum.cpuMillicores += more.cpuMillicores;
  sum.memoryBytes += more.memoryBytes;
  return sum;
}

export const largestFirst = (a: Held, b: Held): number =>
  b.cpuMillicores - a.cpuMillicores || b.memoryBytes - a.memoryBytes || b.pods - a.pods;

const MEMORY_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

export function showHeld({ cpuMillicores, memoryBytes }: Held): string {
  if (cpuMillicores + memoryBytes === 0) return "no requested CPU or memory";
  const power = Math.min(Math.floor(Math.log2(memoryBytes || 1) / 10), MEMORY_UNITS.length - 1);
  const memory = `${Number((memoryBytes / 1024 ** power).toFixed(1))} ${MEMORY_UNITS[power] ?? ""}`;
  return `${cpuMillicores / 1000} CPU and ${memory}`;
}
