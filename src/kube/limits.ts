// Reads whether the caller may finish a Pod, and if not, whether the watcher would do it for them.
import { watcherFacts, type Limits } from "../outcome/observed.ts";
import { kubectlFor } from "../outcome/kubectl.ts";
import { nameOf, type Pod } from "../outcome/status.ts";
import { ApiError, unless, type Api } from "./api.ts";
import { isInstalled, modeOf, type Installation } from "./installation.ts";
import { get } from "./resources.ts";
import { switchedOffIn } from "./switched-off.ts";

/** Undefined for a caller who may patch the Pod's status. */
export type LimitsReader = (pod: Pod) => Promise<Limits | undefined>;

interface Scope {
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

/** Where the API server does not say, the patch itself will tell. */
async function mayPatchPods(api: Api, scope: Scope): Promise<boolean> {
  try {
    const { body } = await api.send<{ status?: { allowed?: boolean } }>({
      method: "POST",
      path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
      // A review is never stored. This says so to an audit log or a proxy that watches for writes.
      query: { dryRun: "All" },
      body: { spec: { resourceAttributes: { verb: "patch", resource: "pods", ...scope } } },
    });
    return body.status?.allowed !== false;
  } catch (error) {
    if (error instanceof ApiError) return true;
    throw error;
  }
}

async function watcherIn(api: Api, installation: Installation | undefined, name: string): Promise<Limits["watcher"]> {
  if (installation && !isInstalled(installation)) return { idleBecause: "no watcher is installed" };
  const published = installation?.published;
  if (!published) return "hidden";
  if (!published.hasWatcher) return { idleBecause: "no watcher is installed" };
  if (switchedOffIn(installation, kubectlFor())) return { idleBecause: "the watcher is switched off" };
  const namespace = await get(api, "Namespace", undefined, name).catch(unless(403, 404));
  if (!namespace && published.watcherFinishes) return "hidden";
  return watcherFacts(published, namespace ? modeOf(installation, namespace) : "off");
}

/**
 * A caller who may finish Pods everywhere costs one call in all. Any other costs a few for each namespace.
 * @param asksByName also finds a right that is limited to named Pods, for one more call for each Pod.
 */
export function createLimitsReader(api: Api, installation: Installation | undefined, asksByName = false): LimitsReader {
  const byNamespace = new Map<string, Promise<Limits | undefined>>();
  let mayEverywhere: Promise<boolean> | undefined;

  async function read(namespace: string): Promise<Limits | undefined> {
    if (await mayPatchPods(api, { namespace, subresource: "status" })) return undefined;
    const [mayAnnotate, watcher] = await Promise.all([
      mayPatchPods(api, { namespace }),
      watcherIn(api, installation, namespace),
    ]);
    return { mayAnnotate, watcher };
  }

  return async (pod) => {
    if (await (mayEverywhere ??= mayPatchPods(api, { subresource: "status" }))) return undefined;
    const namespace = pod.metadata?.namespace ?? api.namespace;
    if (!byNamespace.has(namespace)) byNamespace.set(namespace, read(namespace));
    const limits = await byNamespace.get(namespace);
    if (!limits || !asksByName) return limits;
    return (await mayPatchPods(api, { namespace, name: nameOf(pod), subresource: "status" })) ? undefined : limits;
  };
}
