// The Secret is shared by all replicas. Each write names the version that it read, so one replica wins a race.
import { isDeepStrictEqual } from "node:util";
import type { Api } from "../kube/api.ts";
import { FIELD_MANAGER } from "../kube/names.ts";
import type { Secret } from "../kube/objects.ts";
import { find, pathOf } from "../kube/resources.ts";
import type { Certificates } from "./renew.ts";

export interface ObjectName {
  readonly namespace: string;
  readonly name: string;
}

function decode({ data }: Secret): Certificates {
  const field = (key: string): string => Buffer.from(data?.[key] ?? "", "base64").toString();
  return {
    authority: { cert: field("ca.crt"), key: field("ca.key") },
    leaf: { cert: field("tls.crt"), key: field("tls.key") },
  };
}

function encode({ authority, leaf }: Certificates): Secret["data"] {
  const fields = { "ca.crt": authority.cert, "ca.key": authority.key, "tls.crt": leaf.cert, "tls.key": leaf.key };
  return Object.fromEntries(Object.entries(fields).map(([key, pem]) => [key, Buffer.from(pem).toString("base64")]));
}

/** Stores what `update` returns for the Secret's contents. Fails with status 409 if another replica was quicker. */
export async function updateSecret(
  api: Api,
  secret: ObjectName,
  update: (stored: Certificates) => Promise<Certificates>,
): Promise<{ certificates: Certificates; written: boolean }> {
  const request = { path: pathOf("Secret", secret.namespace, secret.name), query: { fieldManager: FIELD_MANAGER } };
  const write = async (patch: "apply" | "merge", body: unknown) =>
    (await api.send<Secret>({ method: "PATCH", ...request, patch, body })).body;
  // RBAC can limit an apply to one name, but not a create. This apply has no data, so a second is harmless.
  const create = () =>
    write("apply", {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { ...secret, labels: { "app.kubernetes.io/name": "native-sidecars" } },
    });

  const found = (await find(api, "Secret", secret.namespace, secret.name)) ?? (await create());
  const stored = decode(found);
  const certificates = await update(stored);
  const written = !isDeepStrictEqual(certificates, stored);
  if (written) {
    const metadata = { resourceVersion: found.metadata?.resourceVersion };
    await write("merge", { metadata, data: encode(certificates) });
  }
  return { certificates, written };
}
