// The cluster's config, and the namespaces' own.
import { counted, quote } from "../../base/text.ts";
import { ignoredEntriesIn } from "../../detect/scope/config.ts";
import type { Api } from "../../kube/api.ts";
import {
  installedConfig,
  InstalledConfigError,
  webhookDeployment,
  type Installation,
} from "../../kube/installation.ts";
import { NAME } from "../../kube/names.ts";
import { readNamespaceConfigs } from "../../kube/namespace-configs.ts";
import { error, ok, REINSTALL, warning, type Note } from "./check.ts";
import { hasRight } from "./rights.ts";

export async function checkConfigs(api: Api, namespace: string | undefined): Promise<Note[]> {
  const configs = await readNamespaceConfigs(api, namespace);
  const broken = [...configs].flatMap(([name, { problem }]) =>
    problem ? [warning(`namespace ${quote(name)}: ${problem}`, "Edit that ConfigMap.")] : [],
  );
  return broken.length > 0 ? broken : [ok(`no namespace's config is broken (${counted(configs.size, "config")} read)`)];
}

export async function checkInstalledConfig(api: Api, installation: Installation): Promise<Note[]> {
  const remedy = "Edit the chart's value config, or the annotation native-sidecars/config in the plain manifests.";
  try {
    const ignored = ignoredEntriesIn((await installedConfig(api, installation)) ?? {});
    return ignored ? [warning(`in the installed config, ${ignored}`, remedy)] : [];
  } catch (mistake) {
    if (!(mistake instanceof InstalledConfigError)) throw mistake;
    return [error(mistake.message, remedy)];
  }
}

export async function checkConfigRight(api: Api, installation: Installation): Promise<Note[]> {
  const deployment = await webhookDeployment(api, installation);
  if (!deployment) return [];
  const may = (verb: string) => hasRight(api, deployment, { verb, resource: "configmaps", name: NAME });
  if ((await may("list")) && (await may("watch"))) return [ok("the webhook may read the namespaces' configs")];
  return [warning("the webhook may not read the namespaces' configs, so only the cluster's applies", REINSTALL)];
}
