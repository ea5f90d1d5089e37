// The main job, with real containers.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, test } from "vitest";
import { cronJob, job, names, native, PROXY, sharing, sidecarsOf } from "../support/workloads.js";
import { until } from "./support/cluster.js";
import { busybox, endOf, IDLE, podOf, startSchedule, stateOf } from "./support/jobs.js";
import { startRival } from "./support/rival.js";
import { withWebhook } from "./support/suite.js";

const { cluster, namespace } = withWebhook();
let rival;
beforeAll(async () => {
  rival = await startRival(cluster);
});
afterAll(() => rival?.stop());

const work = busybox("work", "sleep 1; echo done");
const helper = busybox("helper", IDLE);
const volumes = [{ name: "shared", emptyDir: {} }];

/** A Job that is not retried, and does not wait long for a sidecar that ignores SIGTERM. */
function oneTry(containers, options, make = job) {
  const object = make(containers, { terminationGracePeriodSeconds: 2, ...options });
  (object.spec.jobTemplate?.spec ?? object.spec).backoffLimit = 0;
  return object;
}

async function run(mode, object) {
  const space = await namespace(mode);
  const { stderr } = await space.apply(object);
  if (object.kind === "CronJob") await space.kubectl(["create", "job", "task", "--from=cronjob/task"]);
  return { space, stderr, end: await endOf(space, "task"), pod: await podOf(space, "task") };
}

describe.concurrent("a schedule", () => {
  async function firstRun(space, object) {
    await startSchedule(space, object.metadata.name);
    return (await until("a scheduled run", async () => (await space.get("jobs")).items[0])).metadata.name;
  }

  test("makes Jobs that complete", async ({ expect }) => {
    const [space, object] = [await namespace("convert"), oneTry([work, helper], {}, cronJob)];
    await space.apply(object);
    expect(await endOf(space, await firstRun(space, object))).toBe("Complete");
  });

  test("keeps running when its namespace is labelled enforce", async ({ expect }) => {
    const [space, object] = [await namespace(), oneTry([work, helper], {}, cronJob)];
    await space.apply(object);
    await space.relabel("enforce");
    const pod = await podOf(space, await firstRun(space, object), (one) => stateOf(one, "work")?.terminated);
    expect(stateOf(pod, "work").terminated.exitCode).toBe(0);
    expect(names(pod.spec.containers)).toEqual(["work", "helper"]);
  });
});

describe.concurrent("a Job with a helper", () => {
  test("hangs without the label", async ({ expect }) => {
    const space = await namespace();
    await space.apply(oneTry([work, helper]));
    await podOf(space, "task", (pod) => stateOf(pod, "work")?.terminated);
    await sleep(8000);
    expect(stateOf(await podOf(space, "task"), "helper")).toHaveProperty("running");
    expect((await space.get("job", "task")).status).toMatchObject({ active: 1 });
  });

  test("completes with it, and the move is announced", async ({ expect }) => {
    const { space, stderr, end, pod } = await run("convert", oneTry([work, helper]));
    expect(end).toBe("Complete");
    expect(stderr).toMatch(/^Warning: native-sidecars: moved "helper" to initContainers.*\n$/);
    expect(sidecarsOf(await space.get("job", "task"))).toEqual(["helper"]);
    expect(pod.metadata.annotations["native-sidecars/converted"]).toBe("helper");
  });

  test("completes under convert-pods, and is stored as written", async ({ expect }) => {
    const { space, end, pod } = await run("convert-pods", oneTry([work, helper]));
    expect([end, sidecarsOf(pod), sidecarsOf(await space.get("job", "task"))]).toEqual(["Complete", ["helper"], []]);
  });

  test("fails if its work does", async ({ expect }) => {
    const { end, pod } = await run("convert", oneTry([busybox("work", "exit 1"), helper]));
    expect([end, sidecarsOf(pod), stateOf(pod, "work").terminated.exitCode]).toEqual(["Failed", ["helper"], 1]);
  });

  test.for([
    [143, IDLE],
    [137, "sleep 2147483647"],
  ])("is not failed by a sidecar's %i", async ([code, text], { expect }) => {
    const { space, end } = await run("convert", oneTry([work, busybox("helper", text)]));
    const pod = await podOf(space, "task", (one) => stateOf(one, "helper").terminated);
    expect([end, stateOf(pod, "helper").terminated.exitCode]).toEqual(["Complete", code]);
  });

  test.for([[[]], [["--dry-run=server"]]])("that lost its policy is rejected %j", async ([flags], { expect }) => {
    const space = await namespace("convert");
    const { code, stderr } = await space.attempt(
      ["apply", ...flags, "-f", "-"],
      job([work], { initContainers: [PROXY] }),
    );
    expect(code).toBe(1);
    expect(stderr).toMatch(/init container "db" lacks restartPolicy: Always.*Cloud SQL.*\n +Add restartPolicy: Always/);
    expect((await space.get("jobs")).items).toEqual([]);
  });

  test("that loses its policy in an update is rejected, even with a private image", async ({ expect }) => {
    const [space, tunnel] = [await namespace("enforce"), { name: "tunnel", image: "registry.example.com/tunnel:1" }];
    await space.apply(cronJob([work], { initContainers: [native(tunnel)] }));
    const { stderr } = await space.attempt(["apply", "-f", "-"], cronJob([work], { initContainers: [tunnel] }));
    expect(stderr).toMatch(/denied the request[^]*was a sidecar in the previous version/);
  });

  test("whose policy is under containers is repaired", async ({ expect }) => {
    const { end, pod } = await run("convert", oneTry([work, native(busybox("helper", "sleep 999"))]));
    expect([end, sidecarsOf(pod)]).toEqual(["Complete", ["helper"]]);
  });
});

