// Where an injector makes it unsafe to move a helper that it did not add.
import { quote } from "../../base/text.ts";
import { namesIn } from "../../workload/annotations.ts";
import type { Container } from "../../workload/objects.ts";
import type { Workload } from "../../workload/workload.ts";
import type { Pod } from "../model/pod.ts";
import type { MoveBlocker } from "../blockers.ts";
import { hasStartGate } from "../safety/dependents.ts";
import { treatmentOf } from "../treatment.ts";
import type { ContainerVerdict } from "../verdict.ts";
import type { Injector } from "../injector.ts";
import { INJECTORS } from "./injectors.ts";
import {
  awaitedIn,
  hasInjected,
  holds,
  holdsAny,
  isAsked,
  isNamedFor,
  isStopped,
  presentIn,
  switchOf,
} from "./requests.ts";

const moves = (one: ContainerVerdict) => treatmentOf(one).move !== "never";

const httpPortsOf = ({ startupProbe, livenessProbe, readinessProbe }: Container) =>
  [startupProbe, livenessProbe, readinessProbe].flatMap((probe) =>
    probe?.httpGet ? [Number(probe.httpGet.port)] : [],
  );

/** The sources behind which a driver's volume can hide. */
const MOUNTED_BY_DRIVERS = ["csi", "persistentVolumeClaim", "ephemeral", "hostPath"];

function mountsDriversVolume({ volumeMounts }: Container, { spec }: Workload): boolean {
  const mounted = new Set(volumeMounts?.map(({ name }) => name));
  return (spec.volumes ?? []).some((one) => mounted.has(one.name) && MOUNTED_BY_DRIVERS.some((key) => one[key]));
}

/** How a container's secrets would differ if the injector found it among the init containers. */
export function secretsChange({ name, secrets }: Injector, helper: string, workload: Workload): string | undefined {
  if (!secrets) return undefined;
  const listed = secrets.only === undefined ? [] : namesIn(workload.podMetadata.annotations, secrets.only);
  const asRegular = listed.length === 0 || listed.includes(helper);
  const asInit = !holds(secrets.noInitWith, workload);
  if (asRegular === asInit) return undefined;
  return `as an init container it would ${asInit ? "get the secrets that it is denied" : "get no secrets"} from ${name}`;
}

/** Why a helper has to be a regular container until the injector has seen it. The Pod then shows what is possible. */
function reasonToWait(injector: Injector, helper: ContainerVerdict, workload: Workload): string | undefined {
  const { name, role, probePorts, mounts, nativeGoesFirst } = injector;
  const isAhead = nativeGoesFirst === true && switchOf(injector, workload) === "on";
  if ((role === "mesh" || role === "vpn") && !isAhead && hasStartGate(helper))
    return `the Pod would wait for it to start before the proxy of ${name} is up`;
  if (probePorts && !holdsAny(probePorts.unless, workload) && httpPortsOf(helper.container).length > 0)
    return `${name} passes HTTP probes on to regular containers only`;
  if (holds(mounts?.regularWith, workload) && mountsDriversVolume(helper.container, workload))
    return `it may mount a volume of ${name}, whose container would start after it`;
  return secretsChange(injector, helper.name, workload);
}

/** Why a helper cannot move in a Pod that the injector has changed. `staying` is its container, if that stays regular. */
function reasonToStay(injector: Injector, { container }: ContainerVerdict, workload: Workload, staying?: string) {
  const { name, probePorts, mounts, redirects } = injector;
  if (probePorts && httpPortsOf(container).some((port) => port >= probePorts.from && port <= probePorts.to))
    return `${name} passes HTTP probes on to regular containers only`;
  if (staying === undefined) return undefined;
  if (mounts && mountsDriversVolume(container, workload))
    return `it may mount a volume of ${quote(staying)}, which stays in containers and would start after it`;
  const isProbedOverNetwork = container.startupProbe !== undefined && !container.startupProbe.exec;
  return redirects && isProbedOverNetwork
    ? `its startup probe goes through ${quote(staying)}, which stays in containers and would start after it`
    : undefined;
}

/** The mesh, if any, that carries the kubelet's probes to this Pod. It passes on only the probes that it saw at injection. */
export const redirectingMesh = (workload: Workload): Injector | undefined =>
  INJECTORS.find((one) => one.redirects && (isAsked(one, workload) || hasInjected(one, workload)));

/** These hold for an annotated helper too: the annotation says what it is, and not what an injector will do to it. */
export function blockBesideInjectors(all: readonly ContainerVerdict[], pod: Pod): readonly ContainerVerdict[] {
  if (!all.some(moves)) return all;
  const { workload } = pod;
  const present = workload.kind === "Pod" ? presentIn(workload) : [];
  const awaited = [...pod.once(awaitedIn)];
  // A call to a proxy's quit endpoint shows its mesh, even where only the namespace asks for that.
  if (all.some((one) => moves(one) && hasStartGate(one))) {
    const isCalled = (one: Injector) => one.switches && !present.includes(one) && isStopped(one, pod, { aimed: true });
    awaited.push(...INJECTORS.filter(isCalled));
  }
  if (present.length === 0 && awaited.length === 0) return all;

  const stayingOf = (injector: Injector) =>
    all.find((one) => one.list === "containers" && !moves(one) && isNamedFor(injector, one.name))?.name;
  const staying = present.map(stayingOf);

  function blockerOf(helper: ContainerVerdict): MoveBlocker | undefined {
    if ([...present, ...awaited].some((injector) => isNamedFor(injector, helper.name))) return undefined;
    for (const [index, injector] of present.entries()) {
      const reason = reasonToStay(injector, helper, workload, staying[index]);
      if (reason) return { kind: "beside-injector", injector, reason };
    }
    for (const injector of awaited) {
      const reason = reasonToWait(injector, helper, workload);
      if (reason) return { kind: "awaits-injector", injector, reason };
    }
    return undefined;
  }

  const blockers = all.map((one) => (moves(one) ? blockerOf(one) : undefined));
  // A helper with a startup probe or hook may need any other helper, so it does not go ahead of a helper that moves later.
  const waiting = blockers.findIndex((blocker) => blocker?.kind === "awaits-injector");
  const behind = (one: ContainerVerdict): MoveBlocker | undefined => {
    const [other, blocker] = [all[waiting], blockers[waiting]];
    if (!other || !blocker || treatmentOf(one).move !== "always" || !hasStartGate(one)) return undefined;
    return { ...blocker, reason: `it may need ${quote(other.name)}, which can be moved only in the Pod` };
  };
  return all.map((one, index) => {
    const moveBlocker = blockers[index] ?? behind(one);
    return moveBlocker ? { ...one, moveBlocker } : one;
  });
}

/** The injected init container that would fetch the secrets only after the Pod's own have started, and its cure. */
export function lateSecretsIn(pod: Pod): { container: string; initFirst: string } | undefined {
  for (const { containers, secrets } of pod.once(awaitedIn)) {
    if (secrets?.initFirst && !holdsAny([secrets.initFirst, secrets.noInitWith], pod.workload))
      return { container: `${containers[0]}-init`, initFirst: secrets.initFirst };
  }
  return undefined;
}
