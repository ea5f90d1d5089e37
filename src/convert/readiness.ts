// The startup probe that makes the work wait for a helper. A probe that cannot pass keeps the Pod from ever starting, so
// each check is taken only where nothing speaks against it.
import { valueAt } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { Addition, Recognition } from "../catalog/recognition.ts";
import type { Analysis } from "../detect/analysis.ts";
import { redirectingMesh } from "../detect/injectors/neighbours.ts";
import { portsOf } from "../detect/model/network.ts";
import type { Process } from "../detect/model/process.ts";
import { volumeFiles } from "../detect/model/volumes.ts";
import { readsWorkFile } from "../detect/safety/needed-files.ts";
import { dumpVolumeOf } from "../detect/safety/server-work.ts";
import { asksOnlyItself, portOf, whyItsTargetMayBeMissing } from "../detect/safety/start-gates.ts";
import type { Action } from "../workload/objects.ts";
import { APPEND, type Field } from "./fields.ts";

export interface Check {
  readonly action: Action;
  /** The flags or variables that switch it on. */
  readonly needs: readonly Field[];
}

/** A check, or why there is none, as a clause. `undefined` if this source has nothing to offer. */
type Source = (process: Process, analysis: Analysis, taken: ReadonlySet<string>) => Check | string | undefined;

export const HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc"] as const;
const LOOPBACK = /localhost|127\.0\.0\.1|\[::1\]/;

const ownProbe: Source = (process, { pod }) => {
  const probe = process.container.readinessProbe;
  const handler = HANDLERS.find((key) => probe?.[key]);
  if (!probe || !handler) return undefined;
  const check = { action: { [handler]: probe[handler] }, needs: [] };
  if (asksOnlyItself(probe, process, pod)) return check;
  // Of a private image, or one that delivers files, no more can be asked than that its probe does not point at the work.
  const [served] = process.behaviour.served;
  const isTrusted = !served || (!probe.exec?.command?.some((word) => LOOPBACK.test(word)) && deliversFiles(served));
  const files = probe.exec ? volumeFiles(process, ["test", "read"], pod.run(probe.exec.command ?? [], process)) : [];
  const others = [...pod.listeners(String(portOf(probe))), ...files.flatMap(({ id }) => pod.writers(id))];
  return isTrusted && others.every((other) => other === process) ? check : "its readiness probe may need the work";
};

const deliversFiles = ({ helper }: Recognition) => helper.role === "secrets" || helper.role === "agent";

const isWithin = (inner: string, outer: string) => `${inner}/`.startsWith(outer.endsWith("/") ? outer : `${outer}/`);

/** The program that it serves, unless a volume may hold a config that gives it other ports. */
function withKnownPorts({ behaviour, container }: Process): Recognition | undefined {
  const [served] = behaviour.served;
  const isMounted = (path: string) =>
    container.volumeMounts?.some(
      ({ mountPath }) => mountPath && (isWithin(path, mountPath) || isWithin(mountPath, path)),
    );
  return served?.configPaths?.some(isMounted) ? undefined : served;
}

const catalogCheck: Source = (process, _, taken) => {
  const readiness = withKnownPorts(process)?.readiness;
  if (!readiness) return undefined;
  const { action } = readiness;
  const port = String(portOf(action));
  if (readiness.needs.length > 0 && taken.has(port)) return `its health check needs port ${port}, which is taken`;
  const needs = readiness.needs.flatMap((addition) => fieldFor(addition, process) ?? []);
  return needs.length === readiness.needs.length
    ? { action, needs }
    : `its health check needs ${readiness.needs.map(({ flag }) => flag).join(" ")}, which cannot be added to its command`;
};

function fieldFor({ flag, variable }: Addition, { container, behaviour }: Process): Field | undefined {
  // A first `args` with no `command` would replace the image's default arguments.
  const hasWords = Boolean(container.command?.length) || Boolean(container.args?.length);
  const isInScript = behaviour.invocations.some(({ location }) => location !== undefined);
  if (hasWords && !isInScript) return { path: ["args", APPEND], value: flag };
  return variable && !container.env?.some(({ name }) => name === variable.name)
    ? { path: ["env", APPEND], value: variable }
    : undefined;
}

