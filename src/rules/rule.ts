import type { Analysis } from "../detect/analysis.ts";
import type { Severity } from "../detect/scope/config.ts";
import type { Path } from "../base/json.ts";

export type RuleId =
  | "blocking-helper"
  | "lost-restart-policy"
  | "misplaced-restart-policy"
  | "invalid-annotation"
  | "suspected-helper"
  | "injected-helper"
  | "legacy-workaround"
  | "never-completes"
  | "sidecar-order"
  | "failure-policy-matches-sidecar";

export interface Finding {
  readonly rule: RuleId;
  readonly severity: Severity;
  readonly container?: string;
  /** Leads from the root of the object to the container or field at fault. */
  readonly path: Path;
  /** One line that names the container and the evidence. */
  readonly message: string;
  readonly remedy: string;
}

/** What a rule finds. It gives a severity only where the finding is milder than the rule. */
export type Problem = Omit<Finding, "rule" | "severity"> & { readonly severity?: "warning" };

/** What a rule needs to know of the cluster. */
export interface Circumstances {
  /** The watcher finishes hung Pods in the workload's namespace. */
  readonly isFinishing: boolean;
  /** It is a Pod that the injectors have seen, so nothing more will be added to it. */
  readonly isInjected?: boolean;
}

export interface Rule {
  readonly id: RuleId;
  readonly severity: Severity;
  /** For the reference page: what it finds, and why that matters. */
  readonly summary: string;
  readonly explanation: string;
  check(analysis: Analysis, circumstances: Circumstances): Problem[];
}
