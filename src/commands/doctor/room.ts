// Whether a placeholder can hold a finished Pod's room, and whether any has been left behind.
import { counted } from "../../base/text.ts";
import type { Api } from "../../kube/api.ts";
import { PLACEHOLDERS } from "../../kube/names.ts";
import type { Deployment } from "../../kube/objects.ts";
import { listAll } from "../../kube/resources.ts";
import { NO_RIGHT, previewPlaceholder } from "../../kube/room/placeholder.ts";
import { hasServed, holderOf, PLACEHOLDERS_ONLY } from "../../kube/room/release.ts";
import type { Kubectl } from "../../outcome/kubectl.ts";
import { createdAt, nameOf } from "../../outcome/status.ts";
import { ok, REINSTALL, skipped, warning, type Note } from "./check.ts";
import { hasRight } from "./rights.ts";
import { finishes } from "./watcher.ts";

const UNHELD = "a finished Pod's room cannot be held, so the watcher leaves a Pod whose room another is waiting for";

const SAMPLE = {
  metadata: { namespace: "default", name: "doctor", uid: "doctor" },
  spec: { nodeName: "doctor", containers: [{ name: "work", resources: { requests: { cpu: "1", memory: "1Gi" } } }] },
};

const RIGHTS = [
  { verb: "create", resource: "pods", namespace: PLACEHOLDERS },
  { verb: "delete", resource: "pods", namespace: PLACEHOLDERS },
];

/** A younger one may be about to be deleted. */
const LEFT_BEHIND_MS = 60_000;

export async function checkRoom(api: Api, watcher: Deployment | undefined): Promise<Note[]> {
  if (!finishes(watcher)) return [];
  const refusal = await previewPlaceholder(api, SAMPLE);
  if (refusal && refusal !== NO_RIGHT) return [warning(`${UNHELD}: ${refusal.cause}`, refusal.cure)];
  for (const right of RIGHTS) {
    if (!(await hasRight(api, watcher, right)))
      return [warning(`${UNHELD}: it may not ${right.verb} Pods in namespace ${PLACEHOLDERS}`, REINSTALL)];
  }
  return [
    refusal
      ? skipped(`no placeholder was tried: ${refusal.cause}`)
      : ok("a placeholder can hold a finished Pod's room"),
  ];
}

export async function checkLeftPlaceholders(api: Api, kubectl: Kubectl): Promise<Note[]> {
  const left: string[] = [];
  for (const placeholder of await listAll(api, "Pod", PLACEHOLDERS, PLACEHOLDERS_ONLY)) {
    const isOld = api.now() - createdAt(placeholder) > LEFT_BEHIND_MS;
    if (isOld && hasServed(placeholder, await holderOf(api, placeholder), api.now())) left.push(nameOf(placeholder));
  }
  if (left.length === 0) return [];
  const command = kubectl("delete", "pod", "-n", PLACEHOLDERS, "--force", ...left);
  const message = `room that is free again is still held by ${counted(left.length, "placeholder")}`;
  return [warning(message, `A running watcher deletes them. Without one, run: ${command}`)];
}
