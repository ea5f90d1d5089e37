import { isDeepStrictEqual } from "node:util";
import { isList, isRecord } from "../base/json.ts";
import type { Config } from "../detect/scope/config.ts";

/**
 * Adds configs up: lists are joined without repeats, and of two settings the later wins. The chart adds `config` to
 * `configFile` by the same rule, so that a cluster and CI agree when they are given the same files.
 */
export function mergeConfigs(configs: readonly Config[]): Config {
  const merged: Record<string, unknown> = {};
  for (const config of configs)
    for (const [key, value] of Object.entries(config)) merged[key] = added(merged[key], value);
  return merged;
}

function added(earlier: unknown, later: unknown): unknown {
  if (isList(earlier) && isList(later))
    return [...earlier, ...later.filter((entry) => !earlier.some((known) => isDeepStrictEqual(known, entry)))];
  return isRecord(earlier) && isRecord(later) ? { ...earlier, ...later } : later;
}