const catalogPort: Source = (process) => {
  const open = withKnownPorts(process)?.ports?.find(({ certain, loopback }) => certain && !loopback);
  if (open) return { action: { tcpSocket: { port: open.number } }, needs: [] };
  return isOnLoopback(process) ? "it listens on loopback, where the kubelet cannot reach it" : undefined;
};

const isOnLoopback = ({ behaviour }: Process) => behaviour.served[0]?.ports?.some(({ loopback }) => loopback);

const declaredPort: Source = (process, { workload }) => {
  const { container, behaviour } = process;
  if (isOnLoopback(process)) return undefined;
  // A declared port is meant to be reached at the Pod's address, unless a setting binds it elsewhere.
  const declared = container.ports?.find((port) => (valueAt(port, ["protocol"]) ?? "TCP") === "TCP")?.containerPort;
  if (declared === undefined) return undefined;
  if (behaviour.served[0]?.ports?.some(({ number, oneOfSeveral }) => oneOfSeveral && number === declared))
    return `it may listen on another of its usual ports than ${declared}`;
  const configs = new Set(workload.spec.volumes?.filter((it) => it.configMap ?? it.secret).map(({ name }) => name));
  const words = [
    ...(container.command ?? []),
    ...(container.args ?? []),
    ...(container.env ?? []).map((it) => it.value),
  ];
  const mayBind = words.some((word) => LOOPBACK.test(String(word)));
  return mayBind || container.volumeMounts?.some(({ name }) => configs.has(name))
    ? `port ${declared} may be bound to loopback, where the kubelet cannot reach it`
    : { action: { tcpSocket: { port: declared } }, needs: [] };
};

/** Why not even the catalog's check may pass before the work has run, or in any time that we could name. */
function whyItMayNotComeUp(process: Process, { pod }: Analysis): string | undefined {
  const dump = dumpVolumeOf(process, pod);
  if (dump !== undefined) return `it restores the volume ${quote(dump)} as it starts, which a probe could cut short`;
  const helper = process.behaviour.served[0]?.helper;
  if (helper?.frontsWork && helper.role !== "server")
    return "it may wait for the container that it passes requests to, or scrapes";
  return whyItsTargetMayBeMissing(process, pod) ?? readsWorkFile(process, pod)?.reason;
}

/**
 * A readiness probe never held the work back, so it may ask for what only the work provides. A declared port may be
 * UDP, or bound to loopback. So both are used only where a person has named the helper.
 */
const SOURCES = { named: [ownProbe, catalogCheck, catalogPort, declaredPort], general: [catalogCheck, catalogPort] };

export type WaitRequest = keyof typeof SOURCES;

export interface Checks {
  /** The best first. */
  readonly checks: readonly Check[];
  /** What to say if there is none. */
  readonly reason: string;
}

/** The checks that a helper may get. `opened` are the ports of the checks that were added before it. */
export function readinessChecksOf(
  process: Process,
  analysis: Analysis,
  request: WaitRequest,
  opened: readonly string[],
): Checks {
  let reason = request === "general" ? whyItMayNotComeUp(process, analysis) : undefined;
  if (reason) return { checks: [], reason };
  const { init, regular } = analysis.pod;
  const others = [...init, ...regular].filter((other) => other !== process);
  const taken = new Set([...opened, ...others.flatMap((other) => [...portsOf(other)])]);
  const mesh = redirectingMesh(analysis.workload);
  const checks: Check[] = [];
  for (const source of SOURCES[request]) {
    const found = source(process, analysis, taken);
    // A mesh passes on only the probes that it has seen. It would refuse another, or answer it for the helper.
    if (typeof found !== "object") reason ??= found;
    else if (!mesh || source === ownProbe || found.action.exec) checks.push(found);
    else reason ??= `a probe that is added would reach the proxy of ${mesh.name}, and not the helper`;
  }
  return { checks, reason: reason ?? NOTHING_KNOWN[request] };
}

const NOTHING_KNOWN = {
  named: "it has no readiness probe, and no check or port of it is known",
  general: "the catalog knows no check or port of it",
};
