import { liveJudging, type JudgingArguments } from "../../cluster/configs-in-force.ts";
import { openCluster, printReport, reportForbidden, reportUnhandled } from "../../cluster/connect.ts";
import { suggest } from "./suggest.ts";
import { suggestedConfig } from "./text.ts";

const FROM_A_FILE = "The entries that are kept are those of --config, and not those that are installed.";

export async function runSuggest(options: JudgingArguments): Promise<number> {
  // An entry acts in every namespace, so all are searched for work unless the caller names one.
  const allNamespaces = options.allNamespaces ?? !options.namespace;
  const { api, namespace } = await openCluster({ ...options, allNamespaces });
  const judging = await liveJudging(api, namespace, options);
  const config = judging.clusterConfig;
  if (!config)
    throw new Error("the installed config may not be read, and its entries would be lost; give a copy with --config");
  const suggested = await suggest(api, namespace, judging);
  const warnings = [...judging.warnings, ...(options.config === undefined ? [] : [FROM_A_FILE])];
  await printReport("text", {}, suggestedConfig(suggested, { config, namespace, warnings }));
  reportForbidden(suggested.forbidden);
  reportUnhandled(suggested.unhandled);
  return suggested.forbidden.length + suggested.unhandled.length > 0 ? 2 : 0;
}
