// A sidecar runs beside the init containers behind it, so their requests add up. In `containers` they never did.
import { isSidecar, type Container, type PodSpec } from "../workload/objects.ts";
import { limitOf, requestOf, resourceNamesOf } from "../workload/requests.ts";

const MAX_LISTED = 4;
const MIB = 1024 ** 2;

function shown(amount: number, resource: string): string {
  if (/^(memory|ephemeral-storage|hugepages-)/.test(resource)) return `${Math.ceil(amount / MIB)}Mi`;
  const thousandths = Math.round(amount * 1000);
  return thousandths % 1000 === 0 ? String(thousandths / 1000) : `${thousandths}m`;
}

function reordered(spec: PodSpec, order: readonly string[]): PodSpec {
  const init = new Map(spec.initContainers?.map((one) => [one.name, one]));
  const regular = new Map(spec.containers.map((one) => [one.name, one]));
  const asInit = (name: string): Container => init.get(name) ?? { ...regular.get(name), name, restartPolicy: "Always" };
  const names = new Set(order);
  return {
    ...spec,
    initContainers: order.map(asInit),
    containers: spec.containers.filter(({ name }) => !names.has(name)),
  };
}

/**
 * Warns if a conversion raises what a ResourceQuota counts for the Pod, with both totals.
 * @param order the names in `initContainers` after the conversion
 */
export function quotaCautions(spec: PodSpec, order: readonly string[]): string[] {
  if (spec.initContainers?.every(isSidecar) ?? true) return [];
  const [before, after] = [{ spec }, { spec: reordered(spec, order) }];
  const totals = [["requests", requestOf] as const, ["limits", limitOf] as const];
  const raised = totals.flatMap(([kind, totalOf]) =>
    resourceNamesOf(before).flatMap((resource) => {
      const [from, to] = [totalOf(before, resource), totalOf(after, resource)];
      const [was, is] = [shown(from, resource), shown(to, resource)];
      return to > from && is !== was && RESOURCE_NAME.test(resource) ? `${kind}.${resource} from ${was} to ${is}` : [];
    }),
  );
  if (raised.length === 0) return [];
  const list = raised.slice(0, MAX_LISTED).join(", ");
  return [`a sidecar ahead of an init container raises the Pod's ${list}: check that any ResourceQuota has room`];
}

/** The API server refuses any other name, and the warning must stay one short line. */
const RESOURCE_NAME = /^[\w./-]{1,63}$/;
