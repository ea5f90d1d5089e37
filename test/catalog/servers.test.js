// Facts about databases, brokers and other servers that their upstream flags and entrypoints decide.
import { expect, test } from "vitest";
import { cases, recognize } from "./support.js";

test.each(
  cases({
    serves: [
      "php:8.4-fpm",
      "php:8.4-fpm-alpine php-fpm -R",
      "bitnami/php-fpm:8.3",
      "$ php-fpm",
      "&& /usr/sbin/php-fpm8.2 -F",
      "&& php-fpm83 --nodaemonize",
      "$ apache2-foreground",
      "solr:9 solr-precreate products",
      "ollama/ollama start",
      "COCKROACH_ARGS=start-single-node cockroachdb/cockroach",
      "clamav/clamav",
      "ankane/pgvector",
      "mongodb/mongodb-community-server",
      "gvenzl/oracle-xe",
      "selenium/standalone-chrome-debug",
      "seleniarm/standalone-chromium",
      "selenoid/vnc_firefox",
      "browserless/chrome",
    ],
    unsure: [
      "&& php-fpm",
      "POSTGRESQL_PERFORM_RESTORE=yes bitnami/postgresql",
      "postgres --recovery_target_time=yesterday",
      "vllm/vllm-openai --headless",
      "MEMCACHED_EXTRA_FLAGS=? bitnami/memcached",
    ],
    "one-shot": [
      "mysql --keyring_migration_source=keyring_file.so",
      "mysql --keyring-migration-destination=component_keyring_file",
      "mariadb --tc_heuristic_recover=rollback",
      "MEMCACHED_EXTRA_FLAGS=-d bitnami/memcached",
      "memcached -Zd",
      "COCKROACH_ARGS=init cockroachdb/cockroach start",
      "qdrant/qdrant ./qdrant --stacktrace",
      "redpandadata/redpanda redpanda start --mode=help",
      "gcr.io/cloud-spanner-emulator/emulator ./gateway_main --notices",
      "clamav/clamav --debug",
      "chromedp/headless-shell --repl",
      "$ llama-server -cl",
      "$ cron -f -N",
      "$ cron -n",
      "$ nginx -g 'daemon on; master_process off;'",
      "$ httpd-foreground -D DUMP_VHOSTS",
      "$ apachectl configtest -D FOREGROUND",
      "$ httpd -f -p 80 -i",
    ],
    unknown: [
      "php:8.4-cli",
      "php:8.4-fpm php artisan migrate",
      "php:8.4-fpm -f /app/report.php",
      "php:8.4-fpm -F /app/each-line.php",
      "bitnami/php-fpm php artisan migrate",
      "$ php-fpm -tt",
      "$ php-fpm -D",
      "$ php-fpm --modules",
    ],
  }),
)("%s: %s", (line, expected) => {
  expect(recognize(line)?.form ?? "unknown").toBe(expected);
});

test.each(["php:8.4-fpm", "php-fpm"])("a team's own %s may run anything, whatever port it declares", (image) => {
  expect(recognize(`registry.example.com/shop/${image}`, [9000])).toBeUndefined();
});

test("a Playwright server that lasts is serving", () => {
  expect(recognize("$ playwright run-server")).toMatchObject({ form: "unsure", noLastingWork: true });
});

