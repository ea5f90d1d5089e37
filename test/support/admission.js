// Plays the API server's part in admission.
import jsonPatch from "fast-json-patch";
import { admit } from "../../src/admission/admit.ts";

export const reviewOf = (object, { oldObject, fieldManager, ...request } = {}) => ({
  apiVersion: "admission.k8s.io/v1",
  kind: "AdmissionReview",
  request: {
    uid: "review-1",
    kind: {
      group: object.apiVersion === "v1" ? "" : object.apiVersion.split("/")[0],
      version: "v1",
      kind: object.kind,
    },
    operation: oldObject ? "UPDATE" : "CREATE",
    namespace: "shop",
    options: { fieldManager },
    object,
    oldObject,
    ...request,
  },
});

const overTheWire = (value) => JSON.parse(JSON.stringify(value));

/** Calls one route, and returns the object as its patch leaves it. */
export function call(route, mode, object, { config, unsupported, sleepHook, watcherFinishes, ...request } = {}) {
  const decision = admit(route, mode, overTheWire(reviewOf(object, request)), {
    config,
    unsupported,
    sleepHook,
    watcherFinishes,
  });
  if (decision.error) throw decision.error;
  const { allowed, patch, warnings = [], status } = decision.review.response;
  const operations = patch ? JSON.parse(Buffer.from(patch, "base64").toString()) : [];
  const patched = jsonPatch.applyPatch(overTheWire(object), overTheWire(operations), true).newDocument;
  return { ...decision, allowed, warnings, message: status?.message, operations, object: patched };
}

/** Mutation, then validation of its result. */
export function submit(mode, object, options) {
  const mutated = call("mutate", mode, object, options);
  const validated = call("validate", mode, mutated.object, options);
  return {
    ...validated,
    moved: mutated.moved,
    operations: mutated.operations,
    warnings: [...mutated.warnings, ...validated.warnings],
  };
}
