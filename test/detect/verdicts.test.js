import { describe, expect, test } from "vitest";
import { catalogEntries } from "../../src/catalog/entries.ts";
import { INJECTORS } from "../../src/detect/injectors/injectors.ts";
import { QUIT_PORTS, QUITTERS } from "../../src/detect/workarounds/killers.ts";
import { verdicts } from "./support.js";
import {
  job,
  jobPod,
  native,
  owner,
  pod,
  PRIVATE,
  PROXY,
  script,
  sharing,
  WORK,
  workloadOf,
} from "../support/workloads.js";

const NGINX = { name: "web", image: "nginx:1.27" };
const SHIPPER = { name: "logs", image: "fluent/fluent-bit:3.2" };
const volumes = [{ name: "shared", emptyDir: {} }];

/** The verdict on a container that stands beside the work. */
const beside = (container, work = WORK, options = {}) =>
  verdicts(job([work, container], { volumes, ...options }))[container.name];

describe("a container beside work", () => {
  test.each([
    ["helper", PROXY],
    ["helper", { ...PRIVATE, command: ["/cloud_sql_proxy", "-instances=a:b:c=tcp:5432"] }],
    ["helper", { ...PRIVATE, command: ["tini", "--", "iperf3", "-s"] }],
    ["helper", { name: "x", image: "busybox", args: ["sleep", "infinity"] }],
    ["helper", { name: "x", image: "timberio/vector:0.43.1-alpine", command: ["vector"] }],
    ["helper", { name: "x", image: "registry.k8s.io/pause:3.10" }],
    ["suspect", { ...PRIVATE, name: "log-sidecar" }],
    ["suspect", { ...PRIVATE, ports: [{ containerPort: 80 }] }],
    ["suspect", { ...PRIVATE, args: ["tail", "-F", "jobs"] }],
    ["suspect", { name: "x", image: "hashicorp/vault", args: ["agent", "-config=/etc/agent.hcl"] }],
    ["suspect", script("x", "./setup && exec redis-server")],
    ["suspect", script("main", "sleep infinity")],
    ["suspect", { name: "x", image: "someone/git-sync:1" }],
    ["work", { ...PRIVATE, name: "redis-backup" }],
    ["work", { name: "x", image: "registry.example.com/postgres-backup:1" }],
    ["work", { name: "postgres", image: "postgres:17", command: ["/scripts/run.sh"] }],
    ["work", { name: "x", image: "postgres:17", args: ["sh", "-c", "psql -f /a.sql"] }],
    ["work", script("x", "./run || sleep infinity")],
    ["work", script("proxy", "sleep 5")],
    ["work", { ...script("x", "$(STEP)"), env: [{ name: "STEP", value: "sleep infinity" }] }],
    ["work", { ...PROXY, restartPolicy: "Never" }],
    ["work", { ...PROXY, restartPolicyRules: [{ action: "Restart" }] }],
    ["work", { name: "x", image: "postgres:17", command: "pg_dump" }],
  ])("is a %s: %j", (verdict, container) => {
    expect(beside(container)).toMatchObject({ verdict, stays: undefined });
  });
});

