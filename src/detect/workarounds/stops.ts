// The ways in which one part of a Pod, or a controller outside it, stops another container.
import { namesIn, textOf } from "../../workload/annotations.ts";
import { baseName } from "../../workload/image.ts";
import type { Metadata } from "../../workload/objects.ts";
import { quote } from "../../base/text.ts";
import * as killers from "./killers.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import { quitCallsOf } from "./quit-calls.ts";
import { stopCommands } from "./stop-commands.ts";
import { workaround, type Workaround } from "../workaround.ts";

/** A container that is in the Pod, or that an injector will add. */
export interface Target {
  readonly name: string;
  /** Catalog ids of what it runs. */
  readonly ids: readonly string[];
  /** Names that its processes may have. */
  readonly programs: readonly string[];
  readonly process?: Process;
  /** Other evidence says that it is a helper, so a stop with no visible aim may be meant for it. */
  readonly isHelper: boolean;
}

export interface Stop {
  readonly evidence: Workaround;
  readonly by?: Process;
  aimsAt(target: Target): boolean;
}

/** Each stop is compared with every container. With more stops than this, we take every helper for stopped. */
const MAX_STOPS = 32;

const anyHelper = ({ isHelper }: Target) => isHelper;
const runsOneOf = (ids: readonly string[]) => (target: Target) => target.ids.some((id) => ids.includes(id));

export function stopsIn(pod: Pod): Stop[] {
  const { podMetadata, spec } = pod.workload;
  const seesProcesses = spec.shareProcessNamespace === true || spec.hostPID === true;
  const stops = outsideKillers(podMetadata);
  for (const process of pod.regular) {
    for (const stop of quitCalls(process, pod)) stops.push(stop);
    stops.push(...stopCommands(process));
    if (seesProcesses) stops.push(...signals(process));
    if (stops.length > MAX_STOPS)
      return [{ evidence: workaround("quit-call", "is in a Pod full of quit calls"), aimsAt: anyHelper }];
  }
  if (spec.shareProcessNamespace) {
    stops.push({
      evidence: workaround("shared-processes", "could be killed through the Pod's shared process namespace"),
      aimsAt: anyHelper,
    });
  }
  return stops;
}

export const stopOf = (target: Target, stops: readonly Stop[]): Workaround | undefined =>
  stops.find((stop) => (!stop.by || stop.by !== target.process) && stop.aimsAt(target))?.evidence;

function outsideKillers({ annotations, labels }: Metadata): Stop[] {
  const stops: Stop[] = [];
  const add = (key: string, aimsAt: Stop["aimsAt"], kind: Workaround["kind"] = "killer-switch") =>
    stops.push({ evidence: workaround(kind, `is stopped by the sidecar killer that reads ${key}`), aimsAt });
  for (const key of killers.KILLER_LABELS) if (textOf(labels, key) === "true") add(key, anyHelper);
  for (const key in annotations) {
    if (key.startsWith(killers.ARGO_KILL_COMMAND) && stops.length <= MAX_STOPS) {
      add(`${killers.ARGO_KILL_COMMAND}NAME`, ({ name }) => key === killers.ARGO_KILL_COMMAND + name, "killer-target");
    }
    const meaning = killers.KILLER_ANNOTATIONS.get(key);
    const names = meaning && new Set(namesIn(annotations, key));
    if (!names?.size || (meaning === "switch" && !names.has("true"))) continue;
    if (meaning === "helpers") add(key, ({ name }) => names.has(name), "killer-target");
    else add(key, meaning === "switch" ? anyHelper : ({ name }) => !names.has(name));
  }
  return stops;
}

function quitCalls(by: Process, pod: Pod): Stop[] {
  const { container, image } = by;
  const stops = quitCallsOf(by).map(({ means, port, ids }): Stop => {
    const evidence = workaround("quit-call", `is told to quit by ${means} in ${quote(container.name)}`);
    const listeners = new Set<Process | undefined>(port === undefined ? [] : pod.listeners(port));
    if (listeners.size > 0) return { evidence, by, aimsAt: ({ process }) => listeners.has(process) };
    return { evidence, by, aimsAt: ids ? runsOneOf(ids) : anyHelper };
  });
  if (killers.KILLER_NAME.test(container.name) || killers.KILLER_NAME.test(baseName(image.name))) {
    stops.push({
      evidence: workaround("killer-container", `is probably stopped by ${quote(container.name)}`),
      by,
      aimsAt: anyHelper,
    });
  }
  return stops;
}

function signals(by: Process): Stop[] {
  const kills = by.behaviour.invocations.filter(({ activity }) => activity === "kill");
  if (kills.length === 0) return [];
  const words = new Set(kills.flatMap(({ argv }) => argv.slice(1).flatMap((word) => word.split(/[^\w.-]+/))));
  words.delete("");
  const text = `could be killed by ${quote(by.container.name)} through a shared process namespace`;
  return [
    {
      evidence: workaround("signal", `is killed by ${quote(by.container.name)} through a shared process namespace`),
      by,
      aimsAt: ({ name, programs }) => words.has(name) || programs.some((program) => words.has(program)),
    },
    // The process may be named by its id, in a file or a variable.
    { evidence: workaround("shared-processes", text), by, aimsAt: anyHelper },
  ];
}
