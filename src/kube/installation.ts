// What the webhook configurations say. They decide a namespace's mode, so its label alone is not trusted.
import { nameOf, type LiveObject } from "../outcome/status.ts";
import { isMode, type Mode } from "../workload/mode.ts";
import type { Labels } from "../workload/objects.ts";
import type { Config } from "../detect/scope/config.ts";
import { CONFIGURATIONS, NAME } from "./names.ts";
import type { Api, ApiError } from "./api.ts";
import type { Deployment, LabelSelector, Webhook, WebhookConfiguration } from "./objects.ts";
import { find } from "./resources.ts";

const NAME_LABEL = "kubernetes.io/metadata.name";

export interface Installation {
  /** Those of the three that exist. */
  readonly configurations: readonly WebhookConfiguration[];
  readonly webhooks: readonly Webhook[];
}

export async function readInstallation(api: Api): Promise<Installation> {
  const found = await Promise.all(CONFIGURATIONS.map(({ kind, name }) => find(api, kind, undefined, name)));
  const configurations = found.filter((configuration) => configuration !== undefined);
  return { configurations, webhooks: configurations.flatMap(({ webhooks = [] }) => webhooks) };
}

export type ServiceReference = NonNullable<Webhook["clientConfig"]["service"]>;

/** Undefined if the webhooks are reached by URL. */
export const serviceOf = ({ webhooks }: Installation): ServiceReference | undefined =>
  webhooks.find(({ clientConfig }) => clientConfig.service)?.clientConfig.service;

export async function webhookDeployment(api: Api, installation: Installation): Promise<Deployment | undefined> {
  const service = serviceOf(installation);
  return service && find(api, "Deployment", service.namespace, NAME);
}

/** Whether the installed webhook was told that the watcher finishes Pods. */
export async function admitsWhatWatcherFinishes(api: Api, installation: Installation): Promise<boolean> {
  const containers = (await webhookDeployment(api, installation))?.spec?.template?.spec?.containers ?? [];
  return containers.some(({ args }) => args?.includes("--watcher-finishes"));
}

export class InstalledConfigError extends Error {}

/** The cluster's config, which the chart keeps on the webhook's Pod template. Undefined if that is not installed. */
export async function installedConfig(api: Api, installation: Installation): Promise<Config | undefined> {
  const template = (await webhookDeployment(api, installation))?.spec?.template;
  const text = template?.metadata?.annotations?.["native-sidecars/config"];
  if (text === undefined) return undefined;
  const { isMistake, parseConfig } = await import("../config/parse.ts");
  const parsed = parseConfig(text, "cluster");
  if (isMistake(parsed))
    throw new InstalledConfigError(`the installed config has a mistake on line ${parsed.line}: ${parsed.message}`);
  return parsed;
}

export const isOurDenial = ({ message }: ApiError): boolean =>
  /^admission webhook "[^"]*native-sidecars" denied/.test(message);

/** The mode in the path of the webhooks that select a namespace. */
export function modeOf({ webhooks }: Installation, namespace: LiveObject): Mode {
  const labels = { [NAME_LABEL]: nameOf(namespace), ...namespace.metadata?.labels };
  const modes = webhooks
    .filter(({ namespaceSelector }) => selects(namespaceSelector, labels))
    .map(({ clientConfig: { service, url } }) => (service?.path ?? url)?.split("/").at(-1));
  return modes.filter(isMode).find((mode) => mode !== "off") ?? "off";
}

/** The namespaces that every webhook passes over by name: `excludedNamespaces`, its own and `kube-system`. */
export function excludedBy({ webhooks }: Installation): string[] {
  const [first = [], ...others] = webhooks.map(({ namespaceSelector: { matchExpressions = [] } = {} }) =>
    matchExpressions.flatMap(({ key, operator, values = [] }) =>
      key === NAME_LABEL && operator === "NotIn" ? values : [],
    ),
  );
  return first.filter((name) => others.every((names) => names.includes(name)));
}

function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}, labels: Labels): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const value = labels[key];
      if (operator === "Exists" || operator === "DoesNotExist")
        return (value !== undefined) === (operator === "Exists");
      return (value !== undefined && values.includes(value)) === (operator === "In");
    })
  );
}
