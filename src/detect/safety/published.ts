// A server behind a tunnel or a reverse proxy has clients outside the Pod, who still need both once the rest has exited.
import { quote } from "../../base/text.ts";
import { dialsLoopback, dialsOf, portsOf } from "../model/network.ts";
import type { Pod } from "../model/pod.ts";
import { commandTextOf, type Process } from "../model/process.ts";

/** At most this many proxies are compared with every server. */
const MAX_PROXIES = 8;
const REMOTE_TARGET = /(--url[= ]|\bhttp )(https?|tcp):\/\/[a-z]/;

export const isTunnel = ({ behaviour }: Process): boolean => behaviour.served.some(({ publishes }) => publishes);

const isReverseProxy = ({ behaviour }: Process) =>
  behaviour.served.some(({ helper }) => helper.role === "proxy" && helper.frontsWork);

/** Each server that is published, and each proxy that publishes one, with the reason to leave it. */
function pairsIn(pod: Pod): Map<Process, string> {
  const servers = pod.regular.filter(({ behaviour }) => behaviour.served[0]?.helper.role === "server");
  const reasons = new Map<Process, string>();
  for (const proxy of pod.regular.filter((one) => isTunnel(one) || isReverseProxy(one)).slice(0, MAX_PROXIES)) {
    const { ports } = dialsOf(proxy);
    for (const server of servers) {
      // A tunnel's target is often in its config, or at its provider. It is seldom a database.
      const reachesAny = isTunnel(proxy) && ports.size === 0 && server.behaviour.served[0]?.helper.holds !== "data";
      if (!reachesAny && ![...portsOf(server)].some((port) => ports.has(port))) continue;
      reasons.set(server, `${quote(proxy.container.name)} may publish it`);
      reasons.set(proxy, `it may publish the server ${quote(server.container.name)}`);
    }
  }
  return reasons;
}

/** Why a server or a proxy may be there for clients outside the Pod, as a clause. */
export function whyItIsPublic(process: Process, pod: Pod): string | undefined {
  if (isTunnel(process) && !dialsLoopback(process) && REMOTE_TARGET.test(commandTextOf(process.container)))
    return "it publishes a server outside the Pod";
  return pod.once(pairsIn).get(process);
}
