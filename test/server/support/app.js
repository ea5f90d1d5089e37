import { once } from "node:events";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { admit } from "../../../src/admission/admit.ts";
import { LIMITS } from "../../../src/server/limits.ts";
import { createMetrics } from "../../../src/server/metrics.ts";
import { createReviewObserver } from "../../../src/server/observer.ts";
import { buildWebhook } from "../../../src/server/webhook.ts";
import { client, localCertificate } from "./https.js";

/** The webhook on a free port, until the end of the test, with all that it logs and reports. */
export async function startApp({ limits, decide = ({ route, mode }, body) => admit(route, mode, body, {}) } = {}) {
  const lines = [];
  const hangs = [];
  const metrics = createMetrics();
  const log = pino({ base: null }, { write: (line) => lines.push(JSON.parse(line)) });
  const observer = createReviewObserver(log, metrics, (hang) => hangs.push(hang));
  const app = buildWebhook({ decide, observer, isDraining: () => false, limits: { ...LIMITS, ...limits } });
  const pair = await localCertificate();
  const { server } = await app.ready();
  server.setSecureContext(pair);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { ...client(port, pair.cert), port, server, lines, hangs, metrics: () => metrics.registry.metrics() };
}
