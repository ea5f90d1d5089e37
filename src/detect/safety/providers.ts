// Which helpers a container needs, because it dials them.
import { dialsOf, portsOf } from "../model/network.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import type { ContainerVerdict } from "../verdict.ts";

export interface Needs {
  readonly helpers: readonly ContainerVerdict[];
  /** A port that it dials, and that none of the helpers may serve. */
  readonly unserved?: string;
}

/** At most this many helpers are guessed to serve a port, since each guess is compared with every container. */
const MAX_CANDIDATES = 16;

/** With no role, all that is known of a helper is that somebody named it. */
const answersCalls = ({ role }: ContainerVerdict) => role === undefined || ["proxy", "server", "agent"].includes(role);

function indexByPort(helpers: readonly ContainerVerdict[], pod: Pod) {
  const byPort = new Map<string, ContainerVerdict>();
  const unknownPorts: ContainerVerdict[] = [];
  for (const helper of helpers) {
    const process = pod.processOf(helper);
    for (const port of portsOf(process)) if (!byPort.has(port)) byPort.set(port, helper);
    const known =
      Boolean(process.container.ports?.length) || process.behaviour.served.some(({ ports }) => ports?.length);
    if (!known && answersCalls(helper) && unknownPorts.length < MAX_CANDIDATES) unknownPorts.push(helper);
  }
  // A health port may be switched off, so any other port of that number comes first.
  for (const helper of helpers) {
    const action = pod.processOf(helper).behaviour.served[0]?.readiness?.action;
    const port = action && "httpGet" in action ? String(action.httpGet.port) : undefined;
    if (port !== undefined && !byPort.has(port)) byPort.set(port, helper);
  }
  const databases = helpers.filter((one) => answersCalls(one) && one.role !== "agent").slice(0, MAX_CANDIDATES);
  return { byPort, unknownPorts, databases };
}

export function providersAmong(helpers: readonly ContainerVerdict[], pod: Pod): (client: Process) => Needs {
  let index: ReturnType<typeof indexByPort> | undefined;
  return (client) => {
    const { ports, anyPort } = dialsOf(client);
    if (ports.size === 0 && !anyPort) return { helpers: [] };
    const { byPort, unknownPorts, databases } = (index ??= indexByPort(helpers, pod));
    const others = (list: readonly ContainerVerdict[]) => list.filter(({ name }) => name !== client.container.name);
    const open = [...ports].find((port) => !byPort.has(port));
    const guessed = others(anyPort ? databases : open === undefined ? [] : unknownPorts);
    const named = others([...ports].flatMap((port) => byPort.get(port) ?? []));
    return { helpers: [...new Set([...named, ...guessed])], unserved: guessed.length === 0 ? open : undefined };
  };
}
