// Each namespace's mode. Beside the webhook it is what the webhooks' selectors give, so the two always agree, and deleting
// the webhooks switches the watcher off too. Without the webhook it follows from the published ConfigMap.
import { hasCode, type Api } from "../kube/api.ts";
import { follow } from "../kube/follow.ts";
import { modeOf } from "../kube/installation.ts";
import type { LoopOptions } from "../kube/loop.ts";
import { PUBLIC, PUBLISHED, VALIDATING } from "../kube/names.ts";
import type { Webhook } from "../kube/objects.ts";
import { publishedIn, SWITCHED_OFF, type Published } from "../kube/published.ts";
import type { LiveObject } from "../outcome/status.ts";
import type { Mode } from "../workload/mode.ts";

export interface ModeOptions extends LoopOptions {
  /** A namespace that is deleted changes to `off`. */
  readonly onChange: (namespace: string, mode: Mode) => void;
  /** Gets the cause when the watcher is switched off, also at the start, and nothing when it is on again. */
  readonly onSwitched: (offBecause: string | undefined) => void;
}

/** Resolves once all are known. A namespace that has not been seen yet is `off`. */
export async function followModes(api: Api, options: ModeOptions): Promise<(namespace: string) => Mode> {
  const { signal, onError, onChange, onSwitched } = options;
  const modes = new Map<string, Mode>();
  const modeIn = (namespace: string): Mode => modes.get(namespace) ?? "off";
  let webhooks: readonly Webhook[] | undefined;
  let published: Published | undefined;
  let offBecause: string | undefined;
  let isSynced = false;

  function whyOff(): string | undefined {
    if (published?.isMarkedOff) return `ConfigMap ${PUBLIC}/${PUBLISHED} has the annotation ${SWITCHED_OFF}`;
    if (webhooks || published?.hasWebhook === false) return undefined;
    const missing = `the ValidatingWebhookConfiguration ${VALIDATING} is missing`;
    return published ? missing : `${missing}, and ConfigMap ${PUBLIC}/${PUBLISHED} is missing or may not be read`;
  }

  function update(name: string, namespace: LiveObject | undefined): void {
    const isOn = namespace && isSynced && !offBecause;
    const mode = isOn ? modeOf({ configurations: [], webhooks: webhooks ?? [], published }, namespace) : "off";
    if (mode === modeIn(name)) return;
    if (mode === "off") modes.delete(name);
    else modes.set(name, mode);
    onChange(name, mode);
  }

  function updateAll(): void {
    if (!isSynced) return;
    const before = offBecause;
    offBecause = whyOff();
    if (offBecause !== before) onSwitched(offBecause);
    for (const [name, namespace] of namespaces.items) update(name, namespace);
  }

  const namespaces = follow<"Namespace", LiveObject>(api, "Namespace", {
    signal,
    onError,
    keep: ({ metadata }) => ({ metadata: { name: metadata?.name, labels: metadata?.labels } }),
    onChange: update,
  });
  const configuration = follow<"ValidatingWebhookConfiguration", readonly Webhook[]>(
    api,
    "ValidatingWebhookConfiguration",
    {
      signal,
      onError,
      selectors: { fieldSelector: `metadata.name=${VALIDATING}` },
      keep: (object) => object.webhooks ?? [],
      onChange(_name, kept) {
        webhooks = kept;
        updateAll();
      },
    },
  );
  const publishedIsKnown = followPublished(api, options, (kept) => {
    published = kept;
    updateAll();
  });
  await Promise.all([namespaces.synced, configuration.synced, publishedIsKnown]);
  isSynced = true;
  updateAll();
  return modeIn;
}

/** Also resolves if RBAC refuses it: an account from before the ConfigMap existed goes by the webhooks alone. */
function followPublished(api: Api, { signal, onError }: LoopOptions, onChange: (published?: Published) => void) {
  return new Promise<void>((resolve) => {
    follow<"ConfigMap", Published>(api, "ConfigMap", {
      signal,
      namespace: PUBLIC,
      selectors: { fieldSelector: `metadata.name=${PUBLISHED}` },
      keep: publishedIn,
      onChange(_key, kept) {
        onChange(kept);
      },
      onListed: resolve,
      onError(error) {
        if (hasCode(error, 403)) resolve();
        else onError(error);
      },
    });
  });
}
