import type { Analysis } from "../analysis.ts";
import { helperEntryOf } from "../evidence/configured.ts";
import type { ContainerVerdict } from "../verdict.ts";

/** Whether a person asks the work to wait for this very helper: by its name in the annotation, or in its config entry. */
export const isWaitedForByName = (one: ContainerVerdict, { annotations, config, pod }: Analysis): boolean =>
  annotations.waitFor.has(one.name) || helperEntryOf(pod.processOf(one), config)?.waitFor === true;

/** Whether the annotation or the config asks that the work wait until this helper is ready, or until all are. */
export function isWaitedFor(one: ContainerVerdict, { annotations: { waitFor }, config, pod }: Analysis): boolean {
  if (waitFor.has("*") || waitFor.has(one.name)) return true;
  return helperEntryOf(pod.processOf(one), config)?.waitFor ?? config.waitFor ?? false;
}
