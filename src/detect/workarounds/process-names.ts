// The names by which a container's programs are found among the Pod's processes.
import { charge, type Account } from "../../shell/budget.ts";
import { baseName } from "../../workload/image.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";

const processNames = new WeakMap<Process, readonly string[]>();

export function processNamesOf(process: Process): readonly string[] {
  const { behaviour, imageHelper } = process;
  const names = processNames.get(process) ?? [
    ...new Set([
      ...behaviour.served.flatMap(({ helper }) => helper.programs),
      ...(behaviour.invocations.length === 0 ? (imageHelper?.programs ?? []) : []),
      ...behaviour.invocations.flatMap(({ activity, argv }) => (activity === "quiet" ? [] : baseName(argv[0] ?? ""))),
    ]),
  ];
  processNames.set(process, names);
  return names;
}

/** The regular containers in which `pkill` would find a program by this pattern. */
export function containersRunning(pattern: string, pod: Pod, trials: Account): Process[] {
  const wanted = baseName(pattern.replace(/[[\]^$]/g, ""));
  return pod.regular.filter((process) => {
    const names = processNamesOf(process);
    charge(trials, 2 + (names.length >> 2));
    return wanted.length >= 4 && names.some((name) => name.includes(wanted));
  });
}
