// What a conversion adds so that the Job runs: a place in the start order, a startup probe, a drain hook.
import { describe, expect, test } from "vitest";
import { applyPlan } from "../../src/convert/apply.ts";
import { planConversion } from "../../src/convert/plan.ts";
import { undoConversion } from "../../src/convert/undo.ts";
import { withValue } from "../../src/base/json.ts";
import { analyze } from "../../src/detect/analyze.ts";
import { call, submit } from "../support/admission.js";
import {
  cronJob,
  job,
  jobPod,
  names,
  native,
  PRIVATE,
  PROXY,
  script,
  sharing,
  specOf,
  WORK,
  workloadOf,
} from "../support/workloads.js";

const REDIS = { name: "cache", image: "redis:7" };
const LOGS = { name: "logs", image: "fluent/fluent-bit:3.2" };
const WAIT = { "native-sidecars/wait-for": "*" };
const NAMED = { "native-sidecars/wait-for": "*,extra", "native-sidecars/helpers": "extra" };

/** Converts a Job, checks that it comes back as it was written, and gives its sidecars. */
function convert(containers, options, admission) {
  const source = job(containers, options);
  const { object, warnings } = submit("convert", source, admission);
  expect(undoConversion(workloadOf(object))).toEqual(source);
  return { object, sidecars: specOf(object).initContainers, warnings: warnings.join("\n") };
}

const fixed = (object, options, config) => {
  const plan = planConversion(analyze(workloadOf(object), { config }), "source", options);
  return { ...plan, init: specOf(applyPlan(workloadOf(object), plan)).initContainers };
};

