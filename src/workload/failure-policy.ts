// Which exit codes a rule of a Job's podFailurePolicy matches.
import type { FailurePolicyRule } from "./objects.ts";

/** A container's exit code when the kubelet stops it with SIGKILL or SIGTERM. */
export const STOP_CODES = [137, 143];

/** The Job controller passes over exit code 0. */
export function matchesExit({ onExitCodes }: FailurePolicyRule, container: string, exitCode: number): boolean {
  if (!onExitCodes || exitCode === 0 || (onExitCodes.containerName ?? container) !== container) return false;
  return (onExitCodes.values ?? []).includes(exitCode) === (onExitCodes.operator === "In");
}
