// Deletes this run's placeholders as their Pods stop. The watcher does the same, and takes over if the run is interrupted.
import { setTimeout as sleep } from "node:timers/promises";
import { counted } from "../../base/text.ts";
import type { Api } from "../../kube/api.ts";
import { PLACEHOLDERS } from "../../kube/names.ts";
import { holderOf, releaseIfServed } from "../../kube/room/release.ts";
import type { Pod } from "../../outcome/status.ts";

/** Twice the default grace period. A helper may have one of hours. */
const MAX_WAIT_MS = 60_000;

export function createReleaser(api: Api, warn: (warning: string) => void) {
  const releases: Promise<boolean>[] = [];

  async function release(placeholder: Pod): Promise<boolean> {
    const deadline = Date.now() + MAX_WAIT_MS;
    while (Date.now() < deadline) {
      const wait = await releaseIfServed(api, placeholder, await holderOf(api, placeholder));
      if (wait === undefined) return true;
      await sleep(wait);
    }
    return false;
  }

  return {
    add(placeholder: Pod): void {
      releases.push(release(placeholder).catch(() => false));
    },
    async untilDone(): Promise<void> {
      const left = (await Promise.all(releases)).filter((isReleased) => !isReleased).length;
      if (left > 0)
        warn(
          `The watcher is left to delete ${counted(left, "placeholder")} in namespace ${PLACEHOLDERS} once the helpers have stopped.`,
        );
    },
  };
}
