// Containers that never exit, and that are all the same not moved, or not touched at all.
import { describe, expect, test } from "vitest";
import { job, jobPod, pod, PRIVATE, PROXY, script, sharing, WORK } from "../support/workloads.js";
import { verdicts } from "./support.js";

const volumes = [{ name: "shared", emptyDir: {} }];
const REDIS = { name: "cache", image: "redis:7" };
const NGINX = { name: "web", image: "nginx:1.27" };
const OLLAMA = { name: "llm", image: "ollama/ollama" };
const FILEBEAT = { name: "beat", image: "docker.elastic.co/beats/filebeat:8.15.0", args: ["-e"] };
const env = (values) => ({ env: Object.entries(values).map(([name, value]) => ({ name, value })) });

const UNTOUCHED = { move: "never", finish: "never" };
const MOVED = { verdict: "helper", move: "always" };
const ONLY_FINISHED = { verdict: "helper", move: "never", finish: "after-delay" };

/** Checks the last container, in a Job and in that Job's Pod. */
function expectLast(containers, options, expected) {
  for (const make of [job, jobPod])
    expect(verdicts(make(containers, { volumes, ...options }))[containers.at(-1).name]).toMatchObject(expected);
}

describe("a server", () => {
  test.each([
    [
      "is the default container",
      [WORK, REDIS],
      { annotations: { "kubectl.kubernetes.io/default-container": "cache" } },
    ],
    [
      "is the default container, though it is a proxy",
      [WORK, PROXY],
      { annotations: { "kubectl.kubernetes.io/default-container": "db" } },
    ],
    ["is called the workload", [PRIVATE, { ...NGINX, name: "workload" }]],
    ["is the server of another Pod's client", [script("bench", "redis-benchmark -h $PEER"), REDIS]],
    ["serves logs from its web root", [sharing(WORK), sharing(NGINX, "/usr/share/nginx/html/logs")]],
    [
      "is told to serve a scratch folder",
      [sharing(WORK), sharing(script("http", "python3 -m http.server -d /tmp"), "/tmp")],
    ],
    [
      "is an object store on the work's files",
      [sharing(WORK), sharing({ name: "s3", image: "minio/minio", args: ["server", "/shared"] })],
    ],
    ["is only loaded by its own client", [script("load", "redis-cli --pipe < /dump"), REDIS]],
    ["is only supplied", [{ ...WORK, name: "fetch-weights" }, OLLAMA]],
    ["outlasts a restore by hours", [{ ...WORK, name: "restore" }, REDIS], { activeDeadlineSeconds: 7200 }],
    ["is a shipper that loads a database", [sharing(WORK), sharing({ ...FILEBEAT, name: "load-latest-to-db" })]],
    ["ships unpacked data", [sharing({ ...WORK, name: "unpack" }), sharing({ ...FILEBEAT, name: "filebeat" })]],
    ["has a main name", [PRIVATE, { ...NGINX, name: "app" }]],
    ["is called main, though it is a proxy", [PRIVATE, { ...PROXY, name: "main" }]],
    ["has a DNS name", [WORK, REDIS], { subdomain: "peers" }],
    ["has a host port", [WORK, { ...REDIS, ports: [{ containerPort: 6379, hostPort: 6379 }] }]],
    ["serves the work's files", [sharing(WORK), sharing(script("http", "python3 -m http.server -d /shared"))]],
    ["has only a set-up step beside it", [{ ...WORK, name: "warm-up" }, OLLAMA]],
    ["is only given its model", [{ ...OLLAMA, name: "second", command: ["ollama", "pull", "x"] }, OLLAMA]],
    ["is only registered", [script("step", "curl -d x http://portal/api/register"), OLLAMA]],
    ["outlasts a call by hours", [script("step", "curl http://portal/up"), OLLAMA], { activeDeadlineSeconds: 7200 }],
    ["is a shipper that is named for work", [sharing(WORK), sharing({ ...FILEBEAT, name: "load-events" })]],
    ["is a shipper that is only fed", [sharing({ ...WORK, name: "download" }), sharing(FILEBEAT)]],
  ])("may be the point if it %s", (_, containers, options) => {
    expectLast(containers, options, { verdict: "suspect", ...UNTOUCHED });
    const annotations = { ...options?.annotations, "native-sidecars/helpers": containers.at(-1).name };
    expectLast(containers, { ...options, annotations }, MOVED);
  });

  test.each([
    [
      "a proxy that a mesh made the default",
      [WORK, PROXY],
      {
        annotations: { "kubectl.kubernetes.io/default-container": "db" },
        initContainers: [{ name: "mesh", image: "istio/proxyv2", restartPolicy: "Always" }],
      },
    ],
    [
      "a loop that renews a ticket",
      [sharing(WORK), sharing(script("krb", "while true; do kinit -kt /k a; sleep 600; done"))],
    ],
    ["a web server that shares a scratch folder", [sharing(WORK), sharing(NGINX, "/tmp")]],
    [
      "a shipper of a download's logs",
      [sharing({ ...WORK, name: "download" }), sharing({ ...FILEBEAT, name: "filebeat" }, "/var/log/app")],
    ],
    [
      "a database with its image's own check",
      [
        WORK,
        { name: "sql", image: "mariadb:11", startupProbe: { exec: { command: ["healthcheck.sh", "--connect"] } } },
      ],
    ],
    ["a proxy beside a set-up step", [{ ...WORK, name: "init-schema" }, PROXY]],
    ["a proxy in a Pod with a DNS name", [WORK, PROXY], { subdomain: "peers" }],
    ["a proxy that is named after its Job", [WORK, { ...PROXY, name: "sql-proxy-job" }]],
    ["a database that is named after its Job", [WORK, { ...REDIS, name: "import-db" }]],
    ["a server with a set-up step and tests", [{ ...PRIVATE, name: "seed" }, WORK, REDIS]],
    ["a server beside long work", [WORK, OLLAMA], { activeDeadlineSeconds: 7200 }],
    ["a server beside its own client", [{ ...REDIS, name: "migrate", command: ["redis-cli", "create"] }, REDIS]],
    ["a web server that shares only a socket", [sharing(WORK), sharing(NGINX, "/var/run/app")]],
  ])("is a helper: %s", (_, containers, options) => expectLast(containers, options, MOVED));

  test("in a bare Pod is finished only if its author stops it", () => {
    const finish = (work, options) => verdicts(pod([work, REDIS], options)).cache.finish;
    expect(finish(WORK, { shareProcessNamespace: true })).toBe("never");
    expect(finish(script("work", "./run; redis-cli shutdown"))).toBe("after-timeout");
  });
});

