// Finishes a Pod with a placeholder in its room.
//
// The scheduler gives a Pod's room away when its phase is final, while the kubelet counts it until its containers have
// stopped, and fails each newcomer that does not fit. A placeholder covers the time between the two.
import type { UnheldRoom } from "../../outcome/observed.ts";
import type { FinalPhase, Pod } from "../../outcome/status.ts";
import { ApiError, type Api } from "../api.ts";
import { finishPod } from "../finish-pod.ts";
import { createPlaceholder, deletePlaceholder, previewPlaceholder, type Refusal } from "./placeholder.ts";
import { PATCH_WITHIN_MS } from "./release.ts";
import { findRival } from "./rivals.ts";
import { claimsDevices, hostPortsOf } from "./scheduling.ts";

const CORDON = "Cordon the node until the helpers have stopped.";

/** The scheduler keeps host ports as a set, and drops a port with the finished Pod whoever else has it. */
async function beyondAnyPlaceholder(api: Api, pod: Pod): Promise<UnheldRoom | undefined> {
  const [port] = hostPortsOf(pod);
  if (!port && !claimsDevices(pod)) return undefined;
  const cause = port ? `it has the host port ${String(port.hostPort)}` : "it has a ResourceClaim";
  return { cause, cure: CORDON, rival: await findRival(api, pod, true) };
}

async function withoutPlaceholder(api: Api, pod: Pod, { cause, cure }: Refusal): Promise<UnheldRoom> {
  return {
    cause,
    cure: `${cure} Or cordon the node until the helpers have stopped.`,
    rival: await findRival(api, pod, false),
  };
}

/** What a finish would meet now. It stores nothing. */
export async function previewRoom(api: Api, pod: Pod): Promise<UnheldRoom | undefined> {
  if (!pod.spec?.nodeName) return undefined;
  const unheld = await beyondAnyPlaceholder(api, pod);
  const refusal = unheld?.rival === "waits" ? undefined : await previewPlaceholder(api, pod);
  return refusal ? withoutPlaceholder(api, pod, refusal) : unheld;
}

export interface Finish {
  readonly result: Awaited<ReturnType<typeof finishPod>> | "left";
  /** It holds the finished Pod's room until `releaseIfServed` deletes it. */
  readonly placeholder?: Pod;
}

/** `goesAhead` is asked before each step, with what is known by then to be unheld, and before each try of the patch. */
export async function finishHoldingRoom(
  api: Api,
  pod: Pod,
  phase: FinalPhase,
  goesAhead: (unheld: UnheldRoom | undefined) => boolean,
): Promise<Finish> {
  if (!goesAhead(undefined)) return { result: "left" };
  if (!pod.spec?.nodeName) return { result: await finishPod(api, pod, phase, () => goesAhead(undefined)) };
  let unheld = await beyondAnyPlaceholder(api, pod);
  if (unheld && !goesAhead(unheld)) return { result: "left" };

  const start = performance.now();
  const { placeholder, refusal } = await createPlaceholder(api, pod);
  if (refusal) unheld = await withoutPlaceholder(api, pod, refusal);
  const isLate = () => performance.now() - start > PATCH_WITHIN_MS;
  // After a timeout or a server error the patch may have landed, so the placeholder stays until the Pod shows which.
  let mayBeFinished = false;
  try {
    if (!goesAhead(unheld)) return { result: "left" };
    if (placeholder && isLate())
      throw new Error(`the API server took over ${PATCH_WITHIN_MS / 1000} s to make a placeholder`);
    // While a busy server puts the patch off, the placeholder may be given up, or the watcher switched off.
    const result = await finishPod(api, pod, phase, () => !isLate() && goesAhead(unheld)).catch((error: unknown) => {
      mayBeFinished = !(error instanceof ApiError && error.code < 500);
      throw error;
    });
    mayBeFinished = result === "finished";
    return mayBeFinished ? { result, placeholder } : { result };
  } finally {
    if (placeholder && !mayBeFinished) await deletePlaceholder(api, placeholder);
  }
}
