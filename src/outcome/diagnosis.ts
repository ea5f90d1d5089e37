// The one answer to what holds a Pod up and what may be done about it. `why`, `scan`, `finish`, the watcher, its Events
// and the library only word it or carry it out.
import { withNamespaceConfig } from "../detect/scope/config.ts";
import { treatmentOf } from "../detect/treatment.ts";
import { adviceFor, withInspection, type Advice } from "./advice.ts";
import { mayBeStopped } from "./analysis.ts";
import { withinLimits, type Handover } from "./handover.ts";
import { findHang, type Hang, type HangOptions } from "./hang.ts";
import { inspectionOf, type Inspection, type InspectionOptions } from "./inspection.ts";
import type { Observed } from "./observed.ts";
import { obstaclesIn, stops, uncheckedIn, type Asker, type Obstacle, type Situation } from "./obstacles.ts";
import type { FinalPhase, Pod } from "./status.ts";

export const DEFAULT_DELAY_SECONDS = 60;
export const DEFAULT_AFTER_SECONDS = 600;

export interface FinishOptions extends HangOptions {
  readonly now: Date;
  /** How long a certain helper may outlive the work. */
  readonly delaySeconds?: number;
  /** The same for one that may yet exit, and how long a moved sidecar may keep exiting. */
  readonly afterSeconds?: number;
}

export interface DiagnosisOptions extends FinishOptions, InspectionOptions {
  /** By default the watcher, which takes the fewest risks. */
  readonly asker?: Asker;
  /** RBAC hides the namespace's config, which may call any container work. */
  readonly isConfigHidden?: boolean;
}

export interface Diagnosis {
  /** What holds the Pod up, and since when. */
  readonly hang: Hang;
  /** Whether that has lasted long enough to be reported. */
  readonly isHung: boolean;
  /** The phase that a finish would write. */
  readonly phase: FinalPhase;
  /** From when the asker may finish it, in milliseconds since the epoch. Infinity if waiting does not lead there. */
  readonly finishAt: number;
  readonly mayFinish: boolean;
  /** What forbids the asker to finish it, whatever the time. */
  readonly obstacle: Obstacle | undefined;
  /** For an asker who goes ahead: the obstacles that they overrule, and what could not be checked. */
  readonly warnings: readonly string[];
  /** When the diagnosis changes even if nothing else does. */
  readonly recheckAt: Date | undefined;
  /** What a look inside says of an unknown container. Set if the Pod was inspected, or if the asker inspects. */
  readonly inspection: Inspection | undefined;
  /** From when the asker may add an inspector. Infinity if that is of no use. */
  readonly inspectAt: number;
  /** What a person can do now. */
  readonly advice: Advice;
  /** Set if the person may not finish the Pod themselves, and the watcher would do it for them. */
  readonly handover?: Handover;
}

/** Undefined for a Pod that is at work, or that ends by itself. */
export function diagnose(pod: Pod, options: DiagnosisOptions, observed: Observed = {}): Diagnosis | undefined {
  const diagnosis = diagnoseWithEveryRight(pod, options, observed);
  if (!diagnosis || !observed.limits || !(diagnosis.mayFinish || advisesFinish(diagnosis))) return diagnosis;
  return withinLimits({ pod, options, diagnosis }, observed.limits, (annotated, watchers) =>
    diagnoseWithEveryRight(annotated, watchers, observed),
  );
}

