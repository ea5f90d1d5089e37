import type { Api } from "../kube/api.ts";
import { CONFIGURATIONS, FIELD_MANAGER } from "../kube/names.ts";
import { find, pathOf } from "../kube/resources.ts";
import type { ObjectName } from "./secret.ts";

/** Gives every webhook that calls `service` this bundle, and returns the configurations that it had to change. */
export async function repairCaBundles(api: Api, service: ObjectName, bundle: string): Promise<string[]> {
  const caBundle = Buffer.from(bundle).toString("base64");
  const repaired: string[] = [];
  for (const { kind, name } of CONFIGURATIONS) {
    // A configuration may be missing: it is installed last, and deleted in an emergency.
    const found = await find(api, kind, undefined, name);
    const stale = found?.webhooks?.filter(
      ({ clientConfig }) =>
        clientConfig.service?.name === service.name &&
        clientConfig.service.namespace === service.namespace &&
        clientConfig.caBundle !== caBundle,
    );
    if (!found || !stale?.length) continue;
    await api.send({
      method: "PATCH",
      path: pathOf(kind, undefined, name),
      query: { fieldManager: FIELD_MANAGER },
      patch: "strategic",
      body: {
        metadata: { resourceVersion: found.metadata?.resourceVersion },
        // All webhooks are listed, since this kind of patch also sets their order.
        webhooks: found.webhooks?.map((webhook) => ({
          name: webhook.name,
          ...(stale.includes(webhook) && { clientConfig: { caBundle } }),
        })),
      },
    });
    repaired.push(name);
  }
  return repaired;
}
