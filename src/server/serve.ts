// Puts the server together, and takes it through its life: starting, ready, draining.
import { setFlagsFromString } from "node:v8";
import type { Logger } from "pino";
import { admit } from "../admission/admit.ts";
import { valueAt } from "../base/json.ts";
import { openApi } from "../kube/api.ts";
import type { Support } from "../kube/versions.ts";
import { keepCertificates } from "../certs/certificates.ts";
import type { ObjectName } from "../certs/secret.ts";
import { ScriptCache } from "../shell/cache.ts";
import type { Config } from "../detect/scope/config.ts";
import { ensureCertificate, followFolder } from "./cert-folder.ts";
import { createEventReporter, followConfigs, followVersions, taskOptions } from "./cluster-tasks.ts";
import { close, untilQuiet } from "./drain.ts";
import { buildHealth } from "./health.ts";
import { listen } from "./listen.ts";
import { createMetrics } from "./metrics.ts";
import { createReviewObserver } from "./observer.ts";
import { createCertificateSetter } from "./tls.ts";
import { buildWebhook } from "./webhook.ts";

const REQUEST_SECONDS = 10;

/** Times are in seconds. */
export interface ServeOptions {
  readonly port: number;
  readonly healthPort: number;
  readonly host?: string;
  readonly config?: Config;
  readonly drain: number;
  readonly watcherFinishes?: boolean;
  readonly cluster?: boolean;
  readonly nodeSelector?: string;
  readonly certDir: string;
  /** Used instead of `certDir`, and only with `cluster`. */
  readonly certSecret?: ObjectName;
  readonly certLifetime: number;
}

/** Serves until `stop` resolves and traffic has drained. Rejects if it cannot start. */
export async function serve(options: ServeOptions, log: Logger, stop: Promise<unknown>): Promise<void> {
  const { host, config = {}, certDir, certSecret, watcherFinishes } = options;
  const scripts = new ScriptCache();
  const metrics = createMetrics();
  const tasks = new AbortController();
  const background = { log, metrics, signal: tasks.signal };
  const api = options.cluster ? await openApi({}, REQUEST_SECONDS) : undefined;

  let phase: "starting" | "ready" | "draining" = "starting";
  const enter = (next: typeof phase): void => {
    phase = next;
    metrics.ready.set(next === "ready" ? 1 : 0);
  };
  let support = (): Support => ({});
  let configOf: (namespace: string) => Config = () => config;

  const health = buildHealth(metrics.registry, () => (phase === "ready" ? undefined : phase));
  const webhook = buildWebhook({
    decide({ route, mode }, review) {
      const namespace = valueAt(review, ["request", "namespace"]);
      const inForce = typeof namespace === "string" ? configOf(namespace) : config;
      return admit(route, mode, review, { config: inForce, scripts, watcherFinishes, ...support() });
    },
    observer: createReviewObserver(log, metrics, api ? createEventReporter(api, background) : () => undefined),
    isDraining: () => phase === "draining",
  });

  async function obtainCertificate(): Promise<void> {
    const use = createCertificateSetter(webhook.server, background, api?.now);
    const task = taskOptions(background, "certificate");
    if (api && certSecret) {
      return keepCertificates(api, { ...task, secret: certSecret, lifetimeMs: options.certLifetime * 1000, log, use });
    }
    if (await ensureCertificate(certDir)) log.info({ folder: certDir }, "made a self-signed certificate");
    return followFolder(certDir, use, task);
  }

  async function prepare(): Promise<true> {
    if (api)
      [support, { configOf }] = await Promise.all([
        followVersions(api, options.nodeSelector, background),
        followConfigs(api, config, background),
      ]);
    await obtainCertificate();
    return true;
  }

  try {
    await Promise.all([health.ready(), webhook.ready()]);
    // Probes are answered first: waiting for the API server is no reason to be restarted.
    const healthPort = await listen(health.server, options.healthPort, host);
    if (!(await Promise.race([prepare(), stop.then(() => false)]))) return;
    const port = await listen(webhook.server, options.port, host);
    // Collects garbage sooner than V8 would. Under scripts that are never seen twice, peak memory is a quarter lower.
    setFlagsFromString("--heap-growing-percent=50");
    enter("ready");
    log.info({ port, healthPort }, "listening");

    await stop;
    enter("draining");
    log.info("draining");
    await untilQuiet(webhook.server, options.drain * 1000);
  } finally {
    await Promise.all([close(webhook.server), close(health.server)]);
    tasks.abort();
  }
  log.info("stopped");
}
