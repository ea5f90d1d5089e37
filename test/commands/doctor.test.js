// An installation behind a Service, with one thing wrong at a time. The real admission code answers the canaries.
import jsonPatch from "fast-json-patch";
import { describe, expect, test } from "vitest";
import { admit } from "../../src/admission/admit.ts";
import { connect } from "../../src/kube/api.ts";
import { doctor } from "../../src/commands/doctor/doctor.ts";
import { loadKubeconfig } from "../../src/kube/kubeconfig.ts";
import { issueAuthority, issueLeaf } from "../../src/certs/x509.ts";
import { kubectlFor } from "../../src/outcome/kubectl.ts";
import { mockApi, refusal } from "../support/mock-api.js";
import { published } from "../support/published.js";
import { configurations, namespace } from "./objects.js";

const days = (from, to) => ({ from: Date.now() + from * 86_400_000, to: Date.now() + to * 86_400_000 });
const base64 = (text) => Buffer.from(text).toString("base64");
const HOST = "native-sidecars.native-sidecars.svc";
const POLICY = "native-sidecars-hold-phase";
const authority = await issueAuthority(days(-100, 3650));
const leaf = async (validity, host = HOST, signer = authority) =>
  base64((await issueLeaf([host], validity, signer)).cert);

function admission({ body: object, query }, mode) {
  expect(query.dryRun).toBe("All");
  const call = (route) => admit(route, mode, { request: { uid: "1", operation: "CREATE", object } }).review.response;
  const mutated = call("mutate");
  if (mutated.patch) jsonPatch.applyPatch(object, JSON.parse(Buffer.from(mutated.patch, "base64")));
  const validated = call("validate");
  if (!validated.allowed)
    return refusal(400, 'admission webhook "validate-templates.enforce.native-sidecars" denied the request');
  const warning = [mutated, validated].flatMap(({ warnings = [] }) =>
    warnings.map((text) => `299 - ${JSON.stringify(text)}`),
  );
  return { body: object, headers: { warning } };
}

async function installation(options) {
  const [early, late, validating] = configurations(options);
  const webhooks = [early, late, validating].flatMap((configuration) => configuration.webhooks);
  for (const { clientConfig } of webhooks) clientConfig.caBundle = base64(authority.cert);
  const own = (kind, name, fields) => ({ kind, metadata: { name, namespace: "native-sidecars" }, ...fields });
  const parts = {
    early,
    late,
    validating,
    service: own("Service", "native-sidecars"),
    deployment: own("Deployment", "native-sidecars", { spec: { replicas: 2 }, status: { readyReplicas: 2 } }),
    watcher: own("Deployment", "native-sidecars-watcher", {
      spec: { template: { spec: { containers: [{ args: ["watch", "--finish"] }] } } },
      status: { readyReplicas: 1 },
    }),
    pod: own("Pod", "replica"),
    policy: { kind: "ValidatingAdmissionPolicy", metadata: { name: POLICY } },
    binding: {
      kind: "ValidatingAdmissionPolicyBinding",
      metadata: { name: POLICY },
      spec: { validationActions: ["Deny"] },
    },
    secret: own("Secret", "native-sidecars-tls", { data: { "tls.crt": await leaf(days(0, 90)) } }),
    node: { kind: "Node", metadata: { name: "node" }, status: { nodeInfo: { kubeletVersion: "v1.29.0" } } },
    ...Object.fromEntries(["convert", "convert-pods", "enforce", "warn"].map((mode) => [mode, namespace(mode, mode)])),
  };
  return { parts, webhooks, gitVersion: "v1.33.1-eks-1" };
}

const isPlaceholder = ({ method, namespace }) => method === "POST" && namespace === "native-sidecars-placeholders";

function admitPlaceholder({ body, query }) {
  expect(query.dryRun).toBe("All");
  return Object.keys(body.spec.nodeSelector).length > 0
    ? { body }
    : refusal(422, "Policy 'native-sidecars-hold-room' denied");
}

