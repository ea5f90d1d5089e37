// The ways in which one part of a Pod, or a controller outside it, stops another container.
import { namesIn, textOf } from "../workload/annotations.ts";
import { baseName } from "../workload/image.ts";
import type { Metadata } from "../workload/objects.ts";
import { quote } from "../workload/text.ts";
import * as killers from "./killers.ts";
import type { Pod } from "./pod.ts";
import type { Process } from "./process.ts";
import type { Behaviour } from "./shell/behaviour.ts";

/** A container, or one that will be injected. */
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
  readonly evidence: string;
  readonly by?: Process;
  aimsAt(target: Target): boolean;
}

/** More kinds of stop than this in one Pod change no verdict, and each is held against every container. */
const MAX_STOPS = 32;

const anyHelper = ({ isHelper }: Target) => isHelper;
const runsOneOf = (ids: readonly string[]) => (target: Target) => target.ids.some((id) => ids.includes(id));

export function stopsIn(pod: Pod): Stop[] {
  const { podMetadata, spec } = pod.workload;
  const stops = outsideKillers(podMetadata);
  for (const process of pod.regular) {
    stops.push(...quitCalls(process, pod), ...quitters(process));
    if (spec.shareProcessNamespace) stops.push(...signals(process));
    if (stops.length > MAX_STOPS) return [{ evidence: "is in a Pod full of quit calls", aimsAt: anyHelper }];
  }
  if (spec.shareProcessNamespace) {
    stops.push({ evidence: "is probably killed through the Pod's shared process namespace", aimsAt: anyHelper });
  }
  return stops;
}

export const stopOf = (target: Target, stops: readonly Stop[]): string | undefined =>
  stops.find((stop) => (!stop.by || stop.by !== target.process) && stop.aimsAt(target))?.evidence;

function outsideKillers({ annotations, labels }: Metadata): Stop[] {
  const stops: Stop[] = [];
  const add = (key: string, aimsAt: Stop["aimsAt"]) =>
    stops.push({ evidence: `is stopped by the sidecar killer that reads ${key}`, aimsAt });
  for (const key of killers.KILLER_LABELS) if (textOf(labels, key) === "true") add(key, anyHelper);
  if (!annotations) return stops;
  for (const [key, meaning] of killers.KILLER_ANNOTATIONS) {
    const names = new Set(namesIn(annotations, key));
    if (names.size === 0 || (meaning === "switch" && !names.has("true"))) continue;
    add(key, meaning === "switch" ? anyHelper : ({ name }) => names.has(name) === (meaning === "helpers"));
  }
  add(`${killers.ARGO_KILL_COMMAND}NAME`, ({ name }) => annotations[killers.ARGO_KILL_COMMAND + name] !== undefined);
  return stops;
}

interface QuitUrl {
  readonly port?: string;
  readonly path: string;
}

const urlsOfScripts = new WeakMap<Behaviour, readonly QuitUrl[]>();

function quitUrlsIn(text: string): QuitUrl[] {
  if (!/quit|kill|exit|stop|terminate|close|shutdown/.test(text)) return [];
  return [...text.matchAll(killers.QUIT_URL)]
    .slice(0, MAX_STOPS + 1)
    .map((match) => ({ port: match[1] ?? match[3], path: match[2] ?? match[4] ?? "" }));
}

function quitUrls({ behaviour, container }: Process): QuitUrl[] {
  let inScript = urlsOfScripts.get(behaviour);
  if (!inScript) {
    // A here-document is no word of any command, so the whole text is searched, less its comment lines.
    const text = [...(container.command ?? []), ...(container.args ?? [])].join("\n");
    inScript = quitUrlsIn(text.replace(/^[ \t]*#.*/gm, ""));
    urlsOfScripts.set(behaviour, inScript);
  }
  // The Cloud SQL operator sets its variable on every container, so it proves no call.
  const settings = (container.env ?? []).filter(
    ({ name, value }) => typeof value === "string" && value.includes("/") && name !== "CSQL_PROXY_QUIT_URLS",
  );
  return [...inScript, ...settings.flatMap(({ value }) => quitUrlsIn(String(value)))];
}

function quitCalls(by: Process, pod: Pod): Stop[] {
  return quitUrls(by).map(({ port = "" }) => {
    const evidence = `is told to quit by an HTTP call from ${quote(by.container.name)}`;
    const listeners = new Set(pod.listeners(port));
    const ids = killers.QUIT_PORTS.get(port);
    if (listeners.size > 0)
      return { evidence, by, aimsAt: ({ process }) => process !== undefined && listeners.has(process) };
    return { evidence, by, aimsAt: ids ? runsOneOf(ids) : anyHelper };
  });
}

function quitters(by: Process): Stop[] {
  const { container, env, behaviour, image } = by;
  const isSet = (name: string) => ![undefined, "", "false"].includes(env.get(name) as string | undefined);
  const runs = ({ program, flags }: killers.Quitter) =>
    behaviour.invocations.some(
      ({ argv }) => argv[0]?.endsWith(program ?? "\0") && (!flags || argv.some((word) => flags.includes(word))),
    );
  const stops: Stop[] = killers.QUITTERS.filter(
    (quitter) => (runs(quitter) || quitter.variables?.some(isSet)) && !quitter.disarmedBy?.some(isSet),
  ).map(({ name, stops: ids }) => ({
    evidence: `is told to quit by ${name} in ${quote(container.name)}`,
    by,
    aimsAt: ids ? runsOneOf(ids) : anyHelper,
  }));
  if (killers.KILLER_NAME.test(`${container.name} ${baseName(image.name)}`)) {
    stops.push({ evidence: `is probably stopped by ${quote(container.name)}`, by, aimsAt: anyHelper });
  }
  return stops;
}

function signals(by: Process): Stop[] {
  const kills = by.behaviour.invocations.filter(({ activity }) => activity === "kill");
  if (kills.length === 0) return [];
  const words = new Set(kills.flatMap(({ argv }) => argv.slice(1).flatMap((word) => word.split(/[^\w.-]+/))));
  words.delete("");
  return [
    {
      evidence: `is killed by ${quote(by.container.name)} through the Pod's shared process namespace`,
      by,
      aimsAt: ({ name, programs }) => words.has(name) || programs.some((program) => words.has(program)),
    },
  ];
}
