// Why a Pod goes on after its work has ended.
import { printable, quote } from "../../base/text.ts";
import { secondsBetween, showDuration } from "../../base/time.ts";
import type { Analysis } from "../../detect/analysis.ts";
import { phrasesOf } from "../../detect/evidence/evidence.ts";
import { treatmentOf } from "../../detect/treatment.ts";
import type { ContainerVerdict } from "../../detect/verdict.ts";
import { whyItStays } from "../../rules/remedies.ts";
import { mayBeStopped } from "../analysis.ts";
import { stopperOf } from "../controllers-own.ts";
import type { Diagnosis } from "../diagnosis.ts";
import { describeHang, isInInit, listNames, statedOwnWork } from "../hang.ts";
import type { Pod } from "../status.ts";
import { showAnnotation, showConfig, suggestionFor, unknownIn } from "../suggestion.ts";
import type { Cause, WhyContext } from "./cause.ts";
import { nativeRemedy } from "./make-native.ts";
import { finishStep } from "./next-step.ts";
import { logsCommand } from "./waiting.ts";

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
    ...hang.lingering.filter(mayBeStopped).map((one) => stillRunning(one, diagnosis, common, context)),
    ...hang.lingering.filter(statedOwnWork).map((one) => mayStillWork(one, pod, common, context)),
    ...hang.lingering.flatMap((one) => awaitsController(one, hang.analysis, common)),
    ...(unknown.length > 0 ? [likelyHelper(unknown, diagnosis, common, context)] : []),
  ];
}

const withEvidence = (message: string, one: ContainerVerdict) =>
  `${message} ${quote(one.name)} ${phrasesOf(one).join(" and ")}.`;

function stillRunning(one: ContainerVerdict, diagnosis: Diagnosis, common: Common, context: WhyContext): Cause {
  const { severity } = common;
  const message = withEvidence(common.message, one);
  const cause = { id: "helper-still-running", severity, container: one.name, message } as const;
  if (severity === "note") return { ...cause, remedy: "Wait: it may yet exit, or other work may still be running." };
  const remedy = `${NEXT_RUNS} ${nativeRemedy(one, diagnosis.hang.analysis, context)}`;
  const convertible = treatmentOf(one).move !== "never";
  // Beside a container that may be work, there is nothing to finish.
  const step = diagnosis.hang.reason === "HelperStillRunning" ? finishStep(diagnosis, context) : undefined;
  if (!step) return { ...cause, remedy, convertible };
  return { ...cause, remedy: `${remedy} ${step.text}`, snippets: [step.command], convertible };
}

function awaitsController(one: ContainerVerdict, analysis: Analysis, { severity, message }: Common): Cause[] {
  const stopper = stopperOf(one, analysis);
  if (stopper === undefined) return [];
  const [controller, name] = [printable(stopper), quote(one.name)];
  const { invocations } = analysis.pod.processOf(one).behaviour;
  const onlyWaits = invocations.length > 0 && invocations.every(({ activity }) => activity === "quiet");
  const leftOver = onlyWaits ? ` Once ${controller} has given the run up, the Pod is only left over, and can go.` : "";
  const remedy =
    severity === "note"
      ? `Wait: ${controller} may yet stop it.`
      : `Look at this run in ${controller}, whose log should say why it has not stopped ${name}: it may have lost track of the Pod, or been refused an exec. Retry or end the run there.${leftOver}`;
  const kept = `${name} keeps the Pod Running until ${controller} stops it. It is left alone, because ${controller} may still read results from it.`;
  return [{ id: "awaits-controller", severity, container: one.name, message: `${message} ${kept}`, remedy }];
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
