import type { Kubectl } from "../../outcome/kubectl.ts";
import { nameOf, type LiveObject } from "../../outcome/status.ts";
import { printable } from "../../base/text.ts";
import { hasCode, type Api } from "../../kube/api.ts";
import {
  isInstalled,
  isWatcherAlone,
  modeOf,
  readInstallation,
  watcherDeployment,
  webhookDeployment,
  type Installation,
} from "../../kube/installation.ts";
import { get, listAll } from "../../kube/resources.ts";
import { checkCanary } from "./canary.ts";
import { checkBundles, checkServingCertificate } from "./certificate.ts";
import { skipped, type Check, type Note, type Topic } from "./check.ts";
import { checkConfigRight, checkConfigs, checkInstalledConfig } from "./configs.ts";
import { checkOrder, checkPlainPods, otherPodWebhooks } from "./configurations.ts";
import { checkInstallation, checkPublished } from "./installation.ts";
import { checkNamespaces } from "./namespaces.ts";
import { checkReplicas } from "./replicas.ts";
import { checkLeftPlaceholders, checkRoom } from "./room.ts";
import { checkNodeVersions, checkRelease, checkServerVersion } from "./versions.ts";
import { checkFinishRight, checkInspectPolicy, checkPolicy, checkWatcher } from "./watcher.ts";

export interface DoctorOptions {
  /** Look at this namespace only. */
  readonly namespace?: string;
  /** Send the canaries to every namespace that has a mode, and not to one of each mode. */
  readonly everywhere: boolean;
  /** Of this command. */
  readonly version: string;
  readonly now: Date;
  readonly kubectl: Kubectl;
}

/** A check that RBAC forbids is skipped, and the others still run. */
async function run(topic: Topic, check: () => Note[] | Promise<Note[]>): Promise<Check[]> {
  try {
    return (await check()).map((note) => ({ topic, ...note }));
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    return [{ topic, ...skipped(printable(error.message)) }];
  }
}

export async function doctor(api: Api, options: DoctorOptions): Promise<Check[]> {
  const { namespace, kubectl } = options;
  const installation = await readInstallation(api);
  const isAlone = isWatcherAlone(installation);
  const checks = await Promise.all([
    run("versions", () => checkServerVersion(api)),
    // Finishing needs no native sidecars.
    run("versions", () => (isAlone ? [] : checkNodeVersions(api))),
    run("versions", () => checkRelease(installation, options.version)),
    run("configurations", () => checkInstallation(installation, kubectl)),
  ]);
  if (!isInstalled(installation)) return checks.flat();

  const namespaces =
    namespace === undefined ? await listAll(api, "Namespace") : [await get(api, "Namespace", undefined, namespace)];
  const hasWebhooks = !isAlone && installation.configurations.length > 0;
  const ofWebhook: typeof run = (topic, check) => run(topic, () => (hasWebhooks ? check() : []));
  const hasModes = hasWebhooks || isAlone || installation.areWebhooksHidden;
  const [others, watcher] = [hasWebhooks ? otherPodWebhooks(api) : [], watcherDeployment(api, installation)];
  const installed = await Promise.all([
    ofWebhook("replicas", () => checkReplicas(api, installation)),
    ofWebhook("certificate", () => checkBundles(installation, options.now)),
    ofWebhook("certificate", () => checkServingCertificate(api, installation, options.now)),
    run("namespaces", () => (hasModes ? checkNamespaces(namespaces, installation, kubectl) : [])),
    ofWebhook("configs", () => checkConfigRight(api, installation)),
    run("configs", () => checkInstalledConfig(api, installation)),
    run("configs", async () =>
      checkPublished(installation, [await webhookDeployment(api, installation), await watcher]),
    ),
    run("configs", () => checkConfigs(api, namespace)),
    ofWebhook("order", async () => checkOrder(await others)),
    ofWebhook("plain-pods", async () => checkPlainPods(installation, await others)),
    ofWebhook("canary", () => sendCanaries(api, namespaces, installation, options.everywhere)),
    run("watcher", async () => checkWatcher(api, await watcher, installation)),
    ...[checkFinishRight, checkPolicy, checkInspectPolicy, checkRoom].map((check) =>
      run("watcher", async () => check(api, await watcher)),
    ),
    run("watcher", async () => ((await watcher) ? checkLeftPlaceholders(api, kubectl) : [])),
  ]);
  return [...checks, ...installed].flat();
}

async function sendCanaries(
  api: Api,
  namespaces: readonly LiveObject[],
  installation: Installation,
  everywhere: boolean,
) {
  const notes: Note[] = [];
  const tried = new Set(["off"]);
  for (const namespace of namespaces) {
    const mode = modeOf(installation, namespace);
    // Nothing can be created in a namespace that is being deleted.
    if (tried.has(mode) || namespace.metadata?.deletionTimestamp) continue;
    notes.push(...(await checkCanary(api, nameOf(namespace), mode)));
    if (!everywhere) tried.add(mode);
  }
  return notes.length > 0 ? notes : [skipped("there is no namespace with a mode to send it to")];
}
