// The finished Pods whose helpers were never seen to stop.
import type { Kubectl } from "../../outcome/kubectl.ts";
import { nameOf, type Pod } from "../../outcome/status.ts";
import { unstoppedIn, type Unstopped } from "../../outcome/unstopped.ts";
import { namespaceOf } from "../cluster/configs-in-force.ts";

export interface UnstoppedPod extends Unstopped {
  readonly namespace: string;
  readonly name: string;
  readonly command: string;
}

export function unstoppedPod(pod: Pod, now: Date, kubectl: Kubectl): UnstoppedPod | undefined {
  const found = unstoppedIn(pod, now);
  const [namespace, name] = [namespaceOf(pod), nameOf(pod)];
  return found && { namespace, name, ...found, command: kubectl("delete", "-n", namespace, `pod/${name}`) };
}

export function* unstoppedLines({ namespace, name, message, remedy, command }: UnstoppedPod): Generator<string> {
  yield* [`  Pod ${namespace}/${name}`, `    ${message}`, `    ${remedy}`, `      ${command}`, ""];
}
