import type { Labels } from "./objects.ts";

export const PREFIX = "native-sidecars/";

export const HELPERS = "native-sidecars/helpers";
export const MAINS = "native-sidecars/mains";
export const KEEP = "native-sidecars/keep";
export const SKIP = "native-sidecars/skip";
/** The helpers, or `*`, that must be ready before the work starts. */
export const WAIT_FOR = "native-sidecars/wait-for";
/** The containers that were moved, in their start order. */
export const CONVERTED = "native-sidecars/converted";
/** What undoing the move needs, beyond those names: see `convert/record.ts`. */
export const ORIGINAL = "native-sidecars/original";
/** On a Pod that `finish` or the watcher has ended: the phase that it was given, also as a label, and when. */
export const FINISHED = "native-sidecars/finished";
export const FINISHED_AT = "native-sidecars/finished-at";

export const ANNOTATIONS: readonly string[] = [
  HELPERS,
  MAINS,
  KEEP,
  SKIP,
  WAIT_FOR,
  CONVERTED,
  ORIGINAL,
  FINISHED,
  FINISHED_AT,
];

/** A label's or annotation's value. In a file it may be an unquoted `true` or `3`, which is read as its text. */
export function textOf(labels: Labels | undefined, key: string): string | undefined {
  const value: unknown = labels?.[key];
  if (typeof value === "string") return value;
  return typeof value === "boolean" || typeof value === "number" ? String(value) : undefined;
}

/** The names in a comma-separated annotation. */
export function namesIn(annotations: Labels | undefined, key: string): string[] {
  const value = textOf(annotations, key);
  if (!value) return [];
  return [...new Set(value.split(",").map((name) => name.trim()))].filter(Boolean);
}