describe("wait-for", () => {
  const httpGet = { path: "/ready", port: 8080, scheme: "HTTP" };
  const ports = [{ containerPort: 8080 }];

  test.each([
    [
      "its own readiness probe",
      { ...PRIVATE, ports, readinessProbe: { httpGet, initialDelaySeconds: 60 } },
      { httpGet },
    ],
    [
      "the catalog's check",
      { name: "db", image: "postgres:17" },
      { exec: { command: expect.arrayContaining(["pg_isready"]) } },
    ],
    ["a port of the catalog", { name: "extra", image: "memcached:1.6" }, { tcpSocket: { port: 11211 } }],
    ["a declared port", { ...PRIVATE, ports }, { tcpSocket: { port: 8080 } }],
  ])("takes %s, and is bounded", (_, helper, action) => {
    const annotations = helper.name === "extra" ? NAMED : WAIT;
    const timing = { periodSeconds: 1, timeoutSeconds: 5, successThreshold: 1, failureThreshold: 300 };
    expect(convert([WORK, helper], { annotations }).sidecars[0].startupProbe).toEqual({ ...action, ...timing });
  });

  test("switches the Cloud SQL proxy's check on, by variables where a script starts it", () => {
    const [direct] = convert([WORK, PROXY], { annotations: WAIT }).sidecars;
    expect([direct.args, direct.startupProbe.httpGet.port]).toEqual([
      [...PROXY.args, "--health-check", "--http-address=0.0.0.0"],
      9090,
    ]);
    const scripted = { name: "db", image: PROXY.image, command: ["sh", "-c", "exec /cloud-sql-proxy shop:a:b"] };
    const [behind] = convert([WORK, scripted], { annotations: WAIT }).sidecars;
    expect([behind.args, names(behind.env)]).toEqual([
      undefined,
      ["CSQL_PROXY_HEALTH_CHECK", "CSQL_PROXY_HTTP_ADDRESS"],
    ]);
  });

  test.each([
    ["no check or port of it is known", [WORK, PRIVATE]],
    ["another of its usual ports", [WORK, { ...PRIVATE, image: "docker:27-dind", ports: [{ containerPort: 2375 }] }]],
    ["may be bound to loopback", [WORK, { ...PRIVATE, ports, args: ["--listen=127.0.0.1:8080"] }]],
    [
      "its readiness probe may need the work",
      [
        { ...WORK, ports },
        { ...PRIVATE, readinessProbe: { httpGet } },
      ],
    ],
    [
      "its readiness probe may need the work",
      [
        sharing(script("work", "touch /shared/up; ./run")),
        sharing({ ...PRIVATE, readinessProbe: { exec: { command: ["test", "-f", "/shared/up"] } } }),
      ],
    ],
    ["needs port 9090, which is taken", [WORK, PROXY, { ...PROXY, name: "extra", args: ["--port=5433", "shop:a:b"] }]],
    ['it may need "tunnel"', [WORK, { ...PRIVATE, name: "tunnel" }, { ...PRIVATE, ports }]],
  ])("adds no probe, and says: %s", (reason, containers) => {
    const { sidecars, warnings } = convert(containers, { annotations: NAMED });
    expect(sidecars.find(({ name }) => name === "extra").startupProbe).toBeUndefined();
    expect(warnings).toMatch(new RegExp(`will not wait for "extra": .*${reason}`));
  });

  describe("for all helpers at once", () => {
    const exec = { command: ["sh", "-c", "redis-cli get seeded | grep 1"] };
    const seeded = { ...REDIS, readinessProbe: { exec } };
    const statsd = { name: "statsd", image: "datadog/dogstatsd:7", ports: [{ containerPort: 8125 }] };
    const probeOf = (helper, options, config) => convert([WORK, helper], options, { config }).sidecars[0].startupProbe;

    test("uses the catalog, where a helper's name or its own entry uses its readiness probe", () => {
      const entry = { image: "redis", role: "server" };
      expect(probeOf(seeded, { annotations: WAIT })).toMatchObject({ tcpSocket: { port: 6379 } });
      expect(probeOf(seeded, {}, { waitFor: true, helpers: [entry] })).toMatchObject({ tcpSocket: { port: 6379 } });
      expect(probeOf(seeded, { annotations: { "native-sidecars/wait-for": "cache" } })).toMatchObject({ exec });
      expect(probeOf(seeded, {}, { helpers: [{ ...entry, waitFor: true }] })).toMatchObject({ exec });
    });

    test("gives the name to add, and adding it gives the probe", () => {
      const { sidecars, warnings } = convert([WORK, statsd], { annotations: WAIT });
      expect(sidecars).toEqual([native(statsd)]);
      expect(warnings).toContain('If a TCP probe of port 8125 passes before the work has run, add "statsd" to');
      const annotations = { "native-sidecars/wait-for": "*,statsd" };
      expect(probeOf(statsd, { annotations })).toMatchObject({ tcpSocket: { port: 8125 } });
    });

    test.each([
      ["restores the volume", sharing({ name: "extra", image: "postgres:17" }, "/docker-entrypoint-initdb.d")],
      ["would miss", sharing({ name: "extra", image: "vllm/vllm-openai", args: ["--model", "/shared/m"] })],
      ["knows no check", { name: "extra", image: "vllm/vllm-openai", args: ["--model", "a/b", "--nnodes=2"], ports }],
    ])("adds no probe to a helper that may not come up: %s", (reason, helper) => {
      const annotations = { ...WAIT, "native-sidecars/helpers": "extra" };
      const { sidecars, warnings } = convert([sharing(WORK), helper], { annotations });
      expect([sidecars, warnings]).toEqual([[native(helper)], expect.stringContaining(reason)]);
    });

    test.each([
      ["may create or start", script("work", "gcloud sql instances clone main copy && ./anonymise"), PROXY],
      ["or scrapes", WORK, { name: "metrics", image: "danielqsj/kafka-exporter" }],
    ])("adds no probe to a helper whose target may come from the work: %s", (reason, work, helper) => {
      const { sidecars, warnings } = convert([work, helper], { annotations: WAIT });
      expect([sidecars, warnings]).toEqual([[native(helper)], expect.stringContaining(reason)]);
    });

    test("asks only for the port of a standby that takes no queries", () => {
      const standby = { name: "db", image: "postgres:17", args: ["-c", "hot_standby=off"] };
      expect(probeOf(standby, { annotations: WAIT })).toMatchObject({ tcpSocket: { port: 5432 } });
    });

    test.each([
      [930, { ...REDIS, readinessProbe: { exec, initialDelaySeconds: 900 } }],
      [1200, { ...REDIS, livenessProbe: { tcpSocket: { port: 6379 }, periodSeconds: 20, failureThreshold: 60 } }],
      [3600, { name: "llm", image: "vllm/vllm-openai", args: ["--model", "a/b"] }],
    ])("allows %d s to %j", (seconds, helper) =>
      expect(probeOf(helper, { annotations: WAIT })).toMatchObject({ periodSeconds: 1, failureThreshold: seconds }),
    );

    test("keeps a probe that a stored CronJob has, through an edit, a new apply and in its Pods", () => {
      const source = cronJob([WORK, seeded], { annotations: WAIT });
      const config = { helpers: [{ image: "redis", role: "server", waitFor: true }] };
      const oldObject = submit("convert", source, { config }).object;
      const { path, podMetadata, spec } = workloadOf(oldObject);
      const edited = withValue(oldObject, [...path, "spec", "containers", 0, "image"], `${WORK.image}.1`);
      const pod = jobPod([WORK], { annotations: podMetadata.annotations, initContainers: spec.initContainers });
      const results = [
        submit("convert", edited, { oldObject }),
        submit("convert", source, { oldObject }),
        call("mutate", "convert", call("prepare", "convert", pod).object),
      ];
      for (const { object } of results) expect(specOf(object).initContainers[0].startupProbe).toMatchObject({ exec });
    });
  });

  test("adds no network probe behind a mesh", () => {
    const { sidecars, warnings } = convert([WORK, PROXY], { annotations: { ...WAIT, "linkerd.io/inject": "enabled" } });
    expect([sidecars, warnings]).toEqual([
      [native(PROXY)],
      expect.stringContaining("would reach the proxy of Linkerd"),
    ]);
  });

  test("is off unless asked for, and leaves a helper's own startup probe", () => {
    expect(convert([WORK, REDIS]).sidecars).toEqual([native(REDIS)]);
    expect(convert([WORK, REDIS], {}, { config: { waitFor: true } }).sidecars[0].startupProbe).toBeDefined();
    const own = { ...REDIS, startupProbe: { tcpSocket: { port: 6379 } } };
    expect(convert([WORK, own], { annotations: WAIT }).sidecars).toEqual([native(own)]);
  });

  test("reaches a sidecar that was written native in its Pods and its source, but not by the config alone", () => {
    const initContainers = [native(REDIS)];
    const probeIn = (object, options) =>
      specOf(submit("convert", object, options).object).initContainers[0].startupProbe;
    expect(probeIn(job([WORK], { initContainers, annotations: WAIT }))).toBeUndefined();
    expect(probeIn(jobPod([WORK], { initContainers }), { config: { waitFor: true } })).toBeUndefined();
    expect(probeIn(jobPod([WORK], { initContainers, annotations: WAIT }))).toBeDefined();
    expect(fixed(job([WORK], { initContainers }), {}, { waitFor: true }).init[0].startupProbe).toBeDefined();
  });

  describe("after an edit of the stored sidecar", () => {
    const oldObject = submit("convert", cronJob([WORK, PROXY], { annotations: WAIT })).object;
    const at = (...path) => [...workloadOf(oldObject).path, "spec", "initContainers", 0, ...path];
    const [stored] = specOf(oldObject).initContainers;
    const edit = (path, value) => specOf(submit("off", withValue(oldObject, path, value), { oldObject }).object);

    test("the probe follows its port", () => {
      const [{ startupProbe }] = edit(at("args"), [...stored.args, "--http-port=9191"]).initContainers;
      expect(startupProbe.httpGet.port).toBe(9191);
    });

    test("a probe that was edited keeps its flags", () => {
      const [{ args, startupProbe }] = edit(at("startupProbe", "failureThreshold"), 30).initContainers;
      expect([args, startupProbe.failureThreshold]).toEqual([stored.args, 30]);
    });
  });
});

