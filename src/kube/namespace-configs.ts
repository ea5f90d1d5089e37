// A namespace's own config: read once for a command, or followed by the webhook and the watcher.
import { printable } from "../base/text.ts";
import { withNamespaceConfig, type Config, type NamespaceConfig } from "../detect/scope/config.ts";
import { isMistake, parseConfig } from "../config/parse.ts";
import { hasCode, type Api, type ApiError } from "./api.ts";
import type { Notice } from "./events.ts";
import { follow } from "./follow.ts";
import type { LoopOptions } from "./loop.ts";
import { NAME } from "./names.ts";
import type { ConfigMap } from "./objects.ts";
import { find, listAll } from "./resources.ts";

export const CONFIG_KEY = "config.yaml";
/** With this selector, RBAC can limit a list or a watch to the one name. */
const BY_NAME = { fieldSelector: `metadata.name=${NAME}` };

export interface StoredConfig {
  readonly config: NamespaceConfig | "broken";
  /** For a broken one: what is wrong, on which line, and what follows from it. */
  readonly problem?: string;
}

function broken(mistake: string): StoredConfig {
  const effect = "Until it is mended, only annotations act in this namespace.";
  return { config: "broken", problem: `ConfigMap ${NAME}${printable(mistake)}. ${effect}` };
}

export function configIn({ data = {} }: ConfigMap): StoredConfig {
  const text = data[CONFIG_KEY];
  if (text === undefined && Object.keys(data).length > 0) return broken(` has no key ${CONFIG_KEY}`);
  const parsed = parseConfig(text ?? "", "namespace");
  return isMistake(parsed) ? broken(`, ${CONFIG_KEY}, line ${parsed.line}: ${parsed.message}`) : { config: parsed };
}

/** Those of one namespace or of all, by namespace. @throws ApiError 403 if they may not be read. */
export async function readNamespaceConfigs(api: Api, namespace?: string): Promise<Map<string, StoredConfig>> {
  const found =
    namespace === undefined
      ? await listAll(api, "ConfigMap", undefined, BY_NAME)
      : [await find(api, "ConfigMap", namespace, NAME)].filter((one) => one !== undefined);
  return new Map(found.map((one) => [one.metadata?.namespace ?? "", configIn(one)]));
}

export interface FollowConfigsOptions extends LoopOptions {
  readonly cluster: Config;
  /** Called when RBAC starts to refuse them, and with nothing when they are read. What was read before stays in use. */
  readonly onAccess: (refusal?: ApiError) => void;
  /** Gets an Event for each version of a ConfigMap that is broken. */
  readonly onBroken?: (notice: Notice) => void;
  /** Called when a namespace's config has changed, come or gone. */
  readonly onChange?: (namespace: string) => void;
}

/**
 * Resolves once all have been read, or the right to read them turns out to be missing. The function gives the config
 * in force in a namespace, from memory, and it is the same object until that ConfigMap changes.
 */
export function followNamespaceConfigs(
  api: Api,
  options: FollowConfigsOptions,
): Promise<(namespace: string) => Config> {
  const { cluster, onAccess } = options;
  let forbidden: boolean | undefined;

  function read(object: ConfigMap) {
    const { namespace = "", uid = "", resourceVersion } = object.metadata ?? {};
    const { config, problem } = configIn(object);
    if (problem) {
      const about = { kind: "ConfigMap", namespace, name: NAME, uid } as const;
      const topic = `invalid-${resourceVersion ?? ""}`;
      options.onBroken?.({ about, topic, type: "Warning", reason: "InvalidConfig", message: problem });
    }
    return { config: withNamespaceConfig(cluster, config), resourceVersion };
  }

  return new Promise((resolve) => {
    function settle(refusal?: ApiError): void {
      if (forbidden !== (refusal !== undefined)) onAccess(refusal);
      forbidden = refusal !== undefined;
      resolve((namespace) => items.get(`${namespace}/${NAME}`)?.config ?? cluster);
    }
    const { items } = follow<"ConfigMap", ReturnType<typeof read>>(api, "ConfigMap", {
      signal: options.signal,
      selectors: BY_NAME,
      keep: (object, previous) =>
        previous && previous.resourceVersion === object.metadata?.resourceVersion ? previous : read(object),
      onChange: (key) => options.onChange?.(key.slice(0, key.indexOf("/"))),
      onListed: settle,
      onError(error) {
        if (hasCode(error, 403)) settle(error);
        else options.onError(error);
      },
    });
  });
}
