// Whether something already stops a container, and the verdict on one that is stopped.
import { seconds } from "../../shell/sleep.ts";
import type { Context } from "../analysis.ts";
import { mayDoWork, writesBack } from "../safety/own-work.ts";
import { whyItMayBeTheWork } from "../safety/point.ts";
import { baseName } from "../../workload/image.ts";
import { isAtLeast } from "../evidence/evidence.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import type { OwnWork } from "../blockers.ts";
import type { Judgement, StoppedHelper } from "../verdict.ts";
import { quitEndpointOf, selfStopOf } from "./self-stop.ts";
import { stopOf, stopsIn, type Target } from "./stops.ts";
import type { Workaround } from "../workaround.ts";

/** @param injectedId the catalog id of the helper, if an injector added it */
export function workaroundOf(
  process: Process,
  found: Judgement,
  pod: Pod,
  injectedId?: string,
): Workaround | undefined {
  const stops = pod.regular.length > 1 ? pod.once(stopsIn) : [];
  return (
    selfStopOf(process, pod) ??
    (stops.length > 0 ? stopOf(targetOf(process, found, injectedId), stops) : undefined) ??
    quitEndpointOf(process)
  );
}

function targetOf(process: Process, found: Judgement, injectedId?: string): Target {
  const isWork = found.verdict === "work";
  const known = process.behaviour.served.map(({ helper }) => helper);
  if (!isWork && process.imageHelper) known.push(process.imageHelper);
  const [program = ""] = process.behaviour.invocations.at(-1)?.argv ?? [];
  return {
    name: process.container.name,
    ids: [...known.map(({ id }) => id), ...(injectedId ? [injectedId] : [])],
    programs: [...known.flatMap(({ programs }) => programs), ...(isWork ? [] : [baseName(program)])],
    process,
    isHelper: found.verdict === "helper" || (!isWork && isAtLeast("strong-hint", found) && known.length > 0),
  };
}

const NOT_CERTAIN: OwnWork = { kind: "not-certain", reason: "nothing but the workaround shows that it is a helper" };

/** A wrapper may give its helper time to send what it holds. A Pod whose wrapper sleeps longer than this is never finished. */
const MAX_PAUSE_SECONDS = 300;

/** Whether its script runs nothing but known helpers while it waits for the marker. */
const wrapsKnownHelper = ({ behaviour: { invocations }, behindEntrypoint }: Process) =>
  !behindEntrypoint &&
  invocations.some(({ activity }) => activity === "serve" || activity === "follow") &&
  invocations.every((one) => {
    const [program, first = ""] = one.argv;
    return program === "sleep" ? seconds(first) <= MAX_PAUSE_SECONDS : program === "rm" || !mayDoWork(one);
  });

/** What speaks against finishing the helper's Pod if its workaround fails. */
function reasonNotToFinish(workaround: Workaround, found: Judgement, process: Process, context: Context) {
  // An author who stops a container when the work ends does not take it for the point of the Pod.
  if (workaround.strength !== "certain" && found.verdict === "helper" && whyItMayBeTheWork(process, found, context))
    return NOT_CERTAIN;
  if (found.verdict === "helper") return found.ownWork;
  if (found.verdict === "suspect" && found.isHelperOnceItOutlivesTheWork) return undefined;
  const isKnown =
    workaround.kind === "killer-target"
      ? !context.pod.awaitedFile(process)
      : workaround.kind === "marker-file" && wrapsKnownHelper(process);
  return isKnown ? writesBack(process) : NOT_CERTAIN;
}

export const stoppedBy = (
  workaround: Workaround,
  found: Judgement,
  process: Process,
  context: Context,
): StoppedHelper => ({
  verdict: "stopped-helper",
  evidence: [...(found.verdict === "helper" ? found.evidence : []), workaround],
  role: found.role,
  workaround,
  ownWork: reasonNotToFinish(workaround, found, process, context),
});