function serve({ parts, gitVersion, intercept }) {
  return mockApi(Object.values(parts), {
    intercept: (request) =>
      intercept?.(request) ??
      (request.path === "/version" ? { body: { gitVersion } } : undefined) ??
      (request.resource === "subjectaccessreviews" ? { body: { status: { allowed: true } } } : undefined) ??
      (request.method === "PATCH" && request.query.dryRun ? refusal(422, `Policy '${POLICY}' denied`) : undefined) ??
      (isPlaceholder(request) ? admitPlaceholder(request) : undefined) ??
      (request.method === "POST" ? admission(request, request.namespace) : undefined),
  });
}

async function examine(cluster) {
  const api = connect(loadKubeconfig({ kubeconfig: (await serve(cluster)).kubeconfig }), 30);
  const version = cluster.version ?? cluster.parts.late.metadata.labels["app.kubernetes.io/version"];
  const checks = await doctor(api, { everywhere: false, version, now: new Date(), kubectl: kubectlFor() });
  return checks.map(({ status, topic, message, remedy = "" }) => `${status} ${topic}: ${message} | ${remedy}`);
}

const injector = (name, reinvocationPolicy) => ({
  kind: "MutatingWebhookConfiguration",
  metadata: { name },
  webhooks: [{ reinvocationPolicy, rules: [{ apiGroups: [""], resources: ["pods"], operations: ["*"] }] }],
});

test("a sound installation passes every check", async () => {
  const cluster = await installation();
  Object.assign(cluster.parts, { istio: injector("istio-sidecar-injector"), last: injector("zzz", "Never") });
  const { code, stdout } = await (await serve(cluster)).run("doctor");
  expect(stdout).toMatch(/\n0 errors, 0 warnings, 0 skipped\.\n$/);
  expect(stdout).toContain('skipPlainPods is off, and would not be safe: a helper that "zzz" adds');
  expect(stdout.match(/^ok +canary/gm)).toHaveLength(8);
  expect(code).toBe(0);
});

test("no installation is an error", async () => {
  const { code, stdout } = await (await serve({ parts: {}, gitVersion: "v1.34.0" })).run("doctor");
  expect(stdout).toContain("native-sidecars is not installed");
  expect(code).toBe(1);
});

describe("with the published ConfigMap", () => {
  const WEBHOOK_PARTS = ["early", "late", "validating"];
  const ALONE = [{ "webhook.enabled": "false" }, [...WEBHOOK_PARTS, "deployment", "service", "secret"]];
  const MARK = { "native-sidecars/switched-off": "true" };

  test.for([
    ["a sound installation", [{}, []], []],
    ["the watcher alone", ALONE, []],
    ["deleted webhooks", [{}, WEBHOOK_PARTS], [/^error configurations: .*switched off.*apply the chart/]],
    ["the annotation", [...ALONE, MARK], [/^error configurations: .*switched off.*native-sidecars\/switched-off-$/]],
    ["a webhook that was left behind", [ALONE[0], ["early", "late"]], [/^error configurations: .*still registered/]],
    ["no watcher either", [ALONE[0], [...ALONE[1], "watcher"]], [/watcher.finish in/, /Deployment is missing/]],
    ["a stale config", [{ "config.yaml": "work: []" }, []], [/^warning configs: config.yaml in ConfigMap/]],
  ])("%s", async ([, [data, absent, annotations], expected]) => {
    const cluster = { ...(await installation()), version: published().metadata.labels["app.kubernetes.io/version"] };
    cluster.parts.watcher.spec.template.metadata = { annotations: { "native-sidecars/config": "{}" } };
    cluster.parts.published = published(data, annotations);
    for (const part of absent) delete cluster.parts[part];
    const lines = await examine(cluster);
    expect(lines.filter((line) => !line.startsWith("ok"))).toEqual(expected.map((one) => expect.stringMatching(one)));
  });
});

test("a default mode covers the unlabelled namespaces, but not the excluded ones", async () => {
  const cluster = await installation({ convertsByDefault: true });
  Object.assign(cluster.parts, { plain: namespace("plain"), system: namespace("kube-system") });
  expect(await examine(cluster)).toEqual(
    expect.arrayContaining([
      'ok namespaces: mode convert-pods: "convert-pods", "plain" | ',
      "ok namespaces: a namespace with no label is in mode convert-pods | ",
    ]),
  );
});

