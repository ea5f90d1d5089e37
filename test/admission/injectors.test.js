// A Job's way from its creation to its Pod, through our two passes and stand-ins for the injectors between them.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { convert, validate } from "../../src/index.ts";
import { call, submit } from "../support/admission.js";
import { SEEDED } from "../support/arbitraries.js";
import {
  CACHE,
  clusters,
  faultsOf,
  GATED,
  jobs,
  ON_BUCKET,
  podOf,
  QUITS_ISTIO,
  SHIPPER,
  VAULT,
  volumes,
  WATCHED,
  withSecrets,
} from "../support/injected-jobs.js";
import { CALLED_AGAIN, STAND_INS } from "../support/injectors.js";
import { job, PROXY, script, sidecarsOf, WORK } from "../support/workloads.js";

function inject(pod, installed, only = Object.keys(installed)) {
  const copy = structuredClone(pod);
  for (const name of only) if (installed[name]) STAND_INS[name](copy, installed[name]);
  return copy;
}

/** The Pod that runs. `installed` holds the options of each stand-in, in the order in which they are called. */
function admitted(mode, source, installed) {
  const late = (pod) => call("mutate", mode, pod).object;
  const stored = call("mutate", mode, source).object;
  const early = call("prepare", mode, podOf(stored)).object;
  return late(inject(late(inject(early, installed)), installed, CALLED_AGAIN));
}

describe("over generated Jobs and injectors", () => {
  test("the Pod that runs is the same under both converting modes, can start, and has the same secrets", () => {
    let converted = 0;
    const property = fc.property(jobs, clusters, (source, installed) => {
      const pod = admitted("convert", source, installed);
      expect(pod).toEqual(admitted("convert-pods", source, installed));
      expect(faultsOf(pod)).toEqual([]);
      expect(withSecrets(pod)).toEqual(withSecrets(inject(podOf(source), installed)));
      converted += Number(sidecarsOf(pod).includes("cache"));
    });
    fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns / 2 });
    expect(converted).toBeGreaterThan(SEEDED.numRuns / 10);
  });

  test("with no webhook of ours, `fix` changes nobody's secrets", () => {
    const property = fc.property(jobs, (source) => {
      const secretsOf = (object) => withSecrets(inject(podOf(object), { vault: {} }));
      expect(secretsOf(convert(source).object)).toEqual(secretsOf(source));
    });
    fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns / 4 });
  });
});

test("the faults are real: moving every helper before the injectors run causes each", () => {
  const moved = (helper, installed, annotations) =>
    faultsOf(
      inject(podOf(job([WORK], { annotations, initContainers: [{ ...helper, restartPolicy: "Always" }] })), installed),
    );
  expect(moved(GATED, { istio: { old: true } })).toEqual(["cache is probed before the proxy is up"]);
  expect(moved(WATCHED, { consul: {} })).toEqual(["Consul does not expose the probe of web"]);
  const regular = { "gke-gcsfuse/volumes": "true", "gke-gcsfuse/enable-native-sidecar": "false" };
  expect(moved(ON_BUCKET, { gcsfuse: {} }, regular)).toEqual(["reader starts before its mounter"]);
});

const OLD = { old: true };

