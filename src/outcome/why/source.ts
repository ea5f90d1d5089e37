// Where a Pod's containers were written. That decides what its author can change, and whether `fix` would do it.
import type { Analysis } from "../../detect/analysis.ts";
import type { Injector } from "../../detect/injector.ts";
import { judgeInjected } from "../../detect/injectors/injected.ts";
import { isMarked } from "../../detect/injectors/requests.ts";
import { policiesOf } from "../../detect/scope/match-controller.ts";
import type { ContainerVerdict } from "../../detect/verdict.ts";
import { printable } from "../../base/text.ts";
import { controllerOf, groupOf } from "../../workload/workload.ts";
import { analyzeAs } from "../analysis.ts";
import type { WhyContext } from "./cause.ts";

const BUILT_IN_GROUPS = new Set(["", "apps", "batch"]);

/** The custom resource or the framework that the Pod or its Job was made from, if it was. */
export function operatorOf({ workload, config }: Analysis, { job }: WhyContext): string | undefined {
  const owners = [workload.metadata, job?.metadata ?? {}].map(controllerOf);
  const custom = owners.find((owner) => owner && !BUILT_IN_GROUPS.has(groupOf(owner.apiVersion ?? "")));
  const name = custom
    ? `its ${custom.kind ?? "owner"}`
    : policiesOf(workload, config).find((one) => !one.deployTool)?.name;
  return name && printable(name);
}

export function injectorOf(one: ContainerVerdict, { pod, workload }: Analysis): Injector | undefined {
  const injector = judgeInjected(pod.processOf(one), workload)?.injector;
  return injector && isMarked(injector, workload) ? injector : undefined;
}

/** What `fix` would see of this container: its Job's template, or else the Pod. Undefined if no manifest has it. */
export function manifestOf(one: ContainerVerdict, analysis: Analysis, context: WhyContext): Analysis | undefined {
  if (injectorOf(one, analysis) || operatorOf(analysis, context)) return undefined;
  const manifest = (context.job && analyzeAs("Job", context.job, context)) ?? analysis;
  return manifest.containers.some(({ name }) => name === one.name) ? manifest : undefined;
}

export const AS_FIX_DOES = ', as "native-sidecars fix" does';
