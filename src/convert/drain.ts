// A sidecar is stopped as soon as the work ends. A log shipper needs a moment more to read and send the last lines.
import { quote } from "../base/text.ts";
import type { Analysis } from "../detect/analysis.ts";
import type { ContainerVerdict } from "../detect/verdict.ts";
import { graceSecondsOf } from "../workload/workload.ts";
import type { Field } from "./fields.ts";

const DRAIN_SECONDS = 10;

export const needsDrain = ({ role, container }: ContainerVerdict): boolean =>
  role === "shipper" && !container.lifecycle?.preStop;

/** The hook counts against the grace period, most of which is left for the shipper's own flush. */
function drainSecondsOf({ config, workload }: Analysis): number {
  const limit = Math.floor(graceSecondsOf(workload) / 3);
  return Math.min(config.shipperSeconds ?? DRAIN_SECONDS, limit);
}

/** The kubelet does the sleeping, so the image needs no shell. */
export function drainHook(analysis: Analysis): Field | undefined {
  const seconds = drainSecondsOf(analysis);
  return seconds > 0 ? { path: ["lifecycle", "preStop"], value: { sleep: { seconds } } } : undefined;
}

/** For a shipper that gets no hook. Only a source's author can know whether the cluster would accept the hook. */
export function drainCaution({ name }: ContainerVerdict, analysis: Analysis, inSource: boolean): string {
  const caution = `log shipper ${quote(name)} is stopped when the work ends and may lose its last lines: give it a preStop hook that sleeps a few seconds`;
  const seconds = drainSecondsOf(analysis);
  return inSource && seconds > 0
    ? `${caution}. From Kubernetes 1.30 that is "lifecycle: {preStop: {sleep: {seconds: ${seconds}}}}", which fix --wait adds`
    : caution;
}
