// What forbids finishing a Pod whose hang could otherwise be ended.
import { quote } from "../base/text.ts";
import { showDuration } from "../base/time.ts";
import { settingsOf } from "../inspection/inspector.ts";
import { matchesExit, STOP_CODES } from "../workload/failure-policy.ts";
import type { Observed } from "./observed.ts";
import { runsOf } from "./runs.ts";
import { jobOf, type FinalPhase, type Pod } from "./status.ts";

/** Who wants the Pod finished. Each has looked more closely than the one before, and so may take more risks. */
export const ASKERS = ["watcher", "sweep", "names-owner", "names-pod"] as const;

export type Asker = (typeof ASKERS)[number];

export interface Obstacle {
  readonly id:
    | "static-pod"
    | "virtual-node"
    | "silent-kubelet"
    | "ephemeral-container"
    | "hidden-config"
    | "old-kubernetes"
    | "no-policy"
    | "failure-policy"
    | "unheld-room"
    | "no-right";
  /** Follows "it is left, since". */
  readonly reason: string;
  /** A sentence: what a person can do about it. Whoever overrules the obstacle is warned with it. */
  readonly remedy?: string;
  /** The first asker who may finish the Pod all the same. */
  readonly overruledBy?: Asker;
  /** It goes when a person names these containers in `--helpers`. */
  readonly liftedByNaming?: readonly string[];
}

export interface Situation extends Observed {
  readonly pod: Pod;
  /** The phase that finishing would write. */
  readonly phase: FinalPhase;
  readonly helpers: readonly string[];
  /** Containers that count as helpers only unless a config that may not be read says otherwise. */
  readonly unvouched: readonly string[];
}

type Check = (situation: Situation) => Obstacle | undefined;

/** The first version with ValidatingAdmissionPolicy. */
export const FIRST_FINISHING_MINOR = 30;

const DELETE_IT = "Deleting the Pod stops its containers, but a Job counts that as a failure.";

/** The kubelet takes a static Pod from its file, and would never see the patch. */
const staticPod: Check = ({ pod }) =>
  pod.metadata?.annotations?.["kubernetes.io/config.mirror"] === undefined
    ? undefined
    : { id: "static-pod", reason: "it is a static Pod", remedy: "Change or remove its file on the node." };

const nodeName = ({ spec }: Pod): string => quote(spec?.nodeName ?? "");

const virtualNode: Check = ({ pod, node }) =>
  typeof node === "object" && node.virtual
    ? {
        id: "virtual-node",
        reason: `node ${nodeName(pod)} is run by ${node.virtual}, which would not stop its containers`,
        remedy: DELETE_IT,
      }
    : undefined;

/** Without a kubelet the status may be out of date, and a helper may miss the patch. A Node stays Ready for longer. */
const silentKubelet: Check = ({ pod, lease }) => {
  const kubelet = `the kubelet of node ${nodeName(pod)}`;
  const silent = (reason: string, remedy: string) => ({ id: "silent-kubelet", reason, remedy }) as const;
  if (lease === "missing")
    return silent(`node ${nodeName(pod)} has no Lease, so no kubelet is known to run it`, DELETE_IT);
  if (typeof lease !== "object") return undefined;
  if (!lease.isFresh) {
    const reason = `${kubelet} has not renewed its Lease for ${showDuration(lease.ageSeconds)}, so the Pod's status may be out of date`;
    return silent(reason, "Wait for the kubelet to come back, or check the node and its clock.");
  }
  return lease.isCatchingUp ? silent(`${kubelet} has only just come back`, "Wait a few seconds.") : undefined;
};

const ephemeralContainers: Check = ({ pod, helpers }) => {
  const hasExited = (name: string) =>
    pod.status?.ephemeralContainerStatuses?.some((status) => status.name === name && status.state?.terminated);
  const names = (pod.spec?.ephemeralContainers ?? [])
    .filter((one) => !settingsOf(one))
    .map(({ name }) => name)
    .filter((name) => !hasExited(name) && !helpers.includes(name));
  if (names.length === 0) return undefined;
  const reason = `someone may be at work in the ephemeral container ${names.map(quote).join(", ")}`;
  return { id: "ephemeral-container", reason, liftedByNaming: names };
};

const hiddenConfig: Check = ({ unvouched }) => {
  if (unvouched.length === 0) return undefined;
  const reason = `the namespace's config may not be read, and could say that ${unvouched.map(quote).join(", ")} is work`;
  return { id: "hidden-config", reason, liftedByNaming: unvouched };
};

