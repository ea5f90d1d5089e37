// Why a Pod goes on after its work has ended.
import { quote } from "../../base/text.ts";
import { secondsBetween, showDuration } from "../../base/time.ts";
import { phrasesOf } from "../../detect/evidence/evidence.ts";
import { canRemoveWorkaround } from "../../detect/removal.ts";
import { treatmentOf } from "../../detect/treatment.ts";
import type { ContainerVerdict } from "../../detect/verdict.ts";
import { whyItStays } from "../../rules/remedies.ts";
import { HELPERS } from "../../workload/annotations.ts";
import { analyzeAs, mayBeStopped } from "../analysis.ts";
import type { Diagnosis } from "../diagnosis.ts";
import { describeHang, isInInit, listNames, statedOwnWork } from "../hang.ts";
import { podOutcome } from "../pod.ts";
import { runsOf } from "../runs.ts";
import { hasEnded, type Pod } from "../status.ts";
import { showAnnotation, showConfig, suggestionFor, unknownIn } from "../suggestion.ts";
import type { Cause, WhyContext } from "./cause.ts";
import { finishStep } from "./next-step.ts";
import { logsCommand } from "./waiting.ts";

export const makeNative = (name: string): string =>
  `Move ${quote(name)} to initContainers with restartPolicy: Always, as "native-sidecars fix" does.`;

/** A Job's template is immutable, so no change to a manifest reaches the run that hangs. */
const NEXT_RUNS = "For later runs, change the manifest.";

type Common = Pick<Cause, "severity" | "message">;

export function lingeringCauses(pod: Pod, context: WhyContext, diagnosis: Diagnosis | undefined): Cause[] {
  // What still runs is reported at once. What may yet pass is only a note until `afterSeconds` have passed.
  if (!diagnosis || isInInit(diagnosis.hang)) return [];
  const { hang, isHung } = diagnosis;
  const later = hang.since ? ` ${showDuration(secondsBetween(hang.since, context.now))} later` : "";
  const common: Common = {
    severity: isHung ? "problem" : "note",
    message: `The Pod ends only when all its containers have exited: ${describeHang(hang)}${later}.`,
  };
  const unknown = unknownIn(hang);
  return [
    ...hang.lingering.filter(mayBeStopped).map((one) => stillRunning(one, pod, diagnosis, common, context)),
    ...hang.lingering.filter(statedOwnWork).map((one) => mayStillWork(one, pod, common, context)),
    ...(unknown.length > 0 ? [likelyHelper(unknown, diagnosis, common, context)] : []),
  ];
}

const withEvidence = (message: string, one: ContainerVerdict) =>
  `${message} ${quote(one.name)} ${phrasesOf(one).join(" and ")}.`;

function stillRunning(
  one: ContainerVerdict,
  pod: Pod,
  diagnosis: Diagnosis,
  common: Common,
  context: WhyContext,
): Cause {
  const { severity } = common;
  const message = withEvidence(common.message, one);
  const cause = { id: "helper-still-running", severity, container: one.name, message } as const;
  if (severity === "note") return { ...cause, remedy: "Wait: it may yet exit, or other work may still be running." };
  const remedy = `${NEXT_RUNS} ${remedyFor(one, pod, context)}`;
  const convertible = treatmentOf(one).move !== "never";
  // Beside a container that may be work, there is nothing to finish.
  const step = diagnosis.hang.reason === "HelperStillRunning" ? finishStep(diagnosis, context) : undefined;
  if (!step) return { ...cause, remedy, convertible };
  return { ...cause, remedy: `${remedy} ${step.text}`, snippets: [step.command], convertible };
}

function remedyFor(one: ContainerVerdict, pod: Pod, context: WhyContext): string {
  const { name, role } = one;
  if (one.verdict === "stopped-helper" && one.workaround.strength !== "hint") {
    const analysis = analyzeAs("Pod", pod, context);
    const how =
      analysis && canRemoveWorkaround(name, analysis)
        ? 'see "native-sidecars fix --remove-workarounds"'
        : `take it out by hand, and annotate the Pod template with ${HELPERS}: ${quote(name)}`;
    return `Replace the workaround, which has not stopped it, with a native sidecar: ${how}.`;
  }
  if (one.verdict !== "helper")
    return `Nothing has stopped it. To have it made a sidecar, annotate the Pod template with ${HELPERS}: ${quote(name)}.`;
  const stays = whyItStays(one);
  if (stays) return stays.remedy;
  const oftenInjected = role === "mesh" || role === "secrets";
  return oftenInjected ? `${makeNative(name)} If it is injected, have the webhook convert the Pods.` : makeNative(name);
}

function mayStillWork(one: ContainerVerdict, pod: Pod, { severity, message }: Common, context: WhyContext): Cause {
  const remedy = whyItStays(one)?.remedy ?? "Make it exit when its work is done.";
  return {
    id: "may-still-work",
    severity,
    container: one.name,
    message: `${withEvidence(message, one)} It is left alone, because ${statedOwnWork(one)?.reason ?? ""}.`,
    remedy: `${NEXT_RUNS} ${remedy} Its log may show whether it is done:`,
    snippets: [logsCommand(pod, one.name, context)],
  };
}

function likelyHelper(unknown: ContainerVerdict[], diagnosis: Diagnosis, common: Common, context: WhyContext): Cause {
  const suggestion = suggestionFor(diagnosis.hang);
  const config = showConfig(suggestion);
  const step = diagnosis.hang.reason === "LikelyHelper" ? finishStep(diagnosis, context) : undefined;
  const {
    inspection,
    advice: { caveat },
  } = diagnosis;
  const seen = inspection ? ` ${inspection.text}.` : "";
  const thisRun = step ? "the command previews what your word does for this run, and " : "";
  return {
    id: "likely-helper",
    severity: common.severity,
    container: unknown[0]?.name,
    message: `${common.message} Nothing in the manifest says whether ${listNames(unknown)} is a helper or a slow worker.${seen}`,
    remedy:
      `Only if you know that it never exits and has no work of its own: ${thisRun}the annotation, on the Pod template ` +
      `in your manifest, ${config ? "or the config entry " : ""}says so for later runs.${step && caveat ? ` ${caveat}.` : ""}`,
    snippets: [step?.command, showAnnotation(suggestion), config].filter((snippet) => snippet !== undefined),
  };
}

export function restartCauses(pod: Pod, context: WhyContext): Cause[] {
  if (pod.spec?.restartPolicy !== "Always" || hasEnded(pod)) return [];
  const outcome = podOutcome(pod, context);
  const restarted = outcome.reason === "RestartPolicyAlways";
  const inits = runsOf(pod).filter(({ part }) => part === "init");
  const sentences = [
    "The Pod has restartPolicy: Always, so it never completes: a container that exits is started again.",
    restarted && `That is what happens to ${quote(outcome.container ?? "")}, which exited with code 0.`,
    `Its init containers${inits.length > 0 ? ` (${listNames(inits)})` : ""} do not run again when a container restarts.`,
  ];
  return [
    {
      id: "restart-policy-always",
      severity: restarted ? "problem" : "note",
      container: restarted ? outcome.container : undefined,
      message: sentences.filter(Boolean).join(" "),
      remedy:
        "For work that ends, use a Job, or restartPolicy: Never or OnFailure. " +
        "Put a step that each restart needs in the container's own command.",
    },
  ];
}
