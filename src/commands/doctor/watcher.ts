// The watcher, and the policies without which it finishes or inspects nothing.
import type { Api } from "../../kube/api.ts";
import { holdsPhase } from "../../kube/finish-pod.ts";
import { isWatcherAlone, type Installation } from "../../kube/installation.ts";
import { HOLD_PHASE_POLICY, INSPECT_POLICY } from "../../kube/names.ts";
import type { Deployment } from "../../kube/objects.ts";
import { find } from "../../kube/resources.ts";
import { switchedOffIn } from "../../kube/switched-off.ts";
import { kubectlFor } from "../../outcome/kubectl.ts";
import { error, ok, REINSTALL, type Note } from "./check.ts";
import { checkRollout, podsOf, readiness } from "./replicas.ts";
import { hasRight } from "./rights.ts";

export const finishes = (watcher: Deployment | undefined): watcher is Deployment =>
  watcher?.spec?.template?.spec?.containers?.some(({ args }) => args?.includes("--finish")) === true;

export async function checkWatcher(
  api: Api,
  watcher: Deployment | undefined,
  installation: Installation,
): Promise<Note[]> {
  if (!watcher && isWatcherAlone(installation)) return [error("the watcher's Deployment is missing", REINSTALL)];
  if (!watcher) return [ok("no watcher was found, so hung Pods are neither reported nor finished")];
  const duty = finishes(watcher) ? "it reports and finishes hung Pods" : "it reports hung Pods, and finishes none";
  const job = switchedOffIn(installation, kubectlFor()) ? "it is switched off" : duty;
  const ready = readiness(watcher);
  return [
    ready.status === "ok" ? ok(`${ready.message}: ${job}`) : ready,
    ...checkRollout(watcher, await podsOf(api, watcher)),
  ];
}

export async function checkFinishRight(api: Api, watcher: Deployment | undefined): Promise<Note[]> {
  if (!finishes(watcher) || (await hasRight(api, watcher, { verb: "patch", resource: "pods", subresource: "status" })))
    return [];
  return [error("the watcher may not patch pods/status, so it finishes nothing", REINSTALL)];
}

export async function checkPolicy(api: Api, watcher: Deployment | undefined): Promise<Note[]> {
  const subject = `the policy ${HOLD_PHASE_POLICY}`;
  const fault = await policyFault(api, finishes(watcher) ? watcher : undefined);
  if (!fault) return [ok(`${subject} is installed and bound`)];
  if (!finishes(watcher)) return [ok(`${subject} ${fault}, so the command finish leaves some Pods`)];
  return [error(`${subject} ${fault}, so the watcher finishes nothing`, `It needs Kubernetes 1.30. ${REINSTALL}`)];
}

export async function checkInspectPolicy(api: Api, watcher: Deployment | undefined): Promise<Note[]> {
  if (!watcher?.spec?.template?.spec?.containers?.some(({ args }) => args?.includes("--inspect"))) return [];
  const subject = `the policy ${INSPECT_POLICY}`;
  const fault = await bindingFault(api, INSPECT_POLICY);
  if (!fault) return [ok(`${subject} is installed and bound`)];
  const harm = "the watcher inspects nothing, and its account may add any container to any Pod";
  return [error(`${subject} ${fault}, so ${harm}`, REINSTALL)];
}

async function bindingFault(api: Api, policy: string): Promise<string | undefined> {
  if (!(await find(api, "ValidatingAdmissionPolicy", undefined, policy))) return "is not installed";
  const binding = await find(api, "ValidatingAdmissionPolicyBinding", undefined, policy);
  return binding?.spec?.validationActions?.includes("Deny") ? undefined : "has no binding that denies";
}

async function policyFault(api: Api, watcher: Deployment | undefined): Promise<string | undefined> {
  const fault = await bindingFault(api, HOLD_PHASE_POLICY);
  if (fault) return fault;
  // The same dry run that the watcher makes before it finishes a Pod, on one of its own.
  const [pod] = watcher ? await podsOf(api, watcher) : [];
  return pod && !(await holdsPhase(api, pod)) ? "let a dry run through that it should refuse" : undefined;
}