const oldKubernetes: Check = ({ oldVersion }) => {
  if (oldVersion === undefined) return undefined;
  const reason = `the API server is ${quote(oldVersion)}, and finishing needs 1.${FIRST_FINISHING_MINOR}`;
  return { id: "old-kubernetes", reason, remedy: DELETE_IT };
};

/** Without the policy the kubelet may undo the phase. `finish` watches for that and writes it again; the watcher does not. */
const noPolicy: Check = (situation) => {
  if (situation.holdsPhase !== false) return undefined;
  const risk = riskOfAnUndonePhase(situation);
  const absent = "the policy native-sidecars-hold-phase is not in force";
  if (!risk) return { id: "no-policy", reason: absent, overruledBy: "sweep" };
  return { id: "no-policy", reason: `${absent}, and without the policy ${risk}` };
};

/** A Job that has counted its only Pod as a success is complete, whatever becomes of that Pod's phase afterwards. */
function riskOfAnUndonePhase({ pod, phase, job }: Situation): string | undefined {
  if (!pod.metadata?.ownerReferences?.length) return undefined;
  if (!jobOf(pod)?.name) return "its controller could see it end twice";
  if (phase === "Failed") return "its Job could count it and then delete the retry";
  if (typeof job !== "object") return "its Job must be known to need only this Pod, and cannot be read";
  return job.needsOnePod ? undefined : "a Job with several Pods could run some work twice";
}

/** The first rule that matches decides, and the Job controller tries them again when a stopped container's code arrives. */
const failurePolicy: Check = ({ pod, phase, job }) => {
  const rules = phase === "Failed" && typeof job === "object" ? (job.failureRules ?? []) : [];
  const runs = rules.length > 0 ? runsOf(pod) : [];
  const now = rules.find((rule) => runs.some(({ name, end }) => end && matchesExit(rule, name, end.exitCode)));
  for (const [index, rule] of rules.entries()) {
    if (rule === now) break;
    const stopped = runs.find(({ name, end }) => !end && STOP_CODES.some((code) => matchesExit(rule, name, code)));
    if (!stopped || rule.action === (now?.action ?? "Count")) continue;
    return {
      id: "failure-policy",
      reason: `rule ${index} (${quote(rule.action ?? "")}) of its Job's podFailurePolicy would match the exit code of ${quote(stopped.name)} once that is stopped, and change the Job's retries`,
      remedy: rule.onExitCodes?.containerName
        ? "For later runs, make that rule pass over the exit codes 137 and 143."
        : "For later runs, set that rule's onExitCodes.containerName to the name of the work.",
      overruledBy: "names-pod",
    };
  }
  return undefined;
};

/** The scheduler gives the room away at once, and the kubelet fails each Pod that arrives before the helpers have stopped. */
const unheldRoom: Check = ({ unheldRoom: room }) => {
  if (!room) return undefined;
  const [unheld, remedy] = [`its room on the node cannot be held, because ${room.cause}`, room.cure];
  const consequences = {
    waits: "and the kubelet would fail a Pod that is waiting to take it",
    none: "so the kubelet would fail a Pod that took it before the helpers have stopped",
    hidden: "so the kubelet would fail a Pod that took it too early, and waiting Pods may not be listed",
  };
  const overruledBy = room.rival === "waits" ? "names-owner" : "watcher";
  return { id: "unheld-room", reason: `${unheld}, ${consequences[room.rival]}`, remedy, overruledBy };
};

/** Those that nothing overrules come first, so the first obstacle is the one to tell a person of. */
const CHECKS = [
  staticPod,
  virtualNode,
  oldKubernetes,
  silentKubelet,
  ephemeralContainers,
  hiddenConfig,
  noPolicy,
  failurePolicy,
  unheldRoom,
];

export const obstaclesIn = (situation: Situation): Obstacle[] => CHECKS.flatMap((check) => check(situation) ?? []);

export const stops = ({ overruledBy }: Obstacle, asker: Asker): boolean =>
  overruledBy === undefined || ASKERS.indexOf(asker) < ASKERS.indexOf(overruledBy);

/** The checks that RBAC prevented, as warnings. The Pod is judged as if they had passed. */
export function uncheckedIn({ node, lease, job, phase }: Situation): string[] {
  return [
    node === "hidden" && "Nodes may not be read, so a virtual node, which would not stop the helpers, is not noticed.",
    lease === "hidden" && "The nodes' Leases may not be read, so a kubelet that is down is not noticed.",
    job === "hidden" && phase === "Failed" && "Jobs may not be read, so a podFailurePolicy is not checked.",
  ].filter((warning) => warning !== false);
}