describe("a helper's files", () => {
  const proxy = (more) => sharing({ ...PROXY, ...more });
  test.each([
    proxy({ args: ["--credentials-file", "/shared/key", "a:b:c"] }),
    proxy(env({ GOOGLE_APPLICATION_CREDENTIALS: "/shared/sa" })),
    sharing({ name: "lb", image: "haproxy:3" }, "/usr/local/etc/haproxy"),
    sharing(NGINX, "/etc/nginx/conf.d"),
    sharing(script("tunnel", "ssh -N -i /shared/id -L 5432:db:5432 host")),
    sharing({ name: "forward", image: "bitnami/kubectl", args: ["port-forward", "svc/a", "80"] }, "/.kube"),
    sharing({ name: "lb", image: "haproxy:3", args: ["-f", "lb.cfg"], workingDir: "/shared" }),
    sharing({ name: "otel", image: "otel/opentelemetry-collector", args: ["--config=file:/shared/otel.yaml"] }),
  ])("may come from the work, so it is only finished: %j", (helper) => {
    expectLast([sharing(WORK), helper], {}, { ...ONLY_FINISHED, stays: expect.stringContaining("would miss") });
    expectLast([sharing(WORK), helper], { initContainers: [sharing({ ...PRIVATE, name: "render" })] }, MOVED);
    expectLast([{ ...WORK, volumeMounts: [{ name: "shared", mountPath: "/in", readOnly: true }] }, helper], {}, MOVED);
  });

  test("may be data that the work restores", () => {
    expectLast(
      [sharing(script("work", "aws s3 cp s3://b/dump.rdb /shared/; ./run")), sharing(REDIS, "/data")],
      {},
      ONLY_FINISHED,
    );
  });

  test("do not come from a step that only changes their owner", () => {
    const initContainers = [sharing(script("own", "chown 1000 /shared"))];
    expectLast([sharing(WORK), sharing(NGINX, "/etc/nginx")], { initContainers }, ONLY_FINISHED);
  });

  test("are not named by a variable's value", () => {
    const { db } = verdicts(job([sharing(WORK), proxy(env({ KEY_FILE: "/shared/hunter2" }))], { volumes }));
    expect(db.stays).toContain("KEY_FILE");
    expect(db.stays).not.toContain("hunter2");
  });

  test.each([
    proxy({ args: ["--unix-socket=/shared", "a:b:c"] }),
    sharing({ name: "dind", image: "docker:27-dind", ...env({ DOCKER_TLS_CERTDIR: "/shared" }) }),
    sharing({ name: "logs", image: "fluent/fluent-bit:3.2", args: ["-i", "tail", "-p", "path=/shared/*.json"] }),
  ])("are no obstacle where it needs none to start: %j", (helper) => expectLast([sharing(WORK), helper], {}, MOVED));
});

