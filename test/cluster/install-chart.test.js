// What the chart renders, with no Pod started.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { connect } from "./support/cluster.js";
import { DEFAULT_INSPECTOR } from "../../src/inspection/inspector.ts";
import { tools } from "./support/local-cluster.js";
import { ROOT } from "./support/webhook.js";

const cluster = connect(inject("clusterFolder"));
const CHART = join(ROOT, "manifests/chart");

const templateArgs = (values) => ["template", "a", CHART, "-n", "home", "--kube-version=1.29.0", `--set=${values}`];

async function render(values = "", helm = "helm") {
  const { stdout } = await cluster.must(helm, templateArgs(values));
  return parseAllDocuments(stdout).map((document) => document.toJS());
}

const ofKind = (objects, kind) => objects.filter((object) => object.kind.endsWith(kind));
const webhooksIn = (objects) => ofKind(objects, "WebhookConfiguration").flatMap(({ webhooks }) => webhooks);

const OPERATORS = {
  In: (value, values) => values.includes(value),
  NotIn: (value, values) => !values.includes(value),
  Exists: (value) => value !== undefined,
  DoesNotExist: (value) => value === undefined,
};

/** The paths that a resource's requests are sent to from a namespace, before any match condition. */
function pathsFor(objects, resource, name, mode, more) {
  const labels = { "kubernetes.io/metadata.name": name, "native-sidecars/mode": mode, ...more };
  return webhooksIn(objects)
    .filter(({ rules }) => rules[0].resources.includes(resource))
    .filter(({ namespaceSelector }) =>
      namespaceSelector.matchExpressions.every(({ key, operator, values }) => OPERATORS[operator](labels[key], values)),
    )
    .map(({ clientConfig }) => clientConfig.service.path);
}

const PATHS = {
  convert: {
    jobs: ["/mutate/convert", "/validate/convert"],
    pods: ["/prepare", "/mutate/convert", "/validate/convert"],
  },
  "convert-pods": {
    jobs: ["/mutate/convert-pods", "/validate/convert-pods"],
    pods: ["/prepare", "/mutate/convert-pods", "/validate/convert-pods"],
  },
  // Two webhooks with opposite conditions, of which one fails closed.
  enforce: { jobs: ["/mutate/enforce", "/validate/enforce", "/validate/enforce"], pods: ["/validate/enforce"] },
  warn: { jobs: ["/mutate/warn", "/validate/warn"], pods: ["/validate/warn"] },
  off: { jobs: ["/mutate/off"], pods: [] },
};