test.each([
  ["Istio, native", [WORK, GATED], {}, { istio: {} }, ["istio-proxy", "cache"]],
  ["Istio, moved by us", [WORK, GATED], {}, { istio: OLD }, ["istio-proxy", "cache"]],
  ["Istio, told to quit", [QUITS_ISTIO, GATED, PROXY], {}, { istio: {} }, ["db"]],
  ["Istio, with a helper first", [CACHE, WORK], {}, { istio: {} }, ["istio-proxy", "cache"]],
  [
    "Istio, with a server that its author made the default",
    [CACHE, WORK],
    { "kubectl.kubernetes.io/default-container": "cache" },
    { istio: {} },
    ["istio-proxy"],
  ],
  ["Istio, stripped by an old webhook", [WORK], {}, { istio: {}, oldLibrary: {} }, ["istio-proxy"]],
  ["Kuma, regular", [WORK, GATED, PROXY], {}, { kuma: OLD }, ["db"]],
  [
    "Linkerd, waiting before its exit",
    [WORK],
    { "config.alpha.linkerd.io/proxy-wait-before-exit-seconds": "5" },
    { linkerd: {} },
    ["linkerd-proxy"],
  ],
  [
    "Linkerd, debugging",
    [WORK],
    { "config.linkerd.io/enable-debug-sidecar": "true" },
    { linkerd: {} },
    ["linkerd-proxy", "linkerd-debug"],
  ],
  ["Consul", [WORK, WATCHED, PROXY], {}, { consul: {} }, ["consul-dataplane", "db"]],
  [
    "Vault",
    [WORK, SHIPPER],
    { [`${VAULT}-inject`]: "true", [`${VAULT}-inject-containers`]: "work" },
    { vault: {} },
    ["vault-agent", "logs"],
  ],
  [
    "Vault, told to quit",
    [WORK, PROXY],
    { [`${VAULT}-inject`]: "true", [`${VAULT}-enable-quit`]: "true" },
    { vault: {} },
    ["db"],
  ],
  ["Dapr 1.18", [WORK], { "dapr.io/enabled": "true" }, { dapr: {} }, ["daprd"]],
  ["Dapr 1.17", [WORK, PROXY], { "dapr.io/enabled": "true" }, { dapr: OLD }, ["db"]],
  ["Azure, regular", [WORK, PROXY], { "azure.workload.identity/inject-proxy-sidecar": "true" }, { azure: OLD }, ["db"]],
  [
    "GCS FUSE, native",
    [WORK, ON_BUCKET],
    { "gke-gcsfuse/volumes": "true" },
    { gcsfuse: {} },
    ["gke-gcsfuse-sidecar", "reader"],
  ],
])("the sidecars of a Pod under %s", (_, containers, annotations, installed, sidecars) => {
  expect(sidecarsOf(admitted("convert", job(containers, { annotations, volumes }), installed))).toEqual(sidecars);
});

test("a volume that Vault gives to all holds back no helper, unless the work writes to it", () => {
  const reader = { ...PROXY, startupProbe: { exec: { command: ["test", "-f", "/vault-secrets/token"] } } };
  const sidecars = (work) =>
    sidecarsOf(
      admitted("convert", job([work, reader, WATCHED], { annotations: { [`${VAULT}-inject`]: "true" } }), {
        vault: {},
      }),
    );
  expect(sidecars(WORK)).toEqual(["vault-agent", "db", "web"]);
  expect(sidecars(script("work", "./login > /vault-secrets/token; ./run"))).not.toContain("db");
});

test("a process namespace that Datadog shares holds back no helper, and one that the author shares does", () => {
  const sidecars = (options) => sidecarsOf(admitted("convert", job([WORK, PROXY], options), { datadog: {} }));
  expect(sidecars({ labels: { "agent.datadoghq.com/sidecar": "fargate" } })).toEqual(["db"]);
  expect(sidecars({ shareProcessNamespace: true })).toEqual([]);
});

test.each([
  ["otelGo", { "instrumentation.opentelemetry.io/inject-go": "true" }, "opentelemetry-auto-instrumentation"],
  [
    "vault",
    { "vault.hashicorp.com/agent-inject": "true", "vault.hashicorp.com/agent-share-process-namespace": "true" },
    "vault-agent",
  ],
])("a process namespace that %s shares is no workaround", (injector, annotations, added) => {
  const pod = admitted("convert", job([WORK, PROXY], { annotations }), { [injector]: {} });
  expect([pod.spec.shareProcessNamespace, sidecarsOf(pod).sort()]).toEqual([true, ["db", added]]);
});

test("a proxy that is injected ahead of Dagster's container is not taken for it", () => {
  const source = job([{ ...WORK, name: "dagster" }], { labels: { "app.kubernetes.io/part-of": "dagster" } });
  expect(sidecarsOf(admitted("convert", source, { linkerd: OLD }))).toEqual(["linkerd-proxy"]);
});

describe("the early pass", () => {
  const converted = (containers, config) => podOf(call("mutate", "convert", job(containers), { config }).object);

  test("puts a converted template's helpers back, with a patch that holds none of their values", () => {
    const containers = [{ ...PROXY, env: [{ name: "PASSWORD", value: "hunter2" }] }, WORK, SHIPPER];
    const { object, operations } = call("prepare", "convert", converted(containers));
    expect(object.spec).toEqual(job(containers).spec.template.spec);
    expect(JSON.stringify([operations, object.metadata])).not.toContain("hunter2");
  });

  test("leaves them if the late pass would not move one", () => {
    const pod = converted([WORK, PROXY, { name: "tunnel", image: "example.com/tunnel" }], {
      helpers: [{ name: "tunnel" }],
    });
    expect(call("prepare", "convert", pod).object.spec).toEqual(pod.spec);
  });
});

