// `--inspect`: adds an inspector to each of a named object's Pods that needs one, and waits for what they find.
import { setTimeout as sleep } from "node:timers/promises";
import { printable, quote } from "../../base/text.ts";
import { showDuration } from "../../base/time.ts";
import { DEFAULT_INSPECTOR, type InspectorSettings } from "../../inspection/inspector.ts";
import { hasCode, unless, type Api } from "../../kube/api.ts";
import { addInspector, hasChanged, isAdmittedUnchanged, nextInspector } from "../../kube/inspect-pod.ts";
import { watcherDeployment, type Installation } from "../../kube/installation.ts";
import { createObserver } from "../../kube/observe.ts";
import { find } from "../../kube/resources.ts";
import { diagnose } from "../../outcome/diagnosis.ts";
import type { Inspection } from "../../outcome/inspection.ts";
import { nameOf, type Pod } from "../../outcome/status.ts";
import { namespaceOf, type Judging } from "./configs-in-force.ts";

export interface InspectArguments {
  readonly inspect?: boolean;
  readonly inspectSeconds?: number;
  readonly inspectImage?: string;
  readonly filename?: readonly string[];
}

const POLL_MS = 2000;
/** How long an image may take to be pulled and started. */
const START_MS = 300_000;

/** @throws Error if the flags do not go together. */
export function checkInspectFlags(flags: InspectArguments, isNamed: boolean): void {
  if (!flags.inspect && (flags.inspectSeconds ?? flags.inspectImage) !== undefined)
    throw new Error("--inspect-seconds and --inspect-image need --inspect");
  if (flags.inspect && flags.filename) throw new Error("--inspect looks inside a running Pod, so it takes no -f");
  if (flags.inspect && !isNamed) throw new Error("--inspect looks at one object: name it, as in: job/NAME");
}

/** Undefined without `--inspect`. What no flag sets is as the installed watcher has it, if that may be read. */
export async function inspectorSettings(
  api: Api,
  installation: Installation | undefined,
  flags: InspectArguments,
): Promise<InspectorSettings | undefined> {
  if (!flags.inspect) return undefined;
  const watcher = installation && (await watcherDeployment(api, installation).catch(unless(403)));
  const args = watcher?.spec?.template?.spec?.containers?.flatMap((one) => one.args ?? []);
  const installed = (flag: string) => args?.find((arg) => arg.startsWith(flag))?.slice(flag.length);
  return {
    image: flags.inspectImage ?? installed("--inspect-image=") ?? DEFAULT_INSPECTOR.image,
    seconds: flags.inspectSeconds ?? Number(installed("--inspect-seconds=") ?? DEFAULT_INSPECTOR.seconds),
  };
}

interface Request {
  readonly inspect: InspectorSettings;
  readonly helpers?: readonly string[];
}

/**
 * The Pods as they are afterwards, less any that are gone. A fresh result and a running inspector are used as they are.
 * @throws Error if an inspector is refused.
 */
export async function inspectPods(api: Api, pods: readonly Pod[], judging: Judging, request: Request): Promise<Pod[]> {
  const { inspect } = request;
  const observer = createObserver(api);
  const added = new Set<string | undefined>();
  const say = (pod: Pod, text: string) =>
    process.stderr.write(`native-sidecars: ${printable(`Pod ${namespaceOf(pod)}/${nameOf(pod)}: ${text}`)}\n`);

  async function add(pod: Pod, inspection: Inspection): Promise<void> {
    const inspector = nextInspector(inspection, inspect);
    try {
      if (!(await isAdmittedUnchanged(api, pod, inspector)))
        throw new Error(
          "an admission webhook changes the inspector. If it sets the image, give that in --inspect-image",
        );
      await addInspector(api, pod, inspector);
      added.add(pod.metadata?.uid);
      say(pod, `inspecting ${quote(inspection.container)} for ${showDuration(inspect.seconds)}`);
    } catch (error) {
      if (hasCode(error, 400, 403, 422))
        throw new Error(`the inspector was refused: ${error.message}`, { cause: error });
      if (!hasChanged(error)) throw error;
    }
  }

  /** Whether there is more to wait for. */
  async function advance(pod: Pod): Promise<boolean> {
    const options = { ...judging.optionsFor(pod), ...request, asker: "names-pod" } as const;
    const first = diagnose(pod, options);
    if (first?.inspectAt !== 0 || added.has(pod.metadata?.uid)) return first?.inspection?.state === "running";
    const { inspectAt, inspection } = diagnose(pod, options, await observer.services(pod)) ?? {};
    if (inspectAt !== 0 || !inspection) return false;
    await add(pod, inspection);
    return true;
  }

  const deadline = Date.now() + inspect.seconds * 1000 + START_MS;
  const latest = new Map(pods.map((pod) => [pod.metadata?.uid, pod]));
  for (let pending = pods; pending.length > 0;) {
    const waiting: Pod[] = [];
    for (const pod of pending) if (await advance(pod)) waiting.push(pod);
    if (waiting.length === 0 || Date.now() > deadline) break;
    await sleep(POLL_MS);
    const again: Pod[] = [];
    for (const pod of waiting) {
      const now = await find(api, "Pod", namespaceOf(pod), nameOf(pod));
      if (now && now.metadata?.uid === pod.metadata?.uid) again.push(now);
      else latest.delete(pod.metadata?.uid);
    }
    for (const pod of again) latest.set(pod.metadata?.uid, pod);
    pending = again;
  }
  return [...latest.values()];
}