// `lo` stands for loopback, and `?` for uncertain.
test.each([
  ["php:8.4-fpm", "9000"],
  ["$ php-fpm -F", "lo9000?"],
  ["PORT=? postgres -c port=$(PORT)", "5432?"],
  ["postgres -c listen_addresses=$(POD_IP)", "5432?"],
  ["postgres --listen_addresses=localhost", "5432?"],
  ["$ mysqld", "lo3306?"],
  ["mysql --skip_networking", ""],
  ["mysql --skip-grant-tables", "3306?"],
  ["mysql --bind_address=127.0.0.1", "lo3306"],
  ["MARIADB_BIND_ADDRESS=127.0.0.1 bitnami/mariadb", "lo3306"],
  ["cockroachdb/cockroach start --port=26000", "26000"],
  ["$ mongod --bind_ip_all", "27017"],
  ["$ cassandra -f", "lo9042"],
  ["CASSANDRA_RPC_ADDRESS=localhost cassandra", "lo9042"],
  ["cassandra -f -Dcassandra.start_native_transport=false", "9042?"],
  ["NEO4J_server_default__listen__address=127.0.0.1 neo4j", "lo7687"],
  ["influxdb:3-core", "8086? 8181?"],
  ["redis redis-server /etc/redis/config", "6379?"],
  ["redis --sentinel", "6379?"],
  ["VALKEY_TLS_ENABLED=yes bitnami/valkey", "6379?"],
  ["MEMCACHED_LISTEN_ADDRESS=127.0.0.1 bitnami/memcached", "lo11211"],
  ["ETCD_CONFIG_FILE=/etc/etcd.yml $ etcd --listen-client-urls=http://0.0.0.0:2379", "2379?"],
  ["$ elasticsearch", "lo9200?"],
  ["ES_SETTING_HTTP_PORT=9201 elasticsearch", "9200?"],
  ["http.bind_host=127.0.0.1 opensearchproject/opensearch", "lo9200"],
  ["SOLR_JETTY_HOST=127.0.0.1 solr", "lo8983?"],
  ["SOLR_PORT_LISTEN=9000 solr:10", "9000?"],
  ["solr:10", "8983"],
  ["mongo --configsvr", "27017?"],
  ["rclone/rclone serve restic s3:b", "lo8080"],
  ["rclone/rclone serve restic s3:b --addr=:9000", "9000"],
  ["minio/minio server --config /etc/minio.yaml", "9000?"],
  ["RABBITMQ_NODE_IP_ADDRESS=127.0.0.1 rabbitmq", "lo5672"],
  ["RABBITMQ_CONFIG_FILE=/config/rabbitmq.conf rabbitmq", "5672?"],
  ["envFrom apache/kafka", "9092?"],
  ["$ kafka-server-start.sh /etc/broker.conf", "9092?"],
  ["ZOO_SERVERS=server.1=localhost:2888:3888;2182 zookeeper", "2181?"],
  ["$ mosquitto --config-file /etc/own.conf -p :1883", "1883?"],
  ["REDPANDA_KAFKA_ADDRESS=0.0.0.0:19092 redpandadata/redpanda redpanda start", "9092?"],
  ["EMQX_LISTENERS__TCP__DEFAULT__BIND=1884 emqx", "1884"],
  ["ghcr.io/open-feature/flagd start --socket-path /run/flagd.sock", "8013?"],
  ["CLAMD_CONF_TCPSocket=3311 clamav/clamav", "3311"],
  ["apache/tika --host localhost", "lo9998"],
  ["API_BIND_IP=127.0.0.1 gotenberg/gotenberg", "lo3000"],
  ["LOCALSTACK_GATEWAY_LISTEN=:5000 localstack/localstack", "5000"],
  ["mcr.microsoft.com/azure-storage/azurite", "10000"],
  ["$ azurite-queue --queueHost 0.0.0.0", "10001"],
  ["FAKE_GCS_PORT=9000 fsouza/fake-gcs-server", "9000"],
  ["someone/gcloud-pubsub-emulator", "8681? 8085?"],
  ["gcr.io/cloud-spanner-emulator/emulator", "9010"],
  ["gcr.io/cloud-spanner-emulator/emulator ./gateway_main", "lo9010"],
  ["$ sglang serve --config /etc/sglang.yaml", "lo30000?"],
  ["$ text-generation-launcher --hostname 127.0.0.1 --port 80", "lo80"],
  ["$ tritonserver --allow-http=0", ""],
  ["'SE_OPTS=--config /etc/grid.toml' selenium/hub", "4444?"],
  ["$ go-httpbin -host 127.0.0.1 -port 8080", "lo8080"],
  ["PORT=? $ python -m http.server $PORT", "8000?"],
  ["UVICORN_UDS=/run/app.sock $ uvicorn app:app", ""],
  ["$ gunicorn app:app", "lo8000?"],
])("ports of %s: %s", (line, expected) => {
  const shown = ({ number, loopback, certain }) => `${loopback ? "lo" : ""}${number}${certain ? "" : "?"}`;
  expect(recognize(line).ports.map(shown).join(" ")).toBe(expected);
});

test.each([
  ["vllm/vllm-openai", "--grpc"],
  ["vllm/vllm-openai", "--ssl_certfile /tls/tls.crt"],
  ["$ tritonserver", "--exit-on-error=false"],
  ["$ tritonserver", "--http-restricted-api=health:key=value"],
  ["minio/minio server /data", "--config-dir /etc/minio"],
])("the health check of %s is not trusted with %s", (line, flags) => {
  expect(recognize(line).readiness).toBeDefined();
  expect(recognize(`${line} ${flags}`).readiness).toBeUndefined();
});

test("llama.cpp's health check is not trusted under a path prefix", () => {
  expect(recognize("$ llama-server --host 0.0.0.0").readiness).toBeDefined();
  expect(recognize("LLAMA_ARG_API_PREFIX=/llm $ llama-server --host 0.0.0.0").readiness).toBeUndefined();
});

test.each([
  ["bitnami/postgresql", "/opt/bitnami/postgresql/conf"],
  ["bitnami/mysql", "/opt/bitnami/mysql/conf"],
  ["bitnami/mongodb", "/opt/bitnami/mongodb/conf"],
  ["bitnami/redis", "/opt/bitnami/redis/mounted-etc"],
  ["redis/redis-stack-server", "/redis-stack.conf"],
  ["mcr.microsoft.com/mssql/server", "/var/opt/mssql/mssql.conf"],
  ["apache/kafka", "/mnt/shared/config"],
  ["nats", "/nats-server.conf"],
  ["nginx", "/docker-entrypoint.d"],
])("%s reads its config from %s", (line, path) => {
  expect(recognize(line).configPaths).toContain(path);
});
