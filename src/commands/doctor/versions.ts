import { nameOf } from "../../outcome/status.ts";
import { quote } from "../../base/text.ts";
import { isTooOld, serverVersion } from "../../kube/versions.ts";
import type { Api } from "../../kube/api.ts";
import type { Installation } from "../../kube/installation.ts";
import { list } from "../../kube/resources.ts";
import { error, ok, warning, type Note } from "./check.ts";

const UPGRADE = "Upgrade to 1.29 or later. Until then the webhook converts nothing.";

export async function checkServerVersion(api: Api): Promise<Note[]> {
  const gitVersion = await serverVersion(api);
  const message = `the API server is ${quote(gitVersion)}`;
  return [isTooOld(gitVersion) ? error(`${message}, which has no native sidecars`, UPGRADE) : ok(message)];
}

export async function checkNodeVersions(api: Api): Promise<Note[]> {
  const old: string[] = [];
  let count = 0;
  for await (const node of list(api, "Node")) {
    const version = node.status?.nodeInfo?.kubeletVersion ?? "";
    if (isTooOld(version)) old.push(`${quote(nameOf(node))} runs ${quote(version)}`);
    count++;
  }
  if (old.length === 0) return [ok(`no node is older than 1.29 (${count} checked)`)];
  const remedy = `${UPGRADE} If no Job runs on them, set the chart's versionCheckNodeSelector.`;
  return [error(`nodes with no native sidecars: ${old.length} of ${count}; ${old.slice(0, 3).join(", ")}`, remedy)];
}

export function checkRelease({ configurations, published }: Installation, own: string): Note[] {
  const installed = configurations[0]?.metadata?.labels?.["app.kubernetes.io/version"] ?? published?.version;
  if (installed === undefined) return [];
  if (installed === own) return [ok(`the installation and this command are both ${own}`)];
  const message = `the installation is ${quote(installed)} and this command is ${own}`;
  return [warning(message, "Use the same release for both, so that check and scan give the webhook's verdicts.")];
}
