import type { Evidence, Source, Strength } from "./evidence/evidence.ts";

/** Each way to stop a helper, with where it shows. What is only a hint may have been written for another purpose. */
const KINDS = {
  /** Its own script, hook or probe stops it when a file appears. */
  "marker-file": ["command", "certain"],
  "kill-switch": ["probe", "certain"],
  /** `timeout`, or a script that stops it after a `sleep`. */
  "time-limit": ["command", "certain"],
  "unknown-wrapper": ["command", "hint"],
  "quit-call": ["command", "certain"],
  "stop-command": ["command", "hint"],
  /** A liveness probe that would fail once the work has ended. */
  "failing-probe": ["probe", "hint"],
  /** `pkill` through a shared process namespace. */
  signal: ["command", "certain"],
  /** An annotation or variable of a sidecar killer that names this container. */
  "killer-target": ["annotation", "certain"],
  /** An annotation or label that has a sidecar killer stop containers without naming them. */
  "killer-switch": ["annotation", "certain"],
  "killer-container": ["name", "hint"],
  "quit-endpoint": ["command", "hint"],
  "shared-processes": ["pod", "hint"],
  "control-plane": ["injector", "hint"],
} as const satisfies Record<string, readonly [Source, Strength]>;

export interface Workaround extends Evidence {
  readonly kind: keyof typeof KINDS;
}

export function workaround(kind: Workaround["kind"], text: string): Workaround {
  const [source, strength] = KINDS[kind];
  return { kind, source, strength, text };
}
