import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { DEFAULT_INSPECTOR, MAX_INSPECT_SECONDS, MIN_INSPECT_SECONDS } from "../../inspection/inspector.ts";
import type { ClusterChoice } from "../../kube/kubeconfig.ts";
import type { WatchOptions } from "../../watcher/watch.ts";
import { addLongRunCommand, integer, runUntilStopped, type LongRunFlags } from "../daemon/run-until-stopped.ts";

const REQUEST_SECONDS = 20;
const seconds = integer(0, 7 * 24 * 3600);
const window = integer(MIN_INSPECT_SECONDS, MAX_INSPECT_SECONDS);

type Flags = Omit<WatchOptions, "config"> & LongRunFlags & ClusterChoice;

const run = (flags: Flags): Promise<void> =>
  runUntilStopped(flags, async (config, log, stop) => {
    // A list of all Pods is garbage as soon as it is judged, and on a large node V8 would let that pile up. These
    // two take the peak for 50,000 Pods from 360 MiB to 200, for twice the CPU while listing.
    setFlagsFromString("--optimize-for-size");
    setFlagsFromString("--heap-growing-percent=50");
    const { openApi } = await import("../../kube/api.ts");
    const { watch } = await import("../../watcher/watch.ts");
    await watch(await openApi(flags, REQUEST_SECONDS), { ...flags, config }, log, stop);
  });

export function addWatchCommand(program: Command): void {
  addLongRunCommand(program, "watch", "run the watcher, which reports hung Pods and can finish them")
    .option("--finish", "finish them too, in the modes convert and convert-pods")
    .option("--inspect", "look inside a Pod in which an unknown container outlives the work, in those modes")
    .option("--inspect-seconds <seconds>", "for how long", window, DEFAULT_INSPECTOR.seconds)
    .option("--inspect-image <image>", "the busybox image that looks", DEFAULT_INSPECTOR.image)
    .option("--delay-seconds <seconds>", "how long a certain helper may outlive the work", seconds, 60)
    .option("--after-seconds <seconds>", "the same for a helper that may yet exit, or an unknown one", seconds, 600)
    .option(
      "--pods-per-second <number>",
      "the most Pods to finish, inspect or report in a second",
      integer(1, 1000),
      10,
    )
    .option("--kubeconfig <file>", "the kubeconfig file (default: KUBECONFIG, ~/.kube/config or the Pod's account)")
    .option("--context <name>", "the context in it")
    .action(run);
}
