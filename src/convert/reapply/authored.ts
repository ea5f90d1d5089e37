// The template that an update would have given, had we never moved anything.
import { isDeepStrictEqual } from "node:util";
import { withValue } from "../../base/json.ts";
import { CONVERTED, ORIGINAL } from "../../workload/annotations.ts";
import { isSidecar, type Container } from "../../workload/objects.ts";
import { reread, type Workload } from "../../workload/workload.ts";
import { interleave, recordOf, type Moved } from "../record.ts";
import { asWritten, undoMoves, withoutRecord, withSourceUndone } from "../undo.ts";
import { othersClaims, type Apply } from "./claims.ts";
import { deletedVariables, onlyClaimed, overlay, withoutDropped } from "./merge.ts";
import { appliedOrder, mergedOrder } from "./order.ts";
import { withoutCollateralDeletions } from "./recover.ts";

export interface Authored {
  /** It has no record, and each container that we moved is back in `containers`, unless the update deletes it. */
  readonly workload: Workload;
  /** The moves that the update says nothing about. */
  readonly untouched: readonly Moved[];
  /** Whether the update names, changes or deletes any container that we moved. */
  readonly restated: boolean;
}

/** Where the author wants a container that we moved. With neither `regular` nor `init`, it is deleted. */
interface Placement {
  readonly regular?: Container;
  /** Its place in `containers` comes from the update, and not from the record. */
  readonly placed?: boolean;
  readonly init?: Container;
  readonly untouched?: boolean;
}

const byName = <T extends { name: string }>(list: readonly T[] | undefined) =>
  new Map(list?.map((one) => [one.name, one]));

export function authorsVersion(sent: Workload, stored: Workload, apply: Apply | undefined): Authored {
  const asSent = { workload: sent, untouched: [], restated: false };
  const stillRecorded = byName(recordOf(sent));
  // When we are called a second time for one update, the sent record is newer than the stored record, so its order
  // wins.
  const dropped = recordOf(stored).filter(({ name }) => !stillRecorded.has(name));
  const record = [...dropped, ...stillRecorded.values()].map(onlyFieldsWeChange);
  if (record.length === 0) return asSent;
  const incoming = apply ? withoutCollateralDeletions(sent, stored, apply) : sent;
  const [regular, init] = [byName(incoming.spec.containers), byName(incoming.spec.initContainers)];
  const placements = new Map(
    record.map((moved) => {
      const { name } = moved;
      const found = { regular: regular.get(name), copy: init.get(name), recorded: stillRecorded.has(name) };
      return [name, placementOf(moved, found, apply, incoming.kind === "Job")];
    }),
  );
  const untouched = record.filter(({ name }) => placements.get(name)?.untouched);
  // A recorded sidecar that has lost its policy stays in the record: that is how validation knows that the policy was
  // lost.
  const lost = untouched.some(({ name }) => !isSidecar(init.get(name) ?? {}));
  if (lost && untouched.length === record.length) return asSent;

  const inPlace = incoming.spec.containers.flatMap((container) => {
    const placement = placements.get(container.name);
    return placement ? (placement.placed && placement.regular) || [] : container;
  });
  const returning = record.flatMap((moved) => {
    const placement = placements.get(moved.name);
    return placement?.regular && !placement.placed ? [[moved, placement.regular] as const] : [];
  });
  const staying = (incoming.spec.initContainers ?? []).flatMap((container) => {
    const placement = placements.get(container.name);
    return placement ? (placement.init ?? []) : container;
  });
  const isSecondCall = hasNewerRecord(sent, stored) || untouched.some(({ name }) => apply?.after.containers.has(name));
  const all = interleave(inPlace, returning);
  const containers = isSecondCall ? all : inMergedOrder(all, inPlace, stored, apply);
  const object = withSourceUndone(withoutRecord(incoming, containers, staying), incoming);
  return { workload: reread(incoming, object), untouched, restated: untouched.length < record.length };
}

