import type { Server } from "node:https";
import { certificateOf, validityOf, type KeyPair } from "../certs/x509.ts";
import type { Background } from "./cluster-tasks.ts";

/**
 * Returns a function that makes new connections use a certificate. Open connections go on. For a bad pair it throws,
 * and changes nothing.
 */
export function createCertificateSetter(
  server: Server,
  { log, metrics }: Background,
  now = Date.now,
): (pair: KeyPair) => void {
  let current: KeyPair | undefined;
  return (pair) => {
    if (pair.cert === current?.cert && pair.key === current.key) return;
    const certificate = certificateOf(pair);
    server.setSecureContext(pair);
    current = pair;

    const { from, to } = validityOf(certificate);
    metrics.certificateExpiry.set(to / 1000);
    metrics.certificateLifetime.set((to - from) / 1000);
    const fields = { serial: certificate.serialNumber, expires: new Date(to).toISOString() };
    if (to > now()) log.info(fields, "serving a new certificate");
    else log.warn(fields, "the certificate has expired: replace tls.crt and tls.key, or delete both and restart");
  };
}
