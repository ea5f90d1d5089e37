// Helpers that a move could hurt. Each rule is tried on several programs, and beside a case that it must let pass.
import { describe, expect, test } from "vitest";
import { convert, validate } from "../../src/index.ts";
import { job, jobPod, native, pod, PRIVATE, PROXY, script, sharing, WORK } from "../support/workloads.js";
import { verdicts } from "./support.js";

const volumes = [
  { name: "shared", emptyDir: {} },
  { name: "disk", persistentVolumeClaim: { claimName: "disk" } },
  { name: "schema", configMap: { name: "schema" } },
];
const helper = (image, more) => ({ name: "x", image, ...more });
const mounting = (name, mountPath, more) => ({ volumeMounts: [{ name, mountPath, ...more }] });
const sh = (text) => ({ exec: { command: ["sh", "-c", text] } });
const http = (port, path, more) => ({ httpGet: { port, path, ...more } });

const MOVED = { verdict: "helper", move: "always" };
const ONLY_FINISHED = { verdict: "helper", move: "never", finish: "after-delay" };
const SPARED = { verdict: "suspect", move: "never", finish: "never" };

/** Checks the last container in a Job and in its Pod, and that an annotation moves it all the same. */
function expectLast(containers, expected, options) {
  const { name } = containers.at(-1);
  for (const make of [job, jobPod])
    expect(verdicts(make(containers, { volumes, ...options }))[name]).toMatchObject(expected);
  const annotations = { "native-sidecars/helpers": name };
  expect(verdicts(job(containers, { volumes, ...options, annotations }))[name]).toMatchObject(MOVED);
}

test("a shipper is spared for stored files, but not for the work's own or the node's", () => {
  const shipper = (...names) =>
    helper("fluent/fluent-bit:3", { volumeMounts: names.map((name) => ({ name, mountPath: `/${name}` })) });
  const withNode = { volumes: [...volumes, { name: "node", hostPath: { path: "/var/log" } }] };
  expectLast([WORK, shipper("disk")], SPARED);
  expectLast([sharing(WORK, "/logs"), shipper("shared", "disk")], MOVED);
  expectLast([WORK, shipper("node", "schema")], MOVED, withNode);
});

describe("a helper's own startup probe or hook", () => {
  const withFlags = (...flags) => ({ ...PROXY, args: [...flags, ...PROXY.args] });
  const VAULT = helper("hashicorp/vault:1.17", { args: ["server", "-dev"] });
  const [REDIS, POSTGRES, OLLAMA, MONGO] = ["redis:7", "postgres:17", "ollama/ollama", "mongo:7"].map((it) =>
    helper(it),
  );
  const wait = { exec: { command: ["/cloud-sql-proxy", "wait"] } };
  const gated = (container, action) => [
    { ...container, startupProbe: action },
    { ...container, lifecycle: { postStart: action } },
  ];

  test.each([
    [REDIS, sh("redis-cli get seeded | grep 1")],
    [REDIS, sh("test -f /data/dump.rdb")],
    [REDIS, sh("exit 1")],
    [REDIS, { tcpSocket: { port: 6379, host: "127.0.0.1" } }],
    [REDIS, { tcpSocket: { port: "undeclared" } }],
    [sharing(REDIS, "/var/run/app"), sh("until ls /var/run/app/go; do sleep 1; done")],
    [POSTGRES, sh("psql -c 'select 1 from orders'")],
    [POSTGRES, sh("pg_isready -h localhost -p 6432")],
    [OLLAMA, sh("ollama list | grep llama3")],
    [OLLAMA, sh("ollama show llama3")],
    [MONGO, sh("mongosh --eval 'rs.status()'")],
    [VAULT, http(8200, "/v1/sys/health")],
    [VAULT, sh("wget -q -O- http://localhost:8200/v1/secret/app")],
    [helper("mariadb:11"), sh("healthcheck.sh --connect --replication")],
    [helper("datadog/dogstatsd:7", { ports: [{ containerPort: 8125 }] }), { tcpSocket: { port: 8125 } }],
    [helper("rclone/rclone", { args: ["serve", "restic", "s3:b"] }), { tcpSocket: { port: 8080 } }],
    [PROXY, { tcpSocket: { port: 5432 } }],
    [PROXY, wait],
    [withFlags("--health-check"), http(9090, "/startup")],
    [withFlags("--http-address=0.0.0.0"), http(9090, "/startup")],
  ])("keeps %j in place: %j", (container, action) => {
    for (const one of gated(container, action)) expectLast([sharing(WORK), one], ONLY_FINISHED);
  });

  test.each([
    [REDIS, sh("until redis-cli ping | grep -q PONG; do sleep 1; done")],
    [REDIS, sh("sleep 5")],
    [{ ...REDIS, ports: [{ name: "redis", containerPort: 6379 }] }, { tcpSocket: { port: "redis" } }],
    [POSTGRES, sh("pg_isready -U postgres")],
    [OLLAMA, sh("ollama list")],
    [MONGO, sh(`mongosh --eval "db.adminCommand('ping')"`)],
    [helper("docker:27-dind"), sh("docker info")],
    [withFlags("--health-check"), wait],
    [withFlags("--health-check"), sh("curl -f http://localhost:9090/startup")],
    [withFlags("--health-check", "--http-address=0.0.0.0"), http(9090, "/readiness")],
  ])("lets %j move: %j", (container, action) => {
    for (const one of gated(container, action)) expectLast([WORK, one], MOVED);
  });
});