describe("the drain hook", () => {
  const sleep = (seconds) => ({ preStop: { sleep: { seconds } } });

  test.each([
    [{}, {}, sleep(10)],
    [{ terminationGracePeriodSeconds: 14 }, {}, sleep(4)],
    [{ terminationGracePeriodSeconds: 2 }, {}, undefined],
    [{ terminationGracePeriodSeconds: 90 }, { config: { shipperSeconds: 25 } }, sleep(25)],
    [{}, { config: { shipperSeconds: 0 } }, undefined],
    [{}, { sleepHook: false }, undefined],
  ])("with %j and %j is %j, or else a warning", (spec, options, lifecycle) => {
    const { sidecars, warnings } = convert([WORK, LOGS, REDIS], spec, { sleepHook: true, ...options });
    expect(sidecars.map((one) => one.lifecycle)).toEqual([lifecycle, undefined]);
    expect(warnings.includes("may lose its last lines")).toBe(!lifecycle);
  });

  test("never replaces the author's", () => {
    const own = { ...LOGS, lifecycle: sleep(1) };
    expect(convert([WORK, own], {}, { sleepHook: true }).sidecars).toEqual([native(own)]);
  });

  test("is printed for a source, unless it is asked for", () => {
    const { init, cautions } = fixed(job([WORK, LOGS]));
    expect([init, cautions]).toEqual([[native(LOGS)], [expect.stringContaining("{preStop: {sleep: {seconds: 10}}}")]]);
    expect(fixed(job([WORK, LOGS]), { sleepHook: true }).init[0].lifecycle).toEqual(sleep(10));
  });

  test("stays when the shipper gets a private image, and when its Job is applied again on an older cluster", () => {
    const oldObject = submit("convert", cronJob([WORK, LOGS]), { sleepHook: true }).object;
    const image = [...workloadOf(oldObject).path, "spec", "initContainers", 0, "image"];
    const edited = withValue(oldObject, image, PRIVATE.image);
    expect(submit("convert", edited, { oldObject, sleepHook: true }).object).toEqual(edited);
    const stored = convert([WORK, LOGS], {}, { sleepHook: true }).object;
    expect(submit("convert", job([WORK, LOGS]), { oldObject: stored }).object).toEqual(stored);
  });
});

