// What a Pod or its template says to the injectors, and what they have left in it.
import { matchesWildcard } from "../../base/wildcard.ts";
import { textOf } from "../../workload/annotations.ts";
import type { Container } from "../../workload/objects.ts";
import { containersOf, type Workload } from "../../workload/workload.ts";
import type { Pod } from "../model/pod.ts";
import { stopOf, stopsIn } from "../workarounds/stops.ts";
import type { Injector, Setting } from "../injector.ts";
import { INJECTORS, ISTIO } from "./injectors.ts";

/** Injectors spell yes in many ways, but none of them takes one of these values for yes. */
const FALSE = new Set(["", "false", "f", "no", "n", "off", "0", "disabled"]);

export const valueOf = ({ podMetadata }: Workload, key: string): string | undefined =>
  textOf(podMetadata.labels, key) ?? textOf(podMetadata.annotations, key);

export function holds(setting: Setting | undefined, workload: Workload): boolean {
  if (setting === undefined) return false;
  if (setting.endsWith("*")) {
    const domain = setting.slice(0, -1);
    return Object.keys(workload.podMetadata.annotations ?? {}).some((key) => key.startsWith(domain));
  }
  const [key = "", wanted] = setting.split("=");
  const value = valueOf(workload, key)?.toLowerCase();
  if (value === undefined) return false;
  if (wanted === undefined) return !FALSE.has(value);
  return wanted === "false" ? FALSE.has(value) : value === wanted;
}

export const holdsAny = (settings: readonly Setting[] = [], workload: Workload): boolean =>
  settings.some((setting) => holds(setting, workload));

export function isAsked({ request }: Injector, workload: Workload): boolean {
  if (!request) return false;
  const { key, values } = request;
  return values ? values.some((value) => holds(`${key}=${value}`, workload)) : holds(key, workload);
}

const isDeclined = ({ request }: Injector, workload: Workload): boolean =>
  request !== undefined && holds(`${request.key}=false`, workload);

/** A Pod does not show what its namespace asks for, so such an injector may come unless the Pod declines it. */
export const mayCome = (injector: Injector, workload: Workload): boolean =>
  injector.byNamespace ? !isDeclined(injector, workload) : isAsked(injector, workload);

export const isMarked = ({ marks }: Injector, workload: Workload): boolean =>
  marks.some((mark) => holds(mark, workload) || workload.spec.initContainers?.some(({ name }) => name === mark));

export const isNamedFor = ({ containers }: Injector, name: string): boolean =>
  containers.some((pattern) => matchesWildcard(pattern, name));

/** Istio fills in a container with this name and image from its own template. */
export const isIstioStub = ({ name, image = "auto" }: Container): boolean =>
  image === "auto" && name === ISTIO.containers[0];

export function hasInjected(injector: Injector, workload: Workload): boolean {
  const isIts = (container: Container) => isNamedFor(injector, container.name) && !isIstioStub(container);
  const isMarkNeeded = injector.needsMark === true || injector.id === undefined;
  return containersOf(workload).some(isIts) && (!isMarkNeeded || isMarked(injector, workload));
}

/** What the Pod's own native switch says. */
export function switchOf({ switches = [] }: Injector, workload: Workload): "on" | "off" | undefined {
  const key = switches.findLast((one) => valueOf(workload, one) !== undefined);
  if (key === undefined) return undefined;
  return holds(key, workload) ? "on" : "off";
}

/** Whether something in the Pod is meant to stop the injector's container, which need not be there yet. */
export function isStopped(injector: Injector, pod: Pod, { aimed = false } = {}): boolean {
  const { id, containers, quitSwitch } = injector;
  const target = { name: containers[0], ids: id ? [id] : [], programs: id ? [id] : [], isHelper: !aimed };
  return holds(quitSwitch, pod.workload) || stopOf(target, pod.once(stopsIn)) !== undefined;
}

// Nearly every Pod has nothing to do with any injector, and these two lookups show that without going through the table.
const domainOf = (key: string) => key.slice(0, key.indexOf("/"));
const DOMAINS = new Set(INJECTORS.flatMap(({ request }) => (request ? domainOf(request.key) : [])));
const NAME_START = new RegExp(
  `^(${INJECTORS.flatMap(({ containers }) => containers.map((name) => name.replace(/\*.*/, ""))).join("|")})`,
);

/** The injectors that have had their turn. */
export function presentIn(workload: Workload): Injector[] {
  if (!containersOf(workload).some(({ name }) => NAME_START.test(name))) return [];
  return INJECTORS.filter((injector) => hasInjected(injector, workload));
}

/** The injectors that the Pod asks for, and that have yet to run. */
export function awaitedIn({ workload }: Pod): Injector[] {
  const { labels, annotations } = workload.podMetadata;
  const hasStub = workload.spec.containers.some(isIstioStub);
  const keys = [...Object.keys(labels ?? {}), ...Object.keys(annotations ?? {})];
  if (!hasStub && !keys.some((key) => DOMAINS.has(domainOf(key)))) return [];
  const isWanted = (injector: Injector) =>
    isAsked(injector, workload) || (injector === ISTIO && hasStub && !isDeclined(injector, workload));
  return INJECTORS.filter((injector) => isWanted(injector) && !hasInjected(injector, workload));
}
