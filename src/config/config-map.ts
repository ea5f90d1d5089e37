// The ConfigMap that holds a namespace's own config, in a cluster or in a file.
import { isRecord, valueAt } from "../base/json.ts";
import { printable } from "../base/text.ts";
import { CONFIG_MAP_NAME, ignoredEntriesIn, type Config, type NamespaceConfig } from "../detect/scope/config.ts";
import { locate } from "../yaml/locate.ts";
import { SourceError } from "../yaml/source-error.ts";
import { isMistake, parseConfig, readSingleDocument, validated, type ConfigMistake } from "./parse.ts";

export const CONFIG_KEY = "config.yaml";

export interface StoredConfig {
  readonly config: NamespaceConfig | "broken";
  /** What is wrong, where, and what follows from it. A valid config has a problem if an entry is ignored. */
  readonly problem?: string;
}

/** The config, or what is wrong with it, in words that follow the ConfigMap's name. */
function readData(configMap: unknown): NamespaceConfig | string {
  const data = valueAt(configMap, ["data"]) ?? {};
  if (isRecord(data) && Object.keys(data).length === 0) return {};
  const text = valueAt(data, [CONFIG_KEY]);
  if (text === undefined) return ` has no key ${CONFIG_KEY}`;
  if (text !== null && typeof text !== "string") return `, ${CONFIG_KEY}: it must be text, so write "${CONFIG_KEY}: |"`;
  const parsed = parseConfig(text ?? "", "namespace");
  return isMistake(parsed) ? printable(`, ${CONFIG_KEY}, line ${parsed.line}: ${parsed.message}`) : parsed;
}

export function configIn(configMap: unknown): StoredConfig {
  const config = readData(configMap);
  if (typeof config === "string") {
    const effect = "Until it is mended, only annotations act in this namespace.";
    return { config: "broken", problem: `ConfigMap ${CONFIG_MAP_NAME}${config}. ${effect}` };
  }
  const ignored = ignoredEntriesIn(config);
  return { config, problem: ignored && `ConfigMap ${CONFIG_MAP_NAME}, ${CONFIG_KEY}: ${ignored}` };
}

/** What `--config` takes. */
export const parseConfigOrConfigMap = (text: string): Config | ConfigMistake =>
  readSingleDocument(text, (document) => {
    if (valueAt(document.value, ["kind"]) !== "ConfigMap") return validated(document, "cluster");
    const config = readData(document.value);
    if (typeof config !== "string") return config;
    throw new SourceError(`the ConfigMap${config}`, locate(document, ["data", CONFIG_KEY]).offset);
  });
