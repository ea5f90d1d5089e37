// A helper must not start ahead of a container that it needs and that stays in `containers`: a sidecar that never
// comes up keeps the whole Pod from starting.
import { quote } from "../../base/text.ts";
import type { Role } from "../../catalog/roles.ts";
import { isAtLeast } from "../evidence/evidence.ts";
import { soundsLikeWork } from "../evidence/names.ts";
import type { Pod } from "../model/pod.ts";
import { treatmentOf } from "../treatment.ts";
import type { ContainerVerdict } from "../verdict.ts";
import type { MoveBlocker } from "../blockers.ts";
import { mayDoWork } from "./own-work.ts";
import { providersAmong } from "./providers.ts";

const moves = (one: ContainerVerdict) => treatmentOf(one).move !== "never";

/** The kubelet starts no further container until a sidecar's startup probe and `postStart` hook have passed. */
export const hasStartGate = ({ container }: ContainerVerdict): boolean =>
  (container.startupProbe ?? container.lifecycle?.postStart) != null;

/** An application's health check often covers its database, whose address may be in a Secret. A database's own does not. */
export function mayNeedAnyOtherContainer(one: ContainerVerdict, pod: Pod): boolean {
  const { startupProbe, lifecycle } = one.container;
  // A client that is run against a proxy reaches through to what is behind it.
  if (one.role === "proxy" && startupProbe?.exec?.command)
    return pod.run(startupProbe.exec.command, pod.processOf(one)).invocations.some(mayDoWork);
  const asksOverHttp = [startupProbe, lifecycle?.postStart].some((gate) => gate?.httpGet ?? gate?.grpc);
  const isSelfContained = pod.processOf(one).behaviour.served.some(({ readiness }) => readiness !== undefined);
  return (one.role ?? "server") === "server" && (asksOverHttp || !isSelfContained);
}

/** No other helper needs a helper with one of these roles in order to start. */
const NEEDED_BY_NOBODY: readonly (Role | undefined)[] = ["idle", "shipper", "exporter"];

const blockedBy = ({ name }: ContainerVerdict): MoveBlocker => ({
  kind: "needs-container",
  container: name,
  reason: `it may need ${quote(name)}, which stays in containers and would start after it`,
});

/** Gives what keeps a helper from starting first, now that it is known which containers stay behind. */
export function dependenceIn(
  all: readonly ContainerVerdict[],
  pod: Pod,
): (helper: ContainerVerdict, gated: boolean) => MoveBlocker | undefined {
  const roleOf = (one: ContainerVerdict) => one.role ?? pod.processOf(one).behaviour.served[0]?.helper.role;
  const staying = all.filter((one) => one.list === "containers" && one.verdict !== "sidecar" && !moves(one));
  const network = staying.find((one) => roleOf(one) === "mesh" || roleOf(one) === "vpn");
  // An injected agent has a twin among the init containers, which has written the secrets by then.
  const hasTwin = ({ name }: ContainerVerdict) => pod.init.some(({ container }) => container.name === `${name}-init`);
  const secrets = staying.find((one) => roleOf(one) === "secrets" && !hasTwin(one));
  const secretVolumes = new Set(secrets && pod.writableMounts(pod.processOf(secrets)).map(({ name }) => name));
  const others = staying.filter((one) => !NEEDED_BY_NOBODY.includes(roleOf(one)));
  // If several containers stay and none shows what it is, any of them may be a helper in a private image.
  const unknown =
    others.find(({ verdict }) => verdict !== "work") ??
    (others.length > 1 ? others.findLast((one) => !isAtLeast("certain", one) && !soundsLikeWork(one.name)) : undefined);
  let providers: ReturnType<typeof providersAmong> | undefined;
  const needsOf = (one: ContainerVerdict) =>
    (providers ??= providersAmong(
      all.filter((other) => other.verdict === "sidecar" || moves(other)),
      pod,
    ))(pod.processOf(one));

  return (helper, gated) => {
    if (secrets && helper.container.volumeMounts?.some(({ name }) => secretVolumes.has(name)))
      return blockedBy(secrets);
    if (!gated || helper.role === "mesh") return undefined;
    if (network) return blockedBy(network);
    const { helpers, unserved } = needsOf(helper);
    const stays = unserved === undefined ? undefined : (unknown ?? others[0]);
    if (stays) return blockedBy(stays);
    if (unknown && mayNeedAnyOtherContainer(helper, pod)) return blockedBy(unknown);
    const circular = helpers.find((other) => hasStartGate(other) && needsOf(other).helpers.includes(helper));
    return circular && blockedBy(circular);
  };
}

/** A helper that needs an unmoved helper stays too. Each round follows one link of such a chain, and chains are short. */
const MAX_ROUNDS = 8;

export function blockDependents(all: readonly ContainerVerdict[], pod: Pod): readonly ContainerVerdict[] {
  const mayDepend = (one: ContainerVerdict) =>
    moves(one) && !isAtLeast("stated", one) && (hasStartGate(one) || Boolean(one.container.volumeMounts?.length));
  let current = all;
  for (let round = 0; round < MAX_ROUNDS && current.some(mayDepend); round++) {
    const blockerOf = dependenceIn(current, pod);
    const before = current;
    current = before.map((one) => {
      const moveBlocker = mayDepend(one) && blockerOf(one, hasStartGate(one));
      return moveBlocker ? { ...one, moveBlocker } : one;
    });
    if (current.every((one, index) => one === before[index])) break;
  }
  return current;
}
