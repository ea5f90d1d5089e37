// A namespace's own config: read once for a command, or followed by the webhook and the watcher.
import { withNamespaceConfig, type Config } from "../detect/scope/config.ts";
import { configIn, type StoredConfig } from "../config/config-map.ts";
import { hasCode, type Api, type ApiError } from "./api.ts";
import type { Notice } from "./events.ts";
import { follow } from "./follow.ts";
import type { LoopOptions } from "./loop.ts";
import { NAME } from "./names.ts";
import type { ConfigMap } from "./objects.ts";
import { createPacer } from "./pacer.ts";
import { find, listAll } from "./resources.ts";

/** With this selector, RBAC can limit a list or a watch to the one name. */
const BY_NAME = { fieldSelector: `metadata.name=${NAME}` };

const PROBLEMS = {
  broken: { reason: "InvalidConfig", summary: "a namespace's config is broken" },
  ignored: { reason: "IgnoredConfigEntry", summary: "a config entry is ignored" },
};

/** The configs of one namespace or of all, by namespace. @throws ApiError 403 if they may not be read. */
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
  /** Gets a line for the log and an Event for each parsed version that has a problem. */
  readonly onProblem?: (summary: string, notice: Notice) => void;
  /** Called when a namespace's changed, new or deleted config has come into force. */
  readonly onChange?: (namespace: string) => void;
}

export interface NamespaceConfigs {
  /** The config in force in a namespace, from memory. It is the same object until that ConfigMap changes. */
  readonly configOf: (namespace: string) => Config;
  /** Whether a newer version has arrived, and is waiting to be parsed. */
  readonly isOutdated: (namespace: string) => boolean;
}

/**
 * Resolves once all have been read, or the right to read them turns out to be missing. Parsing blocks the process, and
 * any team can edit its ConfigMap in a loop. So from then on only the latest version is parsed, at a bounded rate.
 */
export function followNamespaceConfigs(api: Api, options: FollowConfigsOptions): Promise<NamespaceConfigs> {
  const { cluster, onAccess, onError, signal } = options;
  const inForce = new Map<string, Config>();
  const pacer = createPacer(apply, signal);
  /** Undefined until the first list has ended or been refused. */
  let forbidden: boolean | undefined;

  function parse(object: ConfigMap): StoredConfig["config"] {
    const { namespace = "", uid = "", resourceVersion = "" } = object.metadata ?? {};
    const { config, problem } = configIn(object);
    if (problem) {
      const about = { kind: "ConfigMap", namespace, name: NAME, uid } as const;
      const { reason, summary } = PROBLEMS[config === "broken" ? "broken" : "ignored"];
      options.onProblem?.(summary, {
        about,
        topic: `invalid-${resourceVersion}`,
        type: "Warning",
        reason,
        message: problem,
      });
    }
    return config;
  }

  function apply(namespace: string, object: ConfigMap | undefined): void {
    try {
      if (object) inForce.set(namespace, withNamespaceConfig(cluster, parse(object)));
      else inForce.delete(namespace);
    } catch (error) {
      inForce.set(namespace, withNamespaceConfig(cluster, "broken"));
      onError(error);
    }
    options.onChange?.(namespace);
  }

  return new Promise((resolve) => {
    function settle(refusal?: ApiError): void {
      if (forbidden !== (refusal !== undefined)) onAccess(refusal);
      forbidden = refusal !== undefined;
      resolve({ configOf: (namespace) => inForce.get(namespace) ?? cluster, isOutdated: pacer.isWaiting });
    }
    follow<"ConfigMap", string>(api, "ConfigMap", {
      signal,
      selectors: BY_NAME,
      keep(object, previousVersion) {
        const { namespace = "", resourceVersion = "" } = object.metadata ?? {};
        if (forbidden === undefined) apply(namespace, object);
        else if (resourceVersion !== previousVersion) pacer.put(namespace, object);
        return resourceVersion;
      },
      onChange(key, version) {
        if (version === undefined) pacer.put(key.slice(0, key.indexOf("/")), undefined);
      },
      onListed: settle,
      onError(error) {
        if (hasCode(error, 403)) settle(error);
        else onError(error);
      },
    });
  });
}