describe("a helper with a startup probe", () => {
  const api = (more) => ({
    name: "api",
    image: PRIVATE.image,
    command: ["uvicorn", "app:app", "--host=0.0.0.0", "--port", "8000"],
    startupProbe: { httpGet: { port: 8000 } },
    ...more,
  });
  const dialling = api(env({ DATABASE_URL: "postgres://localhost:5432/app" }));

  test.each([
    ["a suspect", [WORK, { ...PRIVATE, name: "db-proxy" }, api()]],
    ["a private image with a plain name", [WORK, { ...PRIVATE, name: "store" }, api()]],
    ["a helper that a workaround stops", [script("work", "./run; redis-cli shutdown"), REDIS, api()]],
    [
      "a suspect that it may pool for",
      [
        WORK,
        { ...PRIVATE, name: "db-proxy" },
        { name: "pool", image: "edoburu/pgbouncer", startupProbe: { exec: { command: ["pg_isready"] } } },
      ],
    ],
    ["the work, which it dials", [WORK, dialling]],
    ["the work, if the kubelet cannot reach its port", [WORK, api({ command: ["uvicorn", "app:app"] })]],
  ])("stays beside %s", (_, containers) => expectLast(containers, {}, ONLY_FINISHED));

  test.each([
    ["what it dials moves too", [WORK, { name: "pg", image: "postgres:17" }, dialling]],
    ["it has only the work beside it", [WORK, api()]],
    [
      "it checks only itself",
      [
        WORK,
        { ...PRIVATE, name: "db-proxy" },
        {
          ...PROXY,
          args: ["--health-check", "--http-address=0.0.0.0", ...PROXY.args],
          startupProbe: { httpGet: { port: 9090 } },
        },
      ],
    ],
  ])("moves if %s", (_, containers) => expectLast(containers, {}, MOVED));
});

describe("work that may stop its helper", () => {
  const FUSE = {
    name: "fuse",
    image: PRIVATE.image,
    command: ["gcsfuse", "--foreground", "b", "/mnt/b"],
    volumeMounts: [{ name: "shared", mountPath: "/mnt", mountPropagation: "Bidirectional" }],
  };
  test.each([
    ["./run; umount /shared/b", FUSE],
    ['./run; curl -XPOST "${MOCK_URL}/__admin/shutdown"', { name: "mock", image: "wiremock/wiremock" }],
    ["./run; curl -XPOST http://$HOST:9091/quitquitquit", PROXY],
    ["./run; printf 'shutdown nosave\\r\\n' | socat - TCP:localhost:6379", REDIS],
    ["./run; python -c 'import redis; redis.Redis().shutdown()'", REDIS],
    ["./run; nginx -s quit", NGINX],
    ["./run; kubectl exec $HOSTNAME -c web -- nginx -s quit", NGINX],
    ["./run; http POST :8080/shutdown", NGINX],
    ["./run; curl localhost:8080/shutDown", NGINX],
    ["./run; curl localhost:24444/api/processes.interruptWorkers", { name: "logs", image: "fluent/fluentd" }],
    ["./run; curl 'localhost:4444/driver?cmd=shutDownSeleniumServer'", NGINX],
    [
      `./run; curl -d '{"action":"kill"}' localhost:4566/_localstack/health`,
      { name: "aws", image: "localstack/localstack" },
    ],
    [`./run; python -c "urlopen('http://localhost:24444/api/processes.killWorkers')"`, NGINX],
    ["./run; nodetool stopdaemon", { name: "store", image: "cassandra" }],
    ["./run; mc admin service stop local", { name: "s3", image: "minio/minio", args: ["server", "/data"] }],
    ["./run; dapr stop", { name: "runtime", image: "daprio/daprd", command: ["./daprd"] }],
    ["./run; sqlcmd -Q 'SHUTDOWN WITH NOWAIT'", { name: "sql", image: "mcr.microsoft.com/mssql/server" }],
    ["./run; echo SHUTDOWN > /dev/tcp/localhost/6379", REDIS],
    ["./run; echo 'signal SIGTERM' | nc localhost 7505", PROXY],
    ["./run; curl -XPOST http://$(hostname -i):8080/__admin/shutdown", { name: "mock", image: "wiremock/wiremock" }],
    ["./run; psql -p 6432 pgbouncer -c SHUTDOWN", { name: "pool", image: "edoburu/pgbouncer" }],
    ["./run; kubectl delete job $JOB_NAME", PROXY],
    ["./run; consul leave", { name: "agent", image: "hashicorp/consul", args: ["agent"] }],
    ["trap ./stop-proxy.sh EXIT; ./run", PROXY],
    ["./run; sh /scripts/shutdown.sh", PROXY],
  ])("keeps it from being moved or rejected: %s", (text, helper) =>
    expectLast([sharing(script("work", text)), helper], {}, { verdict: "stopped-helper", move: "never" }),
  );

  test.each([
    "echo 'graceful shutdown'; ./run",
    "aws ec2 stop-instances --instance-ids i-1",
    "./manage.py terminate --older-than 3d",
    "migrate -path /m down",
    "./run; curl -XPOST localhost:4191/shutdown",
    "./kill-idle-sessions.sh",
    "curl localhost:8080/skills",
    "./backfill --db postgres://localhost:5432/app --stop-at 2030",
    "curl -XPOST https://api.example.com/v1/$ID/stop",
  ])("is not seen in: %s", (text) => expectLast([script("work", text), PROXY], {}, MOVED));

  test.each([
    { tcpSocket: { port: 8080 } },
    { exec: { command: ["sh", "-c", "! grep -q done /shared/status"] } },
    { exec: { command: ["sh", "-c", "kill -0 $(cat /shared/pid)"] } },
    { exec: { command: ["curl", "-f", "localhost:8080/health"] } },
    { exec: { command: ["sh", "-c", "find /shared/beat -mmin -1 | grep -q ."] } },
  ])("is presumed where the helper's liveness probe depends on the work: %j", (livenessProbe) => {
    const work = sharing({ ...WORK, ports: [{ containerPort: 8080 }] });
    const helper = sharing({ ...PROXY, livenessProbe });
    expectLast([work, helper], {}, { verdict: "stopped-helper", finish: "after-timeout" });
  });
});

