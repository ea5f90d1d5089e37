// A source that has no `initContainers` or no template annotations looks as if it had dropped those fields, since
// our move and our record are in them. The apply then deletes both fields whole, with all that others had put there.
import { valueAt, without, withValue } from "../../base/json.ts";
import { CONVERTED, ORIGINAL } from "../../workload/annotations.ts";
import { reread, type Workload } from "../../workload/workload.ts";
import { recordOf } from "../record.ts";
import type { Apply } from "./claims.ts";
import { withoutDropped } from "./merge.ts";
import { appliedOrder, mergedOrder } from "./order.ts";

/** The update, with everything put back that the apply deleted only because we had converted the object. */
export function withoutCollateralDeletions(incoming: Workload, stored: Workload, apply: Apply): Workload {
  const { before, after, serverSide } = apply;
  let { object } = incoming;
  const metadata = withoutDropped(stored.podMetadata, before.metadata, after.metadata);
  for (const field of ["labels", "annotations"] as const) {
    const lost = without(metadata[field] ?? {}, [CONVERTED, ORIGINAL]);
    if (serverSide || valueAt(after.metadata, [field]) !== undefined || Object.keys(lost).length === 0) continue;
    object = withValue(object, [...incoming.path, "metadata", field], { ...lost, ...incoming.podMetadata[field] });
  }

  const ours = new Set(recordOf(stored).map(({ name }) => name));
  const othersSurvive = !serverSide && before.initContainers.size === 0 && after.initContainers.size === 0;
  const [earlier, sent] = [stored.spec.initContainers ?? [], incoming.spec.initContainers ?? []];
  const lost = earlier.filter(({ name }) => !before.initContainers.has(name) && (ours.has(name) || othersSurvive));
  const all = new Map([...lost, ...sent].map((container) => [container.name, container]));
  if (all.size > sent.length) {
    const names = (list: typeof sent) => list.map(({ name }) => name);
    // The deletion of our sidecars may have changed the places of the others.
    const written = names(earlier).filter((name) => !ours.has(name));
    const stated = names(sent).filter((name) => after.initContainers.has(name) || !written.includes(name));
    const init = mergedOrder(names(earlier), appliedOrder(written, stated, all, serverSide)).flatMap(
      (name) => all.get(name) ?? [],
    );
    object = withValue(object, [...incoming.path, "spec", "initContainers"], init);
  }
  return reread(incoming, object);
}
