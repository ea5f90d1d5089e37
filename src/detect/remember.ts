// The config entry that records a person's word that a container is a helper.
import { maskSecrets } from "../base/secrets.ts";
import { ROLES } from "../catalog/roles.ts";
import type { Analysis } from "./analysis.ts";
import { matches } from "./evidence/configured.ts";
import { neverExits } from "./evidence/never-exits.ts";
import { moveBlockerOf } from "./safety/start-first.ts";
import type { HelperEntry } from "./scope/config.ts";
import type { ContainerVerdict } from "./verdict.ts";

/**
 * It matches the same image and command under any name or tag, and so not the image's one-shot commands. What looks
 * like a password becomes `*`, since more people may read a ConfigMap than a Pod.
 */
export function helperEntryFor(one: ContainerVerdict, { pod, scope }: Analysis): HelperEntry {
  const process = pod.processOf(one);
  const { command, args } = one.container;
  const words = maskSecrets([...(command ?? []), ...(args ?? [])], "*");
  const split = command?.length ?? 0;
  const entry = { image: process.image.name, command: words.slice(0, split), args: words.slice(split) };
  // If the work has the same image and command, the entry needs the name to tell the two apart.
  const hasTwin = pod.regular.some((other) => other !== process && matches(entry, other));
  const role = neverExits(process)?.role;
  return {
    ...entry,
    ...(hasTwin && { name: one.name }),
    ...(scope.reach === "support-only" && role && !ROLES[role].supportOnly && { role: "agent" }),
    ...(moveBlockerOf(process, pod) && { move: false }),
  };
}
