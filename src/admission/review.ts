// The AdmissionReview envelope.
import { isRecord } from "../base/json.ts";
import { assertShape, boolean, record, ShapeError, string } from "../base/schema.ts";
import { workloadsOf, type Workload } from "../workload/workload.ts";
import type { HandlerResult } from "./handler.ts";

const API_VERSION = "admission.k8s.io/v1";

export interface AdmissionRequest {
  readonly uid: string;
  readonly operation: string;
  readonly kind?: { readonly group?: string; readonly kind?: string };
  readonly subResource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly dryRun?: boolean;
  readonly options?: { readonly fieldManager?: string };
  readonly object?: Record<string, unknown>;
  readonly oldObject?: Record<string, unknown>;
}

export interface AdmissionResponse {
  readonly uid: string;
  readonly allowed: boolean;
  readonly status?: { readonly code: number; readonly reason: string; readonly message: string };
  readonly patchType?: "JSONPatch";
  /** In base64. */
  readonly patch?: string;
  readonly warnings?: readonly string[];
  readonly auditAnnotations?: Readonly<Record<string, string>>;
}

export interface AdmissionReview {
  readonly apiVersion: typeof API_VERSION;
  readonly kind: "AdmissionReview";
  readonly response: AdmissionResponse;
}

const REQUEST = record(
  {
    uid: string,
    operation: string,
    kind: record({ group: string, kind: string }),
    subResource: string,
    namespace: string,
    name: string,
    dryRun: boolean,
    options: record({ fieldManager: string }),
    object: record({ apiVersion: string, kind: string }),
    oldObject: record({ apiVersion: string, kind: string }),
  },
  ["uid", "operation"],
);

/** @throws ShapeError if this is no AdmissionReview with a request. */
export function requestOf(review: unknown): AdmissionRequest {
  if (!isRecord(review)) throw new ShapeError(["the body"], "an AdmissionReview object");
  if ((review.apiVersion ?? API_VERSION) !== API_VERSION) throw new ShapeError(["apiVersion"], API_VERSION);
  assertShape(REQUEST, review.request, ["request"]);
  return review.request as AdmissionRequest;
}

/** @throws ShapeError if the object is missing, or has a field of the wrong type. */
export function workloadIn(request: AdmissionRequest, field: "object" | "oldObject"): Workload | undefined {
  const object = request[field];
  if (!object) throw new ShapeError(["request", field], "an object");
  try {
    const [workload] = workloadsOf(object);
    // Volcano's Job is not the API's.
    if (workload?.operator) return undefined;
    for (const error of workload?.malformed.values() ?? []) throw error;
    return workload;
  } catch (error) {
    throw error instanceof ShapeError ? new ShapeError(["request", field, ...error.path], error.expected) : error;
  }
}

/** The API server keeps 4 KiB of warnings for one request. */
const MAX_WARNINGS = 16;

export function respond(uid: string, { patch, warnings = [], refusal, audit }: HandlerResult): AdmissionReview {
  const patched = patch !== undefined && patch.length > 0;
  const over = warnings.length - MAX_WARNINGS;
  const shown = over > 0 ? [...warnings.slice(0, MAX_WARNINGS), `and ${over} more`] : warnings;
  return {
    apiVersion: API_VERSION,
    kind: "AdmissionReview",
    response: {
      uid,
      allowed: refusal === undefined,
      status: refusal === undefined ? undefined : { code: 403, reason: "Forbidden", message: refusal },
      patchType: patched ? "JSONPatch" : undefined,
      patch: patched ? Buffer.from(JSON.stringify(patch)).toString("base64") : undefined,
      warnings: shown.length > 0 ? shown.map((warning) => `native-sidecars: ${warning}`) : undefined,
      auditAnnotations: audit,
    },
  };
}
