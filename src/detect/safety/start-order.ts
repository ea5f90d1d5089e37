// Where in `initContainers` a helper starts: ahead of the first init container that dials it, and behind all that it needs.
import { startOrder as roleOrder } from "../../catalog/roles.ts";
import type { Analysis } from "../analysis.ts";
import { portsOf, waitsOnNetwork } from "../model/network.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import { volumeFiles } from "../model/volumes.ts";
import { isWaitedFor } from "./wait-for.ts";
import type { ContainerVerdict } from "../verdict.ts";
import { hasStartGate, mayNeedAnyOtherContainer } from "./dependents.ts";
import { providersAmong } from "./providers.ts";

/** An init container that dials a helper which is written behind it. */
export interface EarlyClient {
  readonly client: ContainerVerdict;
  readonly helper: ContainerVerdict;
  /** What the helper needs, and would have to overtake. With this, the helper stays behind its client. */
  readonly obstacle?: ContainerVerdict;
}

export interface StartOrder {
  /** The names of all of `initContainers`. */
  readonly names: readonly string[];
  readonly earlyClients: readonly EarlyClient[];
}

/** In a Pod with more init containers and helpers than this, helpers are not compared with each init container. */
const MAX_COMPARED = 64;

/**
 * @param moved the helpers that are placed: those that leave `containers`, and those that an earlier pass had moved
 * @param reorderNative whether a sidecar that its author placed may go further ahead too
 */
export function startOrderOf(analysis: Analysis, moved: readonly string[], reorderNative = false): StartOrder {
  const { containers, pod } = analysis;
  const names = new Set(moved);
  const fixed = containers.filter(({ list, name }) => list === "initContainers" && !names.has(name));
  const placed = containers.filter(({ name }) => names.has(name));
  const byRole = placed.toSorted((a, b) => roleOrder(a.role) - roleOrder(b.role));
  const result = (order: readonly ContainerVerdict[], earlyClients: EarlyClient[] = []) => ({
    names: order.map(({ name }) => name),
    earlyClients,
  });
  const count = fixed.length + placed.length;
  if (count < 2 || count > MAX_COMPARED) return result([...fixed, ...byRole]);

  let order = [...fixed, ...afterTheirProviders(byRole, analysis)];
  const sidecars = order.filter((one) => names.has(one.name) || one.verdict === "sidecar");
  const needsOf = providersAmong(sidecars, pod);
  const mayGoAhead = (one: ContainerVerdict) => names.has(one.name) || (reorderNative && one.verdict === "sidecar");
  const earlyClients: EarlyClient[] = [];
  for (const client of fixed.filter(({ verdict }) => verdict === "work" || verdict === "suspect")) {
    const step = pod.processOf(client);
    const awaited = sidecars.filter((helper) => awaitsOnVolume(step, helper, pod));
    for (const helper of new Set([...needsOf(step).helpers, ...awaited])) {
      const [at, from] = [order.indexOf(client), order.indexOf(helper)];
      if (from < at || !mayGoAhead(helper)) continue;
      // If the helper needs a container that it overtakes, that container has to move ahead with it.
      const along = [helper];
      for (const other of order.slice(at + 1, from).reverse())
        if (along.some((one) => needs(one, other, needsOf, pod))) along.unshift(other);
      const obstacle = along.find((one) => !mayGoAhead(one)) ?? (mayPrepare(client, along, pod) ? client : undefined);
      earlyClients.push({ client, helper, obstacle });
      if (!obstacle)
        order = [...order.slice(0, at), ...along, ...order.slice(at).filter((one) => !along.includes(one))];
    }
  }
  return result(order, earlyClients);
}

/** The kubelet waits for a helper with a startup probe, so whatever that helper needs must have started. */
function afterTheirProviders(helpers: readonly ContainerVerdict[], analysis: Analysis): Set<ContainerVerdict> {
  const { pod } = analysis;
  const gated = new Set(helpers.filter((one) => hasStartGate(one) || isWaitedFor(one, analysis)));
  if (gated.size === 0) return new Set(helpers);
  const needsOf = providersAmong(helpers, pod);
  const [order, seen] = [new Set<ContainerVerdict>(), new Set<ContainerVerdict>()];
  const visit = (helper: ContainerVerdict) => {
    if (seen.has(helper)) return;
    seen.add(helper);
    if (gated.has(helper)) needsOf(pod.processOf(helper)).helpers.forEach(visit);
    order.add(helper);
  };
  const goesLast = (one: ContainerVerdict) => Number(gated.has(one) && mayNeedAnyOtherContainer(one, pod));
  helpers.toSorted((a, b) => goesLast(a) - goesLast(b)).forEach(visit);
  return order;
}

const isNetwork = ({ role }: ContainerVerdict) => role === "mesh" || role === "vpn";

/** The volumes that `writer` could fill for `reader`. */
function volumesFrom(writer: Process, reader: Process, pod: Pod): string[] {
  const read = new Set(reader.container.volumeMounts?.map(({ name }) => name));
  return pod.writableMounts(writer).flatMap(({ name }) => (read.has(name) ? name : []));
}

/** Whether a step polls for a file that only this helper can make, or connects to the socket of a proxy that has no port. */
function awaitsOnVolume(step: Process, helper: ContainerVerdict, pod: Pod): boolean {
  const process = pod.processOf(helper);
  const volumes = volumesFrom(process, step, pod);
  if (volumes.length === 0 || visiblyFills(step, process, pod)) return false;
  const { args, command, volumeMounts } = process.container;
  const folder = volumeMounts?.find(({ name }) => name === volumes[0])?.mountPath;
  const isSocketFolder = [...(command ?? []), ...(args ?? [])].some((word) => word.split("=").at(-1) === folder);
  if (helper.role === "proxy" && isSocketFolder && portsOf(process).size === 0 && waitsOnNetwork(step)) return true;
  return (
    step.behaviour.invocations.some(({ argv }) => argv[0] === "sleep") &&
    volumeFiles(step, ["test"]).some(({ volume }) => volumes.includes(volume) && pod.startsEmpty(volume))
  );
}

function needs(
  helper: ContainerVerdict,
  other: ContainerVerdict,
  needsOf: ReturnType<typeof providersAmong>,
  pod: Pod,
): boolean {
  const [process, earlier] = [pod.processOf(helper), pod.processOf(other)];
  if (isNetwork(other) || needsOf(process).helpers.includes(other)) return true;
  // A step that waits for this very helper cannot be what the helper waits for.
  if (waitsOnNetwork(earlier) && needsOf(earlier).helpers.includes(helper)) return visiblyFills(earlier, process, pod);
  return volumesFrom(earlier, process, pod).length > 0;
}

function visiblyFills(writer: Process, reader: Process, pod: Pod): boolean {
  const volumes = volumesFrom(writer, reader, pod);
  return volumes.length > 0 && volumeFiles(writer, ["write"]).some(({ volume }) => volumes.includes(volume));
}

/**
 * Whether a step that names a helper's port may all the same be meant to run before it. A step that certainly
 * connects to the helper cannot succeed today, so a new order loses nothing. Any other step may succeed today, and must
 * keep its files and its network.
 */
function mayPrepare(client: ContainerVerdict, helpers: readonly ContainerVerdict[], pod: Pod): boolean {
  const step = pod.processOf(client);
  return helpers.some((helper) => {
    const process = pod.processOf(helper);
    if (waitsOnNetwork(step) || awaitsOnVolume(step, helper, pod)) return visiblyFills(step, process, pod);
    return isNetwork(helper) || volumesFrom(step, process, pod).length > 0;
  });
}
