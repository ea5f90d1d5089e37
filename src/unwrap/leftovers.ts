// What was there only for a workaround: a killer's annotation or variable, a quit flag, a volume, shared processes.
import type { Path } from "../base/json.ts";
import type { Analysis } from "../detect/analysis.ts";
import type { Pod } from "../detect/model/pod.ts";
import type { Process } from "../detect/model/process.ts";
import { ARGO_KILL_COMMAND, KILLER_ANNOTATIONS, KILLER_VARIABLES } from "../detect/workarounds/killers.ts";
import { quitCallsOf } from "../detect/workarounds/quit-calls.ts";
import { namesIn } from "../workload/annotations.ts";
import type { Container } from "../workload/objects.ts";
import { containersOf, type Workload } from "../workload/workload.ts";

/** A field of the Pod template to remove, or to set. */
export interface Change {
  readonly path: Path;
  readonly value?: string | object;
  /** For the report. */
  readonly what: string;
}

export const placeOf = (process: Process, pod: Pod): Path => ["spec", "containers", pod.regular.indexOf(process)];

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

/** Any injector counts, so this goes by the word that nearly all of them use. */
export const asksForInjection = ({ podMetadata: { labels, annotations } }: Workload): boolean =>
  Object.entries({ ...labels, ...annotations }).some(
    ([key, value]) => /inject|dapr/.test(key) && !/^(false|disabled)$/.test(String(value)),
  );

export function killerMarks(analysis: Analysis, helpers: readonly Process[]): Change[] {
  const { annotations } = analysis.workload.podMetadata;
  const names = new Set(helpers.map(({ container }) => container.name));
  const inAnnotations = Object.keys(annotations ?? {}).flatMap((key): Change[] => {
    const [path, what, listed] = [["metadata", "annotations", key], `the annotation ${key}`, namesIn(annotations, key)];
    const meaning = KILLER_ANNOTATIONS.get(key);
    if (meaning === "helpers" && listed.some((name) => names.has(name))) {
      const left = listed.filter((name) => !names.has(name));
      return [left.length > 0 ? { path, value: left.join(","), what: `its name in ${key}` } : { path, what }];
    }
    const stopsOthers =
      asksForInjection(analysis.workload) ||
      analysis.workload.spec.containers.some(({ name }) => !names.has(name) && !listed.includes(name));
    const isSpent =
      meaning === "mains"
        ? !stopsOthers
        : key.startsWith(ARGO_KILL_COMMAND) && names.has(key.slice(ARGO_KILL_COMMAND.length));
    return isSpent ? [{ path, what }] : [];
  });
  const inVariables = helpers.flatMap((helper) =>
    (helper.container.env ?? []).flatMap(({ name }, index) =>
      KILLER_VARIABLES.has(name) && !kubexitNeedsInPlace(helper, analysis.pod)
        ? { path: [...placeOf(helper, analysis.pod), "env", index], what: `the variable ${name}` }
        : [],
    ),
  );
  return [...inAnnotations, ...inVariables];
}

/** The switch of a quit endpoint that no call is left for. */
export function quitSwitches(analysis: Analysis, helper: Process): Change[] {
  const flag = helper.behaviour.served.find(({ quitSwitch }) => quitSwitch)?.quitSwitch;
  const ids = helper.behaviour.served.map((served) => served.helper.id);
  const isCalled = analysis.pod.regular.some((other) =>
    quitCallsOf(other).some((call) => call.ids?.some((id) => ids.includes(id)) ?? true),
  );
  if (flag === undefined || isCalled) return [];
  const { command, args, env } = helper.container;
  const lists = { command, args, env: env?.map(({ name }) => name) };
  return Object.entries(lists).flatMap(([field, words]) =>
    (words ?? []).flatMap((word, index) => {
      // Without any `args`, an image runs its default command.
      const goes =
        word.replace(/=true$/, "").replace(/^-+/, "") === flag.replace(/^-+/, "") &&
        (field === "env" || words?.length !== 1);
      return goes ? { path: [...placeOf(helper, analysis.pod), field, index], what: flag } : [];
    }),
  );
}

const settingsOf = ({ volumeMounts, name, image, ...settings }: Container) => JSON.stringify(settings);

/** Programs use these folders without being told to. */
const USUAL_FOLDER =
  /^\/?((var\/)?(tmp|run|log|cache|lib)|data|app|work(space|dir)?|home(\/\w+)?|root|dev\/shm|cloudsql)?\/?$/;
const SIGNAL_NAME = /pod|lifecycle|signal|marker|exit|terminat|kill|done|flag/;

export function markerVolume(analysis: Analysis, volume: string, helper: Process): Change[] {
  const { workload, pod } = analysis;
  const index =
    workload.spec.volumes?.findIndex(({ name, emptyDir }) => name === volume && emptyDir !== undefined) ?? -1;
  const mounts = containersOf(workload).flatMap((container) =>
    (container.volumeMounts ?? []).flatMap(({ name, mountPath }, place) =>
      name === volume ? { container, mountPath: mountPath ?? "", place } : [],
    ),
  );
  // A proxy reads no files that its command does not name. A shipper's config may well name the same folder.
  const isForSignals =
    SIGNAL_NAME.test(volume) ||
    mounts.some(({ mountPath }) => SIGNAL_NAME.test(mountPath)) ||
    helper.behaviour.served[0]?.helper.role === "proxy";
  const places = mounts.flatMap(({ container, mountPath, place }) => {
    const process = pod.regular.find((one) => one.container === container);
    const isUsed = USUAL_FOLDER.test(mountPath) || settingsOf(container).includes(mountPath.replace(/\/$/, ""));
    return process && !isUsed ? [[...placeOf(process, analysis.pod), "volumeMounts", place]] : [];
  });
  if (index < 0 || !isForSignals || places.length < mounts.length) return [];
  return [...places, ["spec", "volumes", index]].map((path) => ({
    path,
    what: `the volume ${JSON.stringify(volume)}`,
  }));
}

export function sharedProcesses({ workload, containers }: Analysis, helpers: readonly Process[]): Change[] {
  const isUsed = containersOf(workload).some((container) =>
    /\b(p?kill|killall|pgrep|pidof|ps|nsenter|strace|py-spy|jcmd)\b|\/proc\//.test(settingsOf(container)),
  );
  const onlyWorkIsLeft = containers.every(
    ({ container, verdict }) => verdict === "work" || helpers.some((helper) => helper.container === container),
  );
  if (workload.spec.shareProcessNamespace !== true || isUsed || !onlyWorkIsLeft) return [];
  return [{ path: ["spec", "shareProcessNamespace"], what: "shareProcessNamespace" }];
}
