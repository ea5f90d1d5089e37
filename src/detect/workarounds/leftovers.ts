// What is there only for a workaround: a killer's annotation or variable, a quit flag, a volume, shared processes.
import type { Path } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { namesIn } from "../../workload/annotations.ts";
import type { Container } from "../../workload/objects.ts";
import { containersOf, type Workload } from "../../workload/workload.ts";
import { partsOf } from "../evidence/names.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import { mayDoWork } from "../safety/own-work.ts";
import { ARGO_KILL_COMMAND, KILLER_ANNOTATIONS, KILLER_VARIABLES } from "./killers.ts";
import { MustStay } from "./must-stay.ts";
import { processNamesOf } from "./process-names.ts";
import { catalogIdsOf, quitCallsOf } from "./quit-calls.ts";

/** A field of the Pod template to remove, or to give a new text. */
export interface Change {
  readonly path: Path;
  readonly value?: string;
  /** For the report. */
  readonly what: string;
}

export const pathOf = (process: Process, pod: Pod): Path => ["spec", "containers", pod.regular.indexOf(process)];

/** Any injector counts, so this goes by the word that nearly all of them use. */
export const asksForInjection = ({ podMetadata: { labels, annotations } }: Workload): boolean =>
  Object.entries({ ...labels, ...annotations }).some(
    ([key, value]) => /inject|dapr/.test(key) && !/^(false|disabled)$/.test(String(value)),
  );

/**
 * kubexit looks for the containers that it depends on in `containers`, and a sidecar starts before all of those.
 * Without its death dependencies it only runs the server and passes signals on.
 */
function kubexitNeedsInPlace({ container: helper }: Process, { regular }: Pod): boolean {
  return regular.some(({ container }) =>
    container.env?.some(({ name, value }) => {
      if (container === helper) return name === "KUBEXIT_BIRTH_DEPS";
      const mayNameIt = typeof value !== "string" || value.split(",").includes(helper.name);
      return /^KUBEXIT_(BIRTH|DEATH)_DEPS$/.test(name) && mayNameIt;
    }),
  );
}

export function killerMarks(helpers: readonly Process[], pod: Pod): Change[] {
  const { workload } = pod;
  const { annotations } = workload.podMetadata;
  const names = new Set(helpers.map(({ container }) => container.name));
  const inAnnotations = Object.keys(annotations ?? {}).flatMap((key): Change[] => {
    const [path, what, listed] = [["metadata", "annotations", key], `the annotation ${key}`, namesIn(annotations, key)];
    const meaning = KILLER_ANNOTATIONS.get(key);
    if (meaning === "helpers" && listed.some((name) => names.has(name))) {
      const left = listed.filter((name) => !names.has(name));
      return [left.length > 0 ? { path, value: left.join(","), what: `its name in ${key}` } : { path, what }];
    }
    // A killer that is told the main containers also stops an injected proxy.
    const isUnneeded =
      meaning === "mains"
        ? !asksForInjection(workload)
        : key.startsWith(ARGO_KILL_COMMAND) && names.has(key.slice(ARGO_KILL_COMMAND.length));
    return isUnneeded ? [{ path, what }] : [];
  });
  const inVariables = helpers.flatMap((helper) =>
    (helper.container.env ?? []).flatMap(({ name }, index) =>
      KILLER_VARIABLES.has(name) && !kubexitNeedsInPlace(helper, pod)
        ? { path: [...pathOf(helper, pod), "env", index], what: `the variable ${name}` }
        : [],
    ),
  );
  return [...inAnnotations, ...inVariables];
}

/** A quit flag may be all that opens its port, as in the Cloud SQL Auth Proxy. So nothing else may name that port. */
function checkQuitPortIsUnused(helper: Process, flag: string, work: Process, edited: Workload): void {
  const own = catalogIdsOf(helper);
  const ports = new Set(
    quitCallsOf(work).flatMap(({ port, ids }) => (port && (!ids || ids.some((id) => own.includes(id))) ? port : [])),
  );
  for (const container of containersOf(edited)) {
    const { name, startupProbe, readinessProbe, livenessProbe, lifecycle } = container;
    const checks = JSON.stringify([startupProbe, readinessProbe, livenessProbe, lifecycle]);
    const text = name === helper.container.name ? checks : settingsOf(container);
    const port = text.split(/\D+/).find((number) => ports.has(number));
    if (port !== undefined)
      throw new MustStay(
        `${quote(name)} has another use for port ${port}, which may be closed without ${flag}`,
        "Let it use another port of the helper, and run this again.",
      );
  }
}

/**
 * The flag or variable that switches a helper's quit endpoint on, unless a hook may call that endpoint.
 * @param edited the workload without the workaround's lines
 */
