// The watcher alone, the published ConfigMap and the pinned image, with the real Helm. No cluster is used.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { configTextOf, excludedBy, modeOf } from "../../src/kube/installation.ts";
import { publishedIn } from "../../src/kube/published.ts";
import { MODES } from "../../src/workload/mode.ts";
import { output } from "./support/run-tools.js";
import { ROOT } from "./support/webhook.js";

async function render(values) {
  const chart = [join(ROOT, "manifests/chart"), "-n", "home", "--kube-version=1.30.0", `--set=${values}`];
  return parseAllDocuments(await output("helm", ["template", "a", ...chart])).map((document) => document.toJS());
}

const ofKind = (objects, kind) => objects.filter((object) => object.kind.endsWith(kind));
const publishedBy = (objects) => publishedIn(objects.find(({ metadata }) => metadata.name.endsWith("-installation")));

describe.concurrent("the chart", () => {
  test("installs the watcher alone with nothing of the webhook's, whatever is set for that", async () => {
    const objects = await render(
      "webhook.enabled=false,watcher.finish=true,certificate.source=cert-manager,hostNetwork=true," +
        "networkPolicy.enabled=true,prometheusRule.enabled=true",
    );
    const unwanted = objects.filter(
      ({ kind, metadata }) => /Webhook|Certificate|Issuer/.test(kind) || metadata.name === "native-sidecars",
    );
    expect(unwanted).toMatchObject([
      { kind: "PrometheusRule", spec: { groups: [{ name: "native-sidecars-watcher" }] } },
    ]);
    expect(JSON.stringify(ofKind(objects, "Role"))).not.toContain("secrets");
    expect(ofKind(objects, "NetworkPolicy")).toHaveLength(1);
    expect(publishedBy(objects)).toMatchObject({ namespace: "home", hasWebhook: false, watcherFinishes: true });
  });

  test.for(["off", "convert-pods"])("publishes the modes that its webhooks give, by default %s", async (mode) => {
    const objects = await render(`defaultMode=${mode},excludedNamespaces={legacy,old},config.helpers[0].name=relay`);
    const webhooks = ofKind(objects, "WebhookConfiguration").flatMap((one) => one.webhooks);
    const published = publishedBy(objects);
    const [byWebhooks, alone] = [{ webhooks }, { webhooks: [], published: { ...published, hasWebhook: false } }];
    const labelSets = [...MODES, undefined, "", "Convert"].flatMap((label) =>
      [undefined, "aks"].map((by) => ({ "native-sidecars/mode": label, "kubernetes.azure.com/managedby": by })),
    );
    const namespaces = ["shop", "home", "kube-system", "old"].flatMap((name) =>
      labelSets.map((labels) => ({ metadata: { name, labels } })),
    );
    expect(namespaces.map((one) => modeOf(alone, one))).toEqual(namespaces.map((one) => modeOf(byWebhooks, one)));
    expect(excludedBy(alone)).toEqual(excludedBy(byWebhooks));
    expect(published.configText).toContain("relay");
    expect(ofKind(objects, "Deployment").map(configTextOf)).toEqual([published.configText, published.configText]);
  });

  test("binds the readers' role only to configReaders, and pins both images to a digest", async () => {
    const digest = `sha256:${"ab".repeat(32)}`;
    const readers = "configReaders[0].kind=Group,configReaders[0].name=developers";
    const [plain, set] = await Promise.all([render(""), render(`${readers},image.tag=1,image.digest=${digest}`)]);
    const subjectsIn = (objects) =>
      ofKind(objects, "Binding")
        .filter(({ roleRef }) => roleRef?.name === "native-sidecars-config-reader")
        .flatMap(({ subjects }) => subjects);
    expect([subjectsIn(plain), subjectsIn(set)]).toEqual([[], [{ kind: "Group", name: "developers" }]]);
    const images = ofKind(set, "Deployment").map(({ spec }) => spec.template.spec.containers[0].image);
    expect(images).toEqual([`native-sidecars@${digest}`, `native-sidecars@${digest}`]);
  });

  test.for([
    ["webhook.enabled=false,watcher.enabled=false", /needs watcher.enabled/],
    ["image.digest=latest", /digest/],
    ["configReaders[0].name=developers", /kind/],
  ])("refuses %s", ([values, reason]) => expect(render(values)).rejects.toThrow(reason));
});