describe.concurrent("a safe move", () => {
  const livenessProbe = {
    exec: { command: ["sh", "-c", "[ ! -e /signal/finished ]"] },
    periodSeconds: 1,
    failureThreshold: 1,
  };
  const killSwitch = () =>
    oneTry(
      [
        sharing(busybox("web", "httpd -f -p 8080", { livenessProbe }), "/signal"),
        sharing(busybox("work", "sleep 1; touch /shared/finished")),
      ],
      { volumes },
      cronJob,
    );

  test("is needed by a kill-switch CronJob, which fails without it", async ({ expect }) => {
    expect((await run(undefined, killSwitch())).end).toBe("Failed");
  });

  test("drops the kill switch, and the CronJob completes", async ({ expect }) => {
    const { end, pod } = await run("convert", killSwitch());
    expect([end, sidecarsOf(pod), pod.spec.initContainers[0].livenessProbe]).toEqual(["Complete", ["web"], undefined]);
  });

  const dump = sharing(busybox("dump", "echo rows > /shared/db.sql; touch /shared/ready"));
  const upload = "until [ -f /shared/ready ]; do sleep 1; done; sleep 5; cp /shared/db.sql /tmp/; echo uploaded";

  test("leaves an uploader to finish its upload", async ({ expect }) => {
    const { space, end, pod } = await run(
      "convert",
      oneTry([dump, sharing(busybox("sidecar", upload)), helper], { volumes }),
    );
    expect([end, sidecarsOf(pod)]).toEqual(["Complete", ["helper"]]);
    expect((await space.kubectl(["logs", pod.metadata.name, "-c", "sidecar"])).stdout).toBe("uploaded\n");
  });

  test("rejects an uploader that then idles, and does not move it", async ({ expect }) => {
    const space = await namespace("convert");
    const object = oneTry([dump, sharing(busybox("upload", `${upload}; sleep infinity`))], { volumes });
    expect((await space.attempt(["apply", "-f", "-"], object)).stderr).toMatch(
      /denied[^]*"upload" never exits.*It is not moved/,
    );
  });

  test.skipIf(!cluster.folder)("lets a proxy's own startup probe hold the work back", async ({ expect }) => {
    await cluster.standIn(PROXY.image, "sleep 5; echo up > /tmp/startup; exec httpd -f -p 9090 -h /tmp");
    const startupProbe = { httpGet: { path: "/startup", port: 9090 }, periodSeconds: 1, failureThreshold: 60 };
    const args = ["--health-check", "--http-address=0.0.0.0", ...PROXY.args];
    const containers = [busybox("work", "wget -qO- 127.0.0.1:9090/startup"), { ...PROXY, args, startupProbe }];
    const [converted, asWritten] = await Promise.all([run("convert", oneTry(containers)), namespace()]);
    expect(converted.end).toBe("Complete");
    await asWritten.apply(oneTry(containers));
    const pod = await podOf(asWritten, "task", (one) => stateOf(one, "work")?.terminated);
    expect(stateOf(pod, "work").terminated.exitCode).toBe(1);
  });
});

