// A container that never exits may be what the Pod is for. A template and its Pods have to get the same verdict,
// and a Pod does not show its Job. So all these signs but the Job's deadline are in the Pod template.
import { quote } from "../../base/text.ts";
import { ROLES, type Role } from "../../catalog/roles.ts";
import { textOf } from "../../workload/annotations.ts";
import { baseName } from "../../workload/image.ts";
import type { Context } from "../analysis.ts";
import { hint, isAtLeast, type Evidence } from "../evidence/evidence.ts";
import {
  isConsumerName,
  isCopyName,
  isFetchName,
  isMainName,
  isSetUpName,
  isSetUpVerb,
  isStoreName,
  isSupplyName,
  isTransferName,
  soundsLikeHelper,
} from "../evidence/names.ts";
import { neverExits } from "../evidence/never-exits.ts";
import { dialsOf } from "../model/network.ts";
import type { Pod } from "../model/pod.ts";
import type { Invocation, Process } from "../model/process.ts";
import type { Judgement } from "../verdict.ts";
import { mayDoWork, ownWorkOf } from "./own-work.ts";
import { isTunnel, whyItIsPublic } from "./published.ts";
import { workOfServer, workOfShipper } from "./server-work.ts";

export const DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container";
const LONG_DEADLINE_SECONDS = 3600;

export const mayBeThePoint = (because?: string): Evidence =>
  hint("pod", `may be the point of this Pod${because ? `, since ${because}` : ""}`);

/** Why a container that certainly never exits may be the work, judged by itself and the Pod around it. */
export function whyItMayBeTheWork(process: Process, found: Judgement, { pod, scope }: Context): Evidence | undefined {
  const { role = "server" } = found;
  const { supportOnly } = ROLES[role];
  if (!supportOnly && scope.reach === "support-only") return mayBeThePoint();
  if (isAtLeast("stated", found)) return undefined;
  const task = role === "server" ? workOfServer(process, pod) : role === "shipper" && workOfShipper(process, pod);
  if (task) return hint("pod", `may be doing the work itself, since ${task}`);
  const because =
    becauseOfItsName(process, role) ??
    becauseItIsTheDefault(process, role, pod) ??
    whyItIsPublic(process, pod) ??
    (role === "idle" ? becausePeopleMayWorkInIt(process, pod) : becauseOthersMayUseIt(process, role, pod));
  return because === undefined ? undefined : mayBeThePoint(because);
}

function becauseOfItsName({ container: { name } }: Process, role: Role): string | undefined {
  // People keep such a container idle, and run their work in it with `kubectl exec`. `sql-proxy-job` is only a proxy.
  if (isMainName(name) && !(ROLES[role].supportOnly && name.includes("-"))) return "it has a main container's name";
  const carriesData = role === "shipper" || role === "agent" || (role === "server" && !isStoreName(name));
  return (carriesData && isTransferName(name)) || (role === "shipper" && isCopyName(name))
    ? "it is named for work"
    : undefined;
}

function becauseItIsTheDefault({ container }: Process, role: Role, pod: Pod): string | undefined {
  if (textOf(pod.workload.podMetadata.annotations, DEFAULT_CONTAINER) !== container.name) return undefined;
  // A mesh's injector writes that annotation for whichever container comes first.
  const hasMesh = [...pod.init, ...pod.regular].some(({ imageHelper }) => imageHelper?.role === "mesh");
  return hasMesh && ROLES[role].supportOnly ? undefined : "it is the default container";
}

/** A container that only sleeps has no use for a disk or credentials, unless somebody enters it with `kubectl exec`. */
function becausePeopleMayWorkInIt(process: Process, pod: Pod): string | undefined {
  const { envFrom, stdin, tty } = process.container;
  const isEquipped =
    pod.lastingMount(process) !== undefined || Boolean(envFrom?.length) || (stdin === true && tty === true);
  // A container with a shared volume or a program of its own gets a more specific finding.
  return isEquipped && !ownWorkOf(process, pod) ? "it is equipped for kubectl exec" : undefined;
}

function becauseOthersMayUseIt(process: Process, role: Role, pod: Pod): string | undefined {
  const { container, behaviour } = process;
  const { spec } = pod.workload;
  // With `hostNetwork`, the API server gives every declared port a `hostPort`.
  if (!spec.hostNetwork && container.ports?.some(({ hostPort }) => hostPort)) return "other Pods may use it";
  if (role !== "server") return undefined;
  if (spec.subdomain || spec.hostNetwork) return "other Pods may use it";
  const results = behaviour.served.some(({ servesFiles }) => servesFiles) && resultsVolume(process, pod);
  return results ? `it serves what the work leaves on the volume ${quote(results)}` : undefined;
}

/** Where a web server keeps its config, sockets, logs and scratch files. */
const NO_CONTENT =
  /^\/(usr\/local\/)?etc\/|^\/(var\/)?(run|log|cache)(\/|$)|^\/tmp\/?$|\bconf(ig)?s?\b|socket|\blogs?$/;
