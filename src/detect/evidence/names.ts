// What the name of a container, an image or a file suggests. A name can keep a container from being touched, but never gets one moved.

const words = (list: string) => new Set(list.split(/\s+/));

const HELPER_WORDS = words(`sidecar proxy sqlproxy cloudsql tunnel vpn gateway ambassador envoy exporter shipper
  forwarder collector agent daemon server reloader watcher follower tailer logger logging monitor metrics telemetry otel
  statsd fluentd fluentbit filebeat mock stub emulator selenium chrome chromium browser xvfb dind pgbouncer nginx redis
  postgres postgresql mysql mariadb mongo mongodb memcached rabbitmq terminator killer fuse squid neo4j influxdb grafana
  keycloak gotenberg tika clamav minio universalforwarder syncthing`);

/** In a name, these outweigh the helper words: `redis-backup`, `wait-for-proxy`. */
const WORK_WORDS = words(`job task main init setup bootstrap install installer migrate migration migrations migrator
  backup restore dump import importer export upload uploader cleanup clean cleaner wait check test tests client cli user
  seed create delete update updater upgrade renew cron batch bench benchmark load loadgen tools config provision hook`);

/** Work that moves data somewhere, and has only begun when the container that fetched the data exits. */
const TRANSFER_WORDS = words(`load loader backfill replay upload uploader
  backup restore migrate reindex indexer transfer etl archive archiver publish publisher`);

const COPY_WORDS = words("export sync copy push send dump process convert index insert reprocess");

/** A step that only prepares a server for others, or tells them where it is. */
const SET_UP_WORDS = words(`setup init initialize initializer bootstrap configure configurator provision provisioner
  register registrar registration announce advertise notify pull puller download downloader preload prefetch warm warmup
  warmer prime seed seeder populate prepare create fixtures buckets topics notifier`);

/** A step that brings data in. That is set-up if it is one of the `SUPPLIES`, and may otherwise be the work. */
const FETCH_WORDS = words("fetch fetcher get clone copy load loader unpack unzip restore install");

const SUPPLIES = words("model models weights data dataset snapshot schema plugins dashboards");

/** A step that uses a server, whatever else its name says. */
const CONSUMER_WORDS = words("test tests e2e smoke bench benchmark eval check verify migrate migration build report");

const FAULT_WORDS = words(
  "abort aborted fail failed failure error crashed down lost broken cancel cancelled unhealthy",
);

const MAIN_WORDS = words("main app application workload work worker task job primary train trainer");

/** The runs of letters in a name, a path or a command, in lower case. */
export const partsOf = (text: string): string[] => text.toLowerCase().match(/[a-z]+/g) ?? [];

const wordsIn = (name: string) => partsOf(name.slice(0, 253)).filter((part) => part !== "container");

const hasAny = (name: string, list: ReadonlySet<string>) => wordsIn(name).some((part) => list.has(part));

export const hasWorkWord = (name: string): boolean => hasAny(name, WORK_WORDS);

export const soundsLikeWork = (name: string): boolean => hasWorkWord(name) || isMainName(name);

export const soundsLikeHelper = (name: string): boolean => hasAny(name, HELPER_WORDS) && !hasWorkWord(name);

/** `main`, `main-server` or `etl-worker`, but not `main-db`. */
export const isMainName = (name: string): boolean =>
  MAIN_WORDS.has(wordsIn(name).at(-1) ?? "") || /^main-serv(er|ice)$/.test(name);

/** `import`, `dataimport` or `load-events`, but not `load-balancer` or `load-test`. */
export const isTransferName = (name: string): boolean =>
  (hasAny(name, TRANSFER_WORDS) || /import|ingest/.test(name)) &&
  !/sidecar|proxy|tunnel|balancer|exporter|(?<!la)test/.test(name);

/** A server that is called `import-db` is there for the import, and does not do it. */
export const isStoreName = (name: string): boolean => /metrics|(db|cache)$/.test(name);

/** A log shipper under such a name may be moving data that is there already. */
export const isCopyName = (name: string): boolean => hasAny(name, COPY_WORDS) && !hasAny(name, HELPER_WORDS);

export const isFetchName = (name: string): boolean => hasAny(name, FETCH_WORDS) && !isConsumerName(name);

export const isSupplyName = (name: string): boolean => hasAny(name, SUPPLIES);

export const isSetUpName = (name: string): boolean =>
  (hasAny(name, SET_UP_WORDS) && !isConsumerName(name)) || (isFetchName(name) && isSupplyName(name));

/** A file such as `abort` or `tunnel-down`, which reports a fault and not that the work is done. */
export const isFaultName = (name: string): boolean => hasAny(name, FAULT_WORDS);

export const isConsumerName = (name: string): boolean => hasAny(name, CONSUMER_WORDS);

export const isSetUpVerb = (word: string): boolean => SET_UP_WORDS.has(word);
