import { bitnami, CONFIG_MAY_FORK, type Entry, type Listener } from "../entry.ts";

/** A tool that is built on a database's image is told where its server is. */
const CLIENT_VARIABLES = ["$DB_HOST", "$DATABASE_HOST", "$DATABASE_URL"];

const MONGO_PORT: Listener = {
  port: 27017,
  setIn: { bitnami: ["$MONGODB_PORT_NUMBER"] },
  setBy: ["--bind_ip", "--port"],
};

/** MySQL takes `_` and `-` alike in the name of a flag. */
const bothSpellings = (...flags: string[]): string[] =>
  flags.flatMap((flag) => [flag, `--${flag.slice(2).replaceAll("-", "_")}`]);

export const DATABASES: readonly Entry[] = [
  {
    id: "postgres",
    title: "PostgreSQL",
    role: "server",
    images: [
      "postgres",
      "postgis/postgis",
      "pgvector/pgvector",
      ...bitnami("postgresql"),
      "timescale/timescaledb",
      "cimg/postgres",
      "ankane/pgvector",
    ],
    unconfirmed: ["circleci/postgres"],
    copies: {
      tags: /^(9\.\d|1\d)(\.\d+)*(-|$)/,
      when: ["$POSTGRES_PASSWORD", "$POSTGRES_HOST_AUTH_METHOD", "$POSTGRESQL_PASSWORD"],
      unless: ["$POSTGRES_HOST", "$PGHOST", "$PGPASSWORD", ...CLIENT_VARIABLES],
    },
    run: [
      {
        names: ["postgres"],
        exits: [
          "--single",
          "--boot",
          "--check",
          "--describe-config",
          "-C",
          "-c=recovery_target_action=*shutdown*",
          "--recovery_target_action=shutdown",
          "--recovery-target-action=shutdown",
        ],
        getopt: "BcCdDfhkNoprStW",
        signs: ["-c=*_*=*", "-c=fsync=*"],
        argumentVariables: ["POSTGRESQL_EXTRA_FLAGS"],
        doubts: [
          {
            because: "it may stop at its recovery target",
            when: [
              "-c=recovery_target*",
              "--recovery_target",
              "--recovery-target",
              "--recovery_target_time",
              "--recovery-target-time",
              "$POSTGRESQL_PERFORM_RESTORE",
            ],
          },
        ],
        configMayEnd: true,
        listens: [
          {
            port: 5432,
            loopback: "outside-image",
            setIn: { bitnami: ["$POSTGRESQL_PORT_NUMBER"] },
            setBy: ["$PGPORT", "-h", "-p", "--port"],
            written: /^(?:-c ?)?port=(?<port>.+)/g,
          },
        ],
        configPaths: ["/opt/bitnami/postgresql/conf"],
        configuredBy: [
          "-c=config_file=*",
          "-c=config-file=*",
          "--config_file",
          "--config-file",
          "-c=listen_addresses=",
          "-c=listen_addresses=l*",
          "-c=listen_addresses=1*",
          "-c=listen_addresses=$*",
          "--listen_addresses=l*",
          "--listen_addresses=1*",
        ],
        // Such a standby refuses every connection until somebody promotes it.
        check: {
          command: ["pg_isready", "-h", "127.0.0.1", "-U", "postgres"],
          portFlag: "-p",
          unless: ["-c=hot_standby=off", "--hot_standby=off"],
        },
      },
    ],
    clients: [
      "psql",
      "pg_dump",
      "pg_dumpall",
      "pg_restore",
      "pg_isready",
      "pgbench",
      "pg_basebackup",
      "pg_ctl",
      "initdb",
      "vacuumdb",
    ],
    sources: [
      "CircleCI-Public/cimg-postgres Dockerfile.template",
      "timescale/timescaledb-docker Dockerfile",
      "docker-library/postgres docker-entrypoint.sh",
      "postgis/docker-postgis Dockerfile.template",
      "pgvector/pgvector Dockerfile",
      "bitnami/containers bitnami/postgresql/16/debian-12/Dockerfile",
    ],
  },
  {
    id: "mysql",
    title: "MySQL or MariaDB",
    role: "server",
    images: [
      "mysql",
      "mariadb",
      ...bitnami("mysql"),
      ...bitnami("mariadb"),
      "percona",
      "percona/percona-server",
      "mysql/mysql-server",
    ],
    copies: {
      tags: /^(5\.[67]|[89]|1[0-2])(\.\d+)*(-|$)/,
      when: ["$MYSQL_ROOT_PASSWORD", "$MYSQL_ALLOW_EMPTY_PASSWORD", "$MARIADB_ROOT_PASSWORD"],
      unless: ["$MYSQL_HOST", "$MARIADB_HOST", ...CLIENT_VARIABLES],
    },
    run: [
      {
        names: ["mysqld", "mariadbd"],
        exits: [
          "--initialize",
          "-I",
          "--bootstrap",
          "--daemonize",
          "-D",
          ...bothSpellings(
            "--initialize-insecure",
            "--validate-config",
            "--print-defaults",
            "--tc-heuristic-recover",
            "--wsrep-recover",
            "--keyring-migration-source",
            "--keyring-migration-destination",
          ),
        ],
        doubts: [{ because: "its init file may shut it down", when: bothSpellings("--init-file") }],
        exitVariables: [
          { name: "MYSQL_INIT_ONLY", unless: [""] },
          { name: "MYSQL_INITIALIZE_ONLY", unless: [""] },
        ],
        listens: [
          {
            port: 3306,
            loopback: "outside-image",
            setIn: {
              bitnami: ["$MYSQL_PORT_NUMBER", "$MARIADB_PORT_NUMBER", "$MYSQL_BIND_ADDRESS", "$MARIADB_BIND_ADDRESS"],
            },
            setBy: ["$MYSQL_TCP_PORT", ...bothSpellings("--bind-address"), "-P", "--port"],
            unless: bothSpellings("--skip-networking"),
          },
        ],
        argumentVariables: ["MYSQL_EXTRA_FLAGS", "MARIADB_EXTRA_FLAGS"],
        signs: ["--datadir"],
        configMayEnd: true,
        configPaths: [
          "/etc/mysql",
          "/etc/my.cnf",
          "/etc/my.cnf.d",
          "/opt/bitnami/mysql/conf",
          "/opt/bitnami/mariadb/conf",
        ],
        // Without its grant tables MySQL 8 opens no port.
        configuredBy: bothSpellings("--defaults-file", "--defaults-extra-file", "--skip-grant-tables"),
      },
    ],
    clients: ["mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump", "mariadb-admin"],
    sources: [
      "mysql/mysql-docker mysql-server/8.0/docker-entrypoint.sh",
      "percona/percona-docker percona-server-8.0/Dockerfile",
      "docker-library/mysql docker-entrypoint.sh",
      "MariaDB/mariadb-docker Dockerfile.template",
      "bitnami/containers bitnami/mysql/8.0/debian-12/Dockerfile",
      "bitnami/containers bitnami/mariadb/10.11/debian-12/Dockerfile",
    ],
  },
  {
    id: "sql-server",
    title: "SQL Server",
    role: "server",
    images: ["mcr.microsoft.com/mssql/server"],
    run: [
      {
        names: ["sqlservr"],
        exits: ["--setup", "--reset-sa-password"],
        listens: [{ port: 1433, setBy: ["$MSSQL_IP_ADDRESS", "$MSSQL_TCP_PORT"] }],
        configPaths: ["/var/opt/mssql/mssql.conf"],
      },
    ],
    clients: ["sqlcmd"],
    sources: ["microsoft/mssql-docker linux/preview/Ubuntu/Dockerfile"],
  },
  {
    id: "cockroachdb",
    title: "CockroachDB",
    role: "server",
    images: ["cockroachdb/cockroach"],
    run: [
      {
        names: ["cockroach"],
        serves: ["start", "start-single-node"],
        exits: ["--background"],
        argumentVariables: ["COCKROACH_ARGS"],
        listens: [{ port: 26257, setBy: ["--host", "--port", "--listen-addr", "--sql-addr"] }],
        signs: ["start-single-node"],
      },
    ],
    sources: ["cockroachdb/cockroach build/deploy/cockroach.sh", "cockroachdb/cockroach pkg/cli/start_unix.go"],
  },
  {
    id: "clickhouse",
    title: "ClickHouse",
    role: "server",
    images: ["clickhouse/clickhouse-server"],
    run: [
      {
        names: ["clickhouse-server"],
        exits: ["--daemon"],
        listens: [{ port: [8123, 9000] }],
        configPaths: ["/etc/clickhouse-server"],
      },
    ],
    clients: ["clickhouse-client", "clickhouse-local"],
    sources: ["ClickHouse/ClickHouse docker/server/entrypoint.sh"],
  },
  {
    id: "mongodb",
    title: "MongoDB",
    role: "server",
    images: ["mongo", ...bitnami("mongodb"), "mongodb/mongodb-community-server"],
    copies: {
      tags: /^[4-8](\.\d+)*(-|$)/,
      when: ["$MONGO_INITDB_ROOT_USERNAME", "$MONGO_INITDB_DATABASE"],
      unless: ["$MONGO_HOST", "$MONGO_URI", "$MONGODB_URI", ...CLIENT_VARIABLES],
    },
    run: [
      {
        names: ["mongod"],
        exits: [
          "--magicRestore",
          "--fork",
          "--repair",
          "--shutdown",
          "--upgrade",
          "--sysinfo",
          "--validate",
          "--outputConfig",
        ],
        switches: ["-v"],
        doubts: [{ ...CONFIG_MAY_FORK, when: ["--config", "-f"] }],
        listens: [
          { ...MONGO_PORT, loopback: "without-entrypoint", unless: ["--bind_ip_all"] },
          { ...MONGO_PORT, when: ["--bind_ip_all"] },
        ],
        signs: ["--dbpath", "--replSet", "--bind_ip_all"],
        argumentVariables: ["MONGODB_EXTRA_FLAGS"],
        configPaths: ["/opt/bitnami/mongodb/conf"],
        // A member of a sharded cluster has another default port.
        configuredBy: ["--config", "-f", "--configsvr", "--shardsvr"],
      },
    ],
    clients: ["mongosh", "mongo", "mongodump", "mongorestore", "mongoimport", "mongoexport"],
    sources: [
      "docker-library/mongo docker-entrypoint.sh",
      "mongodb/docs source/tutorial/install-mongodb-community-with-docker.txt",
      "bitnami/containers bitnami/mongodb/7.0/debian-12/Dockerfile",
    ],
  },
  {
    id: "cassandra",
    title: "Cassandra",
    role: "server",
    images: ["cassandra", ...bitnami("cassandra")],
    defaultArgs: ["-f"],
    run: [
      {
        names: ["cassandra"],
        serves: ["-f"],
        getopt: "DEHp",
        listens: [
          {
            port: 9042,
            loopback: "without-entrypoint",
            setBy: ["$CASSANDRA_RPC_ADDRESS"],
            setIn: { bitnami: ["$CASSANDRA_CQL_PORT_NUMBER"] },
          },
        ],
        configPaths: ["/etc/cassandra", "/opt/bitnami/cassandra/conf"],
        configuredBy: ["-D=cassandra.*native_transport*"],
      },
    ],
    clients: ["cqlsh", "nodetool"],
    processes: ["java"],
    sources: [
      "apache/cassandra bin/cassandra",
      "bitnami/containers bitnami/cassandra/4.1/debian-12/Dockerfile",
      "docker-library/cassandra docker-entrypoint.sh",
    ],
  },
  {
    id: "neo4j",
    title: "Neo4j",
    role: "server",
    images: ["neo4j"],
    // Its entrypoint turns a bare `neo4j` into `neo4j console`.
    run: [
      {
        serves: ["", "neo4j"],
        listens: [
          {
            port: 7687,
            setBy: [
              "$NEO4J_server_default__listen__address",
              "$NEO4J_dbms_default__listen__address",
              "$NEO4J_server_bolt_listen__address",
              "$NEO4J_dbms_connector_bolt_listen__address",
            ],
          },
        ],
        configPaths: ["/conf", "/var/lib/neo4j/conf"],
        doubts: [{ because: "its extension script may do the work and exit", when: ["$EXTENSION_SCRIPT"] }],
      },
    ],
    clients: ["cypher-shell", "neo4j-admin"],
    processes: ["java"],
    sources: ["neo4j/docker-neo4j docker-image-src/5/coredb/docker-entrypoint.sh"],
  },
  {
    id: "influxdb",
    title: "InfluxDB",
    role: "server",
    images: ["influxdb"],
    run: [
      {
        names: ["influxd"],
        serves: ["", "run"],
        exits: ["backup", "restore", "config", "print-config", "inspect", "upgrade", "downgrade", "recovery"],
        listens: [
          // Version 3 listens on 8181.
          {
            port: [8086, 8181],
            setBy: ["$INFLUXDB_HTTP_BIND_ADDRESS", "$INFLUXD_HTTP_BIND_ADDRESS", "--http-bind-address"],
          },
        ],
        configPaths: ["/etc/influxdb", "/etc/influxdb2"],
        configuredBy: ["-config"],
      },
    ],
    clients: ["influx"],
    sources: [
      "influxdata/influxdata-docker influxdb/3.11-core/Dockerfile",
      "influxdata/influxdata-docker influxdb/2.7/entrypoint.sh",
    ],
  },
  {
    id: "couchdb",
    title: "CouchDB",
    role: "server",
    images: ["couchdb", "apache/couchdb"],
    run: [{ localNames: ["couchdb"], listens: [{ port: 5984 }], configPaths: ["/opt/couchdb/etc"] }],
    processes: ["beam.smp"],
    sources: ["apache/couchdb-docker 3.1.2/Dockerfile"],
  },
  {
    id: "oracle",
    title: "Oracle Database",
    role: "server",
    images: ["gvenzl/oracle-free", "gvenzl/oracle-xe"],
    run: [{ localNames: ["container-entrypoint.sh"], exits: ["--nowait"], listens: [{ port: 1521 }] }],
    processes: ["oracle"],
    sources: ["gvenzl/oci-oracle-xe container-entrypoint.sh", "gvenzl/oci-oracle-free container-entrypoint.sh"],
  },
];
