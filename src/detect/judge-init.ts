// The verdict on an init container: a sidecar, a step that exits, or a sidecar that lost its policy.
import { CONVERTED, HELPERS, KEEP } from "../workload/annotations.ts";
import { isSidecar } from "../workload/objects.ts";
import type { Context } from "./analysis.ts";
import { certain, stated, strongHint, type Evidence } from "./evidence/evidence.ts";
import { initHintsOf, NO_SIGN } from "./evidence/hints.ts";
import { configuredHelper, configuredWork, helperEntryOf, roleOf } from "./evidence/configured.ts";
import { neverExits } from "./evidence/never-exits.ts";
import { WAS_SIDECAR } from "./evidence/previous.ts";
import { misplacedPolicy, ownPolicy } from "./evidence/restart-policy.ts";
import { judgeInjected, wasInjectedNative } from "./injectors/injected.ts";
import type { Process } from "./model/process.ts";
import { work, type Judgement } from "./verdict.ts";

/** A config file seldom makes a server exit. But where a server runs as an init container, such a file is the likely reason. */
const configMayEnd = ({ behaviour, container }: Process) =>
  Boolean(container.volumeMounts?.length) && behaviour.served.some((served) => served.configMayEnd);

/** What shows, with no annotation to say so, that an init container is meant to be a sidecar. */
function lostPolicyOf(process: Process, { config, wasSidecar }: Context): Evidence | undefined {
  const { container } = process;
  const endless = configuredHelper(process, config, true) ?? (configMayEnd(process) ? undefined : neverExits(process));
  if (endless) return endless.evidence;
  if (container.startupProbe ?? container.readinessProbe ?? container.livenessProbe)
    return certain("probe", "has a probe, which only a sidecar may have");
  return wasSidecar?.(container) ? WAS_SIDECAR : undefined;
}

/**
 * An entry with a command proves nothing of an init container, which a variable may make exit. Such a set-up step has
 * the real helper beside it, so an init container with no such twin has probably lost its policy.
 */
function configHintsOf(process: Process, { config, pod }: Context): Evidence[] {
  const entry = helperEntryOf(process, config);
  if (!entry || !(entry.command ?? entry.args ?? entry.move === false)) return [];
  const isTwin = (other: Process) => other.image.name === process.image.name && helperEntryOf(other, config) === entry;
  const hasTwin = pod.regular.some(isTwin) || pod.init.some((other) => isSidecar(other.container) && isTwin(other));
  return hasTwin ? [] : [strongHint("config", "matches a helper in the config file")];
}

export function judgeInit(process: Process, context: Context): Judgement {
  const { container } = process;
  const { annotations, config, pod } = context;
  const misplaced = misplacedPolicy(container, true);
  const injected = judgeInjected(process, pod.workload);
  const role = injected?.role ?? roleOf(process, config);

  if (isSidecar(container) && !misplaced)
    return { verdict: "sidecar", evidence: [stated("restart-policy", "has restartPolicy: Always")], role };
  if (annotations.keep.has(container.name)) return work(stated("annotation", `is named in ${KEEP}`));
  if (misplaced) return { verdict: "helper", fault: "misplaced-policy", evidence: [misplaced], role };

  const lost = (evidence: Evidence): Judgement => ({
    verdict: "helper",
    fault: "lost-policy",
    evidence: [evidence],
    role,
  });
  if (annotations.helpers.has(container.name)) return lost(stated("annotation", `is named in ${HELPERS}`));
  const own = ownPolicy(container);
  if (own) return work(own);
  if (annotations.converted.has(container.name))
    return lost(certain("record", `is recorded as a sidecar in ${CONVERTED}`));
  if (injected && wasInjectedNative(injected, process, pod.workload))
    return lost(certain("injector", `is the native sidecar of ${injected.injector.name}`));
  const configured = configuredWork(process, context);
  if (configured) return work(configured);
  const evidence = lostPolicyOf(process, context);
  if (evidence) return lost(evidence);
  const hints = [...configHintsOf(process, context), ...initHintsOf(process)];
  return hints.length > 0 ? { verdict: "suspect", evidence: hints } : work(NO_SIGN);
}
