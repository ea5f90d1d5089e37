// The Events about a Pod that hangs, or was finished. They go on its Job if it has one, which is where people look.
import { wordAdvice } from "../outcome/advice.ts";
import { restsOnInspection, type Diagnosis } from "../outcome/diagnosis.ts";
import { needingRight } from "../outcome/handover.ts";
import { describeHang, type Hang } from "../outcome/hang.ts";
import { kubectlFor, type CommandWriter } from "../outcome/kubectl.ts";
import { jobOf, nameOf, type LiveObject, type Pod } from "../outcome/status.ts";
import { showConfig, suggestionFor } from "../outcome/suggestion.ts";
import type { Unstopped } from "../outcome/unstopped.ts";
import { MAX_MESSAGE, type Notice } from "./events.ts";

const REASONS: Record<Hang["reason"], string> = {
  HelperStillRunning: "PodHung",
  LikelyHelper: "LikelyHelper",
  MayStillWork: "PodMayBeHung",
  AwaitsController: "PodMayBeHung",
  LostRestartPolicy: "PodStuckInInit",
  SidecarKeepsExiting: "PodStuckInInit",
  InitWaiting: "PodStuckInInit",
};

/** So that the advice fits in an Event, however many containers a Pod has. */
const MAX_DESCRIPTION = 300;

const brief = (text: string, most = MAX_DESCRIPTION): string =>
  text.length > most ? `${text.slice(0, most)}...` : text;

function subjectOf(pod: LiveObject): Notice["about"] {
  const { namespace = "", uid = "" } = pod.metadata ?? {};
  const job = jobOf(pod);
  return { kind: job ? "Job" : "Pod", namespace, name: job?.name ?? nameOf(pod), uid: job?.uid ?? uid };
}

/** A Job gets one Event for each topic, however many Pods it has. */
export const topicOf = ({ hang, advice: { about } }: Diagnosis): string =>
  [hang.reason.toLowerCase(), about?.id].filter(Boolean).join("-");

/** `refusal` is why the watcher has not finished the Pod. */
export function hangNotice(pod: Pod, diagnosis: Diagnosis, cli: CommandWriter, refusal?: string): Notice {
  const { hang } = diagnosis;
  // What has stopped the watcher would stop it for a person who hands it the Pod.
  const advice = refusal ? needingRight(diagnosis.advice) : diagnosis.advice;
  const { text, command } = wordAdvice(advice, cli);
  const left = refusal && refusal !== advice.about?.reason ? ` The watcher has not finished it, since ${refusal}.` : "";
  const account = (more = "") => `Pod ${nameOf(pod)}: ${brief(describeHang(hang))}.${left}${more} ${text}`;
  const room = MAX_MESSAGE - command.length - " ...".length;
  const mayBeHelper = hang.reason === "LikelyHelper" && diagnosis.inspection?.state !== "not-at-rest";
  const config = mayBeHelper ? showConfig(suggestionFor(hang)) : undefined;
  // A shortened entry would be a wrong one, so it stands whole or not at all.
  const withEntry = config && account(` For a helper, the config would be ${config}.`);
  return {
    about: subjectOf(pod),
    topic: topicOf(diagnosis),
    type: "Warning",
    reason: REASONS[hang.reason],
    message: `${withEntry && withEntry.length <= room ? withEntry : brief(account(), room)} ${command}`,
  };
}

/** Each Pod that is finished has an Event of its own. */
export function finishedNotice(pod: LiveObject, diagnosis: Diagnosis): Notice {
  const { phase, hang } = diagnosis;
  const about = subjectOf(pod);
  const logs = kubectlFor()("logs", nameOf(pod), "-n", about.namespace, "--all-containers");
  const account = `Pod ${nameOf(pod)} was finished as ${phase}: ${brief(describeHang(hang))}.`;
  const isInspected = restsOnInspection(diagnosis);
  return {
    about,
    topic: `finished-${pod.metadata?.uid ?? ""}`,
    type: phase === "Succeeded" ? "Normal" : "Warning",
    reason: isInspected ? "PodFinishedByInspection" : "PodFinished",
    message: isInspected
      ? withEntry(`${account} ${diagnosis.inspection?.text ?? ""}.`, hang)
      : `${account} Its logs stay: ${logs}`,
  };
}

export function unstoppedNotice(pod: LiveObject, { message, remedy }: Unstopped): Notice {
  const about = subjectOf(pod);
  return {
    about,
    topic: `unstopped-${pod.metadata?.uid ?? ""}`,
    type: "Warning",
    reason: "HelperNotStopped",
    message: `${brief(message)} ${remedy} ${kubectlFor()("delete", "pod", nameOf(pod), "-n", about.namespace)}`,
  };
}

/** An entry that is cut short could match more, so one that does not fit is left out. */
function withEntry(message: string, hang: Hang): string {
  const config = showConfig(suggestionFor(hang));
  const whole = `${message} If you know that it is a helper, this config spares the next run the wait: ${config ?? ""}`;
  return config && whole.length <= MAX_MESSAGE ? whole : message;
}

/** What an inspector found. A Job gets one Event for each finding, however many Pods and inspections it has. */
export function inspectionNotice(pod: Pod, { hang, inspection }: Diagnosis): Notice {
  const { state, sign = "at-rest", text = "" } = inspection ?? {};
  const message = `Pod ${nameOf(pod)}: ${text}`;
  return {
    about: subjectOf(pod),
    topic: `inspected-${sign}`,
    type: "Normal",
    reason: "PodInspected",
    message: state === "at-rest" ? withEntry(`${message}.`, hang) : `${message}, so it may be work and is left.`,
  };
}

export const notInspectedNotice = (pod: Pod, topic: string, cause: string): Notice => ({
  about: subjectOf(pod),
  topic: `not-inspected-${topic}`,
  type: "Warning",
  reason: "PodNotInspected",
  message: `Pod ${nameOf(pod)}: ${cause}`,
});
