// The verdicts in a workload that is skipped. All is work, but for an injected helper that its controller never stops.
import { isSidecar } from "../workload/objects.ts";
import type { Context } from "./analysis.ts";
import { configuredWork } from "./evidence/configured.ts";
import { stated } from "./evidence/evidence.ts";
import { ownPolicy } from "./evidence/restart-policy.ts";
import { judgeInjected } from "./injectors/injected.ts";
import type { Process } from "./model/process.ts";
import { placed, type ContainerVerdict, type Judgement } from "./verdict.ts";

export function judgeSkipped(context: Context): ContainerVerdict[] {
  const { pod, scope, annotations } = context;
  const { spec, malformed } = pod.workload;
  const evidence = [stated("controller", `is in a workload that is skipped for ${scope.skippedBy ?? ""}`)];
  const mayFinish = scope.finishesInjected && malformed.size === 0 && !annotations.faults.some(({ fatal }) => fatal);
  const found = mayFinish ? pod.regular.map((process) => leftRunning(process, context)) : [];
  const helpers = found.every(Boolean) ? [] : found;
  return [
    ...(spec.initContainers ?? []).map((container, index) =>
      placed({ verdict: isSidecar(container) ? "sidecar" : "work", evidence }, "initContainers", index, container),
    ),
    ...spec.containers.map((container, index) =>
      placed(helpers[index] ?? { verdict: "work", evidence }, "containers", index, container),
    ),
  ];
}

/** An injected helper that nothing stops, and that nobody calls work. It is never moved. */
function leftRunning(process: Process, context: Context): Judgement | undefined {
  const { pod, scope, annotations } = context;
  const { container } = process;
  const injected = judgeInjected(process, pod.workload);
  if (injected?.verdict !== "helper") return undefined;
  const isNamed = annotations.keep.has(container.name) || annotations.mains.has(container.name);
  if (isNamed || scope.protectedBy.has(container) || ownPolicy(container) || configuredWork(process, context))
    return undefined;
  const reason = `the Pods of ${scope.skippedBy ?? ""} are never changed`;
  return { ...injected, moveBlocker: { kind: "skipped-controller", injector: injected.injector, reason } };
}
