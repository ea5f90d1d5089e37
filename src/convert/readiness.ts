// The startup probe that makes the work wait for a helper. A probe that cannot pass keeps the Pod from ever starting, so
// each check is taken only where nothing speaks against it.
import { valueAt } from "../base/json.ts";
import type { Addition, Recognition } from "../catalog/recognition.ts";
import type { Analysis } from "../detect/analysis.ts";
import { redirectingMesh } from "../detect/injectors/neighbours.ts";
import { portsOf } from "../detect/model/network.ts";
import type { Process } from "../detect/model/process.ts";
import { volumeFiles } from "../detect/model/volumes.ts";
import { passesWithoutTheWork } from "../detect/safety/start-first.ts";
import type { Action } from "../workload/objects.ts";
import { APPEND, type Field } from "./fields.ts";

export interface Check {
  readonly action: Action;
  /** The flags or variables that switch it on. */
  readonly needs: readonly Field[];
}

/** A check, or why there is none, as a clause. `undefined` if this source has nothing to offer. */
type Source = (process: Process, analysis: Analysis, taken: ReadonlySet<string>) => Check | string | undefined;

const HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc"] as const;
const LOOPBACK = /localhost|127\.0\.0\.1|\[::1\]/;

export const portOf = ({ httpGet, tcpSocket, grpc }: Action) => (httpGet ?? tcpSocket ?? grpc)?.port;

const ownProbe: Source = (process, { pod }) => {
  const probe = process.container.readinessProbe;
  const handler = HANDLERS.find((key) => probe?.[key]);
  if (!probe || !handler) return undefined;
  const check = { action: { [handler]: probe[handler] }, needs: [] };
  if (passesWithoutTheWork(probe, process, pod)) return check;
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

const openPort: Source = (process, { workload }) => {
  const { container, behaviour } = process;
  const open = withKnownPorts(process)?.ports?.find(({ certain, loopback }) => certain && !loopback);
  if (open) return { action: { tcpSocket: { port: open.number } }, needs: [] };
  if (behaviour.served[0]?.ports?.some(({ loopback }) => loopback))
    return "it listens on loopback, where the kubelet cannot reach it";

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

/** The best check of a helper, or why it has none. `opened` are the ports of the checks that were added before it. */
export function readinessCheckOf(process: Process, analysis: Analysis, opened: readonly string[]): Check | string {
  const { init, regular } = analysis.pod;
  const others = [...init, ...regular].filter((other) => other !== process);
  const taken = new Set([...opened, ...others.flatMap((other) => [...portsOf(other)])]);
  const mesh = redirectingMesh(analysis.workload);
  let reason: string | undefined;
  for (const source of [ownProbe, catalogCheck, openPort]) {
    const found = source(process, analysis, taken);
    // A mesh passes on only the probes that it has seen. It would refuse another, or answer it for the helper.
    if (typeof found !== "object") reason ??= found;
    else if (!mesh || source === ownProbe || found.action.exec) return found;
    else reason ??= `a probe that is added would reach the proxy of ${mesh.name}, and not the helper`;
  }
  return reason ?? "it has no readiness probe, and no check or port of it is known";
}
