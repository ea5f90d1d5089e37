// What `scan`, `why` and `finish` judge by. By default that is what the webhook judges by, so that they agree with it.
import { quote } from "../../base/text.ts";
import { configIn, type StoredConfig } from "../../config/config-map.ts";
import { ignoredEntriesIn, withNamespaceConfig, type Config } from "../../detect/scope/config.ts";
import { findConfig, loadConfig, loadConfigs } from "../../disk/config-files.ts";
import { unless, type Api } from "../../kube/api.ts";
import { installedConfig, readInstallation, type Installation } from "../../kube/installation.ts";
import { NAME } from "../../kube/names.ts";
import { readNamespaceConfigs } from "../../kube/namespace-configs.ts";
import type { ConfigMap } from "../../kube/objects.ts";
import { listAll } from "../../kube/resources.ts";
import { switchedOffIn } from "../../kube/switched-off.ts";
import { cliFor, kubectlFor, type CommandWriter } from "../../outcome/kubectl.ts";
import { nameOf, type LiveObject } from "../../outcome/status.ts";
import type { SwitchedOff } from "../../outcome/why/cause.ts";
import { ScriptCache } from "../../shell/cache.ts";
import type { ClusterArguments } from "./connect.ts";

export interface JudgingArguments extends ClusterArguments {
  readonly after: number;
  readonly config?: readonly string[];
}

export interface JudgingOptions {
  readonly config: Config;
  readonly scripts: ScriptCache;
  readonly afterSeconds: number;
  readonly now: Date;
  /** RBAC hides the config of the object's namespace. */
  readonly isConfigHidden: boolean;
}

export interface Judging {
  /** With the config that is in force in the object's namespace. */
  readonly optionsFor: (object: LiveObject) => JudgingOptions;
  /** Writes a command of ours that would judge in the same way. */
  readonly cli: CommandWriter;
  /** Each config that is broken, or may not be read. */
  readonly warnings: readonly string[];
  /** Undefined for saved objects, and if RBAC hides it. */
  readonly installation?: Installation;
  readonly switchedOff?: SwitchedOff;
  /** Without what any namespace adds. Undefined for saved objects, and if the installed config may not be read. */
  readonly clusterConfig?: Config;
}

type OwnConfigs = ReadonlyMap<string, StoredConfig>;

/** `namespace` is undefined for all. */
export async function liveJudging(api: Api, namespace: string | undefined, flags: JudgingArguments): Promise<Judging> {
  const warnings: string[] = [];
  const named = flags.config === undefined ? undefined : await loadConfigs(flags.config);
  const installation = await readInstallation(api).catch(unless(403));
  const switchedOff = switchedOffIn(installation, kubectlFor(flags));
  if (switchedOff) warnings.push(`${switchedOff.message}. ${switchedOff.remedy}`);
  const installed = installation && (await readInstalled(api, installation, named));
  if (!named && !installed)
    warnings.push(
      "The installed config may not be read, so it was not used. Give a copy with --config, or ask to be among the chart's configReaders.",
    );
  const cluster = named ?? installed?.config ?? (await nearestConfig());
  const hidden = new Set<string | undefined>();
  const own = await ownConfigs(api, namespace, hidden);
  for (const name of hidden) {
    const where = name === undefined ? "any namespace" : `namespace ${quote(name)}`;
    warnings.push(
      `ConfigMap ${NAME} may not be read in ${where}, so its config was not used, and finish acts only on annotations and --helpers.`,
    );
  }
  const isHidden = (name: string) => hidden.has(undefined) || hidden.has(name);
  const judging = judgingBy({ cluster, own, isHidden }, flags, () => new Date(api.now()), warnings);
  return { ...judging, installation, switchedOff, clusterConfig: (named ?? installed) && cluster };
}

/** Undefined if it is forbidden. With no installation there is no config. */
async function readInstalled(api: Api, installation: Installation, named: Config | undefined) {
  return named ? undefined : installedConfig(api, installation).then((config) => ({ config }), unless(403));
}

export async function savedJudging(configMaps: readonly ConfigMap[], flags: JudgingArguments): Promise<Judging> {
  const cluster = flags.config === undefined ? await nearestConfig() : await loadConfigs(flags.config);
  const ours = configMaps.filter((one) => nameOf(one) === NAME);
  const now = new Date();
  const own = new Map(ours.map((one) => [namespaceOf(one), configIn(one)]));
  return judgingBy({ cluster, own, isHidden: () => false }, flags, () => now, []);
}

export const namespaceOf = ({ metadata }: LiveObject): string => metadata?.namespace ?? "default";

async function nearestConfig(): Promise<Config> {
  const path = findConfig(".");
  return path === undefined ? {} : loadConfig(path);
}

/** Where they may not be listed across the cluster, each namespace is tried. `hidden` gets those that refuse. */
async function ownConfigs(
  api: Api,
  namespace: string | undefined,
  hidden: Set<string | undefined>,
): Promise<OwnConfigs> {
  const found = await readNamespaceConfigs(api, namespace).catch(unless(403));
  if (found) return found;
  const namespaces = namespace === undefined ? await listAll(api, "Namespace").catch(unless(403)) : undefined;
  if (!namespaces) hidden.add(namespace);
  const all = new Map<string, StoredConfig>();
  for (const one of namespaces ?? []) for (const entry of await ownConfigs(api, nameOf(one), hidden)) all.set(...entry);
  return all;
}

interface Configs {
  readonly cluster: Config;
  readonly own: OwnConfigs;
  readonly isHidden: (namespace: string) => boolean;
}

function judgingBy({ cluster, own, isHidden }: Configs, flags: JudgingArguments, now: () => Date, warnings: string[]) {
  const merged = new Map([...own].map(([name, { config }]) => [name, withNamespaceConfig(cluster, config)]));
  const broken = brokenPartsOf(cluster, own);
  const [scripts, afterSeconds] = [new ScriptCache(), flags.after];
  return {
    optionsFor: (object: LiveObject) => {
      const namespace = namespaceOf(object);
      const config = merged.get(namespace) ?? cluster;
      return { config, scripts, afterSeconds, now: now(), isConfigHidden: isHidden(namespace) };
    },
    cli: cliFor(flags),
    warnings: [...warnings, ...broken],
  };
}

function brokenPartsOf(cluster: Config, own: OwnConfigs): string[] {
  const ignored = ignoredEntriesIn(cluster);
  return [
    ...(ignored ? [`In the config, ${ignored}`] : []),
    ...[...own].flatMap(([name, { problem }]) => (problem ? [`Namespace ${quote(name)}: ${problem}`] : [])),
  ];
}

export const warningLines = (warnings: readonly string[]): string[] => warnings.map((text) => `Warning: ${text}`);