describe("where a workaround has not fired", () => {
  const wrapper = (server, pause = 1) =>
    sharing(script("x", `${server} & until [ -f /shared/done ]; do sleep 1; done; sleep ${pause}; kill $!`));
  test.each([
    ["after-timeout", wrapper("redis-server")],
    ["never", wrapper("./uploader")],
    ["never", wrapper("redis-server", 900)],
    ["never", script("x", "timeout 7200 redis-server")],
    ["after-timeout", PRIVATE, { annotations: { "pod.kubernetes.io/sidecars": "extra" } }],
    ["never", PRIVATE, { shareProcessNamespace: true }],
    ["never", sharing(script("x", "sleep infinity")), { shareProcessNamespace: true }],
  ])("it is finished %s: %j", (finish, helper, options) =>
    expectLast([sharing(WORK), helper], options, { move: "never", finish }),
  );
});

describe("a liveness probe that the work trips", () => {
  const probed = (more) =>
    sharing({ ...PRIVATE, livenessProbe: { exec: { command: ["test", "!", "-f", "/shared/f"] } }, ...more });
  const ports = [{ containerPort: 80 }];
  test.each([
    ["./run; touch /shared/f", "work", {}],
    ["./run; touch /shared/f", "work", { ports, name: "tests" }],
    ["./connect; touch /shared/f", "tunnel", { ports }],
    ["./run || touch /shared/f", "work", { ports }],
    ["trap 'touch /shared/f' ERR; ./run", "work", { ports }],
  ])("may be an abort flag: %s in %s, %j", (text, name, more) =>
    expectLast([sharing(script(name, text)), probed(more)], {}, UNTOUCHED),
  );

  test.each([
    ["link-lost", UNTOUCHED],
    ["shutdown", MOVED],
  ])("is told from an abort flag by the name %s", (file, expected) => {
    const livenessProbe = { exec: { command: ["test", "!", "-f", `/shared/${file}`] } };
    expectLast(
      [sharing(script("link", `./run; touch /shared/${file}`)), probed({ ports, livenessProbe })],
      {},
      expected,
    );
  });
});

test("a helper stays where Airflow may follow every init container before it stops its xcom sidecar", () => {
  const xcom = script("airflow-xcom-sidecar", "sleep infinity");
  const helper = (more, initContainers) =>
    verdicts(
      pod([{ ...WORK, name: "base" }, PROXY, ...more], { labels: { kubernetes_pod_operator: "True" }, initContainers }),
    ).db;
  expect(helper([xcom], [PRIVATE])).toMatchObject({ ...ONLY_FINISHED, stays: expect.stringContaining("Airflow") });
  expect(helper([xcom], [])).toMatchObject(MOVED);
  expect(helper([], [PRIVATE])).toMatchObject(MOVED);
});

test("an image that only a hidden setting could end is finished once it has outlasted the work", () => {
  const sync = {
    name: "sync",
    image: "registry.k8s.io/git-sync/git-sync:v4.2.3",
    envFrom: [{ secretRef: { name: "git" } }],
  };
  expectLast([WORK, sync], {}, { verdict: "suspect", move: "never", finish: "after-timeout" });
  expectLast([PROXY, sync], {}, UNTOUCHED);
});