describe("a helper that an init container dials", () => {
  const waiter = script("wait-for-db", "until nc -z localhost 5432; do sleep 1; done");
  const initContainers = [{ ...PRIVATE, name: "setup" }, waiter];

  test("goes ahead of it in the template, and stays there in the Pod when an init container is injected", () => {
    const { object, sidecars, warnings } = convert([WORK, REDIS, PROXY], { initContainers });
    expect([names(sidecars), warnings]).toEqual([
      ["setup", "db", "wait-for-db", "cache"],
      expect.not.stringContaining("after"),
    ]);
    const { annotations } = workloadOf(object).podMetadata;
    expect(annotations["native-sidecars/converted"]).toBe("db,cache");
    const pod = jobPod([WORK], { annotations, initContainers: [...sidecars, { ...PRIVATE, name: "injected" }] });
    const late = specOf(call("mutate", "convert", pod).object).initContainers;
    expect(names(late)).toEqual(["setup", "db", "wait-for-db", "injected", "cache"]);
  });

  test("gives both totals if that raises what a quota counts", () => {
    const sized = (container, cpu, memory) => ({ ...container, resources: { requests: { cpu }, limits: { memory } } });
    const warningsWith = (step) =>
      convert([sized(WORK, "1", "1Gi"), sized(PROXY, "250m", "0.5Gi")], { initContainers: [step] }).warnings;
    expect(warningsWith(sized(waiter, "2", "4Gi"))).toContain(
      "requests.cpu from 2 to 2250m, requests.memory from 4096Mi to 4608Mi, limits.memory from 4096Mi to 4608Mi",
    );
    expect(warningsWith(sized(waiter, "1", "1Gi"))).not.toContain("ResourceQuota");
    expect(warningsWith(sized(PRIVATE, "2", "4Gi"))).not.toContain("ResourceQuota");
  });

  test("is reordered in a source if it is native already, and left in a Pod", () => {
    const options = { initContainers: [waiter, native(PROXY)] };
    expect(names(fixed(job([WORK], options)).init)).toEqual(["db", "wait-for-db"]);
    expect(call("mutate", "convert", jobPod([WORK], options)).operations).toEqual([]);
  });
});
