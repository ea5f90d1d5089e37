// What a request leaves behind: metrics, a log line and an Event.
import type { Logger } from "pino";
import type { Decision } from "../admission/admit.ts";
import type { Notice } from "../kube/events.ts";
import { printable } from "../base/text.ts";
import type { Metrics } from "./metrics.ts";
import type { Endpoint, Observer } from "./webhook.ts";

const KINDS = new Set(["Job", "CronJob", "Pod"]);
const MAX_NAME = 253;
const MAX_LISTED = 20;
/** Namespaces come and go, and a caller can make up names. Namespaces past this number share a series. */
const MAX_NAMESPACES = 2000;
/** Bad requests cost their sender nothing, so they must not be able to flood the log. */
const REFUSAL_LOG_MS = 1000;

const LEVELS = { ignored: "debug", allowed: "debug", changed: "info", rejected: "info", failed: "error" } as const;

const bounded = (text: string | undefined): string | undefined => text && printable(text.slice(0, MAX_NAME));

/** Names and rule ids only: a finding's message may quote a command line. */
function logFields({ route, mode }: Endpoint, { request, moved, findings, error }: Decision): object {
  return {
    webhook: route,
    mode,
    uid: bounded(request.uid),
    operation: bounded(request.operation),
    kind: bounded(request.kind),
    namespace: bounded(request.namespace),
    name: bounded(request.name),
    dryRun: request.dryRun || undefined,
    moved: moved.length > 0 ? moved.slice(0, MAX_LISTED).map(bounded) : undefined,
    findings:
      findings.length > 0
        ? findings.slice(0, MAX_LISTED).map(({ rule, container }) => ({ rule, container: bounded(container) }))
        : undefined,
    err: error,
  };
}

export function createReviewObserver(log: Logger, metrics: Metrics, report: (notice: Notice) => void): Observer {
  let refusalLoggedAt = -Infinity;
  const namespaces = new Set<string>();

  function namespaceLabel(name: string): string {
    if (namespaces.size < MAX_NAMESPACES && /^[-a-z0-9]{1,63}$/.test(name)) namespaces.add(name);
    return namespaces.has(name) ? name : "(other)";
  }

  return {
    reviewed(endpoint, decision, seconds) {
      const { request, result, moved, findings, hang } = decision;
      const kind = KINDS.has(request.kind) ? request.kind : "other";
      metrics.reviews.inc({ webhook: endpoint.route, kind, mode: endpoint.mode, result });
      metrics.duration.observe({ webhook: endpoint.route }, seconds);
      for (const { rule, severity } of findings) metrics.findings.inc({ rule, severity });
      const level = result === "allowed" && findings.length > 0 ? "info" : LEVELS[result];
      if (log.isLevelEnabled(level)) log[level](logFields(endpoint, decision), result);

      if (request.dryRun) return;
      if (moved.length > 0) metrics.moves.inc({ kind }, moved.length);
      if (endpoint.route === "mutate" && kind === "Pod" && (moved.length > 0 || decision.wasConverted))
        metrics.convertedPods.inc({ namespace: namespaceLabel(request.namespace) });
      if (hang) {
        metrics.hangingPods.inc();
        // Nobody sees the admission warnings that the Job controller gets, so the Job gets an Event.
        const about = { kind: "Job", namespace: request.namespace, ...hang.job } as const;
        report({ about, topic: "will-hang", type: "Warning", reason: "PodWillHang", message: hang.message });
      }
    },

    refused(status, reason) {
      metrics.refusals.inc({ code: status });
      if (performance.now() - refusalLoggedAt < REFUSAL_LOG_MS) return;
      refusalLoggedAt = performance.now();
      log.warn({ status, reason }, "refused a request");
    },

    crashed(error) {
      metrics.refusals.inc({ code: 500 });
      log.error({ err: error }, "could not answer a request");
    },
  };
}
