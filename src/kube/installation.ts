// What is installed, as the webhook configurations and the published ConfigMap say. They decide a namespace's mode, so
// its label alone is not trusted.
import { nameOf, type LiveObject } from "../outcome/status.ts";
import { isMode, type Mode } from "../workload/mode.ts";
import type { Labels } from "../workload/objects.ts";
import type { Config } from "../detect/scope/config.ts";
import { CONFIGURATIONS, NAME, PUBLIC, PUBLISHED, WATCHER } from "./names.ts";
import { hasCode, unless, type Api, type ApiError } from "./api.ts";
import type { Deployment, LabelSelector, Webhook, WebhookConfiguration } from "./objects.ts";
import { publishedIn, publishedModeOf, type Published } from "./published.ts";
import { find } from "./resources.ts";

const NAME_LABEL = "kubernetes.io/metadata.name";

export interface Installation {
  /** Those of the three that exist. */
  readonly configurations: readonly WebhookConfiguration[];
  readonly webhooks: readonly Webhook[];
  /** Undefined if RBAC hides it, or the release is older than it. */
  readonly published?: Published;
  /** RBAC hides the configurations, so the two lists are empty. */
  readonly areWebhooksHidden?: boolean;
}

/** Either source is enough. @throws ApiError 403 if nothing was found and RBAC may be why. */
export async function readInstallation(api: Api): Promise<Installation> {
  let refusal: ApiError | undefined;
  function unlessHidden(error: unknown): undefined {
    if (!hasCode(error, 403)) throw error;
    refusal = error;
  }
  const [found, configMap] = await Promise.all([
    Promise.all(CONFIGURATIONS.map(({ kind, name }) => find(api, kind, undefined, name))).catch(unlessHidden),
    find(api, "ConfigMap", PUBLIC, PUBLISHED).catch(unlessHidden),
  ]);
  const configurations = found?.filter((configuration) => configuration !== undefined) ?? [];
  if (refusal && configurations.length === 0 && !configMap) throw refusal;
  return {
    configurations,
    webhooks: configurations.flatMap(({ webhooks = [] }) => webhooks),
    published: configMap && publishedIn(configMap),
    areWebhooksHidden: found === undefined,
  };
}

export const isInstalled = ({ configurations, published }: Installation): boolean =>
  configurations.length > 0 || published !== undefined;

export const isWatcherAlone = (installation: Installation | undefined): boolean =>
  installation?.published?.hasWebhook === false;

export type ServiceReference = NonNullable<Webhook["clientConfig"]["service"]>;

/** Undefined if the webhooks are reached by URL. */
export const serviceOf = ({ webhooks }: Installation): ServiceReference | undefined =>
  webhooks.find(({ clientConfig }) => clientConfig.service)?.clientConfig.service;

export async function webhookDeployment(api: Api, installation: Installation): Promise<Deployment | undefined> {
  const service = serviceOf(installation);
  return service && find(api, "Deployment", service.namespace, NAME);
}

/** Undefined too if nothing says where it runs, as behind a URL. */
export async function watcherDeployment(api: Api, installation: Installation): Promise<Deployment | undefined> {
  const namespace = serviceOf(installation)?.namespace ?? installation.published?.namespace;
  return namespace ? find(api, "Deployment", namespace, WATCHER) : undefined;
}

/** Whether the installed webhook was told that the watcher finishes Pods. */
export async function admitsWhatWatcherFinishes(api: Api, installation: Installation): Promise<boolean> {
  if (installation.published) return installation.published.watcherFinishes;
  const containers = (await webhookDeployment(api, installation))?.spec?.template?.spec?.containers ?? [];
  return containers.some(({ args }) => args?.includes("--watcher-finishes"));
}

export class InstalledConfigError extends Error {}

/** The chart keeps the cluster's config on the Pod template of both Deployments. */
export const configTextOf = (deployment: Deployment | undefined): string | undefined =>
  deployment?.spec?.template?.metadata?.annotations?.["native-sidecars/config"];

/** The Deployment comes first, since an edit to plain manifests may have passed the published copy by. */
async function installedConfigText(api: Api, installation: Installation): Promise<string | undefined> {
  const { published } = installation;
  if (!published) return configTextOf(await webhookDeployment(api, installation));
  const deployment = (serviceOf(installation) ? webhookDeployment : watcherDeployment)(api, installation);
  return configTextOf(await deployment.catch(unless(403))) ?? published.configText;
}

/** The cluster's config. Undefined if nothing is installed. */
export async function installedConfig(api: Api, installation: Installation): Promise<Config | undefined> {
  const text = await installedConfigText(api, installation);
  if (text === undefined) return undefined;
  const { isMistake, parseConfig } = await import("../config/parse.ts");
  const parsed = parseConfig(text, "cluster");
  if (isMistake(parsed))
    throw new InstalledConfigError(`the installed config has a mistake on line ${parsed.line}: ${parsed.message}`);
  return parsed;
}

export const isOurDenial = ({ message }: ApiError): boolean =>
  /^admission webhook "[^"]*native-sidecars" denied/.test(message);

/** The mode in the path of the webhooks that select a namespace. Where they cannot say, the published one. */
export function modeOf({ webhooks, published, areWebhooksHidden }: Installation, namespace: LiveObject): Mode {
  if (published && (!published.hasWebhook || areWebhooksHidden)) return publishedModeOf(published, namespace);
  const labels = { [NAME_LABEL]: nameOf(namespace), ...namespace.metadata?.labels };
  const modes = webhooks
    .filter(({ namespaceSelector }) => selects(namespaceSelector, labels))
    .map(({ clientConfig: { service, url } }) => (service?.path ?? url)?.split("/").at(-1));
  return modes.filter(isMode).find((mode) => mode !== "off") ?? "off";
}

/** The namespaces that it passes over by name: `excludedNamespaces`, its own and `kube-system`. */
export function excludedBy({ webhooks, published }: Installation): readonly string[] {
  if (published && webhooks.length === 0) return published.excludedNamespaces;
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
