import type { Analysis } from "../detect/analysis.ts";
import { analyze } from "../detect/analyze.ts";
import type { Config } from "../detect/config.ts";
import { workloadsOf } from "../workload/workload.ts";
import type { LiveObject } from "./status.ts";

/** The verdicts on a live object's containers. The kind is given, since the items of a list have none. */
export function analyzeAs(kind: "Pod" | "Job", { metadata, spec }: LiveObject, config?: Config): Analysis | undefined {
  const [workload] = workloadsOf({ kind, metadata, spec });
  return workload && analyze(workload, { config });
}