export function quitSwitches(helper: Process, work: Process, pod: Pod, edited: Workload): Change[] {
  const flag = helper.behaviour.served.find(({ quitSwitch }) => quitSwitch)?.quitSwitch;
  const hooks = JSON.stringify(containersOf(pod.workload).map(({ lifecycle }) => lifecycle));
  if (flag === undefined || /quit|shutdown/i.test(hooks)) return [];
  checkQuitPortIsUnused(helper, flag, work, edited);
  const { command, args, env } = helper.container;
  const lists = { command, args, env: env?.map(({ name }) => name) };
  return Object.entries(lists).flatMap(([field, words]) =>
    (words ?? []).flatMap((word, index) => {
      const isFlag = word.replace(/=true$/, "").replace(/^-+/, "") === flag.replace(/^-+/, "");
      // Without any `args`, an image runs its default command.
      const isOnlyWord = field !== "env" && words?.length === 1;
      return isFlag && !isOnlyWord ? { path: [...pathOf(helper, pod), field, index], what: flag } : [];
    }),
  );
}

const settingsOf = ({ volumeMounts, name, image, ...settings }: Container) => JSON.stringify(settings);

const SIGNAL_WORD = /^(pod|lifecycle|signals?|markers?|exit|terminat\w+|kill|done)$/;
const FILLER_WORD = /^(tmp|var|run|mnt|shared?|dir|vol(ume)?|sidecars?)$/;
const saysNothingElse = (text: string) =>
  partsOf(text).every((part) => SIGNAL_WORD.test(part) || FILLER_WORD.test(part));

/**
 * Whether a volume is plainly there for a marker alone: a bare `emptyDir`, in a folder that is named for signalling,
 * which nothing mentions once the workaround is gone. A program may use any other folder without being told to.
 * @param edited the workload without the workaround's lines
 * @param users the names of the work and of the helpers that watch the marker
 */
export function holdsOnlyMarker(volume: string, edited: Workload, users: readonly string[]): boolean {
  // A volume with no source is an `emptyDir`.
  const { name, emptyDir, ...otherSource } = edited.spec.volumes?.find(({ name }) => name === volume) ?? { name: "" };
  const isBare = name === volume && Object.keys({ ...(emptyDir as object), ...otherSource }).length === 0;
  const isUnused = (container: Container, folder: string) =>
    users.includes(container.name) &&
    saysNothingElse(folder) &&
    partsOf(folder).some((part) => SIGNAL_WORD.test(part)) &&
    !settingsOf(container).includes(folder.replace(/\/$/, ""));
  return (
    isBare &&
    saysNothingElse(volume) &&
    // An annotation may have an injector mount it.
    !JSON.stringify(edited.podMetadata.annotations ?? {}).includes(volume) &&
    containersOf(edited).every((container) =>
      (container.volumeMounts ?? []).every(
        (mount) => mount.name !== volume || isUnused(container, mount.mountPath ?? ""),
      ),
    )
  );
}

/** A volume that `holdsOnlyMarker`, with its mounts. It stays where variables that we cannot see may name its folder. */
export function markerVolume(volume: string, pod: Pod): Change[] {
  const mounters = pod.mounters(volume);
  if (mounters.some(({ container }) => /"(configMapRef|secretRef|configMapKeyRef)"/.test(settingsOf(container))))
    return [];
  const mounts = mounters.flatMap((process) =>
    (process.container.volumeMounts ?? []).flatMap(({ name }, index) =>
      name === volume ? [[...pathOf(process, pod), "volumeMounts", index]] : [],
    ),
  );
  const index = pod.workload.spec.volumes?.findIndex(({ name }) => name === volume) ?? -1;
  return [...mounts, ["spec", "volumes", index]].map((path) => ({ path, what: `the volume ${quote(volume)}` }));
}

const USES_PROCESSES = /\b(p?kill|killall|pgrep|pidof|ps|nsenter|strace|py-spy|jcmd)\b|\/proc\//;

/** A program that is told the name of a helper's process may look for that process. */
function checkNoProcessIsNamed(helpers: readonly Process[], { behaviour, container }: Process): void {
  const names = new Set(helpers.flatMap(processNamesOf));
  const words = behaviour.invocations
    .filter((one) => mayDoWork(one) && !USES_PROCESSES.test(one.argv.join(" ")))
    .flatMap(({ argv }) => argv.slice(1).map((word) => word.slice(word.indexOf("=") + 1)));
  const named = [...words, ...(container.env ?? []).map(({ value }) => String(value))].find((word) => names.has(word));
  if (named !== undefined)
    throw new MustStay(
      `${quote(container.name)} names the process ${quote(named)} elsewhere too, and may need shareProcessNamespace for that`,
    );
}

/** `shareProcessNamespace`, if nothing in the edited workload may look at another container's processes. */
export function sharedProcesses(helpers: readonly Process[], work: Process, edited: Workload): Change[] {
  const { spec } = edited;
  const observes = ({ behaviour, imageHelper }: Process) =>
    /^(agent|exporter)$/.test((behaviour.served[0]?.helper ?? imageHelper)?.role ?? "");
  const isUsed =
    spec.containers.length > helpers.length + 1 ||
    spec.initContainers?.some(({ restartPolicy }) => restartPolicy) === true ||
    helpers.some(observes) ||
    containersOf(edited).some((container) => USES_PROCESSES.test(settingsOf(container)));
  if (spec.shareProcessNamespace !== true || isUsed) return [];
  checkNoProcessIsNamed(helpers, work);
  return [{ path: ["spec", "shareProcessNamespace"], what: "shareProcessNamespace" }];
}
