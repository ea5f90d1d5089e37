// Keeps the Secret, the webhook configurations and this replica's certificate in agreement.
import type { Logger } from "pino";
import { retryOnConflict, type Api } from "../kube/api.ts";
import { follow } from "../kube/follow.ts";
import { CONFIGURATIONS } from "../kube/names.ts";
import { repairCaBundles } from "./ca-bundle.ts";
import { startLoop, type LoopOptions } from "../kube/loop.ts";
import { renew, type Certificates } from "./renew.ts";
import { updateSecret, type ObjectName } from "./secret.ts";
import { certificateOf, renewalTime, type KeyPair } from "./x509.ts";

const SERVICE = "native-sidecars";
/** Watches report changes at once. This is the fallback for a watch that has stopped unnoticed. */
const RESYNC_MS = 60_000;
const MAX_LOST_RACES = 5;

export interface CertificateOptions extends LoopOptions {
  readonly secret: ObjectName;
  readonly lifetimeMs: number;
  readonly log: Logger;
  /** Gets the certificate to serve, after every check. */
  readonly use: (leaf: KeyPair) => void;
}

/** Resolves once there is a certificate that the API server trusts, and goes on until the signal aborts. */
export function keepCertificates(api: Api, options: CertificateOptions): Promise<void> {
  const { secret, lifetimeMs, log, use } = options;
  const service = { namespace: secret.namespace, name: SERVICE };
  const spec = { host: `${service.name}.${service.namespace}.svc`, lifetimeMs };
  // A deleted or damaged Secret is restored from these, so that caBundle need not change.
  let remembered: Certificates[] = [];

  async function reconcile(): Promise<number> {
    // The API server's clock decides whether a certificate is valid, so all replicas agree on when to renew.
    const { certificates, written } = await updateSecret(api, secret, (stored) =>
      renew([stored, ...remembered], spec, api.now()),
    );
    remembered = [certificates];
    if (written) log.info({ secret: secret.name }, "wrote the certificate Secret");
    try {
      const configurations = await repairCaBundles(api, service, certificates.authority.cert);
      if (configurations.length > 0) log.info({ configurations }, "set caBundle");
    } finally {
      // A certificate from a new CA is served once caBundle holds that CA. If caBundle cannot be set, the new
      // certificate is still better than an old certificate that is about to expire.
      use(certificates.leaf);
    }
    return Math.min(RESYNC_MS, renewalTime(certificateOf(certificates.leaf)) - api.now());
  }

  const { succeeded, trigger } = startLoop(() => retryOnConflict(MAX_LOST_RACES, reconcile), options);
  for (const { kind, name } of [{ kind: "Secret", name: secret.name } as const, ...CONFIGURATIONS]) {
    follow(api, kind, {
      ...options,
      namespace: kind === "Secret" ? secret.namespace : undefined,
      selectors: { fieldSelector: `metadata.name=${name}` },
      keep: ({ metadata }) => metadata?.resourceVersion,
      onChange: trigger,
    });
  }
  return succeeded;
}
