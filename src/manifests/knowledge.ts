import { withNamespaceConfig, type Config, type NamespaceConfig } from "../detect/scope/config.ts";
import type { ScriptCache } from "../shell/cache.ts";
import type { Workload } from "../workload/workload.ts";

/** What `check` and `fix` know about a workload beyond its own manifest. */
export interface FileKnowledge {
  readonly config?: Config;
  /** What a ConfigMap among the inputs adds for the workload's namespace. */
  readonly namespaceConfigOf?: (workload: Workload) => NamespaceConfig | "broken" | undefined;
  /** The same workload in the version that `--against` names. */
  readonly previousOf?: (workload: Workload, file: string) => Workload | undefined;
  readonly scripts?: ScriptCache;
}

export const configFor = (workload: Workload, { config = {}, namespaceConfigOf }: FileKnowledge): Config =>
  withNamespaceConfig(config, namespaceConfigOf?.(workload));