describe("a helper stays where it is", () => {
  const probe = (action) => ({ startupProbe: action });
  test.each([
    [/may do real work/, script("x", "while :; do ./consume; done")],
    [/may do real work/, script("x", "while :; do date > /tmp/beat; sleep 1; done")],
    [/may do real work/, script("x", "trap './flush' TERM; sleep infinity & wait")],
    [/may do real work/, script("x", "tail -F /log | nc collector 514; sleep infinity")],
    [/entrypoint/, { ...PRIVATE, args: ["sleep", "infinity"] }],
    [/may come after the work/, sharing(script("x", "until [ -f /shared/done ]; do sleep 1; done; exec redis-server"))],
    [/results can be fetched/, sharing(script("x", "tail -f /dev/null"))],
    [/tail -f would fail/, sharing(script("x", "tail -f /shared/out.log"))],
    [/would match no file/, sharing(script("x", "tail -F /shared/*.log"))],
    [/startup probe/, { ...NGINX, ...probe({ httpGet: { port: 80 } }) }],
    [/startup probe/, { ...PROXY, ...probe({ tcpSocket: { port: 8000 } }) }],
    [/startup probe/, sharing({ ...PROXY, ...probe({ exec: { command: ["test", "-f", "/shared/go"] } }) })],
    [/postStart/, { ...PROXY, lifecycle: { postStart: { exec: { command: ["/register.sh"] } } } }],
    [
      /postStart/,
      script("x", "sleep infinity", { lifecycle: { postStart: { exec: { command: ["sh", "-c", "./upload &"] } } } }),
    ],
    [/startup probe/, sharing({ ...PROXY, ...probe({ exec: { command: ["grep", "-q", "ok", "/shared/go"] } }) })],
    [
      /may come after the work/,
      sharing(script("x", "until grep -q END /shared/a; do sleep 1; done; tail -F /shared/b")),
    ],
    [/would miss/, sharing({ ...PROXY, args: ["--credentials-file=/shared/key.json", "a:b:c"] })],
  ])("because %s: %j", (reason, container) => {
    const work = sharing(
      script("work", "./login > /out/key.json; ./run", { ports: [{ containerPort: 8000 }] }),
      "/out",
    );
    expect(beside(container, work)).toMatchObject({
      verdict: "helper",
      stays: expect.stringMatching(reason),
    });
    const annotations = { "native-sidecars/helpers": container.name };
    expect(beside(container, work, { annotations })).toMatchObject({ verdict: "helper", stays: undefined });
  });

  test.each([
    sharing(script("x", "touch /shared/out.log; tail -f /shared/out.log")),
    sharing(script("x", "tail -f /shared/prepared.log")),
    { ...NGINX, ...probe({ tcpSocket: { port: 80 } }) },
    { ...script("x", "sleep infinity"), volumeMounts: [{ name: "token", mountPath: "/token" }] },
  ])("but not %j", (container) => {
    const work = {
      ...WORK,
      volumeMounts: [
        { name: "shared", mountPath: "/out" },
        { name: "token", mountPath: "/token" },
      ],
    };
    const options = {
      initContainers: [sharing(script("setup", "touch /logs/prepared.log"), "/logs")],
      volumes: [...volumes, { name: "token", projected: {} }],
    };
    expect(beside(container, work, options)).toMatchObject({ verdict: "helper", stays: undefined });
  });

  test("if it needs a secret agent that stays", () => {
    const agent = sharing({ name: "agent", image: "hashicorp/vault", args: ["agent", "-config=/etc/agent.hcl"] });
    const found = verdicts(job([WORK, agent, sharing(PROXY), SHIPPER], { volumes }));
    expect([found.db.stays, found.logs.stays]).toEqual([expect.stringContaining('"agent"'), undefined]);
  });
});

