import type { X509Certificate } from "node:crypto";
import {
  certificateOf,
  certificatesIn,
  issueAuthority,
  issueLeaf,
  renewalTime,
  validityOf,
  type KeyPair,
} from "./x509.ts";

const AUTHORITY_LIFETIME_MS = 10 * 365 * 24 * 3_600_000;

export interface Certificates {
  /** Its `cert` is the whole `caBundle`: the CA that signs now, then the previous CA. */
  readonly authority: KeyPair;
  readonly leaf: KeyPair;
}

export interface LeafSpec {
  readonly host: string;
  readonly lifetimeMs: number;
}

function isCurrent(certificate: X509Certificate, now: number): boolean {
  const { from, to } = validityOf(certificate);
  return from <= now && now < to;
}

/** The first pair that can be read and passes the test. */
const firstGood = (pairs: KeyPair[], test: (certificate: X509Certificate, pair: KeyPair) => boolean) =>
  pairs.find((pair) => {
    try {
      return test(certificateOf(pair), pair);
    } catch {
      return false;
    }
  });

async function renewAuthority(candidates: KeyPair[], now: number): Promise<KeyPair> {
  const good = firstGood(
    candidates,
    (signer, { cert }) => isCurrent(signer, now) && certificatesIn(cert).every(({ ca }) => ca),
  );
  if (good && now < renewalTime(certificateOf(good))) return good;
  const { cert, key } = await issueAuthority({ from: now, to: now + AUTHORITY_LIFETIME_MS });
  // The previous CA stays trusted, so the certificate that it signed can be served until its renewal.
  return { cert: cert + (good ? certificateOf(good).toString() : ""), key };
}

/** Takes the first CA and serving certificate among the candidates that are still good, or else issues them. */
export async function renew(candidates: readonly Certificates[], spec: LeafSpec, now: number): Promise<Certificates> {
  const authority = await renewAuthority(
    candidates.map((candidate) => candidate.authority),
    now,
  );
  const trusted = certificatesIn(authority.cert).filter((certificate) => isCurrent(certificate, now));
  const good = firstGood(
    candidates.map((candidate) => candidate.leaf),
    (leaf) =>
      isCurrent(leaf, now) &&
      now < renewalTime(leaf) &&
      leaf.checkHost(spec.host) !== undefined &&
      trusted.some(({ publicKey }) => leaf.verify(publicKey)),
  );
  const leaf = good ?? (await issueLeaf([spec.host], { from: now, to: now + spec.lifetimeMs }, authority));
  return { authority, leaf };
}
