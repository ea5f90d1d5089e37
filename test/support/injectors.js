// Stand-ins for other people's webhooks. Each changes a Pod in place, in the ways that matter to us, as the source file
// named above it does. It imports nothing, so that the cluster tests can serve them too.

const IDLE = ["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"];

const added = (name, command = IDLE) => ({ name, image: "busybox", imagePullPolicy: "IfNotPresent", command });
const step = (name) => added(name, ["true"]);
const native = (container) => ({ ...container, restartPolicy: "Always" });
const has = (list, name) => list.some((container) => container.name === name);
const mount = (container, name) => (container.volumeMounts ??= []).push({ name, mountPath: `/${name}` });

export const PROBES = ["startupProbe", "livenessProbe", "readinessProbe"];

const standIn =
  (inject) =>
  (pod, installed = {}) => {
    const { metadata, spec } = pod;
    const [annotations, labels] = [(metadata.annotations ??= {}), (metadata.labels ??= {})];
    const [init, volumes] = [(spec.initContainers ??= []), (spec.volumes ??= [])];
    inject({ annotations, labels, spec, init, regular: spec.containers, volumes }, installed);
    if (init.length === 0) delete spec.initContainers;
  };

export const STAND_INS = {
  // istio/istio pkg/kube/inject/{webhook,app_probe}.go, and injection-template.yaml. Before 1.24 there is no switch.
  istio: standIn(({ annotations, init, regular }, { old }) => {
    const originals = {};
    for (const container of [...init, ...regular]) {
      for (const key of PROBES.filter((key) => container[key] && !container[key].exec)) {
        const [probe, path] = [container[key], `/app-health/${container.name}/${key}`];
        originals[path] = { ...probe };
        delete probe.tcpSocket;
        probe.httpGet = { path, port: 15020 };
      }
    }
    annotations["kubectl.kubernetes.io/default-container"] ??= regular[0].name;
    annotations["sidecar.istio.io/status"] = "{}";
    const proxy = {
      ...added("istio-proxy"),
      env: [{ name: "ISTIO_KUBE_APP_PROBERS", value: JSON.stringify(originals) }],
    };
    if (!old && annotations["sidecar.istio.io/nativeSidecar"] === "true") {
      init.unshift(step("istio-init"), native(proxy));
    } else {
      init.push(step("istio-init"));
      regular.push(proxy);
    }
  }),

  // linkerd/linkerd2 charts/patch/templates/patch.json and charts/partials/templates/_proxy.tpl, before 2.20.
  linkerd: standIn(({ annotations, init, regular }, { old }) => {
    const isNative = !old && annotations["config.alpha.linkerd.io/proxy-enable-native-sidecar"] === "true";
    if (isNative && annotations["config.alpha.linkerd.io/proxy-wait-before-exit-seconds"])
      throw new Error("Linkerd refuses a native sidecar beside waitBeforeExitSeconds");
    annotations["linkerd.io/proxy-version"] = "stand-in";
    if (annotations["config.linkerd.io/enable-debug-sidecar"]) regular.push(added("linkerd-debug"));
    if (isNative) {
      init.unshift(step("linkerd-init"), native(added("linkerd-proxy")));
    } else {
      init.push(step("linkerd-init"));
      regular.unshift(added("linkerd-proxy"));
    }
  }),

  // hashicorp/consul-k8s control-plane/connect-inject/webhook/mesh_webhook.go, with the transparent proxy.
  consul: standIn(({ annotations, init, regular }, { old }) => {
    for (const [index, container] of regular.entries()) {
      const firstPorts = { livenessProbe: 20300, readinessProbe: 20400, startupProbe: 20500 };
      for (const key of PROBES) if (container[key]?.httpGet) container[key].httpGet.port = firstPorts[key] + index;
    }
    annotations["consul.hashicorp.com/connect-inject-status"] = "injected";
    init.push(step("consul-connect-inject-init"));
    const isNative = !old && annotations["consul.hashicorp.com/enable-consul-dataplane-as-sidecar"] === "true";
    if (isNative) init.push(native(added("consul-dataplane")));
    else regular.unshift(added("consul-dataplane"));
  }),

  // kumahq/kuma pkg/plugins/runtime/k8s/webhooks/injector/injector.go. Up to 2.13 its proxy is regular.
  kuma: standIn(({ annotations, init, regular }, { old }) => {
    if (regular.length === 1) annotations["kubectl.kubernetes.io/default-container"] ??= regular[0].name;
    annotations["kuma.io/sidecar-injected"] = "true";
    if (old) {
      init.push(step("kuma-init"));
      regular.unshift(added("kuma-sidecar"));
    } else {
      init.unshift(step("kuma-init"), native(added("kuma-sidecar")));
    }
  }),

  // hashicorp/vault-k8s agent-inject/agent/agent.go
  vault: standIn(({ annotations, spec, init, regular, volumes }) => {
    const setting = (key) => annotations[`vault.hashicorp.com/agent-${key}`];
    if (setting("inject") !== "true" || setting("inject-status")) return;
    annotations["vault.hashicorp.com/agent-inject-status"] = "injected";
    if (setting("share-process-namespace") === "true") spec.shareProcessNamespace = true;
    volumes.push({ name: "vault-secrets", emptyDir: {} });
    const given = regular.filter(({ name }) => setting("inject-containers")?.split(",").includes(name) ?? true);
    if (setting("pre-populate") !== "false") {
      const fetches = added("vault-agent-init", ["touch", "/vault-secrets/token"]);
      init[setting("init-first") ? "unshift" : "push"](fetches);
      given.push(...init);
    }
    if (!setting("pre-populate-only")) given.push(regular[regular.push(added("vault-agent")) - 1]);
    for (const container of given) mount(container, "vault-secrets");
  }),

  // dapr/dapr pkg/injector/patcher/sidecar_patcher.go. Up to 1.17 it has no switch, and looks in `containers` only.
  dapr: standIn(({ annotations, labels, init, regular }, { old }) => {
    if (annotations["dapr.io/enabled"] !== "true" || has(regular, "daprd") || (!old && has(init, "daprd"))) return;
    labels["dapr.io/sidecar-injected"] = "true";
    for (const container of regular) (container.env ??= []).push({ name: "DAPR_HTTP_PORT", value: "3500" });
    if (!old && annotations["dapr.io/enable-native-sidecar"] === "true") init.push(native(added("daprd")));
    else regular.push(added("daprd"));
  }),

  // Azure/azure-workload-identity pkg/webhook/webhook.go. Below Kubernetes 1.32 its proxy is regular.
  azure: standIn(({ annotations, init, regular }, { old }) => {
    if (!annotations["azure.workload.identity/inject-proxy-sidecar"]) return;
    if (!has(init, "azwi-proxy-init")) init.push(step("azwi-proxy-init"));
    const [list, proxy] = old ? [regular, added("azwi-proxy")] : [init, native(added("azwi-proxy"))];
    if (!has(list, "azwi-proxy")) list.unshift(proxy);
  }),

  // DataDog/datadog-agent pkg/clusteragent/admission/mutate/agent_sidecar/{agent_sidecar,providers}.go
  datadog: standIn(({ labels, spec, regular }) => {
    if (labels["agent.datadoghq.com/sidecar"] !== "fargate" || has(regular, "datadog-agent-injected")) return;
    spec.shareProcessNamespace = true;
    for (const container of regular) (container.env ??= []).push({ name: "DD_DOGSTATSD_URL", value: "unix:///dsd" });
    regular.push(added("datadog-agent-injected"));
  }),

  // open-telemetry/opentelemetry-operator internal/instrumentation/golang.go
  otelGo: standIn(({ annotations, spec, regular }) => {
    const name = "opentelemetry-auto-instrumentation";
    if (!annotations["instrumentation.opentelemetry.io/inject-go"] || has(regular, name)) return;
    spec.shareProcessNamespace = true;
    regular.push(added(name));
  }),

  // GoogleCloudPlatform/gcs-fuse-csi-driver pkg/webhook/injection.go
  gcsfuse: standIn(({ annotations, init, regular }) => {
    if (annotations["gke-gcsfuse/volumes"] !== "true") return;
    const mounter = added("gke-gcsfuse-sidecar");
    const isRegular = annotations["gke-gcsfuse/enable-native-sidecar"] === "false";
    const list = isRegular ? regular : init;
    list.splice(list.findIndex(({ name }) => name === "istio-proxy") + 1, 0, isRegular ? mounter : native(mounter));
  }),

  // Any webhook that decodes and encodes the Pod with types from before Kubernetes 1.28.
  oldLibrary: standIn(({ init }) => {
    for (const container of init) delete container.restartPolicy;
  }),
};

/** These have `reinvocationPolicy: IfNeeded`. */
export const CALLED_AGAIN = ["dapr", "azure", "datadog"];
