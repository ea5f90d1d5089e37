// An AdmissionReview in, its answer out. It is pure, so a dry run gets the exact answer.
import type { Finding } from "../rules/rule.ts";
import { CONVERTED } from "../workload/annotations.ts";
import type { Mode } from "../workload/mode.ts";
import { ShapeError } from "../base/schema.ts";
import type { AdmissionOptions, Handler, HandlerResult, JobWarning } from "./handler.ts";
import { mutate } from "./mutate.ts";
import { prepare } from "./prepare.ts";
import { requestOf, respond, workloadIn, type AdmissionRequest, type AdmissionReview } from "./review.ts";
import { validate } from "./validate.ts";

export type { AdmissionOptions };

export type Route = "mutate" | "validate" | "prepare";

export interface Decision {
  /** The answer to send. */
  readonly review: AdmissionReview;
  /** Copied from the request, so not to be trusted. */
  readonly request: {
    readonly uid: string;
    readonly kind: string;
    readonly operation: string;
    readonly namespace: string;
    readonly name: string;
    readonly dryRun: boolean;
  };
  readonly result: "ignored" | "allowed" | "changed" | "rejected" | "failed";
  readonly moved: string[];
  /** The object came with the `converted` annotation, as a Pod of a converted template does. */
  readonly wasConverted?: boolean;
  readonly findings: Finding[];
  readonly hang?: JobWarning;
  /** For `failed`: what was thrown. The object is admitted. */
  readonly error?: unknown;
}

const HANDLERS: Record<Route, Handler> = { mutate, validate, prepare };

/** A Pod's lists of containers cannot change, so only its creation matters. */
const SCOPE = new Map([
  ["Job", { group: "batch", operations: ["CREATE", "UPDATE"] }],
  ["CronJob", { group: "batch", operations: ["CREATE", "UPDATE"] }],
  ["Pod", { group: "", operations: ["CREATE"] }],
]);

const FAILED: HandlerResult = {
  warnings: ["an internal error kept this object from being checked, so it is admitted as it is"],
};

/** @throws ShapeError if the review is malformed. Whatever else goes wrong, the object is admitted. */
export function admit(route: Route, mode: Mode, review: unknown, options: AdmissionOptions = {}): Decision {
  const request = requestOf(review);
  const kind = request.kind?.kind ?? (request.object?.kind as string | undefined) ?? "";
  try {
    const workload = inScope(request, kind) ? workloadIn(request, "object") : undefined;
    if (workload?.kind !== kind) return decide(request, kind, "ignored", {});
    const stored = request.operation === "UPDATE" ? workloadIn(request, "oldObject") : undefined;
    if (request.operation === "UPDATE" && stored?.kind !== kind) return decide(request, kind, "ignored", {});
    const fieldManager = request.options?.fieldManager;
    // No spread comes first on this path. Under Node.js 20, an object that starts with one and adds a key gets a new
    // hidden class each time, which only a full garbage collection frees.
    const handled = HANDLERS[route]({ workload, ...options, mode, stored, fieldManager });
    const result = handled.refusal === undefined ? (handled.patch?.length ? "changed" : "allowed") : "rejected";
    const wasConverted = workload.podMetadata.annotations?.[CONVERTED] !== undefined;
    return { wasConverted, ...decide(request, kind, result, handled, workload.name) };
  } catch (error) {
    if (error instanceof ShapeError) throw error;
    return { ...decide(request, kind, "failed", FAILED), error };
  }
}

function inScope({ kind: declared, operation, subResource }: AdmissionRequest, kind: string): boolean {
  const scope = SCOPE.get(kind);
  return (
    scope !== undefined &&
    !subResource &&
    scope.operations.includes(operation) &&
    (declared?.group ?? scope.group) === scope.group
  );
}

function decide(
  request: AdmissionRequest,
  kind: string,
  result: Decision["result"],
  handled: HandlerResult,
  name = request.name ?? "",
): Decision {
  const { uid, operation, namespace, dryRun } = request;
  return {
    review: respond(uid, handled),
    request: { uid, kind, operation, namespace: namespace ?? "", name, dryRun: dryRun === true },
    result,
    moved: handled.moved ?? [],
    findings: handled.findings ?? [],
    hang: handled.hang,
  };
}
