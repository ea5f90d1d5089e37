// An init container that dials a container of its own Pod, which the kubelet starts only after it.
import { quote } from "../base/text.ts";
import type { Analysis } from "../detect/analysis.ts";
import { dialsOf, portsOf, waitsOnNetwork } from "../detect/model/network.ts";
import { hasStartGate } from "../detect/safety/dependents.ts";
import { providersAmong } from "../detect/safety/providers.ts";
import type { ContainerVerdict } from "../detect/verdict.ts";
import { isHelper, type JudgedRun } from "./analysis.ts";
import { awaitedInit, couldNotRun, hasStarted, lastExit, mayBeRefusedCall } from "./runs.ts";

export interface EarlyCall {
  readonly client: ContainerVerdict;
  readonly server: ContainerVerdict;
  /** Set if the client names a port that the server is seen to listen on. Otherwise the server is a guess. */
  readonly port?: string;
  /** Whether it certainly makes that call. It may only have inherited a variable. */
  readonly connects: boolean;
  /** The server is a mesh's proxy, through which any connection has to go. */
  readonly isRedirected?: boolean;
}

/** The init containers that show that a mesh has taken over the Pod's network, and the proxy that each leads to. */
const PROXY_AFTER = new Map([
  ["istio-init", "istio-proxy"],
  ["istio-validation", "istio-proxy"],
  ["linkerd-init", "linkerd-proxy"],
  ["linkerd-network-validator", "linkerd-proxy"],
]);

/** Only for the entry of `initContainers` that holds the Pod up or has failed it, and that has run. */
export function earlyCallIn(runs: readonly JudgedRun[], analysis: Analysis): EarlyCall | undefined {
  const run = awaitedInit(runs) ?? runs.find(({ part, end }) => part === "init" && end?.exitCode);
  if (!run || !hasStarted(run) || isHelper(run.verdict) || !mayLackItsServer(run)) return undefined;
  return callOnLoopback(run.verdict, analysis) ?? callThroughMesh(run.verdict, analysis);
}

function callThroughMesh(client: ContainerVerdict, { pod, containers }: Analysis): EarlyCall | undefined {
  if (PROXY_AFTER.has(client.name) || !waitsOnNetwork(pod.processOf(client))) return undefined;
  const at = containers.indexOf(client);
  const proxies = containers.slice(0, at).map(({ name }) => PROXY_AFTER.get(name));
  const server = containers.slice(at + 1).find(({ name }) => proxies.includes(name));
  // An annotation may exempt its port or its user.
  return server && { client, server, connects: false, isRedirected: true };
}

function callOnLoopback(client: ContainerVerdict, { pod, containers }: Analysis): EarlyCall | undefined {
  const process = pod.processOf(client);
  const { ports, anyPort } = dialsOf(process);
  const at = containers.indexOf(client);
  const up = containers.slice(0, at).filter(({ verdict }) => verdict === "sidecar");
  const later = containers.slice(at + 1).filter((one) => one.list === "containers" || one.verdict === "sidecar");
  const serves = (port: string) => (one: ContainerVerdict) => portsOf(pod.processOf(one)).has(port);
  const call = { client, connects: waitsOnNetwork(process) };

  const open = [...ports].filter((port) => !up.some(serves(port)));
  for (const port of open) {
    const server = later.find(serves(port));
    if (server) return { ...call, server, port };
  }
  if (!anyPort && open.length === 0) return undefined;
  // In a Pod that is not meant to end, every regular container counts as work, so its program has to tell.
  const helpers = later.flatMap((one) => {
    const role = one.role ?? pod.processOf(one).behaviour.served[0]?.helper.role;
    return one.verdict === "sidecar" || isHelper(one) || role ? { ...one, role } : [];
  });
  const guessed = providersAmong([...up, ...helpers], pod)(process).helpers;
  const server = later.find(({ name }) => name === guessed[0]?.name);
  return server && guessed.length === 1 ? { ...call, server, connects: false } : undefined;
}

/** A sidecar with no start gate holds nothing back while it runs, so what it dials does start. */
function mayLackItsServer(run: JudgedRun): boolean {
  if (run.part === "sidecar") return hasStartGate(run.verdict) && !couldNotRun(run);
  const exit = lastExit(run);
  return run.status?.state?.running !== undefined || (exit !== undefined && mayBeRefusedCall(exit));
}

export function describeEarlyCall({ client, server, port, connects, isRedirected }: EarlyCall): string {
  const after = client.verdict === "sidecar" ? "has started" : "has exited with code 0";
  const call = isRedirected
    ? `has its connections redirected to ${quote(server.name)}`
    : `${connects ? "" : "probably "}dials ${quote(server.name)} on localhost${port === undefined ? "" : `:${port}`}`;
  return `${quote(client.name)} ${call}, which starts only after ${quote(client.name)} ${after}`;
}
