// "Never exits" does not prove "is not work": `wait for a marker; upload; sleep infinity` never exits.
import { quote } from "../../base/text.ts";
import type { Pod } from "../model/pod.ts";
import type { Invocation, Process } from "../model/process.ts";
import type { Annotations } from "../scope/annotations.ts";
import { mayBeWork, type ContainerVerdict } from "../verdict.ts";
import type { OwnWork } from "../blockers.ts";

type Check = (process: Process, pod: Pod) => OwnWork | undefined;

/** A loop around these only keeps the work's Kerberos ticket fresh. */
const TICKET_TOOL = /^(\/usr\/bin\/)?(kinit|klist)$/;

export const mayDoWork = ({ activity, argv, recognition }: Invocation): boolean =>
  (activity === "unknown-program" && !TICKET_TOOL.test(argv[0] ?? "")) ||
  (activity === "serve" && recognition?.form !== "serves");

export const runsOneProgram = ({ behaviour }: Process): boolean =>
  !behaviour.endless && behaviour.invocations.filter(mayDoWork).length <= 1;

/**
 * Whether only a hidden setting could make a container exit, and no setting could give it lasting work. If it is still
 * running long after the work, it has shown that it serves.
 */
export function servesOrEndsSoon(process: Process, pod: Pod): boolean {
  const { invocations, served } = process.behaviour;
  return (
    served.length > 0 &&
    !process.behindEntrypoint &&
    invocations.every((one) => !mayDoWork(one) || one.recognition?.noLastingWork) &&
    !(writesBack(process) ?? followsWork(process, pod))
  );
}

const runsPrograms: Check = ({ behindEntrypoint, behaviour }) => {
  const idleAfterEntrypoint = behindEntrypoint && behaviour.served.length === 0;
  if (!idleAfterEntrypoint && !behaviour.invocations.some(mayDoWork)) return undefined;
  const what = idleAfterEntrypoint ? "its image's entrypoint" : "its script";
  return { kind: "runs-programs", reason: `${what} may do real work, which a move could cut short` };
};

const followsWork: Check = (process, pod) => {
  const marker = pod.awaitedFile(process);
  if (!marker || process.behaviour.files.some(({ use, path }) => use.startsWith("follow") && path === marker.path))
    return undefined;
  return { kind: "follows-work", reason: `it looks for ${quote(marker.path)}, so its part may come after the work` };
};

const holdsResults: Check = (process, pod) => {
  const busy = ({ activity, recognition }: Invocation) =>
    activity !== "quiet" && activity !== "kill" && recognition?.helper.role !== "idle";
  const mount = !process.behaviour.invocations.some(busy) && pod.sharedMount(process);
  if (!mount) return undefined;
  const reason = `it idles with the shared volume ${quote(mount.name)}, probably so that results can be fetched`;
  return { kind: "holds-results", reason };
};

export function writesBack({ behaviour }: Process): OwnWork | undefined {
  const work = behaviour.served.find(({ ownWork }) => ownWork)?.ownWork;
  return work === undefined ? undefined : { kind: "writes-back", reason: `it ${work}` };
}

export const ownWorkOf: Check = (process, pod) =>
  runsPrograms(process, pod) ?? writesBack(process) ?? followsWork(process, pod) ?? holdsResults(process, pod);

/** Where it is not clear which container is the work, any helper may be. */
export function requireKnownWork(regular: readonly ContainerVerdict[], { faults }: Annotations) {
  let ownWork: OwnWork | undefined;
  if (faults.some(({ fatal }) => fatal)) ownWork = { kind: "invalid-annotation", reason: "an annotation is wrong" };
  else if (!regular.some(mayBeWork)) ownWork = { kind: "no-other-work", reason: "no other container is work" };
  if (!ownWork) return regular;
  return regular.map((one) => {
    if (one.verdict === "suspect") return { ...one, isHelperOnceItOutlivesTheWork: false };
    return one.verdict === "helper" || one.verdict === "stopped-helper"
      ? { ...one, ownWork: one.ownWork ?? ownWork }
      : one;
  });
}