function diagnoseWithEveryRight(pod: Pod, options: DiagnosisOptions, observed: Observed): Diagnosis | undefined {
  const hang = findHang(pod, options);
  if (!hang) return undefined;
  const { delaySeconds = DEFAULT_DELAY_SECONDS, afterSeconds = DEFAULT_AFTER_SECONDS } = options;
  const { helpers = [], asker = "watcher" } = options;
  const now = options.now.getTime();

  const workPassed = hang.finished.length > 0 && hang.finished.every(({ end }) => end?.exitCode === 0);
  const phase = workPassed ? "Succeeded" : "Failed";
  const situation: Situation = { ...observed, pod, phase, helpers, unvouched: unvouchedIn(pod, hang, options) };
  const obstacles = canBeEnded(hang) ? obstaclesIn(situation) : [];
  const obstacle = obstacles.find((one) => stops(one, asker));

  const inspection = inspectionOf(pod, hang, options, observed);
  const { inspectAt, restedAt } = inspectionTimes(hang, inspection, { ...options, asker, afterSeconds });
  const waitedAt = dueAt(hang, waitOf(hang, helpers, delaySeconds, afterSeconds));
  const finishAt = obstacle ? Infinity : Math.min(waitedAt, restedAt);
  const reportAt = dueAt(hang, hang.mayPass ? afterSeconds : delaySeconds);
  const mayFinish = now >= finishAt;
  const isHung = mayFinish || now >= reportAt;
  const next = mayFinish ? Infinity : Math.min(finishAt, isHung ? Infinity : reportAt);
  const risks = obstacles.flatMap(({ reason, remedy }) =>
    remedy ? `A Pod is finished although ${reason}. ${remedy}` : [],
  );

  // Whoever names an object has looked at it, and need not wait out the delay.
  const namedAt = dueAt(hang, waitOf(hang, helpers, 0, afterSeconds));
  const wait = now >= namedAt ? 0 : namedAt === Infinity ? Infinity : afterSeconds;
  return {
    hang,
    isHung,
    phase,
    finishAt,
    mayFinish,
    obstacle,
    warnings: mayFinish ? [...risks, ...uncheckedIn(situation)] : [],
    recheckAt: Number.isFinite(next) ? new Date(next) : undefined,
    inspection,
    inspectAt,
    advice: withInspection(adviceFor(situation, hang, obstacles, wait), inspection),
  };
}

/** If it does, observe the Pod's surroundings and diagnose again: they may forbid that. They never allow more. */
export const advisesFinish = (diagnosis: Diagnosis | undefined): boolean => diagnosis?.advice.args[0] === "finish";

/** Whether only an inspection lets the asker finish the Pod. */
export const restsOnInspection = ({ mayFinish, hang }: Diagnosis): boolean =>
  mayFinish && hang.reason === "LikelyHelper";

/** Whether a finish could end it, if need be on a person's word. */
const canBeEnded = ({ reason }: Hang): boolean =>
  reason === "HelperStillRunning" || reason === "SidecarKeepsExiting" || reason === "LikelyHelper";

/** The seconds that a hang must last before it is finished. */
function waitOf({ reason, lingering }: Hang, helpers: readonly string[], delay: number, after: number): number {
  if (reason === "SidecarKeepsExiting") return after;
  if (reason !== "HelperStillRunning") return Infinity;
  const waits = { "after-delay": delay, "after-timeout": after, never: Infinity };
  return Math.max(...lingering.map((one) => (helpers.includes(one.name) ? 0 : waits[treatmentOf(one).finish])));
}

/** `restedAt` is from when a fresh result lets the asker finish the Pod. */
function inspectionTimes(
  hang: Hang,
  inspection: Inspection | undefined,
  { inspect, asker, afterSeconds }: DiagnosisOptions & { readonly afterSeconds: number },
) {
  if (!inspect || !inspection) return { inspectAt: Infinity, restedAt: Infinity };
  const { state, nextAt, freshUntil = 0 } = inspection;
  if (asker === "watcher") {
    const from = dueAt(hang, afterSeconds);
    return { inspectAt: Math.max(from, nextAt), restedAt: from < freshUntil ? from : Infinity };
  }
  // A person who asks waits for no pause, and is not held to the watcher's count.
  const isSettled = freshUntil > 0 || state === "unfit" || state === "running" || state === "cannot-start";
  return { inspectAt: isSettled ? Infinity : 0, restedAt: freshUntil > 0 ? 0 : Infinity };
}

/** Where the Pod does not say since when it has hung, no wait ever passes. */
const dueAt = ({ since }: Hang, seconds: number): number =>
  seconds === 0 ? 0 : (since?.getTime() ?? Infinity) + seconds * 1000;

/** With the config hidden, only an annotation or a person vouches for a helper. */
function unvouchedIn(pod: Pod, hang: Hang, options: DiagnosisOptions): string[] {
  if (!options.isConfigHidden || hang.finished.length === 0) return [];
  const blind = findHang(pod, { ...options, config: withNamespaceConfig(options.config ?? {}, "broken") });
  // A helper that has exited would count as work too, and could change the result.
  const failedHelpers = blind?.finished.filter(
    ({ name, end }) => end?.exitCode && !hang.finished.some((run) => run.name === name),
  );
  const doubted = blind ? blind.lingering.filter((one) => !mayBeStopped(one)) : hang.lingering;
  return [...doubted, ...(failedHelpers ?? [])]
    .map(({ name }) => name)
    .filter((one) => !options.helpers?.includes(one));
}
