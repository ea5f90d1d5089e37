import { once } from "node:events";
import type { Server } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

/** A caller that never stops must not keep the Pod running until the kubelet kills it. */
const MAX_QUIET_PERIODS = 5;
/** The API server has given up on a review by then. */
const LAST_REQUEST_MS = 3000;

/**
 * Resolves when no request has come for `quietMs`. Calls keep coming after SIGTERM, until every kube-proxy has dropped
 * this Pod.
 */
export async function untilQuiet(server: Server, quietMs: number): Promise<void> {
  let lastRequest = performance.now();
  const deadline = lastRequest + MAX_QUIET_PERIODS * quietMs;
  server.on("request", () => (lastRequest = performance.now()));
  for (;;) {
    const left = Math.min(lastRequest + quietMs, deadline) - performance.now();
    if (left <= 0) return;
    await sleep(left);
  }
}

/** Takes no more connections, and gives the requests under way a moment to finish. */
export async function close(server: Server): Promise<void> {
  if (!server.listening) return;
  server.close();
  await Promise.race([once(server, "close"), sleep(LAST_REQUEST_MS, undefined, { ref: false })]);
  server.closeAllConnections();
}
