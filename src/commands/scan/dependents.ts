// The workloads that complete only thanks to us, and would hang again after an uninstall.
import { unless, type Api } from "../../kube/api.ts";
import { isWatcherAlone, modeOf, type Installation } from "../../kube/installation.ts";
import { get, listAll } from "../../kube/resources.ts";
import { nameOf, type LiveObject } from "../../outcome/status.ts";
import { CONVERTED, namesIn } from "../../workload/annotations.ts";
import { convertsPods, isMode, MODE_LABEL, type Mode } from "../../workload/mode.ts";
import { workloadsOf } from "../../workload/workload.ts";
import type { Affected } from "./effects.ts";
import { keyOf, withGroup, type Group } from "./groups.ts";

export interface Dependent extends Group {
  /**
   * - `converted`: the stored object was rewritten, and its source cannot be applied again without us.
   * - `pods-converted`: each of its Pods is rewritten.
   * - `pods-finished`: `finish` or the watcher has ended one of its Pods.
   */
  readonly because: "converted" | "pods-converted" | "pods-finished";
  /** The helpers that are moved. */
  readonly containers: readonly string[];
  /** No Pod shows it. It only follows from the template, the config and the mode as they are now. */
  readonly inferred?: true;
}

/** The modes in which Pods are admitted. Where the installation may not be read, the label stands in for it. */
export async function readModes(api: Api, scope: string | undefined, installation: Installation | undefined) {
  if (isWatcherAlone(installation)) return new Map<string, Mode>();
  const reading = scope === undefined ? listAll(api, "Namespace") : get(api, "Namespace", undefined, scope);
  const namespaces = [(await reading.catch(unless(403, 404))) ?? []].flat();
  return new Map<string, Mode>(
    namespaces.map((namespace) => {
      const label = namespace.metadata?.labels?.[MODE_LABEL];
      return [nameOf(namespace), installation ? modeOf(installation, namespace) : isMode(label) ? label : "off"];
    }),
  );
}

/** Each group is listed once, for the first reason that is found. */
export function dependents() {
  const found = new Map<string, Dependent>();
  function add(group: Group, because: Dependent["because"], containers: readonly string[], inferred?: true): void {
    if (!found.has(keyOf(group)))
      found.set(keyOf(group), withGroup(group, { because, containers, ...(inferred && { inferred }) }));
  }

  function addIfConverted(group: Group, object: LiveObject): void {
    // A CronJob's earlier Jobs say nothing of its template today.
    if (object.kind === "Job" && group.kind === "CronJob") return;
    const containers = namesIn(workloadsOf(object)[0]?.podMetadata.annotations, CONVERTED);
    if (containers.length > 0) add(group, object.kind === "Pod" ? "pods-converted" : "converted", containers);
  }

  /** A CronJob between two runs has no Pod to show it. */
  function addByMode(workloads: readonly Affected[], modes: ReadonlyMap<string, Mode>): void {
    for (const workload of workloads) {
      const mode = modes.get(workload.namespace) ?? "off";
      const moved = mode !== "off" && convertsPods(mode) ? workload.modes[mode].moved : [];
      if (moved.length > 0) add(workload, "pods-converted", moved, true);
    }
  }

  return { add, addIfConverted, addByMode, result: (): Dependent[] => [...found.values()] };
}
