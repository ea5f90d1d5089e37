import { bitnami, CONFIG_MAY_FORK, type Entry, type Listener, type Program } from "../entry.ts";

const REDIS: Program = {
  serves: ["..."],
  exits: ["--daemonize=yes", "--test-memory", "--check-system"],
  doubts: [{ ...CONFIG_MAY_FORK, when: ["*.conf", "*.cnf", "*.cfg"], unless: ["--daemonize=no"] }],
  signs: ["--appendonly", "--save", "--maxmemory", "--requirepass", "--protected-mode"],
  brief: true,
  listens: [
    { port: 6379, setBy: ["--bind", "--port"], setIn: { bitnami: ["$REDIS_PORT_NUMBER", "$VALKEY_PORT_NUMBER"] } },
  ],
  configuredBy: [
    "*conf*",
    "*.cnf",
    "*.cfg",
    "-",
    "--include",
    "--sentinel",
    "$REDIS_TLS_ENABLED",
    "$VALKEY_TLS_ENABLED",
  ],
  configPaths: [
    "/redis-stack.conf",
    ...["redis", "valkey"].flatMap((name) => [`/opt/bitnami/${name}/etc`, `/opt/bitnami/${name}/mounted-etc`]),
  ],
  argumentVariables: ["REDIS_ARGS", "REDIS_EXTRA_FLAGS", "VALKEY_EXTRA_FLAGS"],
};

const ELASTICSEARCH_PORT: Listener = {
  port: 9200,
  loopback: "outside-image",
  setBy: ["$network.host", "$network.bind_host", "$http.host", "$http.bind_host", "$http.port"],
};

/** Solr 10 reads only the last two, and earlier versions only the first two. So with any of them its port is not certain. */
const SOLR_ADDRESS = ["$SOLR_JETTY_HOST", "$SOLR_PORT", "$SOLR_HOST_BIND", "$SOLR_PORT_LISTEN"];

const SOLR: Program = {
  listens: [{ port: 8983, setBy: [...SOLR_ADDRESS, "-p", "--port"] }],
  configuredBy: SOLR_ADDRESS,
};

