import { report } from "../rules/report.ts";
import type { Finding } from "../rules/rule.ts";
import type { Mode } from "../workload/mode.ts";
import type { Workload } from "../workload/workload.ts";
import type { AdmissionOptions } from "./handler.ts";
import { lenient } from "./leniency.ts";

export interface Preview {
  /** The containers that the mode makes sidecars, in the template or in its Pods. */
  readonly moved: string[];
  readonly findings: Finding[];
  readonly rejected: boolean;
}

/** What a mode would do if this workload were created. */
export function preview(
  workload: Workload,
  mode: Mode,
  options: Pick<AdmissionOptions, "config" | "scripts" | "watcherFinishes"> = {},
): Preview {
  const judged = report(workload, { mode, ...options });
  const findings = judged.analysis.scope.reach === "service" ? [] : lenient(judged, { workload, mode, ...options });
  return { moved: judged.moved, findings, rejected: findings.some(({ severity }) => severity === "error") };
}
