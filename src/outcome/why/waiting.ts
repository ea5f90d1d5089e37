// Why a Pod's work has not started, or cannot keep running.
import { printable, quote } from "../../base/text.ts";
import { phrasesOf } from "../../detect/evidence/evidence.ts";
import type { Diagnosis } from "../diagnosis.ts";
import { podOutcome } from "../pod.ts";
import { awaitedInit, couldNotRun, lastExit, runsOf, startFailureOf, type ContainerRun } from "../runs.ts";
import { hasEnded, isStopping, jobOf, nameOf, type Pod } from "../status.ts";
import { secondsBetween, showDuration } from "../../base/time.ts";
import type { Cause, WhyContext } from "./cause.ts";
import { lostPolicyRemedy } from "./init.ts";
import { finishStep } from "./next-step.ts";

export const logsCommand = (pod: Pod, container: string, { kubectl, namespace }: WhyContext): string =>
  kubectl("logs", "-n", namespace, `pod/${nameOf(pod)}`, "-c", container);

/** With a space in front. A Pod that is not meant to end has no use for a deadline. */
function deadline(pod: Pod, { job }: WhyContext): string {
  if (pod.spec?.restartPolicy === "Always" || (job ?? pod).spec?.activeDeadlineSeconds != null) return "";
  return job || jobOf(pod)
    ? " Give the Job an activeDeadlineSeconds, since its Pod would otherwise wait for ever."
    : " Give the Pod an activeDeadlineSeconds, since it would otherwise wait for ever.";
}

export const MEND_COMMAND =
  "Its program never ran, so it has no log. Check that its command is in the image and may be executed, and its mounts.";

/** By the kubelet's reason for waiting. */
const MENDS = [
  [/Image|Registry|Signature/, "Check the image's name and the pull secret."],
  [/Config/, "Create the Secret or ConfigMap that it names, or correct its securityContext."],
] as const;

export function waitingCauses(pod: Pod, context: WhyContext, diagnosis: Diagnosis | undefined): Cause[] {
  const outcome = podOutcome(pod, context);
  if (hasEnded(pod) || isStopping(pod) || outcome.final) return [];
  if (outcome.reason === "SchedulingGated") {
    const message = "The Pod has a scheduling gate, so no node is looked for yet.";
    const remedy = "Wait for the controller in spec.schedulingGates, often a queue such as Kueue, to lift it.";
    return [{ id: "not-scheduled", severity: "note", message, remedy }];
  }
  if (outcome.reason === "Unschedulable") {
    const message = `No node has been found for the Pod: ${outcome.message}`;
    const remedy = "Check its requests, node selector and tolerations. Hung Pods keep their requests: scan lists them.";
    return [{ id: "not-scheduled", severity: "problem", message, remedy }];
  }
  const runs = runsOf(pod);
  // Work that exits 0 and is restarted also backs off, but is not what needs mending.
  const restarted = outcome.reason === "RestartPolicyAlways" ? outcome.container : undefined;
  const troubled = runs.filter((run) => startFailureOf(run) && run.name !== restarted);
  if (troubled.length > 0) return troubled.map((run) => cannotStart(pod, run, context, diagnosis));
  const awaited = outcome.state === "running" ? undefined : awaitedInit(runs);
  if (!awaited?.status?.state?.running) return [];
  if (awaited.part === "sidecar") return [notStarted(pod, awaited, context)];
  return [awaitedToExit(pod, awaited, context, diagnosis)];
}

function cannotStart(pod: Pod, run: ContainerRun, context: WhyContext, diagnosis?: Diagnosis): Cause {
  const sidecar = run.part === "sidecar";
  const holdsThePod = diagnosis?.hang.reason === "SidecarKeepsExiting" && diagnosis.hang.lingering[0].name === run.name;
  const advice = holdsThePod ? finishStep(diagnosis, context) : undefined;
  const next = advice ? ` ${advice.text}` : deadline(pod, context);
  const hasRun = startFailureOf(run) === "CrashLoopBackOff" && !couldNotRun(run);
  const { problem, remedy, look } = (hasRun ? keepsExiting : neverRuns)(pod, run, next, context);
  const snippets = [look, advice?.command].filter((snippet) => snippet !== undefined);
  return {
    id: sidecar ? "sidecar-cannot-start" : "container-cannot-start",
    severity: "problem",
    container: run.name,
    message: `${sidecar ? "Sidecar" : "Container"} ${quote(run.name)} ${problem}`,
    remedy,
    ...(snippets.length > 0 && { snippets }),
  };
}

