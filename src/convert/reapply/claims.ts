// Which fields the author's source sets now, and set at the last apply. An apply is merged into the stored object
// before a webhook sees it, so only the last-applied annotation and `managedFields` tell what we left there from what
// the author sent.
import { isList, isRecord, parseJson, valueAt } from "../../base/json.ts";
import type { ContainerList } from "../../workload/objects.ts";
import type { Workload } from "../../workload/workload.ts";
import { lastApplied, lastAppliedText } from "../last-applied.ts";
import { recordOf } from "../record.ts";
import { undoMoves } from "../undo.ts";

const CLIENT_SIDE_APPLY = "kubectl-client-side-apply";
const REPLACE = "kubectl-replace";

export interface Update {
  readonly incoming: Workload;
  readonly stored: Workload;
  readonly fieldManager?: string;
}

/** A container with the fields that a source sets. Only their presence counts. */
export type Claim = Record<string, unknown>;

export interface Claims extends Record<ContainerList, ReadonlyMap<unknown, Claim>> {
  /** Of the Pod template. */
  readonly metadata: unknown;
}

export interface Apply {
  readonly serverSide: boolean;
  readonly before: Claims;
  readonly after: Claims;
  /** What the other managers own. Only a server-side apply heeds that. */
  readonly others: readonly (Claims & { readonly manager: string })[];
}

/** The previous and the present source, if this update is an apply. Absent for an edit, a patch or a replace. */
export function applyOf(incoming: Workload, stored: Workload, fieldManager?: string): Apply | undefined {
  // `kubectl replace` also brings the last-applied annotation up to date, but merges nothing.
  if (fieldManager === REPLACE) return undefined;
  const clientSide = fieldManager === CLIENT_SIDE_APPLY || lastAppliedText(incoming) !== lastAppliedText(stored);
  const after = clientSide ? lastApplied(incoming) : undefined;
  if (after) {
    const before = lastApplied(stored);
    // A record in the earlier source is ours, unless the present source has one too: people apply what `kubectl get`
    // gave.
    const earlier = before && recordOf(after).length === 0 ? undoMoves(before) : before?.object;
    return {
      serverSide: false,
      before: claimsIn(earlier ?? setByServerSideApply(stored, fieldManager), stored),
      after: claimsIn(after.object, incoming),
      others: [],
    };
  }
  const now = setByServerSideApply(incoming, fieldManager);
  if (now === undefined) return undefined;
  const others = (stored.metadata.managedFields ?? []).filter(({ manager }) => manager !== fieldManager);
  return {
    serverSide: true,
    before: claimsIn(setByServerSideApply(stored, fieldManager), stored),
    after: claimsIn(now, incoming),
    others: others.map(({ manager = "", fieldsV1 }) => ({ manager, ...claimsIn(fromFieldSet(fieldsV1), stored) })),
  };
}

/**
 * What other managers own of a container, under `containers`, where it was written, and `initContainers`, where it is
 * stored.
 */
export const othersClaims = ({ others }: Apply, name: string): Claim[] =>
  others
    .flatMap((other) => [other.containers.get(name), other.initContainers.get(name)])
    .filter((claim) => claim !== undefined);

/** What a manager set by server-side apply. */
function setByServerSideApply({ metadata }: Workload, fieldManager?: string): unknown {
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
  const items = marked("k:").map(([key, fields]) => ({ ...(fields as object), ...(parseJson(key) as object) }));
  if (items.length > 0) return items;
  const fields = marked("f:");
  return fields.length > 0 ? Object.fromEntries(fields) : true;
}

function claimsIn(source: unknown, { path }: Workload): Claims {
  const byName = (list: ContainerList) => {
    const containers = valueAt(source, [...path, "spec", list]);
    return new Map((isList(containers) ? containers : []).filter(isRecord).map((claim) => [claim.name, claim]));
  };
  return {
    containers: byName("containers"),
    initContainers: byName("initContainers"),
    metadata: valueAt(source, [...path, "metadata"]),
  };
}
