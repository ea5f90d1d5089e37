// The verdict on a container that an injector added, or will complete.
import type { Workload } from "../../workload/workload.ts";
import { certain } from "../evidence/evidence.ts";
import type { Process } from "../model/process.ts";
import type { MoveBlocker } from "../blockers.ts";
import type { ContainerVerdict, Judgement } from "../verdict.ts";
import { workaround, type Workaround } from "../workaround.ts";
import type { Injector } from "../injector.ts";
import { INJECTORS, ISTIO } from "./injectors.ts";
import { hasInjected, holds, isAsked, isIstioStub, isMarked, isNamedFor, switchOf } from "./requests.ts";

export type Injected = Judgement & { readonly injector: Injector };

function injectorOf({ container, behaviour }: Process, workload: Workload): Injector | undefined {
  if (isIstioStub(container)) return ISTIO;
  const runsItsHelper = ({ id, needsMark }: Injector) =>
    !needsMark && behaviour.served.some(({ helper }) => helper.id === id);
  return INJECTORS.find(
    (one) => isNamedFor(one, container.name) && !one.mayExit && (isMarked(one, workload) || runsItsHelper(one)),
  );
}

export function judgeInjected(process: Process, workload: Workload): Injected | undefined {
  const injector = injectorOf(process, workload);
  if (!injector) return undefined;
  const { name, role, treatment, quitSwitch } = injector;
  const isStub = isIstioStub(process.container);
  const evidence = [certain("injector", isStub ? "is the stub of Istio's proxy" : `is the sidecar of ${name}`)];
  const stopped = (how: Workaround): Injected => ({
    injector,
    role,
    verdict: "stopped-helper",
    evidence: [...evidence, how],
    workaround: how,
  });
  if (treatment === "stopped") return stopped(workaround("control-plane", "is stopped by it when the work ends"));
  if (holds(quitSwitch, workload))
    return stopped(workaround("quit-endpoint", `has its quit endpoint switched on (${quitSwitch ?? ""})`));
  if (isStub && switchOf(injector, workload) === "on") return { injector, role, verdict: "sidecar", evidence };
  const moveBlocker = blockerFor(injector, workload, isStub);
  return { injector, role, verdict: "helper", fault: "in-containers", evidence, moveBlocker };
}

function blockerFor(injector: Injector, workload: Workload, isStub: boolean): MoveBlocker | undefined {
  if (switchOf(injector, workload) === "off")
    return { kind: "injected", injector, reason: "its native switch is set to false" };
  const reason = `${injector.name} would add a second one`;
  const isPod = workload.kind === "Pod";
  if (injector.treatment === "leave" || (isPod && isStub)) return { kind: "injected", injector, reason };
  return !isPod && (isStub || isMarked(injector, workload)) ? { kind: "injected-later", injector, reason } : undefined;
}

/** Whether an init container was injected as a native sidecar. In a template it would be a stub, which needs no policy. */
export const wasInjectedNative = ({ injector }: Injected, { container }: Process, { kind }: Workload): boolean =>
  kind === "Pod" && (injector.switches ?? injector.nativeFrom) !== undefined && !isIstioStub(container);

/** Whether it is Istio's stub, and nothing says that the proxy will be a regular container. */
export const mayBecomeNative = ({ container }: ContainerVerdict, workload: Workload): boolean =>
  isIstioStub(container) && switchOf(ISTIO, workload) !== "off";

/** Whether an injector, and not the author, may be why the Pod shares its process namespace. */
export const injectorSharesProcesses = (workload: Workload): boolean =>
  INJECTORS.some(
    (one) =>
      (one.sharesProcesses === true || holds(one.sharesProcesses, workload)) &&
      (isAsked(one, workload) || hasInjected(one, workload)),
  );
