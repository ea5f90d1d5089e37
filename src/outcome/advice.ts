// What a person can do about a hung Pod today. The command does what the text says, for that Pod and that caller.
import { printable, quote } from "../base/text.ts";
import { showDuration } from "../base/time.ts";
import { mayBeStopped } from "./analysis.ts";
import { stopperOf } from "./controllers-own.ts";
import { listNames, statedOwnWork, type Hang } from "./hang.ts";
import type { Inspection } from "./inspection.ts";
import type { CommandWriter } from "./kubectl.ts";
import { stops, type Obstacle, type Situation } from "./obstacles.ts";
import { jobOf, nameOf } from "./status.ts";

export interface Advice {
  /** `finishes`: the command ends the Pod. `previews`: it would, with `--write`. `explains`: it tells more. */
  readonly effect: "finishes" | "previews" | "explains";
  /** The obstacle that the text is about. */
  readonly about?: Obstacle;
  /** Ends in a colon, and leads to the command. */
  readonly text: string;
  /** What the text says of who can run the command, as a sentence without a full stop. */
  readonly caveat?: string;
  /** The arguments of `native-sidecars`. */
  readonly args: readonly string[];
}

export interface WordedAdvice {
  readonly text: string;
  readonly command: string;
}

/** For a reader who has not been told of the obstacle yet. */
export function wordAdvice({ about, text, args }: Advice, cli: CommandWriter): WordedAdvice {
  return { text: about ? `${wordObstacle(about)} ${text}` : text, command: cli(...args) };
}

export const wordObstacle = ({ reason, remedy }: Obstacle): string =>
  `It is left, since ${reason}.${remedy ? ` ${remedy}` : ""}`;

/** The advice for each hang that no `finish` is suggested for. Every reason is listed, so that a new reason must choose. */
const ONLY_REPORTED: Record<Hang["reason"], ((hang: Hang) => string) | undefined> = {
  HelperStillRunning: undefined,
  LikelyHelper: undefined,
  SidecarKeepsExiting: undefined,
  MayStillWork: ({ lingering }) =>
    `${listNames(lingering.filter(statedOwnWork))} never exits, but may still be at work. See why:`,
  AwaitsController: ({ lingering, analysis }) => {
    const own = lingering.filter((one) => stopperOf(one, analysis));
    return `It is for ${printable(own.map((one) => stopperOf(one, analysis))[0] ?? "")} to stop ${listNames(own)}. See more:`;
  },
  LostRestartPolicy: () =>
    "It needs restartPolicy: Always, which a CRD, an operator or a webhook may have dropped, and a new Pod. See why:",
  InitWaiting: ({ earlyCall, mayPass }) => {
    if (earlyCall) return "Such a call fails until they start in the other order. See how:";
    return mayPass
      ? "That may be a long step, or a wait that never ends. See which:"
      : "It cannot start, or keeps exiting. See why:";
  },
};

/**
 * Only a command that stops nothing but certain helpers has `--write`.
 * @param wait is 0 if a named finish would act now, and otherwise the seconds that the hang must have lasted.
 */
export function adviceFor(situation: Situation, hang: Hang, obstacles: readonly Obstacle[], wait: number): Advice {
  const { reason, lingering } = hang;
  const target = targetOf(situation, obstacles);
  const explain = (text: string, about?: Obstacle): Advice => ({
    effect: "explains",
    about,
    text,
    args: ["why", ...target],
  });
  const onlyReported = ONLY_REPORTED[reason];
  if (onlyReported) return explain(onlyReported(hang));

  const binding = obstacles.filter((one) => stops(one, "names-pod"));
  const lasting = binding.find(({ id, liftedByNaming }) => !liftedByNaming && id !== "no-policy");
  if (lasting) return explain("See how it stands:", lasting);

  const unknown = reason === "LikelyHelper" ? lingering.filter((one) => !mayBeStopped(one)) : [];
  const toName = [...unknown.map(({ name }) => name), ...binding.flatMap(({ liftedByNaming = [] }) => liftedByNaming)];
  const names = [...new Set([...situation.helpers, ...toName])];
  const finish = ["finish", ...target, ...(names.length > 0 ? ["--helpers", names.join(",")] : [])];
  const noPolicy = binding.find(({ id }) => id === "no-policy");

  if (unknown.length > 0) {
    const text = `${listNames(unknown)} is likely a helper, but it may be a slow worker. Only if you know that it has no work of its own, say so:`;
    // A config that may not be read cannot be added to.
    const remember = binding.some(({ id }) => id === "hidden-config") ? [] : ["--remember"];
    return { effect: noPolicy ? "explains" : "previews", about: binding[0], text, args: [...finish, ...remember] };
  }
  if (wait === Infinity) return explain("Its status does not say for how long it has hung. See how it stands:");
  const once = wait > 0 ? `Once this has lasted for ${showDuration(wait)}, ` : "";
  const sentence = (text: string) => `${once}${text}`.replace(/^./, (first) => first.toUpperCase());
  if (noPolicy)
    return { effect: "explains", about: noPolicy, text: sentence("see how to install that policy:"), args: finish };
  if (toName.length > 0) {
    const text = sentence(`if you know that ${toName.map(quote).join(", ")} may be stopped, say so:`);
    return { effect: "previews", about: binding[0], text, args: finish };
  }

  const risk = obstacles.find((one) => stops(one, "sweep"));
  const act =
    reason === "SidecarKeepsExiting"
      ? "fail the Pod, so that its Job can retry or end:"
      : "end this run with its work's result, and keep its logs:";
  const text = sentence(risk ? `if you accept that, ${act}` : act);
  return { effect: "finishes", about: risk, text, args: [...finish, "--write"] };
}

/** What was seen comes first, since the reader is asked for their word. */
export const withInspection = (advice: Advice, inspection: Inspection | undefined): Advice =>
  !inspection || inspection.state === "none" ? advice : { ...advice, text: `${inspection.text}. ${advice.text}` };

/** The Job, which is what people know, unless it cannot be read or only the Pod's own name would do. */
function targetOf({ pod, job }: Situation, obstacles: readonly Obstacle[]): string[] {
  const needsPodName = typeof job === "string" || obstacles.some(({ overruledBy }) => overruledBy === "names-pod");
  const owner = needsPodName ? undefined : jobOf(pod)?.name;
  return [owner === undefined ? `pod/${nameOf(pod)}` : `job/${owner}`, "-n", pod.metadata?.namespace ?? "default"];
}