describe.concurrent("the chart", () => {
  test("is what the plain manifests hold, and a difference is noticed", async () => {
    const check = (folder) =>
      cluster.run(process.execPath, [join(ROOT, "scripts/render-manifests.js"), "--check", `--folder=${folder}`]);
    expect(await check(join(ROOT, "manifests"))).toMatchObject({ code: 0, stderr: "" });

    const copy = mkdtempSync(join(tmpdir(), "manifests-"));
    cpSync(join(ROOT, "manifests"), copy, { recursive: true });
    const values = join(copy, "chart/values.yaml");
    writeFileSync(values, readFileSync(values, "utf8").replace("replicas: 2", "replicas: 3"));
    const result = await check(copy).finally(() => rmSync(copy, { recursive: true }));
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("deployment.yaml differs") });
  });

  test("has the package's version, passes lint, and renders alike under Helm 3 and 4", async () => {
    const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
    expect(parse(readFileSync(join(CHART, "Chart.yaml"), "utf8"))).toMatchObject({ version, appVersion: version });
    await cluster.must("helm", ["lint", "--strict", "--kube-version=1.29.0", CHART]);
    if (cluster.folder) expect(await render("", join(tools("helm-3"), "helm"))).toEqual(await render());
  });

  test.for(Object.keys(PATHS))("sends each namespace to its mode under defaultMode=%s", async (defaultMode) => {
    const objects = await render(`defaultMode=${defaultMode},excludedNamespaces={legacy}`);
    for (const label of [...Object.keys(PATHS), undefined, "", "Convert"]) {
      const expected = PATHS[label ?? defaultMode] ?? PATHS.off;
      for (const resource of ["jobs", "pods"]) {
        expect(pathsFor(objects, resource, "shop", label), `${resource}, ${label}`).toEqual(expected[resource]);
        for (const name of ["kube-system", "home", "legacy"])
          expect(pathsFor(objects, resource, name, label)).toEqual([]);
      }
    }
  });

  test("with skipPlainPods, has an early pass of its own for each way in which a namespace asks for an injector", async () => {
    const objects = await render("skipPlainPods=true");
    const early = (labels) =>
      pathsFor(objects, "pods", "shop", "convert", labels).filter((path) => path === "/prepare");
    const [injection, revision] = [{ "istio-injection": "enabled" }, { "istio.io/rev": "a" }];
    const namespaces = [
      {},
      injection,
      revision,
      { ...injection, ...revision },
      { "istio-injection": "disabled", ...revision },
      { "juicefs.com/enable-injection": "true" },
    ];
    expect(namespaces.map((labels) => early(labels).length)).toEqual([1, 2, 2, 2, 1, 2]);
  });

  test("sends a skipped controller's Pods once the config replaces its policy", async () => {
    const text = JSON.stringify(
      webhooksIn(
        await render(
          "config.controllers[0].name=Tekton,config.controllers[0].policy=convert,config.controllers[0].labels={a}",
        ),
      ),
    );
    expect([text.includes("tekton.dev"), text.includes("argoproj.io")]).toEqual([false, true]);
  });

  test("on AKS, keeps its own selectors, and leaves the platform's namespaces out of defaultMode", async () => {
    const objects = await render("defaultMode=enforce,excludedNamespaces=null");
    for (const { metadata } of ofKind(objects, "WebhookConfiguration"))
      expect(metadata.annotations).toEqual({ "admissions.enforcer/disabled": "true" });
    expect(pathsFor(objects, "jobs", "add-on", undefined, { "kubernetes.azure.com/managedby": "aks" })).toEqual([]);
  });

  test("keeps the digits of a tag that a values file gives as a number", async () => {
    const { stdout } = await cluster.must("helm", [...templateArgs(""), "--values=-"], {
      input: "image: {tag: 20260115}",
    });
    expect(stdout).toContain('image: "native-sidecars:20260115"');
  });

  test("fails closed only where the values say", async () => {
    const closed = async (values) =>
      webhooksIn(await render(values))
        .filter(({ failurePolicy }) => failurePolicy !== "Ignore")
        .map(({ name }) => name.replace(".native-sidecars", ""));
    expect(await closed("defaultMode=enforce")).toEqual(["validate-templates.default", "validate-templates.enforce"]);
    expect(await closed("failurePolicy.enforce=Ignore")).toEqual([]);
    expect(await closed("failurePolicy.enforce=Ignore,failurePolicy.default=Fail")).toEqual(
      ["convert", "convert-pods", "enforce"].flatMap((mode) => [`validate-jobs.${mode}`, `validate-pods.${mode}`]),
    );
  });

  test.for([
    ["defaultMode=on", /defaultMode/],
    ["defaultmode=convert", /defaultmode/],
    ["hostNetwork=true", /kubelet listens on 10250/],
    ["watcher.finish=true", /needs Kubernetes 1.30/],
    ["watcher.delay=1", /delay/],
    ["certificate.source=secret", /needs certificate\./],
  ])("refuses %s", async ([values, reason]) => {
    expect(await cluster.run("helm", templateArgs(values))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(reason),
    });
  });

  test.for([
    ["certificate.source=cert-manager", "native-sidecars-serving", undefined],
    ["certificate.source=secret,certificate.secretName=mine,certificate.caBundle=PEM", "mine", "UEVN"],
  ])(
    "with %s, mounts the certificate and may not touch Secrets or webhooks",
    async ([values, secretName, caBundle]) => {
      const objects = await render(values);
      const { spec } = ofKind(objects, "Deployment")[0].spec.template;
      expect(spec.volumes).toContainEqual({ name: "tls", secret: { secretName } });
      expect(spec.containers[0].args.filter((arg) => arg.includes("cert"))).toEqual([
        `--cert-dir=${spec.containers[0].volumeMounts.find(({ name }) => name === "tls").mountPath}`,
      ]);
      const roles = ofKind(objects, "Role").filter(({ metadata }) => metadata.name === "native-sidecars");
      const resources = roles.flatMap(({ rules }) => rules.flatMap((rule) => rule.resources));
      expect(resources).toEqual(["nodes", "configmaps", "events"]);
      for (const { clientConfig } of webhooksIn(objects)) expect(clientConfig.caBundle).toBe(caBundle);
    },
  );

  test("tells cert-manager which CA to inject", async () => {
    const objects = await render("certificate.source=cert-manager");
    const leaf = ofKind(objects, "Certificate").find(({ metadata }) => metadata.name === "native-sidecars");
    expect(leaf.spec).toMatchObject({ dnsNames: ["native-sidecars.home.svc"], duration: "7776000s" });
    for (const { metadata } of ofKind(objects, "WebhookConfiguration")) {
      expect(metadata.annotations).toMatchObject({ "cert-manager.io/inject-ca-from": "home/native-sidecars" });
    }
  });

  test("renders its options as objects that the API server accepts", async () => {
    const objects = await render(
      "hostNetwork=true,port=10260,networkPolicy.enabled=true,networkPolicy.webhookFrom[0].ipBlock.cidr=10.0.0.0/28," +
        "serviceMonitor.enabled=true,prometheusRule.enabled=true,prometheusRule.labels.team=a,podLabels.team=a," +
        "priorityClassName=high,tolerations[0].operator=Exists,imagePullSecrets[0].name=pull",
    );
    expect(ofKind(objects, "Deployment")[0].spec.template.spec).toMatchObject({
      hostNetwork: true,
      priorityClassName: "high",
    });
    expect(ofKind(objects, "NetworkPolicy")[0].spec.ingress[0].ports).toEqual([{ port: 10260 }]);
    expect(ofKind(objects, "ServiceMonitor")[0].spec.endpoints).toMatchObject([{ port: "metrics", honorLabels: true }]);
    expect(ofKind(objects, "PrometheusRule")).toMatchObject([
      { metadata: { labels: { team: "a" } }, spec: parse(readFileSync(join(CHART, "alerts.yaml"), "utf8")) },
    ]);
    const items = ["Deployment", "NetworkPolicy"].flatMap((kind) => ofKind(objects, kind));
    for (const { metadata } of items) metadata.namespace = "default";
    await cluster.kubectl(["create", "--dry-run=server", "-f", "-"], { apiVersion: "v1", kind: "List", items });
  });
});

