import { createPrivateKey, randomBytes, X509Certificate } from "node:crypto";
import { isIP } from "node:net";

/** A certificate, or a chain with its own certificate first, and its key. Both are PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** In milliseconds since 1970. */
export interface Validity {
  readonly from: number;
  readonly to: number;
}

/** A new certificate is dated back, so that an API server with a slow clock accepts it. */
const BACKDATE_MS = 3_600_000;

type Options = NonNullable<Parameters<typeof import("selfsigned").generate>[1]>;

async function issue(name: string, { from, to }: Validity, options: Options): Promise<KeyPair> {
  const { generate } = await import("selfsigned");
  const made = await generate([{ name: "commonName", value: name }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(from - BACKDATE_MS),
    notAfterDate: new Date(to),
    ...options,
  });
  return { cert: `${made.cert.trim()}\n`, key: made.private };
}

export const issueAuthority = (validity: Validity): Promise<KeyPair> =>
  // Two authorities in one bundle are told apart by their names.
  issue(`native-sidecars CA ${randomBytes(4).toString("hex")}`, validity, {
    extensions: [
      { name: "basicConstraints", cA: true, pathLenConstraint: 0, critical: true },
      { name: "keyUsage", keyCertSign: true, critical: true },
    ],
  });

/** A serving certificate for these names and addresses. With no authority it signs itself. */
export const issueLeaf = (hosts: readonly string[], validity: Validity, authority?: KeyPair): Promise<KeyPair> =>
  issue("native-sidecars", validity, {
    ca: authority && { cert: new X509Certificate(authority.cert).toString(), key: authority.key },
    extensions: [
      { name: "basicConstraints", cA: false, critical: true },
      { name: "extKeyUsage", serverAuth: true },
      {
        name: "subjectAltName",
        altNames: hosts.map((host) => (isIP(host) ? { type: 7, ip: host } : { type: 2, value: host })),
      },
    ],
  });

/** The certificate of a pair. Throws if the certificate or the key is unreadable, or if they do not belong together. */
export function certificateOf({ cert, key }: KeyPair): X509Certificate {
  const certificate = new X509Certificate(cert);
  if (!certificate.checkPrivateKey(createPrivateKey(key))) throw new Error("the key is not that of the certificate");
  return certificate;
}

export const certificatesIn = (bundle: string): X509Certificate[] =>
  bundle.split(/(?=-----BEGIN CERTIFICATE-----)/).map((pem) => new X509Certificate(pem));

export const validityOf = (certificate: X509Certificate): Validity => ({
  from: Date.parse(certificate.validFrom),
  to: Date.parse(certificate.validTo),
});

/**
 * The time to renew: when a third of its lifetime is left. This depends on the certificate alone, so that replicas
 * with different settings, as during an upgrade, do not keep replacing each other's certificates.
 */
export function renewalTime(certificate: X509Certificate): number {
  const { from, to } = validityOf(certificate);
  return to - Math.max(to - from - BACKDATE_MS, 0) / 3;
}
