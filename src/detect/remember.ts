// The config entry that records a person's word that a container is a helper.
import { maskPossibleSecrets } from "../base/secrets.ts";
import { ROLES } from "../catalog/roles.ts";
import type { Analysis } from "./analysis.ts";
import { analyze } from "./analyze.ts";
import { matches } from "./evidence/configured.ts";
import { neverExits } from "./evidence/never-exits.ts";
import { moveBlockerOf } from "./safety/start-first.ts";
import { withNamespaceConfig, type HelperEntry } from "./scope/config.ts";
import type { ContainerVerdict } from "./verdict.ts";

/**
 * Every entry that we store or offer comes from here. It matches the same image and command under any name or tag, and
 * so not the image's one-shot commands. What may be a password becomes `*`, since more people read a config than a Pod.
 */
export function helperEntryFor(one: ContainerVerdict, { pod, scope }: Analysis): HelperEntry {
  const process = pod.processOf(one);
  const { command, args } = one.container;
  const words = maskPossibleSecrets([...(command ?? []), ...(args ?? [])], "*");
  const split = command?.length ?? 0;
  const entry = { image: process.image.name, command: words.slice(0, split), args: words.slice(split) };
  // If the work has the same image and command, the entry needs the name to tell the two apart.
  const hasTwin = pod.regular.some((other) => other !== process && matches(entry, other));
  // It also needs the name if a `*` could stand for another command of the same image, as a flag's value cannot.
  const needsName = hasTwin || words.some((word) => word.includes("*") && !/^--?[\w.-]+=\*$/.test(word));
  const role = neverExits(process)?.role;
  return {
    ...entry,
    ...(needsName && { name: one.name }),
    ...(scope.reach === "support-only" && role && !ROLES[role].supportOnly && { role: "agent" }),
    ...(moveBlockerOf(process, pod) && { move: false }),
  };
}

/** The verdicts on a workload's containers once its config has these entries. */
export const verdictsWith = (helpers: readonly HelperEntry[], { workload, config }: Analysis) =>
  analyze(workload, { config: withNamespaceConfig(config, { helpers }) }).containers;
