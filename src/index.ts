// The library. Importing it starts nothing, and loads neither the server nor the Kubernetes client.
export type { AdmissionOptions, Decision, Route } from "./admission/admit.ts";
export type { AdmissionResponse, AdmissionReview } from "./admission/review.ts";
export type {
  ChartEntry,
  Config,
  ContainerMatch,
  ControllerPolicy,
  HelperEntry,
  Severity,
} from "./detect/scope/config.ts";
export type { Role } from "./catalog/roles.ts";
export type { Verdict } from "./detect/verdict.ts";
export { admit, analyze, convert, decideFinish, jobOutcome, podOutcome, validate } from "./library.ts";
export type { ContainerReport, Converted, Options, Validation, ValidationOptions } from "./library.ts";
export type { FinishOptions } from "./outcome/diagnosis.ts";
export type { FinishDecision } from "./outcome/finish.ts";
export type { Outcome, OutcomeOptions, OutcomeState } from "./outcome/outcome.ts";
export type { Job, Pod } from "./outcome/status.ts";
export type { Finding, RuleId } from "./rules/rule.ts";
export type { Path } from "./base/json.ts";
export type { Mode } from "./workload/mode.ts";
export type { KubeObject } from "./workload/objects.ts";
export { ShapeError } from "./base/schema.ts";
