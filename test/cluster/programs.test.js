// A converted Job has to run, too: with real servers, in the right order, and to its last log line.
import { beforeAll, describe, inject, test } from "vitest";
import { job, names, sharing, sidecarsOf } from "../support/workloads.js";
import { until } from "./support/cluster.js";
import { busybox, endOf, podOf, stateOf } from "./support/jobs.js";
import { IMAGES, loadPrograms } from "./support/programs.js";
import { withWebhook } from "./support/suite.js";

const { cluster, namespace } = withWebhook({ args: ["--cluster"] });

const volumes = [{ name: "shared", emptyDir: {} }];
const postgres = (delay) => ({
  name: "db",
  image: IMAGES.postgres,
  env: [
    { name: "POSTGRES_HOST_AUTH_METHOD", value: "trust" },
    { name: "START_DELAY", value: String(delay) },
  ],
});
const migration = {
  name: "migrate",
  image: IMAGES.postgres,
  command: ["psql", "-h", "localhost", "-U", "postgres", "-c", "create table orders (id int)"],
};

async function run(mode, containers, options, jobSpec) {
  const space = await namespace(mode);
  const object = job(containers, { terminationGracePeriodSeconds: 2, ...options });
  await space.apply({ ...object, spec: { ...object.spec, backoffLimit: 0, ...jobSpec } });
  const [end, pod] = [await endOf(space, "task"), await podOf(space, "task")];
  const logOf = async (container) => (await space.kubectl(["logs", pod.metadata.name, "-c", container])).stdout;
  return { space, end, pod, logOf };
}