describe("a server", () => {
  const DIND = helper("docker:27-dind");
  const dump = helper("mysql:8", mounting("shared", "/docker-entrypoint-initdb.d"));
  const TUNNEL = { name: "tunnel", image: "ngrok/ngrok", args: ["http", "8000"] };
  const APP = { ...PRIVATE, name: "web", command: ["gunicorn", "shop.wsgi", "-b", "0.0.0.0:8000"] };
  const shell = (more) => ({ ...script("x", "sleep infinity"), ...more });

  test.each([
    ["is left containers", [script("start", "docker run -itd train; docker ps"), DIND]],
    ["is left them by an entrypoint", [{ name: "start", image: "docker:27-cli", args: ["run", "-d", "train"] }, DIND]],
    ["is left a save", [script("step", "redis-cli bgsave"), helper("redis:7")]],
    ["is left a request", [script("step", "curl 'localhost:8983/c?action=BACKUP&async=1'"), helper("solr:9")]],
    ["keeps its data", [WORK, helper("clickhouse/clickhouse-server", mounting("disk", "/var/lib/clickhouse"))]],
    ["restores a dump that nobody is seen to use", [WORK, dump]],
    ["is behind a tunnel", [WORK, TUNNEL, APP]],
    ["is the tunnel to one", [WORK, APP, TUNNEL]],
    ["is behind a reverse SSH tunnel", [WORK, script("ssh", "ssh -N -R 80:localhost:8000 host"), APP]],
    ["is a tunnel to a Service", [WORK, { ...TUNNEL, args: ["http", "http://shop.preview.svc"] }]],
    ["is a tunnel that is only announced", [{ ...WORK, name: "announce" }, TUNNEL]],
    ["is a shell with a disk", [WORK, shell(mounting("disk", "/data"))]],
    ["is a shell with credentials", [WORK, shell({ envFrom: [{ secretRef: { name: "db" } }] })]],
    ["is a shell that is only announced", [{ ...WORK, name: "notify" }, shell()]],
  ])("is neither moved nor finished if it %s", (_, containers) => expectLast(containers, SPARED));

  test.each([
    ["runs containers that the work goes on to use", [script("ci", "docker compose up -d; npm test"), DIND]],
    ["keeps a cache of images", [WORK, { ...DIND, ...mounting("disk", "/var/lib/docker") }]],
    ["keeps models", [WORK, helper("ollama/ollama", mounting("disk", "/root/.ollama"))]],
    ["only reads a disk", [WORK, helper("redis:7", mounting("disk", "/data", { readOnly: true }))]],
    ["loads a schema", [WORK, helper("mysql:8", mounting("schema", "/docker-entrypoint-initdb.d"))]],
    ["restores a dump for the work", [script("verify", "mysql -h 127.0.0.1 -e 'check table t'"), dump]],
    ["is a tunnel to the work", [WORK, TUNNEL]],
    ["is a database beside such a tunnel", [WORK, TUNNEL, helper("postgres:17")]],
  ])("is moved if it %s", (_, containers) => expectLast(containers, MOVED));

  test.each([
    helper("ollama/ollama", mounting("shared", "/root/.ollama")),
    helper("tensorflow/serving", mounting("shared", "/models")),
    helper("redis:7", mounting("shared", "/data")),
    sharing({ ...APP, workingDir: "/shared" }),
    sharing({ ...APP, command: [...APP.command, "--chdir", "/shared/src"] }),
  ])("is only finished if the work may bring what it loads: %j", (server) => {
    expectLast([sharing(WORK), server], ONLY_FINISHED);
    expectLast([sharing(WORK), server], MOVED, { initContainers: [sharing({ ...PRIVATE, name: "fetch" })] });
  });

  test("may be an agent with a port, in a bare Pod that only sets it up", () => {
    const opa = helper("openpolicyagent/opa", { args: ["run", "--server"], ports: [{ containerPort: 8181 }] });
    expect(verdicts(pod([{ ...WORK, name: "seed" }, opa])).x).toMatchObject(SPARED);
    expect(verdicts(pod([WORK, opa])).x).toMatchObject(MOVED);
  });
});

test.each([
  ["kubectl get pod $HOSTNAME -o json | jq .status.containerStatuses", ONLY_FINISHED],
  [`kubectl get pod -l a=b -o jsonpath='{..containerStatuses[?(@.name=="db")].ready}'`, ONLY_FINISHED],
  ["kubectl get pod $POD_NAME -o jsonpath={.spec.containers[1].image}", ONLY_FINISHED],
  ["kubectl get pods -A -o json | jq .items[].status.containerStatuses", MOVED],
  ["kubectl get pod $HOSTNAME -o json | jq .status.initContainerStatuses", MOVED],
])("work that runs %s leaves its helper %j", (text, expected) => expectLast([script("work", text), PROXY], expected));

describe("a container with restartPolicyRules", () => {
  const restartPolicyRules = [{ action: "Restart", exitCodes: { operator: "In", values: [42] } }];
  const ruled = (restartPolicy) => ({ ...PROXY, restartPolicy, restartPolicyRules });
  const annotations = { "native-sidecars/helpers": "db" };

  test.each([
    job([WORK, ruled("Never")], { annotations }),
    job([WORK, ruled("Always")]),
    job([WORK], { annotations, initContainers: [ruled("Never")] }),
  ])("never becomes a sidecar, and its finding says why: %#", (object) => {
    expect(convert(object).moved).toEqual([]);
    expect(validate(object).findings[0].remedy).toContain("Remove its restartPolicyRules");
  });
});

test("an init container that matches a config entry's command is a suspect, unless the real helper is beside it", () => {
  const agent = { ...PRIVATE, args: ["run"] };
  const config = { helpers: [{ image: "registry.example.com/team/extra", args: ["run"] }] };
  const verdictWith = (...initContainers) => verdicts(job([WORK], { initContainers }), { config }).extra.verdict;
  expect(verdictWith(agent)).toBe("suspect");
  expect(verdictWith(agent, native({ ...agent, name: "twin" }))).toBe("work");
});
