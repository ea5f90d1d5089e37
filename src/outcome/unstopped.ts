// A finished Pod whose helpers were never seen to stop. A kubelet that is down when the patch lands may lose track of them.
import { quote } from "../base/text.ts";
import { secondsBetween } from "../base/time.ts";
import { FINISHED_AT } from "../workload/annotations.ts";
import { graceSecondsOf } from "../workload/workload.ts";
import { listNames } from "./hang.ts";
import { wasFinished } from "./pod.ts";
import { isUnaccounted, isWork, runsOf } from "./runs.ts";
import { type Pod } from "./status.ts";

/** Beyond the grace period, for the kubelet to kill a container and say so. */
const REPORTING_SECONDS = 60;

export interface Unstopped {
  readonly containers: readonly string[];
  readonly message: string;
  /** Ends in a colon, and leads to `kubectl delete`. */
  readonly remedy: string;
}

export function unstoppedIn(pod: Pod, now: Date): Unstopped | undefined {
  if (!wasFinished(pod)) return undefined;
  const runs = runsOf(pod);
  // In a Pod that was finished in Init, the work is unaccounted for because it never started.
  const workRan = runs.some((run) => isWork(run) && run.end && !isUnaccounted(run));
  const waited = secondsBetween(pod.metadata?.annotations?.[FINISHED_AT], now);
  const isOverdue = waited > graceSecondsOf(pod) + REPORTING_SECONDS;
  const lost = runs.filter((run) => (workRan && isUnaccounted(run)) || (isOverdue && run.status?.state?.running));
  if (lost.length === 0) return undefined;
  return {
    containers: lost.map(({ name }) => name),
    message: `The Pod was finished, but ${listNames(lost)} was never seen to stop, and may still run on node ${quote(pod.spec?.nodeName ?? "")}.`,
    remedy: "Save its logs if you need them. Deleting the Pod then makes the node stop what is left:",
  };
}