describe.skipIf(!inject("clusterFolder")).concurrent("with real programs", () => {
  beforeAll(() => loadPrograms(cluster));

  test("a migration beside PostgreSQL fails without wait-for", async ({ expect }) => {
    const { end, logOf } = await run("convert", [migration, postgres(60)]);
    expect([end, await logOf("migrate")]).toEqual(["Failed", expect.stringContaining("Connection refused")]);
  });

  test.for(["convert", "convert-pods"])("and with it passes 5 times of 5 under %s", async (mode, { expect }) => {
    const annotations = { "native-sidecars/wait-for": "db" };
    const five = { completions: 5, parallelism: 3 };
    const { space, end, logOf } = await run(mode, [migration, postgres(2)], { annotations }, five);
    const { succeeded, failed } = (await space.get("job", "task")).status;
    expect([end, succeeded, failed, await logOf("migrate")]).toEqual(["Complete", 5, undefined, "CREATE TABLE\n"]);
  });

  test.for(["convert", "convert-pods"])("an init container reaches Redis under %s", async (mode, { expect }) => {
    const ping = { name: "wait-for-cache", image: IMAGES.redis, command: ["sh", "-c"] };
    const initContainers = [
      busybox("first", "true"),
      { ...ping, args: ["until redis-cli -h localhost -p 6379 ping; do sleep 1; done"] },
    ];
    const cache = { name: "cache", image: IMAGES.redis };
    const { end, pod, logOf } = await run(mode, [busybox("work", "echo done"), cache], { initContainers });
    expect([end, names(pod.spec.initContainers)]).toEqual(["Complete", ["first", "cache", "wait-for-cache"]]);
    expect(await logOf("wait-for-cache")).toContain("PONG");
  });

  describe("a probe that cannot pass before the work", () => {
    const annotations = { "native-sidecars/wait-for": "*" };
    const tests = {
      name: "tests",
      image: IMAGES.redis,
      command: ["sh", "-c", "until redis-cli set seeded yes; do sleep 1; done"],
    };
    const isSeeded = { exec: { command: ["sh", "-c", "redis-cli get seeded | grep yes"] } };
    const onLoopback = {
      name: "cache",
      image: IMAGES.redis,
      command: ["redis-server", "--bind", "127.0.0.1"],
      ports: [{ containerPort: 6379 }],
    };
    const patient = { periodSeconds: 1, failureThreshold: 600 };
    const GATES = [
      ["asks for the work's data", { name: "cache", image: IMAGES.redis, startupProbe: { ...isSeeded, ...patient } }],
      ["asks a port on loopback", { ...onLoopback, startupProbe: { tcpSocket: { port: 6379 }, ...patient } }],
    ];

    test.for([
      ["a readiness probe", { name: "cache", image: IMAGES.redis, readinessProbe: isSeeded }],
      ["a declared port on loopback", onLoopback],
    ])("is not made from %s", async ([, cache], { expect }) => {
      const { end, pod } = await run("convert", [tests, cache], { annotations });
      expect([end, sidecarsOf(pod)]).toEqual(["Complete", ["cache"]]);
    });

    test.for(GATES)("keeps its helper from being moved if it %s", async ([, cache], { expect }) => {
      const object = job([tests, cache], { terminationGracePeriodSeconds: 2 });
      const converting = await namespace("convert-pods");
      await expect(converting.apply(object)).rejects.toThrow("It is not moved, because its startup probe");
      // As it is written, the work runs.
      const space = await namespace("warn");
      await space.apply(object);
      const pod = await podOf(space, "task", (one) => stateOf(one, "tests")?.terminated);
      expect([stateOf(pod, "tests").terminated.exitCode, sidecarsOf(pod)]).toEqual([0, []]);
    });

    test.for(GATES)(
      "holds the work back once a person has the helper moved, if it %s",
      async ([, cache], { expect }) => {
        const space = await namespace("convert");
        const options = { annotations: { "native-sidecars/helpers": "cache" }, terminationGracePeriodSeconds: 2 };
        await space.apply(job([tests, cache], options));
        await until("five failed probes", async () =>
          (await space.get("events")).items.some(({ reason, count }) => reason === "Unhealthy" && count >= 5),
        );
        expect(stateOf(await podOf(space, "task"), "tests").waiting.reason).toBe("PodInitializing");
        await space.kubectl(["delete", "job", "task", "--wait=false"]);
      },
    );
  });

  test("a shipper delivers its last line", async ({ expect }) => {
    const work = sharing(busybox("work", "sleep 2; for n in $(seq 15); do echo line $n >>/shared/work.log; done"));
    const shipper = sharing({ name: "logs", image: IMAGES.rsyslog });
    const { end, pod, logOf } = await run("convert", [work, shipper], { volumes, terminationGracePeriodSeconds: 30 });
    expect([end, sidecarsOf(pod)]).toEqual(["Complete", ["logs"]]);
    expect((await logOf("logs")).match(/line \d+/g)).toEqual(Array.from({ length: 15 }, (_, n) => `line ${n + 1}`));
  });

  test("an API starts behind its database", async ({ expect }) => {
    const api = {
      name: "api",
      image: IMAGES.api,
      command: ["uvicorn", "app:app", "--host", "0.0.0.0", "--port", "8000"],
      env: [{ name: "DATABASE_URL", value: "postgres://localhost:5432/app" }],
      startupProbe: { httpGet: { path: "/health", port: 8000 }, periodSeconds: 1, failureThreshold: 120 },
    };
    const tests = busybox("tests", "wget -q -O /dev/null http://localhost:8000/health");
    const { end, pod } = await run("convert", [tests, api, postgres(0)]);
    expect([end, sidecarsOf(pod)]).toEqual(["Complete", ["db", "api"]]);
  });

  test("two workers with an abort flag both finish", async ({ expect }) => {
    const extract = sharing(busybox("extract", "date; rc=$?; [ $rc -ne 0 ] && touch /shared/abort; exit $rc"));
    const livenessProbe = { exec: { command: ["sh", "-c", "test ! -f /shared/abort"] } };
    await cluster.standIn("registry.example.com/team/load:1", "sleep 6; echo loaded");
    const load = sharing({ name: "load", image: "registry.example.com/team/load:1", livenessProbe });
    const { end, pod, logOf } = await run("convert", [extract, load], { volumes });
    expect([end, sidecarsOf(pod), stateOf(pod, "load").terminated.exitCode]).toEqual(["Complete", [], 0]);
    expect(await logOf("load")).toBe("loaded\n");
  });
});
