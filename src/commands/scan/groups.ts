// Runs of one thing are reported together: by CronJob, or by the stem of their names.
import { nameOf, type BatchKind, type LiveObject } from "../../outcome/status.ts";
import { controllerOf } from "../../workload/workload.ts";

export interface Group {
  readonly namespace: string;
  readonly kind: BatchKind;
  /** Ends in `*` where it is the stem of several names. */
  readonly name: string;
}

/** What Helm templates and controllers append: a revision or a part of a date, a time, a hash, five random letters. */
const SUFFIXES = [
  /^\d+$/,
  /^\d+t\d+z?$/,
  /^(?=.*\d)[0-9a-f]{7,}$/,
  /^[bcdfghjklmnpqrstvwxz2456789]{5}$/,
  /^(?=.*\d.*[a-z])[a-z0-9]{5,10}$/,
];

export function stemOf(name: string): string {
  const parts = name.split("-");
  const last = parts.findLastIndex((part, index) => index === 0 || !SUFFIXES.some((suffix) => suffix.test(part)));
  return last === parts.length - 1 ? name : `${parts.slice(0, last + 1).join("-")}-*`;
}

export function groupOf(kind: BatchKind, object: LiveObject): Group {
  const { metadata = {} } = object;
  const namespace = metadata.namespace ?? "";
  if (kind === "CronJob") return { namespace, kind, name: nameOf(object) };
  const owner = controllerOf(metadata);
  const batchOwner = owner?.apiVersion === "batch/v1" ? owner : undefined;
  if (batchOwner?.kind === "CronJob") return { namespace, kind: "CronJob", name: batchOwner.name ?? "" };
  if (batchOwner?.kind === "Job") return { namespace, kind: "Job", name: stemOf(batchOwner.name ?? "") };
  return { namespace, kind, name: stemOf(nameOf(object)) };
}

export const keyOf = ({ namespace, kind, name }: Group): string => `${namespace}/${kind}/${name}`;

/** A report keeps thousands of these. Under Node.js 20, `{ ...group, more }` would give each a hidden class of its own. */
export function withGroup<T extends object>({ namespace, kind, name }: Group, more: T): Group & T {
  return { namespace, kind, name, ...more };
}
