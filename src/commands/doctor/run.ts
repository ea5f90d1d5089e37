import type { Check } from "./check.ts";
import { doctor } from "./doctor.ts";
import { kubectlFor } from "../../outcome/kubectl.ts";
import { counted } from "../../base/text.ts";
import { openCluster, printReport, type ClusterArguments } from "../cluster/connect.ts";

export async function runDoctor(options: ClusterArguments, version: string): Promise<number> {
  const { api } = await openCluster(options);
  const everywhere = options.allNamespaces ?? false;
  const namespace = everywhere ? undefined : options.namespace;
  const checks = await doctor(api, { namespace, everywhere, version, now: new Date(), kubectl: kubectlFor(options) });
  await printReport(options.format, { checks }, doctorText(checks));
  return checks.some(({ status }) => status === "error") ? 1 : 0;
}

function* doctorText(checks: readonly Check[]): Generator<string> {
  const row = (status: string, topic: string, text: string) => status.padEnd(9) + topic.padEnd(16) + text;
  for (const { status, topic, message, remedy } of checks) {
    yield row(status, topic, message);
    if (remedy) yield row("", "", remedy);
  }
  const count = (status: Check["status"]) => checks.filter((check) => check.status === status).length;
  yield "";
  yield `${counted(count("error"), "error")}, ${counted(count("warning"), "warning")}, ${count("skipped")} skipped.`;
}