describe.concurrent("the chart's watcher", () => {
  const namesOf = (objects) => objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  const onNewer = async (values) => {
    const { stdout } = await cluster.must("helm", [
      ...templateArgs(values),
      "--kube-version=1.30.0",
      "--namespace=native-sidecars",
    ]);
    return parseAllDocuments(stdout).map((document) => document.toJS());
  };

  test("may only read and send Events, and watcher.finish adds pods/status and placeholders alone", async ({
    expect,
  }) => {
    const rights = async (values) =>
      ofKind(await onNewer(values), "Role")
        .filter(({ metadata }) => !["native-sidecars", "native-sidecars-config-reader"].includes(metadata.name))
        .flatMap(({ rules }) => rules)
        .map(({ verbs, resources, resourceNames = [] }) => [verbs, resources, ...resourceNames].join(" "));
    const reporting = [
      "get,list,watch pods",
      "get nodes",
      "get jobs",
      "get validatingadmissionpolicybindings native-sidecars-hold-phase",
      "list,watch namespaces",
      "list,watch validatingwebhookconfigurations native-sidecars",
      "list,watch configmaps native-sidecars",
      "create events",
      "get leases",
      "list,watch configmaps native-sidecars-installation",
    ];
    expect(await rights("")).toEqual(reporting);
    const finishing = ["patch pods/status", "create,delete,list pods", "patch pods/status"];
    expect((await rights("watcher.finish=true")).sort()).toEqual([...finishing, ...reporting].sort());
  });

  test("has its defaults when --reuse-values brings none, or only some", async ({ expect }) => {
    const copy = mkdtempSync(join(tmpdir(), "chart-"));
    cpSync(CHART, copy, { recursive: true });
    const { watcher, webhook, configReaders, ...before } = parse(readFileSync(join(CHART, "values.yaml"), "utf8"));
    writeFileSync(join(copy, "values.yaml"), JSON.stringify(before));
    const text = async (chart, values) =>
      (await cluster.must("helm", ["template", "a", chart, "--kube-version=1.30.0", `--set=${values}`])).stdout;
    try {
      for (const values of ["", "watcher.finish=true,watcher.delaySeconds=0"])
        expect(await text(copy, values)).toBe(await text(CHART, values));
    } finally {
      rmSync(copy, { recursive: true });
    }
  });

  test("leaves nothing behind when it is not enabled, and cannot then finish", async ({ expect }) => {
    const objects = await render("watcher.enabled=false,networkPolicy.enabled=true,prometheusRule.enabled=true");
    expect(JSON.stringify(objects)).not.toContain("native-sidecars-watcher");
    await expect(onNewer("watcher.enabled=false,watcher.finish=true")).rejects.toThrow(/needs watcher.enabled/);
  });

  test("may add ephemeral containers only with watcher.inspect, which brings its policy", async ({ expect }) => {
    const [without, inspecting] = await Promise.all(
      ["watcher.finish=true", "watcher.inspect=true"].map((one) => onNewer(one)),
    );
    expect(JSON.stringify(without)).not.toMatch(/ephemeralcontainers|"--inspect"/);
    expect(JSON.stringify(without)).toContain(`--inspect-image=${DEFAULT_INSPECTOR.image}`);
    const kinds = inspecting.filter(({ metadata }) => metadata.name.includes("inspect")).map(({ kind }) => kind);
    expect(kinds.sort()).toEqual([
      "ClusterRole",
      "ClusterRoleBinding",
      "ValidatingAdmissionPolicy",
      "ValidatingAdmissionPolicyBinding",
    ]);
    await expect(render("watcher.inspect=true")).rejects.toThrow(/needs Kubernetes 1.30/);
    await expect(onNewer("watcher.enabled=false,watcher.inspect=true")).rejects.toThrow(/needs watcher.enabled/);
  });

  test("is the same with the plain manifests' component as with watcher.finish", async ({ expect }) => {
    const copy = mkdtempSync(join(tmpdir(), "manifests-"));
    cpSync(join(ROOT, "manifests"), copy, { recursive: true });
    const file = join(copy, "kustomization.yaml");
    writeFileSync(file, readFileSync(file, "utf8").replace("# components:", "components:"));
    const { stdout } = await cluster.kubectl(["kustomize", copy]).finally(() => rmSync(copy, { recursive: true }));
    const plain = parseAllDocuments(stdout).map((document) => document.toJS());
    const chart = await onNewer("watcher.finish=true");
    expect(namesOf(plain).sort()).toEqual([...namesOf(chart), "Namespace native-sidecars"].sort());
    const specs = (objects) => ofKind(objects, "Deployment").map(({ spec }) => spec);
    expect(specs(plain)).toEqual(specs(chart));
    expect(ofKind(plain, "ConfigMap")).toEqual(ofKind(chart, "ConfigMap"));
  });
});