const WEB_ROOT = /\/(html|www|htdocs)\//;

export function resultsVolume(process: Process, pod: Pod): string | undefined {
  const { args, command, workingDir, volumeMounts } = process.container;
  const named = new Set([
    workingDir,
    ...[...(command ?? []), ...(args ?? [])].flatMap((word) => word.split(/[\s=;]/, 200)),
  ]);
  const isContent = (path: string) => named.has(path) || WEB_ROOT.test(path) || !NO_CONTENT.test(path);
  return volumeMounts?.find(
    ({ name, mountPath = "" }) => isContent(mountPath) && pod.fillers(name).some((other) => other !== process),
  )?.name;
}

const CALLERS = new Set(["curl", "wget", "kubectl"]);

/** Whether all that a container is seen to run is calls: with one of `CALLERS`, or the server's own tools. */
function onlyCalls({ behaviour, image }: Process, server: Process): boolean {
  const programs = behaviour.invocations.filter(mayDoWork);
  const id = server.behaviour.served[0]?.helper.id;
  const isCall = ({ argv, recognition }: Invocation) =>
    (id !== undefined && (image.name === server.image.name || recognition?.helper.id === id)) ||
    CALLERS.has(baseName(argv[0] ?? ""));
  return (id === undefined ? programs : behaviour.invocations).length > 0 && programs.every(isCall);
}

const saysSetUp = ({ behaviour }: Process) =>
  behaviour.invocations.some(
    (one) => mayDoWork(one) && one.argv.some((word) => isSetUpVerb(word.slice(word.search(/[a-z]{1,20}$/)))),
  );

/** A client that picks its server among the Job's other Pods, whose clients then use this Pod's server. */
function callsPeer(step: Process): boolean {
  const { ports, anyPort } = dialsOf(step);
  const namesPeer = ({ argv }: Invocation) => argv.some((word) => /COMPLETION_INDEX|peer/i.test(word));
  return ports.size === 0 && !anyPort && step.behaviour.invocations.some(namesPeer);
}

/** Whether all the other containers only fill a volume for a shipper, which then has the real work to do. */
function isOnlyFedByTheRest(shipper: Process, steps: readonly Process[], pod: Pod): boolean {
  const { name } = shipper.container;
  const mount = pod.sharedMount(shipper);
  if (!mount) return false;
  const isForLogs = [name, mount.name, mount.mountPath ?? ""].some((text) => /log(?!stash)/i.test(text));
  return steps.every(({ container: step }) =>
    isForLogs ? isSetUpName(step.name) && !soundsLikeHelper(name) : isSetUpName(step.name) || isFetchName(step.name),
  );
}

/** A server, a tunnel and an idle shell are of use to people outside the Pod. So is an agent's port, in a Pod with no controller. */
function mayServeOutsiders(helper: Process, pod: Pod): boolean {
  const role = helper.behaviour.served[0]?.helper.role;
  if (role === undefined) return neverExits(helper)?.role === "idle" && !ownWorkOf(helper, pod);
  const isBare = pod.workload.kind === "Pod" && !pod.workload.metadata.ownerReferences?.length;
  return (
    role === "server" || isTunnel(helper) || (isBare && role === "agent" && Boolean(helper.container.ports?.length))
  );
}

const ONLY_SET_UP = mayBeThePoint("the rest only sets it up");

/** If the other containers only prepare it, a server is there for clients outside the Pod, and a shipper to send that data. */
export function whyTheRestOnlyPreparesIt(
  helper: Process,
  steps: readonly Process[],
  pod: Pod,
  isTakenForServer = false,
): Evidence | undefined {
  if (helper.behaviour.served[0]?.helper.role === "shipper")
    return isOnlyFedByTheRest(helper, steps, pod) ? ONLY_SET_UP : undefined;
  if (!isTakenForServer && !mayServeOutsiders(helper, pod)) return undefined;
  const calls = (step: Process) => !isConsumerName(step.container.name) && onlyCalls(step, helper);
  const fetches = (step: Process) => isFetchName(step.container.name);
  const setsUp = (step: Process) =>
    isSetUpName(step.container.name) ||
    (calls(step) && (saysSetUp(step) || fetches(step) || isSupplyName(step.container.name)));
  if (steps.every(setsUp)) return ONLY_SET_UP;
  if (steps.every((step) => onlyCalls(step, helper) && callsPeer(step))) return mayBeThePoint("other Pods may use it");
  const { job, spec } = pod.workload;
  const deadline = spec.activeDeadlineSeconds ?? job?.spec.activeDeadlineSeconds ?? 0;
  return deadline >= LONG_DEADLINE_SECONDS && steps.every((step) => setsUp(step) || calls(step) || fetches(step))
    ? mayBeThePoint("its deadline is far longer than the rest needs")
    : undefined;
}
