// Deletes each placeholder once it has served, whoever made it. This goes on whatever the modes are, so that switching
// finishing off leaves none behind.
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "../kube/api.ts";
import { createEventSender } from "../kube/events.ts";
import { follow } from "../kube/follow.ts";
import { startLoop, type LoopOptions } from "../kube/loop.ts";
import { PLACEHOLDERS } from "../kube/names.ts";
import { unstoppedNotice } from "../kube/pod-notices.ts";
import { holderOf, PLACEHOLDERS_ONLY, releaseIfServed } from "../kube/room/release.ts";
import type { Pod } from "../outcome/status.ts";
import { unstoppedIn } from "../outcome/unstopped.ts";

/** Within the 30 s that the watcher's own Pod gets to stop. */
const LAST_WAIT_MS = 20_000;
const POLL_MS = 100;

export interface Placeholders {
  /** Resolves when those that exist now are gone, or after some seconds. No other watcher may come after this one. */
  readonly drain: () => Promise<void>;
}

export function followPlaceholders(api: Api, { signal, onError }: LoopOptions): Placeholders {
  const send = createEventSender(api, { burst: Infinity });

  function tend(placeholder: Pod): AbortController {
    const gone = new AbortController();
    let isReported = false;
    async function look(): Promise<number> {
      const pod = await holderOf(api, placeholder);
      const unstopped = pod && unstoppedIn(pod, new Date(api.now()));
      if (unstopped && !isReported) {
        isReported = true;
        await send(unstoppedNotice(pod, unstopped)).catch(onError);
      }
      const wait = await releaseIfServed(api, placeholder, pod);
      if (wait === undefined) gone.abort();
      return wait ?? 0;
    }
    startLoop(look, { signal: gone.signal, onError });
    return gone;
  }

  const { items } = follow<"Pod", AbortController>(api, "Pod", {
    signal,
    onError,
    namespace: PLACEHOLDERS,
    selectors: PLACEHOLDERS_ONLY,
    keep: (placeholder, previous) => previous ?? tend(placeholder),
    onChange: (_key, _kept, previous) => previous?.abort(),
  });
  signal.addEventListener("abort", () => {
    for (const tending of items.values()) tending.abort();
  });

  return {
    async drain() {
      const [present, deadline] = [[...items.values()], Date.now() + LAST_WAIT_MS];
      while (present.some((one) => !one.signal.aborted) && Date.now() < deadline) await sleep(POLL_MS);
    },
  };
}
