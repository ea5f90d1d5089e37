// Ends a Pod whose helpers still run, with one patch of its status.
//
// A terminal phase alone is undone by the kubelet. With a changed annotation the kubelet takes it as an update, and
// stops the containers as it does at any Pod's end. A status that it was already writing can still undo the phase,
// and a Job would then run the work again. The admission policy refuses that write.
import { nameOf, type FinalPhase, type LiveObject } from "../outcome/status.ts";
import { FINISHED, FINISHED_AT } from "../workload/annotations.ts";
import { ApiError, hasCode, type Api, type Request } from "./api.ts";
import { FIELD_MANAGER, HOLD_PHASE_POLICY } from "./names.ts";
import { pathOf } from "./resources.ts";

function patchStatus(api: Api, pod: LiveObject, body: object, options: Pick<Request, "query" | "isStillWanted">) {
  const path = `${pathOf("Pod", pod.metadata?.namespace, nameOf(pod))}/status`;
  const query = { fieldManager: FIELD_MANAGER, ...options.query };
  return api.send({ ...options, method: "PATCH", patch: "merge", path, query, body });
}

/** The patch applies only to the very version of the Pod that was judged. After `changed`, judge the newer one. */
export async function finishPod(
  api: Api,
  pod: LiveObject,
  phase: FinalPhase,
  isStillWanted: () => boolean,
): Promise<"finished" | "changed" | "gone"> {
  const { uid, resourceVersion } = pod.metadata ?? {};
  if (!uid || !resourceVersion) throw new Error("a Pod can be finished only with its uid and resourceVersion");
  // The policy selects by the label. The time makes it a change even in a Pod that was copied from a finished one.
  const labels = { [FINISHED]: phase };
  const annotations = { ...labels, [FINISHED_AT]: new Date().toISOString() };
  try {
    const body = { metadata: { uid, resourceVersion, labels, annotations }, status: { phase } };
    await patchStatus(api, pod, body, { isStillWanted });
    return "finished";
  } catch (error) {
    if (!hasCode(error, 404, 409)) throw error;
    return error.code === 404 ? "gone" : "changed";
  }
}

/**
 * Whether the policy is in force for this Pod. A policy that exists may be unbound, not yet loaded or limited to other
 * namespaces, so it is tried: a dry run labels the Pod with a phase that it does not have.
 */
export async function holdsPhase(api: Api, pod: LiveObject): Promise<boolean> {
  try {
    await patchStatus(api, pod, { metadata: { labels: { [FINISHED]: "dry-run" } } }, { query: { dryRun: "All" } });
    return false;
  } catch (error) {
    if (error instanceof ApiError && error.message.includes(`Policy '${HOLD_PHASE_POLICY}'`)) return true;
    if (hasCode(error, 404)) return false;
    throw error;
  }
}
