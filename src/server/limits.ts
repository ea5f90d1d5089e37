// Each of these is stated in docs/reference/webhook.md#limits.

const MIB = 1024 * 1024;

export const LIMITS = {
  /** A review holds the object twice, and the API server takes objects of up to 3 MiB. */
  bodyBytes: 7 * MIB,
  /** The API server's own limit. */
  depth: 10_000,
  /** Fields and list items. An empty object or list counts twice. */
  values: 500_000,
  /** For all large bodies that are being read, together. */
  pendingBytes: 64 * MIB,
  smallBodyBytes: 64 * 1024,
  connections: 2048,
  /** For the TLS handshake, and again for a whole request. The API server gives up after 3 s. */
  requestMs: 10_000,
  /** The API server keeps an idle connection for 90 s, and a call would fail if we closed it first. */
  idleMs: 120_000,
};

export type Limits = Readonly<typeof LIMITS>;
