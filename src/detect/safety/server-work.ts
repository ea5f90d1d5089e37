// A server or a shipper may be doing the work itself, and go on with it after every other container has exited.
import { quote } from "../../base/text.ts";
import { baseName } from "../../workload/image.ts";
import { dialsLoopback, waitsOnNetwork } from "../model/network.ts";
import type { Pod } from "../model/pod.ts";
import { commandTextOf, type Invocation, type Process } from "../model/process.ts";
import { mayDoWork } from "./own-work.ts";

/** The ways in which a request tells a server to answer at once, and to do the task later. */
const IN_BACKGROUND =
  /wait_for_completion=false|(?<![a-z])(async|background|continuous)\\?["']? ?[=:] ?\\?["']?(?!false)\w|--(async|no-wait|background|detach)\b|respond-async| async ?(\\?["';]|$)|\b(bgsave|bgrewriteaof|replicaof|slaveof|create subscription|start (replica|slave))\b/i;

const CONTAINER_CLIENT = /^(docker(-compose)?|podman(-remote)?|nerdctl|kind|k3d) /;
const LEAVES_CONTAINERS =
  / (run|up|exec) (.* )?(-[it]*d[it]*|--detach|--wait)( |$)| (start|deploy|service create|create cluster|cluster create)( |$)/;
/** These neither wait for a container nor use it. */
const ONLY_REPORTS =
  /^(curl|wget) (?!.*(localhost|127\.0\.0\.1))|^\S+ (compose .*)?(ps|images|info|inspect|logs(?!.* (-f|--follow)))( |$)/;
const CONTAINER_DAEMONS = ["dind", "podman"];

function lineOf({ argv: [path = "", ...args] }: Invocation): string {
  return [baseName(path), ...args].join(" ").slice(0, 1000);
}

/** Whether the last thing that it does is to start containers. `docker run -d db; npm test` goes on to use them. */
function leavesContainersRunning({ behaviour, container, image }: Process): boolean {
  const lines = behaviour.invocations.filter(mayDoWork).map(lineOf);
  // The entrypoint of a client's image puts the client's name before a subcommand.
  const direct = container.command?.length ? "" : `${baseName(image.name)} ${commandTextOf(container).slice(0, 1000)}`;
  return [lines.findLast((line) => !ONLY_REPORTS.test(line)) ?? "", lines.length > 1 ? "" : direct].some(
    (line) => CONTAINER_CLIENT.test(line) && LEAVES_CONTAINERS.test(line),
  );
}

const clientsIn = (pod: Pod) => pod.regular.filter(({ behaviour }) => behaviour.served.length === 0);
const containerStarter = (pod: Pod) => clientsIn(pod).find(leavesContainersRunning);
/** A server's own client dials loopback without being told to. */
const mayCallServer = (one: Process) =>
  waitsOnNetwork(one) || dialsLoopback(one) || one.behaviour.invocations.some(({ recognition }) => recognition);
const backgroundCaller = (pod: Pod) =>
  clientsIn(pod).find((one) => IN_BACKGROUND.test(commandTextOf(one.container)) && mayCallServer(one));
const hasVisibleClient = (pod: Pod) => clientsIn(pod).some(dialsLoopback);

/** A volume that a database loads before it listens. A ConfigMap or Secret is too small for more than a schema. */
export const dumpVolumeOf = ({ container }: Process, pod: Pod): string | undefined =>
  container.volumeMounts?.find(({ name, mountPath = "" }) => mountPath.includes("initdb") && !pod.isConfig(name))?.name;

/** Why a server may be doing the work, as a clause. */
export function workOfServer(server: Process, pod: Pod): string | undefined {
  const helper = server.behaviour.served[0]?.helper;
  const caller = pod.once(CONTAINER_DAEMONS.includes(helper?.id ?? "") ? containerStarter : backgroundCaller);
  if (caller) return `${quote(caller.container.name)} may leave it a task to do in the background`;
  if (helper?.holds !== "data") return undefined;
  // No list knows every request that returns early. But data that is kept is a result, however it is written.
  const kept = pod.lastingMount(server);
  if (kept) return `it writes to the volume ${quote(kept.name)}, which outlives the Pod`;
  const dump = dumpVolumeOf(server, pod);
  return dump !== undefined && !pod.once(hasVisibleClient)
    ? `it restores the volume ${quote(dump)} as it starts, and no other container is seen to use it`
    : undefined;
}

/** A `hostPath` is how a shipper reads what the work prints. */
const storedVolumes = (pod: Pod) =>
  new Set(pod.workload.spec.volumes?.flatMap(({ name, hostPath }) => (!hostPath && pod.outlivesPod(name) ? name : [])));

/** Why a shipper may be doing the work, as a clause. The end of the other containers says nothing about stored files. */
export function workOfShipper(shipper: Process, pod: Pod): string | undefined {
  const stored = shipper.container.volumeMounts?.find(({ name }) => pod.once(storedVolumes).has(name));
  return stored && !pod.sharedMount(shipper)
    ? `it may send what is stored on the volume ${quote(stored.name)}, and shares no volume with another container`
    : undefined;
}
