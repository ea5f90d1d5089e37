// The limits on annotations: Kubernetes' on their size, and ours on the JSON that we read from them.
import { parseJson } from "../base/json.ts";
import type { Metadata } from "../workload/objects.ts";
import { reread, type Workload } from "../workload/workload.ts";
import { withPatch, type Patch } from "../base/patch.ts";

/** For all the keys and values of one `metadata` together. */
const MAX_BYTES = 256 * 1024;
/** A CronJob is about 15 levels deep. Printing or comparing thousands would overflow the stack. */
const MAX_DEPTH = 64;

export const OVER_LIMIT =
  "the template stays as written: the record of a conversion would take its annotations past Kubernetes' limit of 256 KiB";

const bytesIn = ({ annotations }: Metadata) =>
  Object.entries(annotations ?? {}).reduce((sum, [key, value]) => sum + Buffer.byteLength(`${key}${value ?? ""}`), 0);

const largest = ({ metadata, podMetadata }: Workload) => Math.max(bytesIn(metadata), bytesIn(podMetadata));

/** Whether the API server will take the annotations of the object and its template after this patch. */
export const fitsLimit = (workload: Workload, patch: Patch): boolean =>
  largest(workload) + Buffer.byteLength(JSON.stringify(patch)) <= MAX_BYTES ||
  largest(reread(workload, withPatch(workload.object, patch))) <= MAX_BYTES;

const isShallow = (value: unknown, depth: number): boolean =>
  typeof value !== "object" ||
  value === null ||
  (depth < MAX_DEPTH && Object.values(value).every((child) => isShallow(child, depth + 1)));

/** `undefined` for text that is missing, is not JSON, or is nested too deeply. */
export function parseAnnotation(text: string | undefined): unknown {
  const value = parseJson(text);
  return isShallow(value, 0) ? value : undefined;
}
