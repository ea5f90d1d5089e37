// What is wrong with the list `initContainers`: a lost restart policy, or the order.
import { quote } from "../../base/text.ts";
import type { Analysis } from "../../detect/analysis.ts";
import { startOrderOf } from "../../detect/safety/start-order.ts";
import { treatmentOf } from "../../detect/treatment.ts";
import type { ContainerVerdict } from "../../detect/verdict.ts";
import { injectorRemedy } from "../../rules/injector-remedies.ts";
import { HELPERS } from "../../workload/annotations.ts";
import { analyzeAs, isHelper, judgedRuns } from "../analysis.ts";
import { describeEarlyCall, earlyCallIn, type EarlyCall } from "../early-call.ts";
import { secondsBetween } from "../../base/time.ts";
import { lastExit } from "../runs.ts";
import { isStopping, type Pod } from "../status.ts";
import type { Cause, WhyContext } from "./cause.ts";
import { AS_FIX_DOES, injectorOf, manifestOf, operatorOf } from "./source.ts";

const OLD_WEBHOOK = "a mutating webhook that is older than that field";
const RESTORE = "Upgrade that webhook. In a namespace whose mode is convert or convert-pods, ours puts it back.";
const NEW_POD = "Only a new Pod can have it.";

/** Whatever decodes a Pod with types from before Kubernetes 1.28 drops the field in silence, and so does a CRD's schema. */
export function lostPolicyRemedy(lost: ContainerVerdict, analysis: Analysis, context: WhyContext): string {
  const source = lost.evidence[0]?.source;
  if (source === "record" || source === "injector")
    return `It had restartPolicy: Always, and probably lost it to ${OLD_WEBHOOK}. ${RESTORE} ${NEW_POD}`;
  const manifest = manifestOf(lost, analysis, context);
  const template = context.job && analyzeAs("Job", context.job, context);
  if (template?.containers.some(({ name, verdict }) => name === lost.name && verdict === "sidecar"))
    return `Its Job's template has restartPolicy: Always, so ${OLD_WEBHOOK} has probably dropped it. Upgrade that webhook. ${NEW_POD}`;
  const operator = operatorOf(analysis, context);
  if (!operator)
    return (
      `Add restartPolicy: Always to it in the manifest${manifest ? AS_FIX_DOES : ""}. ${NEW_POD} If the source has it already, a CRD, an operator or a ` +
      "webhook that is older than that field may have dropped it, and needs an upgrade."
    );
  return (
    `Look for its restartPolicy: Always in the source of this Pod, which comes from ${operator}, and add it if it is missing. ` +
    "If the source has it, a CRD or an operator that is older than that field may have dropped it: upgrade both. " +
    `Or list ${quote(lost.name)} among the regular containers, annotate the Pod with ${HELPERS}: ${quote(lost.name)}, ` +
    `and have it converted, in a namespace whose mode is convert or convert-pods. ${NEW_POD}`
  );
}

export function earlyCallCauses(pod: Pod, context: WhyContext): Cause[] {
  const analysis = pod.spec?.initContainers?.length && !isStopping(pod) ? analyzeAs("Pod", pod, context) : undefined;
  if (!analysis || analysis.scope.reach === "none") return [];
  const runs = judgedRuns(pod, analysis);
  const call = earlyCallIn(runs, analysis);
  const run = runs.find(({ verdict }) => verdict === call?.client);
  if (!call || !run) return [];
  const waited = secondsBetween(run.status?.state?.running?.startedAt, context.now);
  const isStuck = lastExit(run) !== undefined || waited >= context.afterSeconds;
  const remedy = orderRemedy(call, analysis, context);
  return [
    {
      id: "dials-later-container",
      severity: isStuck ? "problem" : "note",
      container: run.name,
      message: `${run.part === "sidecar" ? "Sidecar" : "Init container"} ${describeEarlyCall(call)}.`,
      remedy: `${call.connects ? "" : "See whether its log shows a refused connection. "}${remedy} That takes a new Pod.`,
    },
  ];
}

function orderRemedy({ client, server }: EarlyCall, analysis: Analysis, context: WhyContext): string {
  const [first, second] = [quote(server.name), quote(client.name)];
  const injector = injectorOf(server, analysis);
  if (injector) {
    const native = server.verdict === "sidecar" ? "" : ` ${injectorRemedy(injector)}`;
    return `${injector.name} injects ${first}, and has to put it ahead of ${second} as a native sidecar.${native} Failing that, make that call from a regular container.`;
  }
  const manifest = manifestOf(server, analysis, context);
  const { names, earlyClients } = orderByFix(manifest ?? analysis);
  const isFixed = manifest && names.includes(server.name) && names.indexOf(server.name) < names.indexOf(client.name);
  const how = isFixed ? AS_FIX_DOES : "";
  const obstacle = earlyClients.find(
    (one) => one.client.name === client.name && one.helper.name === server.name,
  )?.obstacle;
  const caveat = !obstacle
    ? ""
    : obstacle.name === client.name
      ? " If that step also prepares it, split the step in two."
      : ` Put ${quote(obstacle.name)}, which it may need, ahead of both.`;
  if (server.verdict === "sidecar") return `Put ${first} ahead of ${second} in initContainers${how}.${caveat}`;
  const move = `${first} to initContainers with restartPolicy: Always, ahead of ${second}${how}.${caveat}`;
  if (isHelper(server) && treatmentOf(server).move !== "never") return `Move ${move}`;
  return `If it only serves the other containers, move ${move} Otherwise make that call from a regular container.`;
}

function orderByFix(analysis: Analysis) {
  const moved = analysis.containers.filter((one) => treatmentOf(one).move === "always").map(({ name }) => name);
  return startOrderOf(analysis, moved, true);
}