test("with no watcher and no policy, nothing is wrong, and it says what is missed", async () => {
  const cluster = await installation();
  for (const part of ["watcher", "policy"]) delete cluster.parts[part];
  expect((await examine(cluster)).filter((line) => line.includes(" watcher: "))).toEqual([
    expect.stringMatching(/^ok watcher: no watcher was found/),
    expect.stringMatching(/^ok watcher: the policy .* is not installed/),
  ]);
});

const rollingOut = (container, conditions) => (cluster) => {
  Object.assign(cluster.parts.deployment.status, { replicas: 3, updatedReplicas: 1, conditions });
  cluster.parts.pod.status = { containerStatuses: [container] };
  delete cluster.parts.watcher;
};
const CRASHED = { terminated: { exitCode: 2, reason: "Error" } };
const denying = (word) =>
  answering(
    ({ body }) => Object.values(body?.spec?.resourceAttributes ?? {}).includes(word),
    () => ({ body: { status: { allowed: false } } }),
  );
const withLeaf =
  (...args) =>
  async ({ parts }) =>
    (parts.secret.data["tls.crt"] = await leaf(...args));
const adding =
  (object) =>
  ({ parts }) =>
    (parts.extra = object);
const answering = (matches, answer) => (cluster) =>
  (cluster.intercept = (request) => (matches(request) ? answer(request) : undefined));
const isCanary = ({ method, namespace, resource }) =>
  method === "POST" && namespace === "enforce" && resource === "jobs";

