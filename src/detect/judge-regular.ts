// The verdict on a regular container, from the strongest evidence to the weakest.
import { HELPERS, KEEP, MAINS } from "../workload/annotations.ts";
import type { Context } from "./analysis.ts";
import { certain, hint, stated, type Evidence } from "./evidence/evidence.ts";
import { hintsOf, NO_SIGN, plainlyEnds } from "./evidence/hints.ts";
import { configuredHelper, configuredWork, helperEntryOf, roleOf } from "./evidence/configured.ts";
import { neverExits } from "./evidence/never-exits.ts";
import { WAS_SIDECAR } from "./evidence/previous.ts";
import { misplacedPolicy, ownPolicy } from "./evidence/restart-policy.ts";
import { injectorSharesProcesses, judgeInjected, type Injected } from "./injectors/injected.ts";
import type { Pod } from "./model/pod.ts";
import type { Process } from "./model/process.ts";
import { whyItMayBeTheWork } from "./safety/point.ts";
import { soundsLikeWork } from "./evidence/names.ts";
import { asSuspect } from "./pick-work.ts";
import { ownWorkOf, runsOneProgram, servesOrEndsSoon } from "./safety/own-work.ts";
import { moveBlockerOf } from "./safety/start-first.ts";
import { startGateOf } from "./safety/start-gates.ts";
import { hasKillSwitch, work, type Judgement } from "./verdict.ts";
import { killSwitchOf } from "./workarounds/kill-switch.ts";
import { stoppedBy, workaroundOf } from "./workarounds/stopped.ts";

export function judgeRegular(process: Process, context: Context): Judgement {
  const { pod } = context;
  const injected = judgeInjected(process, pod.workload);
  const declared = byDeclaration(process, context, injected);
  if (declared) return declared;
  const configured = configuredWork(process, context);
  if (configured) return work(configured);

  const found = injected ?? byEvidence(process, context);
  if (found.verdict === "sidecar" || found.verdict === "stopped-helper" || hasKillSwitch(found)) return found;
  const workaround = workaroundOf(process, found, pod, injected?.injector.id);
  const isInjectors = workaround?.kind === "shared-processes" && injectorSharesProcesses(pod.workload);
  if (workaround && !isInjectors) return stoppedBy(workaround, found, process, context);
  const point = found.verdict === "helper" && !injected && whyItMayBeTheWork(process, found, context);
  return point ? asSuspect(found, point) : found;
}

/** What the author, or the controller that made the Pod, says outright. */
function byDeclaration(
  process: Process,
  { annotations, scope, pod, config }: Context,
  injected?: Injected,
): Judgement | undefined {
  const { container } = process;
  const { name } = container;
  if (annotations.keep.has(name)) return work(stated("annotation", `is named in ${KEEP}`));
  if (annotations.mains.has(name)) return work(stated("annotation", `is named in ${MAINS}`));
  const controller = scope.protectedBy.get(container);
  if (controller) return work(stated("controller", `must stay in containers for ${controller}`));

  const misplaced = misplacedPolicy(container, false);
  const killSwitch = () => {
    const probe = killSwitchOf(process, pod);
    return probe?.kind === "kill-switch" ? probe : undefined;
  };
  const helper = (evidence: Evidence): Judgement => ({
    verdict: "helper",
    fault: misplaced ? "misplaced-policy" : "in-containers",
    killSwitch: killSwitch(),
    evidence: [misplaced ?? evidence],
    role: injected?.role ?? roleOf(process, config),
    // Even an annotated proxy stays: its injector would add it again.
    moveBlocker: injected?.verdict === "helper" ? injected.moveBlocker : undefined,
  });
  if (injected?.verdict === "sidecar") return injected;
  if (annotations.helpers.has(name)) return helper(stated("annotation", `is named in ${HELPERS}`));
  if (misplaced && scope.reach !== "annotated") return helper(misplaced);
  const own = ownPolicy(container);
  if (own) return work(own);
  if (annotations.mains.size === 0) return undefined;
  return injected?.injector.treatment === "stopped"
    ? injected
    : helper(stated("annotation", `is not named in ${MAINS}`));
}

function byEvidence(process: Process, context: Context): Judgement {
  const { pod, config, wasSidecar } = context;
  const configured = configuredHelper(process, config);
  const endless = configured ?? neverExits(process);
  const killSwitch = killSwitchOf(process, pod);
  const safety = () => ({ ownWork: ownWorkOf(process, pod), moveBlocker: moveBlockerOf(process, pod) });
  if (killSwitch?.strength === "certain" && (endless || looksLikeServer(process, pod))) {
    const evidence = [killSwitch, ...(endless ? [endless.evidence] : [])];
    // Where only the probe shows that the container is a helper, its single program is taken for a server, and not for work.
    const checks = !endless && runsOneProgram(process) ? { moveBlocker: startGateOf(process, pod) } : safety();
    return { verdict: "helper", fault: "in-containers", killSwitch, evidence, role: endless?.role, ...checks };
  }
  if (endless) {
    const { evidence, role } = endless;
    const helper: Judgement = {
      verdict: "helper",
      fault: "in-containers",
      evidence: [evidence],
      role,
      ...(configured
        ? { moveBlocker: helperEntryOf(process, config)?.move === false ? NOT_TO_MOVE : undefined }
        : safety()),
    };
    return killSwitch ? stoppedBy(killSwitch, helper, process, context) : helper;
  }
  // That we once moved a container proves nothing. That its author once made it a native sidecar shows a helper.
  return wasSidecar?.(process.container) === "native" ? DEMOTED_SIDECAR : byHints(process, context);
}

/** Work may have a kill switch too, to fail fast. So a private image needs a second sign, such as a port. */
const looksLikeServer = (process: Process, pod: Pod) =>
  !plainlyEnds(process) &&
  !pod.awaitedFile(process) &&
  !soundsLikeWork(process.container.name) &&
  hintsOf(process).some(({ source }) => source === "port" || source === "catalog" || source === "command");

const NOT_TO_MOVE = { kind: "configured", reason: "its entry in the config says move: false" } as const;

const DEMOTED_SIDECAR: Judgement = {
  verdict: "helper",
  fault: "in-containers",
  evidence: [WAS_SIDECAR],
  ownWork: { kind: "only-previous-version", reason: "only the previous version shows what it is" },
};

function byHints(process: Process, context: Context): Judgement {
  const { pod } = context;
  // An uploader may be called "sidecar". A warning would hand its author the annotation that kills it.
  if (pod.awaitedFile(process) && process.behaviour.canSucceed)
    return work(certain("command", "waits for a file from another container, and then finishes"));
  const evidence = hintsOf(process);
  if (evidence.length > 0) {
    const role = process.behaviour.served[0]?.helper.role;
    const isHelperOnceItOutlivesTheWork =
      servesOrEndsSoon(process, pod) && !whyItMayBeTheWork(process, { verdict: "suspect", evidence, role }, context);
    return { verdict: "suspect", evidence, isHelperOnceItOutlivesTheWork };
  }
  const { ending, invocations, unreadable } = process.behaviour;
  if (unreadable) return work(hint("command", `has a script that ${unreadable}`));
  const last = invocations.at(-1)?.recognition;
  if (last?.form === "one-shot") return work(certain("catalog", last.evidence));
  return work(ending === "ends" ? certain("command", "runs a command that ends") : NO_SIGN);
}