export const STORES: readonly Entry[] = [
  {
    id: "redis",
    title: "Redis",
    role: "server",
    images: ["redis", ...bitnami("redis"), "redis/redis-stack-server", "redis/redis-stack"],
    passes: ["*.conf"],
    copies: { tags: /^([4-8](\.\d+)*|alpine)(-|$)/, unless: ["$REDIS_HOST", "$REDIS_URL"] },
    run: [{ ...REDIS, names: ["redis-server"] }],
    clients: ["redis-cli", "redis-benchmark", "redis-check-aof", "redis-check-rdb"],
    sources: [
      "redis-stack/redis-stack etc/scripts/entrypoint.sh",
      "docker-library/docs redis/content.md",
      "bitnami/containers bitnami/redis/7.2/debian-12/Dockerfile",
    ],
  },
  {
    id: "valkey",
    title: "Valkey",
    role: "server",
    images: ["valkey/valkey", ...bitnami("valkey")],
    passes: ["*.conf"],
    copies: { tags: /^[7-9](\.\d+)*(-|$)/, unless: ["$VALKEY_HOST", "$REDIS_HOST", "$REDIS_URL"] },
    run: [{ ...REDIS, names: ["valkey-server"] }],
    clients: ["valkey-cli", "valkey-benchmark", "valkey-check-aof", "valkey-check-rdb"],
    sources: [
      "valkey-io/valkey src/server.c",
      "bitnami/containers bitnami/valkey/7.2/debian-12/Dockerfile",
      "valkey-io/valkey-container docker-entrypoint.sh",
    ],
  },
  {
    id: "memcached",
    title: "Memcached",
    role: "server",
    images: ["memcached", ...bitnami("memcached")],
    distinctive: ["memcached"],
    run: [
      {
        names: ["memcached"],
        exits: ["-d", "--daemon", "-i", "--license"],
        getopt: "abBcDefIlmnNopPRstuUxY",
        argumentVariables: ["MEMCACHED_EXTRA_FLAGS"],
        switches: ["-v"],
        listens: [
          {
            port: 11211,
            setIn: { bitnami: ["$MEMCACHED_LISTEN_ADDRESS", "$MEMCACHED_PORT_NUMBER"] },
            setBy: ["-p", "--port", "-l", "--listen"],
            unless: ["-s", "--unix-socket"],
          },
        ],
      },
    ],
    sources: [
      "memcached/memcached memcached.c",
      "docker-library/memcached docker-entrypoint.sh",
      "bitnami/containers bitnami/memcached/1/debian-12/rootfs/opt/bitnami/scripts/memcached/run.sh",
    ],
  },
  {
    id: "etcd",
    title: "etcd",
    role: "server",
    images: ["quay.io/coreos/etcd", "gcr.io/etcd-development/etcd", ...bitnami("etcd")],
    run: [
      {
        names: ["etcd"],
        listens: [{ port: 2379, loopback: "maybe", setBy: ["$ETCD_LISTEN_CLIENT_URLS", "--listen-client-urls"] }],
        signs: ["--listen-client-urls"],
        configuredBy: ["--config-file", "$ETCD_CONFIG_FILE"],
      },
    ],
    clients: ["etcdctl", "etcdutl"],
    sources: [
      "etcd-io/etcd server/etcdmain/config.go",
      "bitnami/containers bitnami/etcd/3.5/debian-12/rootfs/opt/bitnami/scripts/etcd/run.sh",
      "etcd-io/etcd Dockerfile",
    ],
  },
  {
    id: "elasticsearch",
    title: "Elasticsearch",
    role: "server",
    images: [
      "elasticsearch",
      "docker.elastic.co/elasticsearch/elasticsearch",
      "docker.elastic.co/elasticsearch/elasticsearch-oss",
    ],
    copies: { tags: /^[6-9]\.\d+\.\d+/, when: ["$discovery.type"] },
    run: [
      {
        names: ["elasticsearch"],
        localNames: ["eswrapper"],
        exits: ["-d", "--daemonize"],
        getopt: "Ep",
        listens: [ELASTICSEARCH_PORT],
        configPaths: ["/usr/share/elasticsearch/config"],
        configuredBy: ["-E", "$ES_PATH_CONF", "$ES_SETTING_HTTP_PORT", "$ES_SETTING_NETWORK_HOST"],
      },
    ],
    processes: ["java"],
    sources: ["elastic/elasticsearch distribution/docker/src/docker/bin/docker-entrypoint.sh"],
  },
  {
    id: "opensearch",
    title: "OpenSearch",
    role: "server",
    images: ["opensearchproject/opensearch"],
    run: [
      {
        names: ["opensearch"],
        exits: ["-d", "--daemonize"],
        getopt: "Ep",
        listens: [ELASTICSEARCH_PORT],
        configPaths: ["/usr/share/opensearch/config"],
        configuredBy: ["-E"],
      },
    ],
    processes: ["java"],
    sources: ["opensearch-project/opensearch-build docker/release/config/opensearch/opensearch-docker-entrypoint.sh"],
  },
  {
    id: "solr",
    title: "Solr",
    role: "server",
    images: ["solr"],
    run: [
      { ...SOLR, names: ["solr-foreground"] },
      { ...SOLR, names: ["solr-precreate"], serves: ["* ..."], variableOperands: true },
    ],
    processes: ["java"],
    sources: ["apache/solr solr/docker/scripts/solr-precreate", "apache/solr-docker 10.0-slim/Dockerfile"],
  },
  {
    id: "qdrant",
    title: "Qdrant",
    role: "server",
    images: ["qdrant/qdrant"],
    run: [
      {
        localNames: ["qdrant"],
        exits: ["--stacktrace"],
        listens: [{ port: 6333, setBy: ["$QDRANT__SERVICE__HOST", "$QDRANT__SERVICE__HTTP_PORT"] }],
        configPaths: ["/qdrant/config"],
        configuredBy: ["--config-path"],
      },
    ],
    sources: ["qdrant/qdrant src/main.rs", "qdrant/qdrant tools/entrypoint.sh"],
  },
  {
    id: "minio",
    title: "MinIO",
    role: "server",
    images: ["minio/minio"],
    run: [
      {
        names: ["minio"],
        serves: ["server ..."],
        variableOperands: true,
        listens: [{ port: 9000, setBy: ["$MINIO_ADDRESS", "--address"] }],
        signs: ["server"],
        switches: ["--quiet", "--json", "--anonymous"],
        check: { path: "/minio/health/live", unless: ["--certs-dir", "-S", "--config-dir", "-C"] },
        configPaths: ["/root/.minio/certs"],
        configuredBy: ["--config", "$MINIO_CONFIG", "$MINIO_CONFIG_ENV_FILE"],
        servesFiles: true,
      },
    ],
    sources: [
      "minio/minio cmd/server-main.go",
      "minio/minio dockerscripts/docker-entrypoint.sh",
      "minio/minio docs/docker/README.md",
    ],
  },
  {
    // Unlike MinIO's own image, it serves with no arguments.
    id: "bitnami-minio",
    title: "Bitnami's MinIO",
    role: "server",
    images: bitnami("minio"),
    run: [{ listens: [{ port: 9000, setBy: ["$MINIO_API_PORT_NUMBER"] }] }],
    processes: ["minio"],
    sources: [
      "bitnami/containers bitnami/minio/2025/debian-12/Dockerfile",
      "bitnami/containers bitnami/minio/2024/debian-11/rootfs/opt/bitnami/scripts/minio/run.sh",
    ],
  },
];
