import { setFlagsFromString } from "node:v8";
import { printable } from "../../base/text.ts";
import { unless } from "../../kube/api.ts";
import { admitsWhatWatcherFinishes, isWatcherAlone } from "../../kube/installation.ts";
import { kubectlFor } from "../../outcome/kubectl.ts";
import { scan, type Counts } from "./scan.ts";
import { openCluster, printReport, reportForbidden, reportUnhandled } from "../cluster/connect.ts";
import { liveJudging, type JudgingArguments } from "../cluster/configs-in-force.ts";
import { remarksOn, scanCsv, scanMarkdown } from "./by-namespace.ts";
import { runSuggest } from "./suggest/run.ts";
import { scanText, showCounts } from "./text.ts";

const WATCHER_ALONE = "The watcher is installed without the webhook, so here no mode changes or rejects anything.";

const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

/** One line that is drawn over and over, on a terminal only. */
export function progressOn(stream: Pick<NodeJS.WriteStream, "isTTY" | "write">) {
  let drawn = 0;
  return {
    show: (counts: Counts): void => {
      if (!stream.isTTY || Date.now() - drawn < REDRAW_MS) return;
      drawn = Date.now();
      stream.write(`${CLEAR_LINE}Scanning: ${showCounts(counts)}`);
    },
    clear: (): void => {
      if (drawn) stream.write(CLEAR_LINE);
    },
  };
}

export interface ScanArguments extends JudgingArguments {
  readonly suggest?: boolean;
}

export async function runScan(options: ScanArguments): Promise<number> {
  // Nearly all that a scan allocates is pages that it has finished with. V8 would let those pile up to four times
  // the live heap before it collected them. This lowers the peak in bench/scan.js by a third.
  setFlagsFromString("--heap-growing-percent=20");
  if (options.suggest) return runSuggest(options);
  const { api, namespace } = await openCluster(options);
  const judging = await liveJudging(api, namespace, options);
  const { installation } = judging;
  const watcherFinishes = installation && (await admitsWhatWatcherFinishes(api, installation).catch(unless(403)));
  const progress = progressOn(process.stderr);
  const report = await scan(api, {
    ...judging,
    watcherFinishes,
    namespace,
    kubectl: kubectlFor(options),
    onProgress: progress.show,
  }).finally(progress.clear);
  const { format, after } = options;
  function* text(): Generator<string> {
    yield* scanText(report, namespace, judging.cli);
    if (isWatcherAlone(installation)) yield WATCHER_ALONE;
  }
  const forms = {
    text,
    json: text,
    markdown: () => scanMarkdown(report, namespace, after),
    csv: () => scanCsv(report),
  };
  await printReport(format, report, forms[format]());
  // A table has no place for them.
  if (format === "csv") for (const line of remarksOn(report)) process.stderr.write(`${printable(line)}\n`);
  reportForbidden(report.forbidden);
  reportUnhandled(report.unhandled);
  if (report.forbidden.length + report.unhandled.length > 0) return 2;
  return report.hung.length + report.unstopped.length > 0 ||
    report.workloads.some(({ modes }) => modes.enforce.rejected)
    ? 1
    : 0;
}
