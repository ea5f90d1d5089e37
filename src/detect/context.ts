import type { Config } from "./config.ts";
import type { Directives } from "./directives.ts";
import type { Pod } from "./pod.ts";
import type { WasSidecar } from "./previous.ts";
import type { Scope } from "./scope.ts";

/** All that bears on the verdict of one container. */
export interface Context {
  readonly pod: Pod;
  readonly scope: Scope;
  readonly directives: Directives;
  readonly config: Config;
  readonly wasSidecar?: WasSidecar;
}