describe("a workaround", () => {
  const env = (name, value) => ({ env: [{ name, value }] });
  test.each([
    ["a quit call", script("work", "./run; wget --post-data= http://127.0.0.1:9091/quitquitquit"), PROXY],
    ["a quit call in Python", script("work", 'python - <<EOF\npost("http://localhost:9091/quitquitquit")\nEOF'), PROXY],
    ["a quit URL in a variable", { ...WORK, ...env("DONE_URL", "http://localhost:9091/quitquitquit") }, PROXY],
    ["a quit endpoint", WORK, { ...PROXY, args: ["--quitquitquit", "a:b:c"] }],
    ["a shutdown command", script("work", "./run; redis-cli shutdown"), { name: "cache", image: "redis:7" }],
    ["scuttle", { ...WORK, ...env("GENERIC_QUIT_ENDPOINTS", "x") }, PROXY],
    ["a shutdown statement", script("work", "mysql -e SHUTDOWN"), { name: "sql", image: "mysql:8" }],
    ["kubectl exec", script("work", "./run; kubectl exec $HOSTNAME -c db -- kill 1"), PROXY],
    ["the host's processes", script("work", "./run; pkill cloud-sql-proxy"), PROXY, { hostPID: true }],
    ["kubexit", WORK, { ...PROXY, ...env("KUBEXIT_DEATH_DEPS", "work") }],
    ["OpenKruise", WORK, { ...PRIVATE, ...env("KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT", "true") }],
    ["timeout", WORK, script("cache", "timeout 600 redis-server")],
    ["a finite sleep", WORK, script("cache", "redis-server & sleep 600")],
    [
      "a marker",
      sharing(WORK),
      sharing(script("x", "D=/shared; ./proxy & until [ -e $D/done ]; do sleep 1; done; kill $!")),
    ],
    [
      "a hook",
      sharing(WORK),
      sharing({
        ...NGINX,
        lifecycle: {
          postStart: { exec: { command: ["sh", "-c", "(until [ -e /shared/done ]; do sleep 1; done; kill 1) &"] } },
        },
      }),
    ],
    ["a shared process namespace", WORK, SHIPPER, { shareProcessNamespace: true }],
    ["pkill", script("work", "./run; kill $(pidof extra)"), PRIVATE, { shareProcessNamespace: true }],
    ["a killer's list", WORK, PRIVATE, { annotations: { "riskified.com/sidecars": "other, extra" } }],
    ["a killer's main container", WORK, PRIVATE, { annotations: { "riskified.com/main_sidecars": "work" } }],
    ["NAIS", WORK, PROXY, { labels: { "nais.io/naisjob": "true" } }],
  ])("stops a helper: %s", (_, work, helper, options) => {
    expect(verdicts(job([work, helper], { volumes, ...options }))).toMatchObject({
      work: { verdict: "work" },
      [helper.name]: { verdict: "stopped-helper" },
    });
  });

  test.each([
    ["is a comment", script("work", "# curl localhost:9091/quitquitquit\n./run")],
    ["is for Istio", script("work", "./run; curl -XPOST localhost:15020/quitquitquit")],
    ["cannot see the process", script("work", "./run; pkill cloud-sql-proxy")],
    ["is the operator's variable", { ...WORK, ...env("CSQL_PROXY_QUIT_URLS", "http://localhost:9091/quitquitquit") }],
  ])("does not stop a helper if it %s", (_, work) => expect(beside(PROXY, work).verdict).toBe("helper"));
});

describe("a liveness probe", () => {
  const probed = (...command) =>
    sharing({ ...PRIVATE, ports: [{ containerPort: 80 }], livenessProbe: { exec: { command } } }, "/signal");
  const writes = sharing(script("work", "trap 'touch /shared/done' EXIT; ./run"));
  const removes = sharing(script("work", "./run; rm -f /shared/alive"));

  test.each([
    [writes, probed("test", "!", "-f", "/signal/done")],
    [writes, probed("bash", "-c", "if [[ -f /signal/done ]]; then exit 1; fi")],
    [writes, probed("sh", "-c", "! ls /signal/done")],
    [removes, probed("cat", "/signal/alive")],
  ])("is a kill switch: %# ", (work, helper) => {
    expect(beside(helper, work)).toMatchObject({ verdict: "helper", killSwitch: { kind: "kill-switch" } });
  });

  test.each([
    [
      "is tripped before the work",
      sharing(script("work", "rm -f /shared/alive; ./download")),
      probed("cat", "/signal/alive"),
    ],
    [
      "is tripped by a failure",
      sharing(script("work", "./fetch || touch /shared/done")),
      probed("test", "!", "-f", "/signal/done"),
    ],
    [
      "is on a client",
      writes,
      { ...probed("test", "!", "-f", "/signal/done"), command: ["rclone", "copy", "/a", "b:"] },
    ],
    ["passes once the file is there", writes, probed("cat", "/signal/done")],
    ["looks at another file", writes, probed("test", "!", "-f", "/signal/other")],
    [
      "looks at another part of the volume",
      writes,
      {
        ...probed("test", "!", "-f", "/signal/done"),
        volumeMounts: [{ name: "shared", mountPath: "/signal", subPath: "own" }],
      },
    ],
    [
      "is tripped by a watchdog",
      sharing(script("work", "while :; do ./check || touch /shared/done; done")),
      probed("test", "!", "-f", "/signal/done"),
    ],
  ])("is none if it %s", (_, work, container) => expect(beside(container, work).verdict).not.toBe("helper"));
});