describe("a template", () => {
  const reported = (object, mode) =>
    validate(object, { mode }).findings.map(({ severity, rule, container }) => `${severity} ${rule} ${container}`);

  test.each([
    [[WORK, GATED], { "sidecar.istio.io/inject": "true" }, []],
    [[WORK, GATED], { "sidecar.istio.io/inject": "true", "sidecar.istio.io/nativeSidecar": "true" }, ["cache"]],
    [[QUITS_ISTIO, GATED, PROXY], {}, ["db"]],
    [[WORK, WATCHED], { "consul.hashicorp.com/connect-inject": "true" }, []],
    [
      [WORK, WATCHED],
      { "consul.hashicorp.com/connect-inject": "true", "consul.hashicorp.com/transparent-proxy": "false" },
      ["web"],
    ],
    [[WORK, ON_BUCKET, PROXY], { "gke-gcsfuse/volumes": "true", "gke-gcsfuse/enable-native-sidecar": "false" }, ["db"]],
    [[WORK, PROXY], { "org.infisical.com/inject-mode": "sidecar" }, []],
    [
      [WORK, PROXY, GATED],
      { "openbao.org/agent-inject": "true", "openbao.org/agent-inject-containers": "work,cache" },
      [],
    ],
  ])("keeps a helper that an injector must see first, and is admitted: %#", (containers, annotations, moved) => {
    const source = job(containers, { annotations, volumes });
    expect(convert(source).moved).toEqual(moved);
    expect(submit("convert", source)).toMatchObject({ allowed: true, moved });
  });

  test.each([
    [{ [`${VAULT}-inject`]: "true" }, ["vault-agent"], []],
    [{ [`${VAULT}-inject`]: "false" }, [], []],
    [{ [`${VAULT}-inject`]: "true", [`${VAULT}-pre-populate-only`]: "true" }, [], []],
    [{ [`${VAULT}-inject`]: "true", [`${VAULT}-enable-quit`]: "true" }, [], []],
    [{ "linkerd.io/inject": "enabled" }, ["linkerd-proxy"], []],
    [{ "linkerd.io/inject": "enabled", "config.alpha.linkerd.io/proxy-enable-native-sidecar": "true" }, [], []],
    [
      { "sidecar.istio.io/inject": "true", "sidecar.istio.io/nativeSidecar": "false" },
      ["istio-proxy"],
      ["istio-proxy"],
    ],
    [{ "sidecar.istio.io/inject": "true", "native-sidecars/skip": "true" }, [], []],
    [{ "kuma.io/sidecar-injection": "enabled" }, [], []],
    [{ "netbird.io/setup-key": "batch" }, ["netbird"], []],
    [{ "telegraf.influxdata.com/class": "app" }, ["telegraf"], ["telegraf"]],
    [{ "org.infisical.com/inject-mode": "init" }, [], []],
    [{ "vault.security.banzaicloud.io/vault-ct-configmap": "templates" }, ["consul-template"], []],
  ])("with %j is warned of %j, and where Pods are converted of %j", (annotations, ...expected) => {
    const found = ["enforce", "convert"].map((mode) => reported(job([WORK], { annotations }), mode));
    expect(found).toEqual(expected.map((list) => list.map((name) => `warning injected-helper ${name}`)));
  });

  test("that stops the proxy itself, or is on the host's network, is not warned", () => {
    const labels = { "sidecar.istio.io/inject": "true" };
    expect(reported(job([QUITS_ISTIO], { labels }))).toEqual([]);
    expect(reported(job([WORK], { labels, hostNetwork: true }))).toEqual([]);
  });

  test("with Istio's stub is warned, and rejected only if the proxy is sure to stay regular", () => {
    const stub = (annotations) => reported(job([WORK, { name: "istio-proxy", image: "auto" }], { annotations }));
    expect(stub({ "sidecar.istio.io/inject": "true" })).toEqual(["warning blocking-helper istio-proxy"]);
    expect(stub({ "sidecar.istio.io/nativeSidecar": "false" })).toEqual(["error blocking-helper istio-proxy"]);
    expect(stub({ "sidecar.istio.io/nativeSidecar": "true" })).toEqual([]);
  });
});
