// What a look inside the Pod says of an unknown container that outlives the work, and when to look again.
import { printable, quote } from "../base/text.ts";
import { instantOf, secondsBetween } from "../base/time.ts";
import { numberInName, settingsOf, type InspectorSettings } from "../inspection/inspector.ts";
import { parseReadings } from "../inspection/readings.ts";
import { findingOf } from "../inspection/signs.ts";
import { judgedRuns, mayBeStopped } from "./analysis.ts";
import type { Hang, HangOptions } from "./hang.ts";
import { whyNotInspectable, type Subject } from "./inspectable.ts";
import type { Observed } from "./observed.ts";
import { cannotStartFor } from "./runs.ts";
import type { Pod, Termination } from "./status.ts";

/** How long after its window a result may be acted on. */
export const FRESH_SECONDS = 120;
/** An ephemeral container cannot be removed, so the watcher adds no more than this. The chart's policy agrees. */
export const MAX_INSPECTIONS = 5;
/** The pause after the first inspection is one window, and each further pause is this many times longer. */
const PAUSE_FACTOR = 4;

export interface Inspection {
  readonly container: string;
  /**
   * - `unfit`: the Pod itself fails a sign, so no inspection can help.
   * - `none`: it has not been inspected, or not with the asker's image and window.
   * - `running`, `cannot-start`: the latest inspector has not ended.
   * - `unknown`: it has ended, and left no whole result.
   * - `not-at-rest`: a sign failed.
   * - `at-rest`: every sign held, whether or not that is still fresh.
   */
  readonly state: "unfit" | "none" | "running" | "cannot-start" | "unknown" | "not-at-rest" | "at-rest";
  /** What was seen, or why nothing was. A sentence with no full stop. */
  readonly text: string;
  /** The id of the sign that failed. */
  readonly sign?: string;
  /** The number in the latest inspector's name, or 0. */
  readonly count: number;
  /** For `at-rest`: until when it may be acted on, in milliseconds since the epoch. Unset once that has passed. */
  readonly freshUntil?: number;
  /** From when the watcher may add another inspector. Infinity if it may not. */
  readonly nextAt: number;
}

export interface InspectionOptions extends HangOptions {
  readonly now: Date;
  /** Set by an asker who inspects, and who finishes what is at rest. Anyone else only reports what is there. */
  readonly inspect?: InspectorSettings;
}

/** Undefined unless an unknown container holds the Pod up, and it was inspected or the asker inspects. */
export function inspectionOf(
  pod: Pod,
  hang: Hang,
  options: InspectionOptions,
  { services }: Observed,
): Inspection | undefined {
  const count = Math.max(0, ...(pod.spec?.ephemeralContainers ?? []).map(({ name }) => numberInName(name)));
  if (hang.reason !== "LikelyHelper" || (count === 0 && !options.inspect)) return undefined;
  const { analysis } = hang;
  const runs = judgedRuns(pod, analysis);
  const container = hang.lingering.find((one) => !mayBeStopped(one) && !options.helpers?.includes(one.name))?.name;
  const target = runs.find(({ name }) => name === container);
  if (!target) return undefined;

  const subject = { pod, analysis, target, others: runs.filter((run) => run !== target), services };
  const unfit = whyNotInspectable(subject);
  const found: Look = unfit
    ? { state: "unfit", text: `Inspection cannot tell, since ${quote(target.name)} ${unfit}`, nextAt: Infinity }
    : latestLook(subject, count, hang, options);
  return { ...found, container: target.name, count, nextAt: count < MAX_INSPECTIONS ? found.nextAt : Infinity };
}

type Look = Omit<Inspection, "container" | "count">;

function latestLook(subject: Subject, count: number, hang: Hang, { now, inspect }: InspectionOptions): Look {
  const { pod, target } = subject;
  const name = quote(target.name);
  const none: Look = { state: "none", text: `${name} has not been inspected`, nextAt: 0 };
  const inspector = pod.spec?.ephemeralContainers?.find((one) => numberInName(one.name) === count);
  const used = inspector && settingsOf(inspector);
  if (!used) return none;
  const { waiting, terminated } =
    pod.status?.ephemeralContainerStatuses?.find((status) => status.name === inspector.name)?.state ?? {};

  const isOtherImage = inspect !== undefined && inspect.image !== used.image;
  if (waiting && cannotStartFor(waiting.reason)) {
    const cause = printable([waiting.reason, waiting.message].filter(Boolean).join(": "));
    const text = `The inspector of ${name} cannot start from the image ${quote(used.image)} (${cause})`;
    // The kubelet keeps trying, so only another image is worth another container.
    return isOtherImage ? none : { state: "cannot-start", text, nextAt: Infinity };
  }
  if (!terminated) return { state: "running", text: `${name} is being inspected`, nextAt: Infinity };
  const isTooShort = inspect !== undefined && used.seconds < inspect.seconds;
  if (isOtherImage || isTooShort || inspector.targetContainerName !== target.name) return none;
  return resultOf(subject, terminated, { seconds: used.seconds, count, since: hang.since, now });
}

interface Window {
  readonly seconds: number;
  readonly count: number;
  /** When the target was left as the only container. */
  readonly since: Date | undefined;
  readonly now: Date;
}

function resultOf({ pod, target }: Subject, end: Termination, { seconds, count, since, now }: Window): Look {
  const name = quote(target.name);
  const endedAt = instantOf(end.finishedAt) ?? Infinity;
  const nextAt = endedAt + seconds * 1000 * PAUSE_FACTOR ** (count - 1);
  const readings = end.exitCode === 0 ? parseReadings(end.message) : undefined;
  // The runtime takes the time of the start a moment after the script has begun, and the status has whole seconds.
  const ranLongEnough = secondsBetween(end.startedAt, end.finishedAt) >= seconds * 0.9 - 1;
  const wasAlone = (instantOf(end.startedAt) ?? 0) >= (since?.getTime() ?? Infinity);
  if (!readings || readings.seconds < seconds || !ranLongEnough || !wasAlone) {
    const text = `The inspector of ${name} exited with code ${end.exitCode}, and left no result for a whole window after the work`;
    return { state: "unknown", text, nextAt };
  }

  const { failed, text: seen } = findingOf(readings, {
    container: target.verdict.container,
    ageSeconds: secondsBetween(target.status?.state?.running?.startedAt, end.startedAt),
    sharesProcesses: pod.spec?.shareProcessNamespace === true,
  });
  const text = `Inspection found that ${name} ${seen}`;
  if (failed) return { state: "not-at-rest", text, sign: failed.id, nextAt: failed.isFinal ? Infinity : nextAt };
  const staleAt = endedAt + FRESH_SECONDS * 1000;
  // A node whose clock is ahead would otherwise keep a result fresh for longer.
  const isFresh = Math.abs(now.getTime() - endedAt) < FRESH_SECONDS * 1000;
  return { state: "at-rest", text, freshUntil: isFresh ? staleAt : undefined, nextAt: Math.max(nextAt, staleAt) };
}
