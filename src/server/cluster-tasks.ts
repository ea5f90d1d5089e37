// What the server does with the API server. None of it is on the request path.
import type { Logger } from "pino";
import type { Config } from "../detect/scope/config.ts";
import type { Api } from "../kube/api.ts";
import { createEventSender, type Notice } from "../kube/events.ts";
import { startLoop, type LoopOptions } from "../kube/loop.ts";
import { followNamespaceConfigs } from "../kube/namespace-configs.ts";
import { supportOf, type Support } from "../kube/versions.ts";
import type { Metrics } from "./metrics.ts";

const VERSION_CHECK_MS = 15_000;

export interface Background {
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly signal: AbortSignal;
}

/** How a task is stopped, and where its failures go. */
export function taskOptions(
  { log, metrics, signal }: Background,
  task: "certificate" | "versions" | "configs" | "events",
): LoopOptions {
  metrics.backgroundErrors.inc({ task }, 0);
  return {
    signal,
    onError(error) {
      metrics.backgroundErrors.inc({ task });
      log.error({ task, reason: error instanceof Error ? error.message : String(error) }, "a background task failed");
    },
  };
}

/** Resolves after the first check. The function gives the latest result; a failed check keeps it. */
export async function followVersions(
  api: Api,
  nodeSelector: string | undefined,
  background: Background,
): Promise<() => Support> {
  const { log, metrics } = background;
  let support: Support = {};
  async function check(): Promise<number> {
    const before = support.unsupported;
    support = await supportOf(api, nodeSelector);
    const reason = support.unsupported;
    if (reason && reason !== before) log.warn({ reason }, "converting nothing: the cluster is too old");
    if (!reason && before) log.info("converting again: the cluster is new enough");
    metrics.clusterSupported.set(reason ? 0 : 1);
    return VERSION_CHECK_MS;
  }
  await startLoop(check, taskOptions(background, "versions")).succeeded;
  return () => support;
}

/** Resolves when the namespaces' configs are read, or when RBAC refuses them and only the cluster's config applies. */
export function followConfigs(api: Api, cluster: Config, background: Background) {
  const { log, metrics } = background;
  // These Events have their own rate limit, so that those about many hanging Pods cannot crowd them out.
  const report = createEventReporter(api, background);
  return followNamespaceConfigs(api, {
    ...taskOptions(background, "configs"),
    cluster,
    onAccess(refusal) {
      metrics.configsReadable.set(refusal ? 0 : 1);
      if (refusal) log.warn({ reason: refusal.message }, "may not read the namespaces' configs");
      else log.info("read the namespaces' configs");
    },
    onProblem(summary, notice) {
      log.warn({ namespace: notice.about.namespace, reason: notice.message }, summary);
      report(notice);
    },
  });
}

export function createEventReporter(api: Api, background: Background): (notice: Notice) => void {
  const send = createEventSender(api);
  const { onError } = taskOptions(background, "events");
  return (notice) => {
    send(notice).then((result) => {
      background.metrics.events.inc({ result });
    }, onError);
  };
}
