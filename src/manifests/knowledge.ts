import type { Config } from "../detect/scope/config.ts";
import type { ScriptCache } from "../shell/cache.ts";
import type { Workload } from "../workload/workload.ts";

/** What `check` and `fix` know about a workload beyond its own manifest. */
export interface FileKnowledge {
  readonly config?: Config;
  /** The same workload in the version that `--against` names. */
  readonly previousOf?: (workload: Workload, file: string) => Workload | undefined;
  readonly scripts?: ScriptCache;
}
