// The one place that says what happens to a container. Admission, `fix`, `why`, `scan`, `finish` and the watcher ask it.
import type { MoveBlocker } from "./blockers.ts";
import type { ContainerVerdict } from "./verdict.ts";

export interface Treatment {
  /** Whether it goes from `containers` to `initContainers`. `in-pod`: in a Pod, but not in that Pod's template. */
  readonly move: "always" | "in-pod" | "never";
  /** When it may be stopped once the work has ended: after the short delay, or the long one for doubtful cases. */
  readonly finish: "after-delay" | "after-timeout" | "never";
}

const LEAVE: Treatment = { move: "never", finish: "never" };
const FINISH_LATE: Treatment = { move: "never", finish: "after-timeout" };

export function treatmentOf(one: ContainerVerdict): Treatment {
  if (one.verdict === "stopped-helper") return one.ownWork ? LEAVE : FINISH_LATE;
  if (one.verdict === "suspect") return one.isHelperOnceItOutlivesTheWork ? FINISH_LATE : LEAVE;
  if (one.verdict !== "helper" || one.ownWork || one.list !== "containers") return LEAVE;
  const finish = one.killSwitch ? "after-timeout" : "after-delay";
  if (!one.moveBlocker) return { move: "always", finish };
  return { move: OF_TEMPLATES.has(one.moveBlocker.kind) ? "in-pod" : "never", finish };
}

const OF_TEMPLATES = new Set<MoveBlocker["kind"]>([
  "injected-later",
  "awaits-injector",
  "crd-drops-policy",
  "operator-mounts",
]);
