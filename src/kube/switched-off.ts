// The state after an emergency command: installed, and doing nothing.
import type { Kubectl } from "../outcome/kubectl.ts";
import { nameOf } from "../outcome/status.ts";
import type { SwitchedOff } from "../outcome/why/cause.ts";
import type { Installation } from "./installation.ts";
import { PUBLIC, PUBLISHED, VALIDATING } from "./names.ts";
import { SWITCHED_OFF } from "./published.ts";

/** Undefined while it is on. Without the published ConfigMap, missing webhooks mean that nothing is installed. */
export function switchedOffIn(installation: Installation | undefined, kubectl: Kubectl): SwitchedOff | undefined {
  if (!installation?.published) return undefined;
  const { published, configurations, areWebhooksHidden } = installation;
  const hasValidating = configurations.some((one) => nameOf(one) === VALIDATING);
  if (published.hasWebhook && !hasValidating && !areWebhooksHidden)
    return {
      message: `native-sidecars is switched off: the webhook configuration ${VALIDATING} was deleted, and no hung Pod is reported or finished`,
      remedy: "To switch it on, apply the chart or the manifests again.",
    };
  if (!published.isMarkedOff) return undefined;
  return {
    message: `the watcher of native-sidecars is switched off by the annotation ${SWITCHED_OFF}, and no hung Pod is reported or finished`,
    remedy: `To switch it on, an operator runs: ${kubectl("annotate", "-n", PUBLIC, "configmap", PUBLISHED, `${SWITCHED_OFF}-`)}`,
  };
}