function keepsExiting(pod: Pod, run: ContainerRun, next: string, context: WhyContext) {
  const exit = `exit code ${lastExit(run)?.exitCode ?? "unknown"}, restarts: ${run.status?.restartCount ?? 0}`;
  return {
    problem: `keeps exiting (CrashLoopBackOff, ${exit}).`,
    remedy: `Read its log for the cause.${run.part === "sidecar" ? ` A sidecar is restarted without end.${next}` : ""}`,
    look: logsCommand(pod, run.name, context),
  };
}

function neverRuns(pod: Pod, run: ContainerRun, next: string, { kubectl, namespace }: WhyContext) {
  const waiting = startFailureOf(run) ?? "";
  // Between two attempts the kubelet says no more than CrashLoopBackOff, and the runtime's error is in the last exit.
  const isLoop = waiting === "CrashLoopBackOff";
  const refusal = isLoop || waiting === "RunContainerError" ? couldNotRun(run) : undefined;
  const { reason = waiting, message = refusal?.message } = (isLoop ? refusal : run.status?.state?.waiting) ?? {};
  const mend = refusal ? MEND_COMMAND : MENDS.find(([pattern]) => pattern.test(reason))?.[1];
  return {
    problem: `cannot start (${reason})${message ? `: ${printable(message)}` : "."}`,
    remedy: `${mend ?? "Check its command, mounts and hooks."}${message ? "" : " The Pod's Events have the error."}${next}`,
    look: message ? undefined : kubectl("describe", "-n", namespace, `pod/${nameOf(pod)}`),
  };
}

function notStarted(pod: Pod, { name, container, status }: ContainerRun, context: WhyContext): Cause {
  const seconds = secondsBetween(pod.status?.startTime, context.now);
  const gate = container.startupProbe ? "startup probe has not passed" : "postStart hook has not ended";
  return {
    id: "sidecar-cannot-start",
    severity: seconds >= context.afterSeconds || status?.restartCount ? "problem" : "note",
    container: name,
    message: `Sidecar ${quote(name)} runs, but its ${gate} after ${showDuration(seconds)}, and the work waits for it.`,
    remedy: `Check that it needs no later container, and that a probed port is not bound to loopback.${deadline(pod, context)}`,
    snippets: [logsCommand(pod, name, context)],
  };
}

function awaitedToExit(pod: Pod, { name, status }: ContainerRun, context: WhyContext, diagnosis?: Diagnosis): Cause {
  const seconds = secondsBetween(status?.state?.running?.startedAt, context.now);
  const inits = runsOf(pod).filter(({ part }) => part !== "main");
  const stage = `Init:${inits.findIndex((run) => run.name === name)}/${inits.length}`;
  const waits = `The Pod is at ${stage}: init container ${quote(name)} has run for ${showDuration(seconds)}`;
  if (diagnosis?.hang.reason === "LostRestartPolicy") {
    const [lost] = diagnosis.hang.lingering;
    return {
      id: "lost-restart-policy",
      severity: "problem",
      container: name,
      message: `${waits} and will never exit: it ${phrasesOf(lost).join(" and ")}, but has no restartPolicy: Always.`,
      remedy: lostPolicyRemedy(lost, diagnosis.hang.analysis, context),
    };
  }
  return {
    id: "init-container-waiting",
    severity: seconds >= context.afterSeconds ? "problem" : "note",
    container: name,
    message: `${waits}, and nothing after it starts until it exits.`,
    remedy: diagnosis?.hang.earlyCall
      ? "Read its log to see what it waits for."
      : "Read its log to see what it waits for. If that is a later container of this Pod, make that one a sidecar " +
        "and put it first. If it is itself meant to keep running, give it restartPolicy: Always. If the source has " +
        "that already, a CRD, an operator or a webhook that is older than that field may have dropped it.",
    snippets: [logsCommand(pod, name, context)],
  };
}
