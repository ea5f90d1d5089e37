// What the author's source says, and said last time. An apply is merged into the stored object before a webhook sees
// it, so only these side notes tell our leftovers from the author's wishes.
import { textOf } from "../workload/annotations.ts";
import { isList, isRecord, valueAt } from "../workload/json.ts";
import type { ContainerList } from "../workload/objects.ts";
import type { Workload } from "../workload/workload.ts";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const CLIENT_SIDE_APPLY = "kubectl-client-side-apply";

/** A container with the fields that a source sets. Only their presence counts. */
export type Claim = Record<string, unknown>;

export type Claims = Record<ContainerList, ReadonlyMap<unknown, Claim>>;

export interface Apply {
  readonly before: Claims;
  readonly after: Claims;
}

/** The two versions of the source, if this update is an apply. An edit, a patch and a replace have none. */
export function applyOf(incoming: Workload, stored: Workload, fieldManager?: string): Apply | undefined {
  const [after, before] = [incoming, stored].map(({ metadata }) => textOf(metadata.annotations, LAST_APPLIED));
  if (after && (after !== before || fieldManager === CLIENT_SIDE_APPLY)) {
    const earlier = before ? parsed(before) : applied(stored, fieldManager);
    return { before: claimsIn(earlier, stored), after: claimsIn(parsed(after), incoming) };
  }
  const [now, earlier] = [applied(incoming, fieldManager), applied(stored, fieldManager)];
  return now === undefined ? undefined : { before: claimsIn(earlier, stored), after: claimsIn(now, incoming) };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** What a manager set by server-side apply. */
function applied({ metadata }: Workload, fieldManager?: string): unknown {
  const entry = metadata.managedFields?.find(
    ({ manager, operation }) => operation === "Apply" && manager === fieldManager,
  );
  return entry && fromFieldSet(entry.fieldsV1);
}

/** In a field set, `f:name` is a field, `k:{…}` an item of a list, and `{}` a value that is set as a whole. */
function fromFieldSet(set: unknown): unknown {
  const entries = Object.entries(isRecord(set) ? set : {});
  const marked = (mark: string) =>
    entries.filter(([key]) => key.startsWith(mark)).map(([key, child]) => [key.slice(2), fromFieldSet(child)] as const);
  const items = marked("k:").map(([key, fields]) => ({ ...(fields as object), ...(parsed(key) as object) }));
  if (items.length > 0) return items;
  const fields = marked("f:");
  return fields.length > 0 ? Object.fromEntries(fields) : true;
}

function claimsIn(source: unknown, { path }: Workload): Claims {
  const byName = (list: ContainerList) => {
    const containers = valueAt(source, [...path, "spec", list]);
    return new Map((isList(containers) ? containers : []).filter(isRecord).map((claim) => [claim.name, claim]));
  };
  return { containers: byName("containers"), initContainers: byName("initContainers") };
}