test("a Pod that just fits its quota and its LimitRange still fits when it is converted", async ({ expect }) => {
  const space = await namespace("convert");
  const named = (kind, spec) => ({ apiVersion: "v1", kind, metadata: { name: "cpu" }, spec });
  const limits = [
    { type: "Container", default: { cpu: "100m" } },
    { type: "Pod", max: { cpu: "300m" } },
  ];
  await space.apply(named("LimitRange", { limits }));
  await space.apply(named("ResourceQuota", { hard: { "requests.cpu": "300m" } }));
  const used = async () => JSON.parse((await space.kubectl(["get", "quota/cpu", "-o=json"])).stdout).status.used;
  await until("the quota to be counted", used);

  const asking = (cpu, container) => ({ ...container, resources: { limits: { cpu } } });
  const initContainers = [asking("300m", busybox("setup", "true"))];
  // No node matches, so the Pod keeps its share of the quota.
  await space.apply(oneTry([asking("200m", work), helper], { initContainers, nodeSelector: { absent: "true" } }));
  const pod = await podOf(space, "task");
  expect(pod.spec.initContainers[1]).toMatchObject({ name: "helper", resources: { requests: { cpu: "100m" } } });
  expect(await used()).toEqual({ "requests.cpu": "300m" });
});

const injected = (turn, installed, containers, annotations) =>
  oneTry(containers, {
    labels: { rival: turn },
    annotations: { ...annotations, "rival/installed": JSON.stringify(installed) },
  });

const VAULT = { "vault.hashicorp.com/agent-inject": "true" };

describe.concurrent.each(["before", "after"])("with another webhook called %s ours", (turn) => {
  test("a proxy that has no native switch is moved", async ({ expect }) => {
    const { end, pod } = await run("convert", injected(turn, { istio: { old: true } }, [work, helper]));
    expect([end, sidecarsOf(pod)]).toEqual(["Complete", ["istio-proxy", "helper"]]);
  });

  test("our sidecars start after its init container", async ({ expect }) => {
    const startupProbe = { exec: { command: ["test", "-f", "/vault-secrets/token"] }, periodSeconds: 1 };
    const { end, pod } = await run(
      "convert",
      injected(turn, { vault: {} }, [work, { ...helper, startupProbe }], VAULT),
    );
    expect([end, names(pod.spec.initContainers)]).toEqual(["Complete", ["vault-agent-init", "vault-agent", "helper"]]);
  });

  test("a policy that it strips is restored, also on the proxy that our switch made native", async ({ expect }) => {
    const { end, pod } = await run("convert", injected(turn, { istio: {}, oldLibrary: {} }, [work, helper]));
    expect([end, sidecarsOf(pod)]).toEqual(["Complete", ["istio-proxy", "helper"]]);
    expect(pod.metadata.annotations["native-sidecars/converted"]).toBe("helper");
  });
});

describe.concurrent("an injector that runs between our two passes", () => {
  test("deadlocks no converted helper behind a proxy that stays regular", async ({ expect }) => {
    const probed = {
      ...helper,
      startupProbe: { httpGet: { path: "/", port: 8080 }, periodSeconds: 1, failureThreshold: 60 },
    };
    const space = await namespace("convert");
    await space.apply(
      injected("before", { istio: {} }, [work, probed], {
        "sidecar.istio.io/nativeSidecar": "false",
        "native-sidecars/helpers": "helper",
      }),
    );
    expect(sidecarsOf(await space.get("job", "task"))).toEqual(["helper"]);
    const pod = await podOf(space, "task", (one) => stateOf(one, "work")?.terminated);
    expect([sidecarsOf(pod), stateOf(pod, "work").terminated.exitCode]).toEqual([[], 0]);
  });

  test("gives its secrets to no helper that was denied them", async ({ expect }) => {
    const annotations = { ...VAULT, "vault.hashicorp.com/agent-inject-containers": "work" };
    const reader = busybox("work", "cat /vault-secrets/token");
    const { end, pod } = await run("convert", injected("before", { vault: {} }, [reader, helper], annotations));
    expect([end, sidecarsOf(pod)]).toEqual(["Complete", ["vault-agent", "helper"]]);
    expect(names(pod.spec.initContainers.at(-1).volumeMounts)).not.toContain("vault-secrets");
  });
});
