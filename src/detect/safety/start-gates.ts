// A sidecar's startup probe and `postStart` hook hold back the work until they have passed. In `containers` they held
// back nothing, so their author may have let them ask for something that only the work provides.
import { parseJson, valueAt } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import type { Recognition } from "../../catalog/recognition.ts";
import { baseName } from "../../workload/image.ts";
import type { Action } from "../../workload/objects.ts";
import { portsOf } from "../model/network.ts";
import type { Pod } from "../model/pod.ts";
import { commandTextOf, type Behaviour, type Invocation, type Process } from "../model/process.ts";
import { MAX_FILES, onVolume, volumeFiles } from "../model/volumes.ts";
import type { MoveBlocker } from "../blockers.ts";
import { mayDoWork } from "./own-work.ts";

const LOOPBACK_CALL = /^(curl|wget|nc) .*?(?:localhost|127\.0\.0\.1)[: ](\d+)(\/\S*)?/;

/** Clients that servers' images ship, each with the arguments that only ask whether the server is up. */
const IS_IT_UP = new Map([
  ["pg_isready", /^/],
  ["redis-cli", /\bping$/i],
  ["valkey-cli", /\bping$/i],
  ["mysqladmin", /\b(ping|status)\b/],
  ["mariadb-admin", /\b(ping|status)\b/],
  ["mongosh", /Command\([{ '"]*ping[^()]*\)(\.ok)?$/],
  ["docker", /\b(info|version|ps)$/],
  ["buildctl", /\bdebug workers$/],
  ["rabbitmq-diagnostics", /\b(ping|status|check_running|check_port_connectivity)\b/],
  ["healthcheck.sh", /^\S+( --(connect|innodb_initialized|su-mysql))*$/],
]);

/** Any other path may ask for a model, an index or an unsealed Vault. So may one that speaks of readiness. */
const IS_IT_UP_PATH = /^\/?((-|api|health)\/)?(health[yz]?|healthcheck|live(z|ness)?|ping|startup|metrics)?\/?$/;

/** What a script may do around such a question. Anything else, such as `grep`, may look for something in the answer. */
const RETRYING = /^(sleep|echo|exit|true|:|break|set|seq)( |$)|\bPONG\b/;

const programOf = ({ argv }: Invocation) => baseName(argv[0] ?? "");
const lineOf = (one: Invocation) => [programOf(one), ...one.argv.slice(1)].join(" ").slice(0, 500);

export const portOf = ({ httpGet, tcpSocket, grpc }: Action) => (httpGet ?? tcpSocket ?? grpc)?.port;

/** Whether a probe or hook is seen to ask only the helper itself, and no port or file of another container. */
export function asksOnlyItself(action: Action, process: Process, pod: Pod): boolean {
  const [served] = process.behaviour.served;
  const isForeign = (port: unknown) => pod.listeners(String(port)).some((other) => other !== process);
  if (!action.exec) {
    const port = portOf(action);
    if (port == null) return true;
    const unreachable = served?.ports?.some(({ number, loopback, certain }) => number === port && loopback && certain);
    return served !== undefined && !unreachable && !isForeign(port) && !(served.helper.frontsWork && !action.tcpSocket);
  }
  const behaviour = pod.run(action.exec.command ?? [], process);
  if (volumeFiles(process, ["test", "read"], behaviour).some(({ volume }) => pod.isShared(volume, process)))
    return false;
  if (behaviour.ending === "ends" && !behaviour.invocations.some(mayDoWork)) return true;
  const callsItself = (one: Invocation) => {
    const [, client, port] = LOOPBACK_CALL.exec(lineOf(one)) ?? [];
    return port !== undefined && !isForeign(port) && (client !== "nc" || portsOf(process).has(port));
  };
  const isOwnTool = (one: Invocation) =>
    one.activity === "quiet" ||
    (one.recognition !== undefined && one.recognition.helper.id === served?.helper.id) ||
    IS_IT_UP.has(programOf(one)) ||
    callsItself(one);
  return served !== undefined && !served.helper.frontsWork && behaviour.invocations.every(isOwnTool);
}

/** The catalog's HTTP check, if the container has switched it on. On loopback it needs no flag for its address. */
function healthEndpointOf({ readiness }: Recognition, onLoopback: boolean) {
  const isOn = readiness?.needs.every(({ flag }) => onLoopback && flag.endsWith("=0.0.0.0"));
  return isOn && readiness && "httpGet" in readiness.action ? readiness.action.httpGet : undefined;
}

const NEEDS_WORK = "may ask for something that only the work provides";

/** The kubelet dials the Pod's address, and a command in the container dials loopback. */
function faultOfCall(served: Recognition, port: number, path: string, onLoopback: boolean): string | undefined {
  const health = healthEndpointOf(served, onLoopback);
  // A proxy's health port reports on the proxy alone, whichever path is asked.
  if (health?.port === port && (health.path === path || served.helper.role === "proxy")) return undefined;
  if (!served.ports?.some(({ number, loopback }) => number === port && (onLoopback || !loopback)))
    return `asks a port that is not known to be open${onLoopback ? "" : " at the Pod's address"}`;
  return IS_IT_UP_PATH.test(path) ? undefined : NEEDS_WORK;
}

function faultOfNetworkGate(action: Action, { behaviour, container }: Process): string | undefined {
  const [served] = behaviour.served;
  const written = portOf(action);
  if (written == null) return undefined;
  const handler = action.httpGet ?? action.tcpSocket ?? action.grpc;
  const isElsewhere = valueAt(handler, ["host"]) ?? (valueAt(handler, ["service"]) || undefined);
  if (!served || isElsewhere || valueAt(handler, ["scheme"]) === "HTTPS") return "may need the work or never pass";
  const port = container.ports?.find(({ name }) => name === written)?.containerPort ?? written;
  const path = valueAt(handler, ["path"]);
  return faultOfCall(served, Number(port), typeof path === "string" ? path : "", false);
}

function asksIfItIsUp(one: Invocation, process: Process): boolean {
  const [served] = process.behaviour.served;
  if (!served) return false;
  const line = lineOf(one);
  const [, client, port, path = ""] = LOOPBACK_CALL.exec(line) ?? [];
  if (client) return faultOfCall(served, Number(port), path, true) === undefined;
  const [, otherPort] = / (?:-[pP] ?|--port[= ])(\d+)\b/.exec(line) ?? [];
  if (otherPort !== undefined && !portsOf(process).has(otherPort)) return false;
  const check = served.readiness?.action;
  if (check && "exec" in check && check.exec.command.every((word) => one.argv.includes(word))) return true;
  // As in `cloud-sql-proxy wait`, which polls the proxy's health port.
  if (one.argv[1] === "wait") return healthEndpointOf(served, true) !== undefined;
  return IS_IT_UP.get(programOf(one))?.test(line) ?? false;
}

/** Whether a script that runs no program looks at a file that may never come, or a port that may never open. */
function awaitsSomething(gate: Behaviour, process: Process, pod: Pod): boolean {
  const written = (of: Behaviour) => of.files.filter(({ use }) => use === "write").map(({ path }) => path);
  const own = new Set([...written(gate), ...written(process.behaviour)]);
  const isShared = (word: string) => {
    const place = onVolume(word, process, gate);
    return place !== undefined && !own.has(word) && pod.isShared(place.volume, process);
  };
  const isForeignPort = (path: string) => path.startsWith("/dev/tcp/") && !portsOf(process).has(baseName(path));
  // A server with data or models may write a file only when the work tells it to.
  const holdsFiles = process.behaviour.served[0]?.helper.holds !== undefined;
  const mayBeData = (path: string) => holdsFiles && !own.has(path) && !/\.(sock|pid)$/.test(path);
  return (
    gate.files.some(({ use, path }) => isForeignPort(path) || (use === "test" && mayBeData(path))) ||
    gate.invocations.slice(0, MAX_FILES).some(({ argv }) => argv.some(isShared))
  );
}

function faultOfCommandGate(command: readonly string[], process: Process, pod: Pod): string | undefined {
  const gate = pod.run(command, process);
  if (!gate.canSucceed) return "can never pass";
  const asks = gate.invocations.some(({ activity }) => activity !== "quiet");
  const isPlain = (one: Invocation) =>
    one.activity === "quiet" ? RETRYING.test(lineOf(one)) : asksIfItIsUp(one, process);
  return (asks ? gate.invocations.every(isPlain) : !awaitsSomething(gate, process, pod)) ? undefined : NEEDS_WORK;
}

/** Istio points a probe at its own agent, and keeps the original in a variable of its proxy. */
const probesBehindIstio = ({ init, regular }: Pod) => {
  const texts = [...init, ...regular].map(({ env }) => env.get("ISTIO_KUBE_APP_PROBERS"));
  return parseJson(texts.find((text) => typeof text === "string"));
};

function asWritten(action: Action, pod: Pod): Action {
  const path = valueAt(action, ["httpGet", "path"]);
  if (typeof path !== "string" || !path.startsWith("/app-")) return action;
  const original = valueAt(pod.once(probesBehindIstio), [path]);
  const handler = ["httpGet", "tcpSocket", "grpc"].find((key) => valueAt(original, [key, "port"]));
  return handler ? { [handler]: valueAt(original, [handler]) } : action;
}

const PROVISIONS =
  /\b(gcloud|aws|az|terraform|tofu|pulumi|kubectl|helm) [^\n;|&]{0,200}?\b(create|clone|apply|install|start|up|patch|scale)\b/;

const provisionerIn = ({ regular }: Pod) =>
  regular.find(
    ({ behaviour, container }) => behaviour.served.length === 0 && PROVISIONS.test(commandTextOf(container)),
  );

/** A helper that is no server may connect to its target before it listens, as `kubectl port-forward` does. */
export function whyItsTargetMayBeMissing({ behaviour }: Process, pod: Pod): string | undefined {
  const role = behaviour.served[0]?.helper.role ?? "server";
  const provisioner = role === "server" ? undefined : pod.once(provisionerIn);
  return provisioner && `${quote(provisioner.container.name)} may create or start what it connects to`;
}

const asksSomething = (action: Action, process: Process, pod: Pod) =>
  action.exec
    ? pod.run(action.exec.command ?? [], process).invocations.some(({ activity }) => activity !== "quiet")
    : portOf(action) != null;

/** Only a gate that plainly asks whether the helper itself is up is taken to pass. */
function faultOf(action: Action, process: Process, pod: Pod): string | undefined {
  const fault = action.exec
    ? faultOfCommandGate(action.exec.command ?? [], process, pod)
    : faultOfNetworkGate(action, process);
  if (fault) return fault;
  const missing = whyItsTargetMayBeMissing(process, pod);
  if (missing && asksSomething(action, process, pod)) return `may not pass, since ${missing}`;
  return asksOnlyItself(action, process, pod) ? undefined : NEEDS_WORK;
}

export function startGateOf(process: Process, pod: Pod): MoveBlocker | undefined {
  // A mesh proxy's probe and hook wait for its control plane, and are made for starting first.
  if (process.behaviour.served[0]?.helper.role === "mesh") return undefined;
  const { startupProbe, lifecycle } = process.container;
  const gates = [
    ["startup-probe", "startup probe", startupProbe],
    ["post-start-hook", "postStart hook", lifecycle?.postStart],
  ] as const;
  for (const [kind, title, action] of gates) {
    const fault = action && faultOf(asWritten(action, pod), process, pod);
    if (fault) return { kind, reason: `its ${title} ${fault}, and the work would not start until it has passed` };
  }
  return undefined;
}