test.each([
  [/^error versions: the API server is "v1.28.9"/, (cluster) => (cluster.gitVersion = "v1.28.9")],
  [/^error versions: .*"node" runs "v1.28.0"/, ({ parts }) => (parts.node.status.nodeInfo.kubeletVersion = "v1.28.0")],
  [/^warning versions: .* this command is 99.0.0/, (cluster) => (cluster.version = "99.0.0")],
  [/^error configurations: .*early is missing/, ({ parts }) => delete parts.early],
  [/^error configurations: .*IfNeeded/, ({ webhooks }) => webhooks.forEach((it) => delete it.reinvocationPolicy)],
  [/^error replicas: 0 of 2/, ({ parts }) => (parts.deployment.status = {})],
  [/^warning replicas: 1 of 2/, ({ parts }) => (parts.deployment.status.readyReplicas = 1)],
  [
    /^error replicas: the rollout is stuck.*"replica" keeps exiting, last with code 2/,
    rollingOut({ state: { waiting: { reason: "CrashLoopBackOff" } }, lastState: CRASHED, restartCount: 1 }),
  ],
  [/^error replicas: .*keeps exiting/, rollingOut({ state: { running: {} }, lastState: CRASHED, restartCount: 2 })],
  [/^error replicas: .*cannot start \(ErrImagePull/, rollingOut({ state: { waiting: { reason: "ErrImagePull" } } })],
  [/^error replicas: .*past its deadline/, rollingOut({}, [{ reason: "ProgressDeadlineExceeded" }])],
  [/^warning replicas: a rollout is under way/, rollingOut({ state: { waiting: { reason: "ContainerCreating" } } })],
  [/^error watcher: 0 of 1/, ({ parts }) => (parts.watcher.status = {})],
  [/^error watcher: .*may not patch/, denying("status")],
  [/^error watcher: .*is not installed, so the watcher finishes nothing/, ({ parts }) => delete parts.policy],
  [/^error watcher: .*no binding that denies/, ({ parts }) => (parts.binding.spec.validationActions = ["Audit"])],
  [
    /^error watcher: .*let a dry run through/,
    answering(
      ({ method }) => method === "PATCH",
      () => ({ body: {} }),
    ),
  ],
  [/^warning watcher: .*room cannot be held.*no namespace/, answering(isPlaceholder, () => refusal(404, "not found"))],
  [
    /^warning watcher: .*room cannot be held.*hold-room is not in force/,
    answering(isPlaceholder, ({ body }) => ({ body })),
  ],
  [
    /^warning watcher: .*room cannot be held.*exceeded quota.*Exempt/,
    answering(isPlaceholder, () => refusal(403, 'pods "a" is forbidden: exceeded quota: small')),
  ],
  [/^warning watcher: .*room cannot be held.*may not delete Pods/, denying("delete")],
  [
    /^skipped watcher: no placeholder was tried/,
    answering(isPlaceholder, () => refusal(403, 'User "a" cannot create resource "pods"')),
  ],
  [
    /^warning watcher: .*still held by 1 placeholder .*--force placeholder-a$/,
    adding({ kind: "Pod", metadata: { namespace: "native-sidecars-placeholders", name: "placeholder-a" } }),
  ],
  [/^warning configs: the webhook may not read/, denying("configmaps")],
  [
    /^warning configs: namespace "warn": .*line 1/,
    adding({
      kind: "ConfigMap",
      metadata: { name: "native-sidecars", namespace: "warn" },
      data: { "config.yaml": "a" },
    }),
  ],
  [
    /^warning plain-pods: skipPlainPods is on, and not safe: .*"zzz"/,
    ({ parts, webhooks }) => {
      webhooks[0].matchConditions.push({ name: "not-plain" });
      parts.extra = injector("zzz", "Never");
    },
  ],
  [/^error replicas: there is no Service/, ({ parts }) => delete parts.service],
  [/^error certificate: .*caBundle holds no certificate/, ({ webhooks }) => delete webhooks[0].clientConfig.caBundle],
  [/^error certificate: .* expired 2d ago/, withLeaf(days(-92, -2))],
  [/^warning certificate: .* should have been renewed/, withLeaf(days(-85, 5))],
  [/^error certificate: .* is not for/, withLeaf(days(0, 90), "other.svc")],
  [/^error certificate: .* not signed by the CA/, withLeaf(days(0, 90), HOST, await issueAuthority(days(0, 100)))],
  [
    /^error certificate: Secret "native-sidecars-serving" does not exist \| cert-manager/,
    ({ parts }) => {
      parts.late.metadata.annotations = { "cert-manager.io/inject-ca-from": "native-sidecars/native-sidecars" };
      parts.deployment.spec.template = {
        spec: { volumes: [{ name: "tls", secret: { secretName: "native-sidecars-serving" } }] },
      };
    },
  ],
  [
    /^skipped certificate: no secrets/,
    answering(
      ({ resource }) => resource === "secrets",
      () => refusal(403, "no secrets"),
    ),
  ],
  [
    /^error namespaces: .*mistyped.*namespace\/x native-sidecars\/mode=convert-pods$/,
    adding(namespace("x", "Convert_Pod")),
  ],
  [
    /^error namespaces: .*"native-sidecar\/mode"/,
    adding(namespace("x", undefined, { labels: { "native-sidecar/mode": "warn" } })),
  ],
  [
    /^error namespaces: .*as an annotation/,
    adding(namespace("x", undefined, { annotations: { "native-sidecars/mode": "warn" } })),
  ],
  [/^warning namespaces: .*does not select it/, adding(namespace("kube-system", "convert"))],
  [/^warning order: "0-first"/, adding(injector("0-first"))],
  [/^warning order: "zzz"/, adding(injector("zzz", "IfNeeded"))],
  [/^error canary: .*admitted untouched, and should have been rejected/, answering(isCanary, ({ body }) => ({ body }))],
  [
    /^error canary: .*failed calling/,
    answering(isCanary, () => refusal(500, 'failed calling webhook "a.native-sidecars"')),
  ],
  [/^skipped canary: .*"policy" denied/, answering(isCanary, () => refusal(400, 'admission webhook "policy" denied'))],
])("%s", async (expected, damage) => {
  const cluster = await installation();
  await damage(cluster);
  expect((await examine(cluster)).filter((line) => !line.startsWith("ok"))).toEqual([expect.stringMatching(expected)]);
});
