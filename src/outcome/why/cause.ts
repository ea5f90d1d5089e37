import type { Knowledge } from "../../detect/analysis.ts";
import type { InspectorSettings } from "../../inspection/inspector.ts";
import type { Mode } from "../../workload/mode.ts";
import type { CommandWriter, Kubectl } from "../kubectl.ts";
import type { Job } from "../status.ts";

export type CauseId =
  | "helper-still-running"
  | "likely-helper"
  | "may-still-work"
  | "awaits-controller"
  | "kept-container"
  | "dials-later-container"
  | "started-too-early"
  | "finished"
  | "helper-not-stopped"
  | "cannot-be-finished"
  | "refused-by-kubelet"
  | "skipped"
  | "pod-stopped"
  | "lost-restart-policy"
  | "init-container-waiting"
  | "sidecar-cannot-start"
  | "container-cannot-start"
  | "not-scheduled"
  | "work-failed"
  | "kill-switch-probe"
  | "harmless-exit-code"
  | "restart-policy-always"
  | "pod-failure-policy"
  | "job-failed"
  | "pods-refused"
  | "pods-missing"
  | "suspended"
  | "runs-held-up"
  | "namespace-not-converting"
  | "missed-by-webhook"
  | "switched-off";

export interface Cause {
  readonly id: CauseId;
  /** A `note` is something that looks wrong and is not, or not yet. */
  readonly severity: "problem" | "note";
  readonly pod?: string;
  readonly container?: string;
  readonly message: string;
  readonly remedy: string;
  /** Lines to paste: commands, an annotation, a config entry. */
  readonly snippets?: readonly string[];
  /** Set if a namespace in a convert mode would have prevented it. */
  readonly convertible?: boolean;
}

export interface SwitchedOff {
  /** What was done, and what follows from it. It has no full stop. */
  readonly message: string;
  readonly remedy: string;
}

/** How the installation treats a namespace. */
export interface Coverage {
  readonly label: string | undefined;
  /** Undefined if the webhook configurations could not be read. */
  readonly installed: boolean | undefined;
  /** The mode that they give it, by its label or by default. Undefined if they could not be read. */
  readonly mode: Mode | undefined;
  /** Set if the watcher is installed without the webhook. */
  readonly watcherAlone?: { readonly finishes: boolean };
  readonly switchedOff?: SwitchedOff;
}

export interface WhyContext extends Knowledge {
  readonly afterSeconds: number;
  readonly isConfigHidden?: boolean;
  readonly inspect?: InspectorSettings;
  readonly now: Date;
  readonly kubectl: Kubectl;
  readonly cli: CommandWriter;
  readonly namespace: string;
  /** The Job of the Pod in question, if it is at hand. */
  readonly job?: Job;
}