const REMOVABLE = new Set(["livenessProbe", "restartPolicy"]);
const EMPTY_LIFECYCLE = { path: ["lifecycle"], value: {} };
const ADDABLE = new Set(["lifecycle/preStop", "startupProbe", "args/-", "env/-"]);

/** The record can be forged, and an update is stored with its sender's rights. So only what a conversion does is undone. */
const onlyFieldsWeChange = (moved: Moved): Moved => ({
  ...moved,
  removed: moved.removed.filter(
    (field) => REMOVABLE.has(field.path.join("/")) || isDeepStrictEqual(field, EMPTY_LIFECYCLE),
  ),
  added: moved.added.filter(({ path }) => ADDABLE.has(path.join("/"))),
});

function hasNewerRecord({ podMetadata: { annotations } }: Workload, stored: Workload): boolean {
  const differs = (key: string) => annotations?.[key] !== stored.podMetadata.annotations?.[key];
  return annotations?.[CONVERTED] !== undefined && (differs(CONVERTED) || differs(ORIGINAL));
}

/** The order that the merge would have given, had it seen all the containers. It saw only those in `placed`. */
function inMergedOrder(all: Container[], placed: readonly Container[], stored: Workload, apply?: Apply): Container[] {
  const [containers, earlier] = [byName(all), byName(reread(stored, undoMoves(stored)).spec.containers)];
  if (containers.size < all.length) return all;
  const isStated = (name: string) => !apply || apply.after.containers.has(name) || !earlier.has(name);
  const [before, stated] = [[...earlier.keys()], placed.map(({ name }) => name).filter(isStated)];
  const order = apply ? appliedOrder(before, stated, containers, apply.serverSide) : mergedOrder(before, stated);
  return [...new Set([...order, ...containers.keys()])].flatMap((name) => containers.get(name) ?? []);
}

/** A moved container as the update has it: in `containers`, in `initContainers`, and in the record. */
interface Found {
  readonly regular?: Container;
  readonly copy?: Container;
  readonly recorded: boolean;
}

function placementOf(
  moved: Moved,
  { regular, copy, recorded }: Found,
  apply: Apply | undefined,
  isJob: boolean,
): Placement {
  if (!copy) return { regular, placed: true };
  const { name } = moved;
  const before = apply?.before.containers.get(name);
  const [asRegular, asInit] = [apply?.after.containers.get(name), apply?.after.initContainers.get(name)];

  if (regular && apply && asRegular) {
    const stored = asWritten(copy, moved);
    const base = withoutDropped(stored, before, asRegular, othersClaims(apply, name));
    return {
      regular: overlay(base, regular, { claim: asRegular, serverSide: apply.serverSide, stored }),
      placed: true,
    };
  }
  if (regular) return { regular: mergedWithPatch(asWritten(copy, moved), regular) };
  // The source has it in `initContainers` now. The merge has left our changes on it, and all that the author deleted.
  // A Job cannot change, so it keeps what other webhooks gave it when it was created.
  if (asInit && !apply?.before.initContainers.has(name))
    return {
      init: isJob ? withoutDropped(copy, { ...before, restartPolicy: true }, asInit) : onlyClaimed(copy, asInit),
    };
  if (before && !asRegular && !asInit) return {};
  // If the author took the name out of the record, the sidecar is theirs now, and stays in `initContainers`.
  if (!recorded && (!apply || asInit)) return { init: copy };
  return isSidecar(copy) ? { regular: asWritten(copy, moved), untouched: true } : { init: copy, untouched: true };
}

/** A patch may give no more than a name and an image, so the rest comes from our copy. */
function mergedWithPatch(copy: Container, change: Container): Container {
  const deleted = new Set(deletedVariables(copy, change));
  const merged = overlay(copy, change);
  const env = merged.env?.filter(({ name }) => !deleted.has(name));
  return deleted.size === 0 ? merged : withValue(merged, ["env"], env?.length ? env : undefined);
}
