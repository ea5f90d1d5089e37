// Whether this cluster lets a Pod be finished without the risk that its work runs twice.
import { quote } from "../../base/text.ts";
import { unless, type Api } from "../../kube/api.ts";
import { holdsPhase } from "../../kube/finish-pod.ts";
import { find } from "../../kube/resources.ts";
import { isTooOld, serverVersion } from "../../kube/versions.ts";
import { jobOf, type FinalPhase, type Pod } from "../../outcome/status.ts";
import { namespaceOf } from "../cluster/configs-in-force.ts";
import type { PodReport } from "./report.ts";

/** The first version with ValidatingAdmissionPolicy. */
const FIRST_MINOR = 30;

export type Clearance =
  | { readonly needs?: undefined; readonly isHeld: boolean }
  | { readonly needs: NonNullable<PodReport["needs"]>; readonly reason: string };

export function createGuard(api: Api): (pod: Pod, phase: FinalPhase) => Promise<Clearance> {
  let version: Promise<string | undefined> | undefined;
  return async (pod, phase) => {
    const found = await (version ??= serverVersion(api).catch(unless(403, 404)));
    if (found !== undefined && isTooOld(found, FIRST_MINOR)) {
      const reason = `the API server is ${quote(found)}, and finishing needs 1.${FIRST_MINOR}`;
      return { needs: "newer-kubernetes", reason };
    }
    if (await holdsPhase(api, pod)) return { isHeld: true };
    const risk = await riskWithoutPolicy(api, pod, phase);
    return risk ? { needs: "policy", reason: `without the policy that holds the phase, ${risk}` } : { isHeld: false };
  };
}

/** A Job that has counted its only Pod as a success is complete, whatever becomes of that Pod's phase afterwards. */
async function riskWithoutPolicy(api: Api, pod: Pod, phase: FinalPhase): Promise<string | undefined> {
  if (!pod.metadata?.ownerReferences?.length) return undefined;
  const owner = jobOf(pod);
  if (!owner?.name) return "its controller could see it end twice";
  if (phase === "Failed") return "its Job could count it and then delete the retry";
  const job = await find(api, "Job", namespaceOf(pod), owner.name).catch(unless(403));
  if (!job || job.metadata?.uid !== owner.uid) return "its Job must be known to need only this Pod, and cannot be read";
  const { completions, parallelism = 1 } = job.spec ?? {};
  const needsOnlyThis = (completions ?? parallelism) === 1 && (job.status?.active ?? 0) <= 1;
  return needsOnlyThis ? undefined : "a Job with several Pods could run some work twice";
}
