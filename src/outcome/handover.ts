// A person who may not patch a Pod's status can only hand the Pod to the watcher, with their word on it as an annotation.
import { HELPERS, namesIn } from "../workload/annotations.ts";
import type { Advice } from "./advice.ts";
import { mayBeStopped } from "./analysis.ts";
import type { Diagnosis, DiagnosisOptions } from "./diagnosis.ts";
import type { Limits } from "./observed.ts";
import type { Pod } from "./status.ts";

export interface Handover {
  /** The new value of the annotation `helpers`. Undefined if the watcher needs nobody's word. */
  readonly annotation: string | undefined;
  /** From when the watcher finishes the Pod, in milliseconds since the epoch. */
  readonly dueAt: number;
  /** False if RBAC hides whether a watcher finishes Pods there. */
  readonly isSure: boolean;
}

type Diagnose = (pod: Pod, options: DiagnosisOptions) => Diagnosis | undefined;

const UNSURE = "You may not patch pods/status, so the command depends on a watcher that finishes Pods here";

interface Subject {
  readonly pod: Pod;
  readonly options: DiagnosisOptions;
  /** For someone who has every right. */
  readonly diagnosis: Diagnosis;
}

/** @param diagnose judges another Pod with the same observations, and with every right. */
export function withinLimits(subject: Subject, limits: Limits, diagnose: Diagnose): Diagnosis {
  const { options, diagnosis } = subject;
  const { advice, mayFinish } = diagnosis;
  const handover = handoverOf(subject, limits, diagnose);
  if (typeof handover !== "string")
    return { ...diagnosis, handover, advice: handover.isSure ? advice : withCaveat(advice, UNSURE) };

  const advised = { ...diagnosis, advice: needingRight(advice, handover) };
  // The watcher has the right itself. Only the reader of its advice may lack it.
  if (!mayFinish || (options.asker ?? "watcher") === "watcher") return advised;
  const obstacle = { id: "no-right", reason: `you may not patch pods/status, and ${handover}` } as const;
  return { ...advised, mayFinish: false, finishAt: Infinity, obstacle, warnings: [] };
}

/** The containers that the person has named, or is advised to name. An inspection's finding is nobody's word. */
function namesFor({ hang, mayFinish }: Diagnosis, { helpers = [] }: DiagnosisOptions): string[] {
  const asksForWord = hang.reason === "LikelyHelper" && !mayFinish;
  return [...helpers, ...hang.lingering.filter((one) => asksForWord && !mayBeStopped(one)).map(({ name }) => name)];
}

/** Or else why the watcher would not finish the Pod. That is found by judging the annotated Pod as the watcher will. */
function handoverOf({ pod, options, diagnosis }: Subject, limits: Limits, diagnose: Diagnose): Handover | string {
  const { watcher, mayAnnotate } = limits;
  if (watcher !== "hidden" && "idleBecause" in watcher) return watcher.idleBecause;
  const annotation = annotationWith(pod, namesFor(diagnosis, options));
  if (annotation && !mayAnnotate) return "you may not annotate the Pod for the watcher";
  const annotations = { ...pod.metadata?.annotations, ...(annotation && { [HELPERS]: annotation }) };
  const { config, catalog, scripts, now } = options;
  const watchers = { config, catalog, scripts, now, ...(watcher !== "hidden" && watcher) };
  const { finishAt = Infinity, obstacle } =
    diagnose({ ...pod, metadata: { ...pod.metadata, annotations } }, watchers) ?? {};
  if (finishAt < Infinity) return { annotation, dueAt: finishAt, isSure: watcher !== "hidden" };
  const isNews = obstacle && obstacle.id !== diagnosis.advice.about?.id;
  return `the watcher would leave this Pod${isNews ? `, since ${obstacle.reason}` : ""}`;
}

/** Undefined if the Pod's annotation has all the names that it can take: it cannot name an ephemeral container. */
function annotationWith({ metadata, spec }: Pod, names: readonly string[]): string | undefined {
  const named = namesIn(metadata?.annotations, HELPERS);
  const added = names.filter((name) => !named.includes(name) && spec?.containers.some((one) => one.name === name));
  return added.length > 0 ? [...new Set([...named, ...added])].join(",") : undefined;
}

/** Says who can run the command. */
export function needingRight(advice: Advice, because?: string): Advice {
  const right = "takes the right to patch pods/status, which the role edit lacks";
  const cause = because?.replace(/^./, (first) => first.toUpperCase());
  return withCaveat(advice, cause ? `${cause}, so the command ${right}` : `The command ${right}`);
}

/** A command that only explains needs no right. */
const withCaveat = (advice: Advice, caveat: string): Advice =>
  advice.effect === "explains" || advice.caveat
    ? advice
    : { ...advice, caveat, text: advice.text.replace(/:$/, `. ${caveat}:`) };
