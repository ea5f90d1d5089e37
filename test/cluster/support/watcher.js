// Runs the built watcher beside a local cluster, with the chart's account and no right beyond it.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseAllDocuments } from "yaml";
import { callApi } from "./api.js";
import { until } from "./cluster.js";
import { tools } from "./local-cluster.js";
import { ROOT } from "./webhook.js";

export const POLICY = join(ROOT, "manifests/finish/hold-phase.yaml");
export const PLACEHOLDERS = "native-sidecars-placeholders";

/**
 * Installs the watcher's account, and the validating webhooks from which it takes the modes. No replica answers them,
 * so every Pod is admitted as it would be in an outage. The policy that holds the phase is left to the caller.
 * `holdsRoom` adds what the placeholders need, which takes Kubernetes 1.30.
 */
export async function prepareForWatcher(cluster, { holdsRoom = true } = {}) {
  const home = await cluster.namespace();
  const chart = [join(ROOT, "manifests/chart"), "-n", home.name, "--kube-version=1.30.0", "--set=watcher.finish=true"];
  const { stdout } = await cluster.must(join(tools("kube"), "helm"), ["template", "a", ...chart]);
  const isNeeded = ({ kind, metadata }) =>
    kind === "ValidatingWebhookConfiguration" ||
    (/Account|Role/.test(kind) && /-(watcher|finish)$/.test(metadata.name)) ||
    (holdsRoom && /-(placeholders|hold-room)$/.test(metadata.name));
  const items = parseAllDocuments(stdout)
    .map((document) => document.toJS())
    .filter(isNeeded);
  const list = { apiVersion: "v1", kind: "List", items };
  await cluster.kubectl(["apply", "-f", "-"], list);

  const [kubeconfig] = await Promise.all([kubeconfigOf(cluster, home), holdsRoom && untilRoomCanBeHeld(cluster)]);

  const running = new Set();
  return {
    account: `system:serviceaccount:${home.name}:native-sidecars-watcher`,
    async start(...flags) {
      const watcher = await startWatcher(cluster, [`--kubeconfig=${kubeconfig}`, ...flags]);
      running.add(watcher);
      return watcher;
    },
    async remove() {
      await Promise.all([...running].map((watcher) => watcher.stop()));
      await cluster.kubectl(["delete", "--ignore-not-found", "-f", "-"], list);
      await home.remove();
    },
  };
}

/** Writes a kubeconfig for the watcher's account in that namespace, and returns its path. */
export async function kubeconfigOf(cluster, home) {
  const token = (await home.kubectl(["create", "token", "native-sidecars-watcher", "--duration=2h"])).stdout.trim();
  const config = JSON.parse((await cluster.kubectl(["config", "view", "--flatten", "-o=json"])).stdout);
  config.users[0].user = { token };
  const kubeconfig = join(cluster.folder, `${home.name}.kubeconfig`);
  writeFileSync(kubeconfig, JSON.stringify(config));
  return kubeconfig;
}

/** A new namespace needs its service account, and a new policy a moment to load. */
export function untilRoomCanBeHeld(cluster) {
  const securityContext = {
    runAsNonRoot: true,
    seccompProfile: { type: "RuntimeDefault" },
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
  };
  const stranger = {
    metadata: { name: "stranger" },
    spec: { containers: [{ name: "a", image: "busybox", securityContext }] },
  };
  const create = () => callApi(cluster.folder, "POST", `/api/v1/namespaces/${PLACEHOLDERS}/pods?dryRun=All`, stranger);
  const isRefused = () =>
    create().then(
      () => false,
      ({ message }) => message.includes("native-sidecars-hold-room"),
    );
  return until("the policy that holds the room", isRefused);
}

export async function startWatcher(cluster, flags) {
  const args = [join(ROOT, "dist/cli/main.js"), "watch", "--host=127.0.0.1", "--health-port=0", ...flags];
  // In a group of its own, since nsenter passes no signal on.
  const child = cluster.start(process.execPath, args, { detached: true, stdio: ["ignore", "pipe", "inherit"] });
  const closed = once(child, "close");
  const log = [];
  createInterface(child.stdout).on("line", (text) => log.push(JSON.parse(text)));
  async function stop(signal = "SIGTERM") {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, signal);
    await closed;
  }

  const started = () => log.find(({ msg }) => msg === "watching");
  const { healthPort } = await until("the watcher to be ready", started, { seconds: 240 }).catch(async (error) => {
    await stop();
    throw new Error(`${error.message}: ${JSON.stringify(log.slice(-3))}`);
  });
  const metrics = async () =>
    (await cluster.must("busybox", ["wget", "-qO-", `http://127.0.0.1:${healthPort}/metrics`])).stdout;
  return { pid: child.pid, log, metrics, stop };
}

/** The Events of ours about one object. */
export const eventsOf = async (namespace, name) =>
  (await namespace.get("events", `--field-selector=involvedObject.name=${name},source=native-sidecars`)).items;
