// A sidecar starts before the work, and the work waits for it. These helpers would fail there, or never come up.
import { quote } from "../../base/text.ts";
import type { Action } from "../../workload/objects.ts";
import { portsOf } from "../model/network.ts";
import type { Pod } from "../model/pod.ts";
import type { Invocation, Process } from "../model/process.ts";
import { onVolume, resolvePath, volumeFiles } from "../model/volumes.ts";
import type { MoveBlocker } from "./blockers.ts";
import { readsWorkFile } from "./needed-files.ts";
import { mayDoWork } from "./own-work.ts";

type Check = (process: Process, pod: Pod) => MoveBlocker | undefined;

const followsMissingFile: Check = (process, pod) => {
  const { behaviour } = process;
  const created = new Set<string>();
  for (const file of behaviour.files) {
    if (file.use === "write" || file.use === "test") created.add(file.path);
    if (!file.use.startsWith("follow")) continue;
    if (/[*?]/.test(file.path)) {
      const reason = `started first, its pattern ${quote(file.path)} would match no file`;
      return { kind: "follows-pattern", reason };
    }
    if (file.use === "follow-name" || created.has(file.path)) continue;
    const shared = onVolume(file.path, process, behaviour);
    const located = resolvePath(file.path, process, behaviour) !== undefined;
    if (shared ? pod.isShared(shared.volume, process) && !pod.isPrepared(shared.id) : !located) {
      const reason = `started first, tail -f would fail on ${quote(file.path)}, which the work may not have created`;
      return { kind: "follows-missing-file", reason };
    }
  }
  return undefined;
};

/** Whether a probe or hook can be seen to succeed with no other regular container running. */
export function passesWithoutTheWork(action: Action, process: Process, pod: Pod): boolean {
  const [served] = process.behaviour.served;
  const isForeign = (port: unknown) => pod.listeners(String(port)).some((other) => other !== process);
  const { exec, httpGet, tcpSocket, grpc } = action;
  if (!exec) {
    const port = (httpGet ?? tcpSocket ?? grpc)?.port;
    if (port == null) return true;
    // The kubelet dials the Pod's address. Today such a probe only restarts the helper.
    const unreachable = served?.ports?.some(({ number, loopback, certain }) => number === port && loopback && certain);
    return served !== undefined && !unreachable && !isForeign(port) && !(served.helper.frontsWork && !tcpSocket);
  }
  const behaviour = pod.run(exec.command ?? [], process);
  if (volumeFiles(process, ["test", "read"], behaviour).some(({ volume }) => pod.isShared(volume, process)))
    return false;
  if (behaviour.ending === "ends" && !behaviour.invocations.some(mayDoWork)) return true;
  const asksItself = (argv: readonly string[]) => {
    const [, client, port] = LOOPBACK_CALL.exec(argv.join(" ").slice(0, 500)) ?? [];
    return port !== undefined && !isForeign(port) && (client !== "nc" || portsOf(process).has(port));
  };
  const ownTool = ({ activity, argv, recognition }: Invocation) =>
    activity === "quiet" ||
    (recognition !== undefined && recognition.helper.id === served?.helper.id) ||
    OWN_CHECK.test(argv[0] ?? "") ||
    asksItself(argv);
  return served !== undefined && !served.helper.frontsWork && behaviour.invocations.every(ownTool);
}

const LOOPBACK_CALL = /^(?:\S*\/)?(curl|wget|nc) .*?(?:localhost|127\.0\.0\.1)[: ](\d+)/;

/** Clients that servers' images ship to check on themselves. */
const OWN_CHECK =
  /(^|\/)(pg_isready|redis-cli|valkey-cli|mysqladmin|mariadb-admin|mongosh|docker|buildctl|rabbitmq-diagnostics|healthcheck\.sh)$/;

export const startGateOf: Check = (process, pod) => {
  // A mesh proxy's probe and hook wait for its control plane, and are made for starting first.
  if (process.behaviour.served[0]?.helper.role === "mesh") return undefined;
  const { startupProbe, lifecycle } = process.container;
  const gates = [
    ["startup-probe", "startup probe", startupProbe],
    ["post-start-hook", "postStart hook", lifecycle?.postStart],
  ] as const;
  const [kind, gate] = gates.find(([, , action]) => action && !passesWithoutTheWork(action, process, pod)) ?? [];
  if (!kind) return undefined;
  return {
    kind,
    reason: `its ${gate} may need the work or never pass, and the work would not start until it has`,
  };
};

export const moveBlockerOf: Check = (process, pod) =>
  followsMissingFile(process, pod) ?? readsWorkFile(process, pod) ?? startGateOf(process, pod);