describe("some container is the work", () => {
  test("a lone suspect beside a proxy", () => {
    const found = verdicts(job([{ ...WORK, name: "exporter" }, PROXY]));
    expect([found.exporter.verdict, found.db.verdict]).toEqual(["work", "helper"]);
  });

  test.each(["timeout 60 tail -F /log", "./load & until [ -f /shared/go ]; do sleep 1; done; wait"])(
    "%s, beside a proxy",
    (text) => {
      const found = verdicts(job([sharing(script("reader", text)), sharing(PROXY)], { volumes }));
      expect([found.reader.verdict, found.db.verdict]).toEqual(["work", "helper"]);
    },
  );

  test("the lesser of two suspects", () => {
    const found = verdicts(
      job([
        { ...WORK, ports: [{ containerPort: 80 }] },
        { ...PRIVATE, name: "auth-proxy" },
      ]),
    );
    expect([found.work.verdict, found["auth-proxy"].verdict]).toEqual(["work", "suspect"]);
  });

  test("perhaps a server, if all else sounds like a sidecar", () => {
    expect(verdicts(job([NGINX, { ...PRIVATE, name: "log-sidecar" }])).web.verdict).toBe("suspect");
  });
});

describe("who made a Pod", () => {
  const all = [WORK, PROXY, NGINX];
  const summary = (object) => Object.values(verdicts(object)).map(({ verdict }) => verdict);

  test.each([
    ["a Job", jobPod(all), ["work", "helper", "helper"]],
    ["nobody", pod(all), ["work", "helper", "suspect"]],
    ["an unknown controller", pod(all, { metadata: owner("example.com/v1", "Task") }), ["work", "work", "work"]],
    [
      "an unknown controller, with an annotation",
      pod(all, { metadata: { ...owner("example.com/v1", "Task"), annotations: { "native-sidecars/helpers": "web" } } }),
      ["work", "work", "helper"],
    ],
    ["Volcano", pod(all, { metadata: owner("batch.volcano.sh/v1alpha1", "Job") }), ["work", "helper", "helper"]],
    ["Tekton", pod(all, { labels: { "tekton.dev/taskRun": "x" } }), ["work", "work", "work"]],
    ["Flyte", pod(all, { metadata: owner("flyte.lyft.com/v1alpha1", "flyteworkflow") }), ["work", "work", "work"]],
    [
      "Airflow, which runs its task first",
      pod([NGINX, PROXY], { labels: { kubernetes_pod_operator: "True" } }),
      ["work", "helper"],
    ],
    [
      "Airflow, with its xcom sidecar",
      pod([WORK, script("airflow-xcom-sidecar", "sleep infinity")], {
        labels: { kubernetes_pod_operator: "True" },
        annotations: { "native-sidecars/mains": "work" },
      }),
      ["work", "work"],
    ],
    [
      "Spark",
      pod([PROXY, { ...NGINX, env: [{ name: "SPARK_EXECUTOR_ID", value: "1" }] }], {
        labels: { "spark-role": "executor" },
      }),
      ["helper", "work"],
    ],
    [
      "Spark, with no container that it knows",
      pod(all, { labels: { "spark-role": "driver" } }),
      ["work", "work", "work"],
    ],
    [
      "Dagster, as a Job",
      jobPod(all, { labels: { "app.kubernetes.io/part-of": "dagster" } }),
      ["work", "helper", "helper"],
    ],
    ["Dagster Pipes", pod(all, { labels: { "app.kubernetes.io/part-of": "dagster" } }), ["work", "work", "work"]],
    ["somebody with half of Flyte's labels", jobPod(all, { labels: { "node-id": "1" } }), ["work", "helper", "helper"]],
  ])("%s", (_, object, expected) => expect(summary(object)).toEqual(expected));
});

