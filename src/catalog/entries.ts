import { BROKERS } from "./entries/brokers.ts";
import { DAEMONS } from "./entries/daemons.ts";
import { DATABASES } from "./entries/databases.ts";
import { EMULATORS } from "./entries/emulators.ts";
import { EXPORTERS } from "./entries/exporters.ts";
import { FILES } from "./entries/files.ts";
import { IDENTITY } from "./entries/identity.ts";
import { MESHES } from "./entries/meshes.ts";
import { MODEL_SERVERS } from "./entries/model-servers.ts";
import { PROXIES } from "./entries/proxies.ts";
import { SECRETS } from "./entries/secrets.ts";
import { SHIPPERS } from "./entries/shippers.ts";
import { STORES } from "./entries/stores.ts";
import { TELEMETRY } from "./entries/telemetry.ts";
import { TEST_SERVICES } from "./entries/test-services.ts";
import { TUNNELS } from "./entries/tunnels.ts";
import { VPNS } from "./entries/vpns.ts";
import { WEB_SERVERS } from "./entries/web-servers.ts";
import type { Entry } from "./entry.ts";

const holding = (holds: Entry["holds"], entries: readonly Entry[]) => entries.map((entry) => ({ ...entry, holds }));

/** The catalog, under the headings of its page. */
export const FAMILIES: Readonly<Record<string, readonly Entry[]>> = {
  "Service meshes": MESHES,
  Proxies: PROXIES,
  "VPN clients": VPNS,
  "Tunnels and port forwarders": TUNNELS,
  "Secret agents": SECRETS,
  "Identity proxies and renewers": IDENTITY,
  "Log shippers": SHIPPERS,
  "Trace and metric agents": TELEMETRY,
  Exporters: EXPORTERS,
  "File sync and mounts": FILES,
  Databases: holding("data", DATABASES),
  "Caches, search engines and object stores": holding("data", STORES),
  Brokers: holding("data", BROKERS),
  "Web servers": WEB_SERVERS,
  "Browsers, mocks and test servers": TEST_SERVICES,
  "Cloud emulators": holding("data", EMULATORS),
  "Model servers": holding("models", MODEL_SERVERS),
  "Other daemons": DAEMONS,
};

export const catalogEntries = (): readonly Entry[] => Object.values(FAMILIES).flat();
