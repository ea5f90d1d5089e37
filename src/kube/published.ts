// The ConfigMap in which the chart publishes its config, its modes and what its watcher does.
import { DEFAULT_AFTER_SECONDS, DEFAULT_DELAY_SECONDS } from "../outcome/diagnosis.ts";
import { nameOf, type LiveObject } from "../outcome/status.ts";
import { isMode, MODE_LABEL, type Mode } from "../workload/mode.ts";
import type { ConfigMap } from "./objects.ts";

/** The annotation that an operator puts on that ConfigMap to stop the watcher. No upgrade removes it. */
export const SWITCHED_OFF = "native-sidecars/switched-off";

export interface Published {
  /** Where the Deployments are. */
  readonly namespace: string | undefined;
  readonly version: string | undefined;
  readonly defaultMode: Mode;
  /** With `kube-system` and the installation's own namespace. */
  readonly excludedNamespaces: readonly string[];
  readonly hasWebhook: boolean;
  readonly hasWatcher: boolean;
  readonly watcherFinishes: boolean;
  readonly delaySeconds: number;
  readonly afterSeconds: number;
  readonly configText: string;
  readonly isMarkedOff: boolean;
}

const secondsIn = (text = "", otherwise: number): number => (/^\d+$/.test(text) ? Number(text) : otherwise);

export function publishedIn({ metadata, data = {} }: ConfigMap): Published {
  const mark = metadata?.annotations?.[SWITCHED_OFF];
  return {
    namespace: data.namespace,
    version: metadata?.labels?.["app.kubernetes.io/version"],
    defaultMode: isMode(data.defaultMode) ? data.defaultMode : "off",
    excludedNamespaces: data.excludedNamespaces?.split(",").map((name) => name.trim()) ?? [],
    hasWebhook: data["webhook.enabled"] !== "false",
    hasWatcher: data["watcher.enabled"] !== "false",
    watcherFinishes: data["watcher.finish"] === "true",
    delaySeconds: secondsIn(data["watcher.delaySeconds"], DEFAULT_DELAY_SECONDS),
    afterSeconds: secondsIn(data["watcher.afterSeconds"], DEFAULT_AFTER_SECONDS),
    configText: data["config.yaml"] ?? "",
    // In an emergency, "yes" or "True" must work too.
    isMarkedOff: mark !== undefined && mark !== "false",
  };
}

/** The mode that the chart's webhooks would give a namespace. */
export function publishedModeOf({ defaultMode, excludedNamespaces }: Published, namespace: LiveObject): Mode {
  const labels = namespace.metadata?.labels ?? {};
  const label = labels[MODE_LABEL];
  if (excludedNamespaces.includes(nameOf(namespace))) return "off";
  if (label !== undefined) return isMode(label) ? label : "off";
  return labels["kubernetes.azure.com/managedby"] === "aks" ? "off" : defaultMode;
}
