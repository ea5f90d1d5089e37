// A quit call whose helper is gone. If nothing answers it, it fails, and may fail the work with it.
import type { Analysis } from "./analysis.ts";
import { INJECTORS } from "./injectors/injectors.ts";
import { mayCome } from "./injectors/requests.ts";
import { portsOf } from "./model/network.ts";
import type { Process } from "./model/process.ts";
import type { ContainerVerdict } from "./verdict.ts";
import { catalogIdsOf, quitCallsOf, type QuitCall } from "./workarounds/quit-calls.ts";

export interface StrayCall {
  readonly caller: ContainerVerdict;
  readonly port: string;
}

/** Each call is compared with every container, so only the first callers are looked at. */
const MAX_CALLERS = 8;

/** These have no quit endpoint unless a flag or variable asks for it. */
const OPT_IN = ["cloud-sql-proxy", "alloydb-auth-proxy"];

/** Only calls to a well-known port count, since any other may be meant for a program that is hidden in an image. */
export function strayCallsIn({ workload, pod, containers }: Analysis, isInjected = false): StrayCall[] {
  // A namespace's label may ask for a mesh, so its proxy is absent only if the manifest declines it, or the injectors have run.
  const mayBeInjected = (id: string) =>
    !isInjected && INJECTORS.some((one) => one.id === id && one.role === "mesh" && mayCome(one, workload));
  const isAnswered = ({ port = "", ids = [] }: QuitCall, caller: Process) =>
    ids.some(mayBeInjected) ||
    containers.some((one) => {
      const process = pod.processOf(one);
      if (process === caller || (one.list === "initContainers" && one.verdict !== "sidecar")) return false;
      const own = catalogIdsOf(process);
      const id = own.find((one) => ids.includes(one));
      // A helper that we do not know may listen on any port.
      if (id === undefined) return portsOf(process).has(port) || (one.verdict !== "work" && own.length === 0);
      const { served } = process.behaviour;
      return (
        !OPT_IN.includes(id) ||
        served.length === 0 ||
        Boolean(process.container.envFrom) ||
        served.some(({ quitSwitch }) => quitSwitch)
      );
    });

  const callers = containers.filter(({ list, verdict }) => list === "containers" && verdict === "work");
  for (const caller of callers.slice(0, MAX_CALLERS)) {
    const process = pod.processOf(caller);
    const port = quitCallsOf(process).find(
      (call) => call.port !== undefined && call.ids && !isAnswered(call, process),
    )?.port;
    if (port !== undefined) return [{ caller, port }];
  }
  return [];
}