describe("the config file", () => {
  const judged = (containers, config, options) => verdicts(job(containers, options), { config });

  test("adds helpers by image and by name", () => {
    expect(
      judged([WORK, PRIVATE], { helpers: [{ image: "registry.example.com/team/extra", role: "vpn" }] }).extra,
    ).toMatchObject({ verdict: "helper", role: "vpn" });
    expect(judged([WORK, PRIVATE], { helpers: [{ name: "ext*" }] }).extra.verdict).toBe("helper");
    expect(judged([WORK, PRIVATE], { helpers: [{ name: "extra", image: "other" }] }).extra.verdict).toBe("work");
  });

  test("does not take a helper's image for the helper where it runs a script or an init step", () => {
    const config = { helpers: [{ image: "*/extra" }] };
    expect(judged([WORK, { ...PRIVATE, command: ["sh", "-c", "./dump"] }], config).extra.verdict).toBe("work");
    expect(judged([WORK], config, { initContainers: [{ ...PRIVATE, args: ["setup"] }] }).extra.verdict).toBe("work");
    expect(judged([WORK], config, { initContainers: [PRIVATE] }).extra.fault).toBe("lost-policy");
  });

  test("names images that are always work", () => {
    expect(judged([WORK, NGINX], { work: [{ image: "nginx" }] }).web.verdict).toBe("work");
  });

  test("adds controllers, and replaces built-in ones", () => {
    const controllers = [
      { name: "ours", labels: ["team=ml"], policy: "convert", protect: ["w*"] },
      { name: "Tekton", policy: "convert" },
    ];
    const found = judged([NGINX, PROXY], { controllers }, { labels: { team: "ml", "tekton.dev/taskRun": "x" } });
    expect([found.web.verdict, found.db.verdict]).toEqual(["work", "helper"]);
  });
});

describe("an earlier version", () => {
  const before = job([WORK], { initContainers: [native(PRIVATE)] });
  const against = (object) => verdicts(object, { previous: workloadOf(before) });

  test.each([
    ["previous-version", PRIVATE],
    ["previous-version", { ...PRIVATE, image: "registry.example.com/team/extra:2" }],
    ["previous-version", { ...PRIVATE, name: "renamed" }],
    [undefined, { ...PRIVATE, args: ["--once"] }],
    [undefined, { ...PRIVATE, env: [{ name: "ONCE", value: "1" }] }],
    [undefined, { ...PRIVATE, restartPolicy: "Never" }],
  ])("shows a lost policy (%s): %j", (lost, container) => {
    expect(against(job([WORK], { initContainers: [container] }))[container.name].fault).toBe(lost && "lost-policy");
  });

  test("shows a sidecar that went back to containers", () => {
    expect(against(job([WORK, PRIVATE])).extra.verdict).toBe("helper");
  });
});

test("the tables of injectors and workarounds name only helpers that the catalog has", () => {
  const ids = [
    ...INJECTORS.flatMap(({ id }) => id ?? []),
    ...QUITTERS.flatMap(({ stops = [] }) => stops),
    ...[...QUIT_PORTS.values()].flat(),
  ];
  const known = new Set(catalogEntries().map(({ id }) => id));
  expect(ids.filter((id) => !known.has(id))).toEqual([]);
});
