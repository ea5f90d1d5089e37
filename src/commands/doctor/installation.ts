// Which parts are installed and switched on, and whether the published ConfigMap tells the truth about them.
import { configTextOf, isInstalled, isWatcherAlone, type Installation } from "../../kube/installation.ts";
import { PUBLIC, PUBLISHED } from "../../kube/names.ts";
import type { Deployment } from "../../kube/objects.ts";
import { switchedOffIn } from "../../kube/switched-off.ts";
import type { Kubectl } from "../../outcome/kubectl.ts";
import { nameOf } from "../../outcome/status.ts";
import { error, ok, skipped, warning, type Note } from "./check.ts";
import { checkConfigurations } from "./configurations.ts";
import { finishes } from "./watcher.ts";

export function checkInstallation(installation: Installation, kubectl: Kubectl): Note[] {
  if (!isInstalled(installation)) {
    const remedy =
      "Install the chart or the manifests. If you have just removed them, run native-sidecars revert -A --write.";
    return [error("native-sidecars is not installed: none of its webhook configurations exists", remedy)];
  }
  const off = switchedOffIn(installation, kubectl);
  return [...(off ? [error(off.message, off.remedy)] : []), ...checkRegistration(installation, kubectl)];
}

function checkRegistration(installation: Installation, kubectl: Kubectl): Note[] {
  const { configurations, areWebhooksHidden } = installation;
  if (areWebhooksHidden) return [skipped("the webhook configurations may not be read")];
  if (!isWatcherAlone(installation)) return configurations.length > 0 ? checkConfigurations(installation) : [];
  if (configurations.length === 0) return [ok("the watcher is installed alone, and no webhook is registered")];
  const kinds = "mutatingwebhookconfigurations,validatingwebhookconfigurations";
  const message = `the watcher is installed alone, but ${configurations.map(nameOf).join(", ")} is still registered`;
  return [error(message, `Run: ${kubectl("delete", kinds, "-l", "app.kubernetes.io/name=native-sidecars")}`)];
}

/** Helm keeps the two alike. An edit to a Deployment, as in plain manifests, does not. */
export function checkPublished(
  { published }: Installation,
  [webhook, watcher]: readonly [Deployment | undefined, Deployment | undefined],
): Note[] {
  if (!published) return [];
  const texts = [webhook, watcher].flatMap((deployment) => configTextOf(deployment)?.trim() ?? []);
  const stale = [
    ...(texts.some((text) => text !== published.configText.trim()) ? ["config.yaml"] : []),
    ...(finishes(watcher) === published.watcherFinishes ? [] : ["watcher.finish"]),
  ];
  return stale.map((key) =>
    warning(
      `${key} in ConfigMap ${PUBLIC}/${PUBLISHED} differs from what the Deployments have`,
      "Make them the same, or why, scan and finish will mislead those who may read only the ConfigMap.",
    ),
  );
}
