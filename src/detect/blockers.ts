// The reasons to leave a container that never exits where it is. `rules/remedies.ts` says what to do about each.
import type { Injector } from "./injector.ts";

interface Reason<Kind extends string> {
  readonly kind: Kind;
  /** Completes "It is not moved, because ...". */
  readonly reason: string;
}

/** Why it may be work after all. It is neither moved nor finished. */
export type OwnWork = Reason<
  | "runs-programs"
  | "follows-work"
  | "writes-back"
  | "holds-results"
  | "only-previous-version"
  | "not-certain"
  | "no-other-work"
  | "invalid-annotation"
>;

/** Why it cannot start first, or be native. It may still be finished. */
export type MoveBlocker =
  | Reason<
      | "follows-pattern"
      | "follows-missing-file"
      | "reads-work-file"
      | "startup-probe"
      | "post-start-hook"
      | "looked-for"
      | "restart-rules"
      | "configured"
      | "controller-awaits-init"
    >
  /** It holds for a template, and not for its Pods. `keptFrom` is the first release whose CRD keeps the policy. */
  | (Reason<"crd-drops-policy"> & { readonly keptFrom: string })
  /** This too holds for a template only. */
  | Reason<"operator-mounts">
  | (Reason<"needs-container"> & { readonly container: string })
  /**
   * The first three are about an injector's own container, and the others about a helper beside it. `injected-later` and
   * `awaits-injector` hold only until the injector has had its turn.
   */
  | (Reason<"injected" | "injected-later" | "skipped-controller" | "beside-injector" | "awaits-injector"> & {
      readonly injector: Injector;
    });
