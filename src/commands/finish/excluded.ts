// The namespaces that `finish -A` leaves out: those that the installation never touches, and those that have opted out.
import { unless, type Api } from "../../kube/api.ts";
import { excludedBy, type Installation } from "../../kube/installation.ts";
import { listAll } from "../../kube/resources.ts";
import { nameOf } from "../../outcome/status.ts";
import { MODE_LABEL } from "../../workload/mode.ts";

/** By namespace, a phrase that follows its name. */
export async function excludedNamespaces(
  api: Api,
  installation: Installation | undefined,
  warn: (warning: string) => void,
): Promise<Map<string, string>> {
  const namespaces = await listAll(api, "Namespace").catch(unless(403));
  if (!namespaces) warn(`Namespaces may not be listed, so those with ${MODE_LABEL}=off are not left out.`);
  if (!installation) warn("The installation may not be read, so excludedNamespaces are not left out.");
  const off = (namespaces ?? []).filter(({ metadata }) => metadata?.labels?.[MODE_LABEL] === "off").map(nameOf);
  return new Map([
    ...off.map((name) => [name, `is labelled ${MODE_LABEL}=off`] as const),
    ...(installation ? excludedBy(installation) : []).map((name) => [name, "is excluded by the installation"] as const),
    ["kube-system", "belongs to Kubernetes"],
  ]);
}
