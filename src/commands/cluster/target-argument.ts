import type { BatchKind } from "../../outcome/status.ts";
import { quote } from "../../base/text.ts";

export interface Target {
  readonly kind: BatchKind;
  readonly name: string;
}

/** The spellings that kubectl takes, and prints with `-o name`. */
const KINDS: readonly (readonly [BatchKind, RegExp])[] = [
  ["Job", /^jobs?((\.v1)?\.batch)?$/i],
  ["CronJob", /^(cronjobs?|cj)((\.v1)?\.batch)?$/i],
  ["Pod", /^(pods?|po)$/i],
];

export function parseTarget(text: string, fallback: BatchKind): Target {
  const slash = text.indexOf("/");
  const kind = slash < 0 ? fallback : KINDS.find(([, pattern]) => pattern.test(text.slice(0, slash)))?.[0];
  const name = text.slice(slash + 1);
  if (!kind || !name) throw new Error(`${quote(text)} is none of job/NAME, pod/NAME and cronjob/NAME`);
  return { kind, name };
}
