// What an earlier version of a workload says about a container that is not a sidecar now.
import { CONVERTED, namesIn } from "../../workload/annotations.ts";
import { parseImage } from "../../workload/image.ts";
import { isSidecar, type Container } from "../../workload/objects.ts";
import { containersOf, type Workload } from "../../workload/workload.ts";
import { stated } from "./evidence.ts";

export const WAS_SIDECAR = stated("previous-version", "was a sidecar in the previous version and runs the same");

/** What decides whether a container exits. The tag is left out, since a refactor often comes with an upgrade. */
const fingerprint = ({ image, command, args, env }: Container) =>
  JSON.stringify([
    parseImage(image ?? "").name,
    command ?? [],
    args ?? [],
    (env ?? [])
      .map(({ name, value, valueFrom }) => JSON.stringify([name, String(value ?? ""), valueFrom != null]))
      .sort(),
  ]);

export type WasSidecar = (container: Container) => "native" | "converted" | undefined;

export function sidecarsOf(previous: Workload, current: Workload): WasSidecar {
  const names = (workload: Workload) => new Set(containersOf(workload).map(({ name }) => name));
  const [before, now] = [names(previous), names(current)];
  const converted = new Set(namesIn(previous.podMetadata.annotations, CONVERTED));
  const sidecars = (previous.spec.initContainers ?? []).filter((old) => isSidecar(old) && !previous.malformed.has(old));
  const byName = new Map(sidecars.map((old) => [old.name, old]));
  const renamed = new Map(sidecars.filter(({ name }) => !now.has(name)).map((old) => [fingerprint(old), old]));

  return (container) => {
    if (sidecars.length === 0) return undefined;
    const print = fingerprint(container);
    const old = before.has(container.name) ? byName.get(container.name) : renamed.get(print);
    if (!old || fingerprint(old) !== print) return undefined;
    return converted.has(old.name) ? "converted" : "native";
  };
}
