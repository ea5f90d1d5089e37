// Makes the work wait until the helpers that were asked for are ready.
import { isDeepStrictEqual } from "node:util";
import { valueAt } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { Analysis } from "../detect/analysis.ts";
import type { Pod } from "../detect/model/pod.ts";
import type { Process } from "../detect/model/process.ts";
import { dependenceIn } from "../detect/safety/dependents.ts";
import { providersAmong } from "../detect/safety/providers.ts";
import { dumpVolumeOf } from "../detect/safety/server-work.ts";
import { portOf } from "../detect/safety/start-gates.ts";
import { isWaitedFor, isWaitedForByName } from "../detect/safety/wait-for.ts";
import type { ContainerVerdict } from "../detect/verdict.ts";
import { WAIT_FOR } from "../workload/annotations.ts";
import type { Action } from "../workload/objects.ts";
import type { Workload } from "../workload/workload.ts";
import type { Field } from "./fields.ts";
import { HANDLERS, readinessChecksOf, type Check, type WaitRequest } from "./readiness.ts";
import { recordOf } from "./record.ts";

/** After this long the kubelet restarts a helper that has not passed, unless its own probes allow more. */
const WAIT_SECONDS = 300;
/** The same for a server that loads a model or stored data, and would begin again at each restart. */
const LOADING_SECONDS = 3600;
const MAX_INT32 = 2 ** 31 - 1;
/** A probe that runs a program gets the default of 1 s too easily on a busy node. */
const TIMEOUT_SECONDS = 5;
/** Each helper that is waited for is compared with every other container. */
const MAX_WAITED_FOR = 32;

export interface Waits {
  /** The probe, and what switches its check on, by container name. */
  readonly fields: ReadonlyMap<string, readonly Field[]>;
  readonly cautions: readonly string[];
}

/**
 * @param sidecars those that may be given a probe
 * @param order the names in `initContainers` after the conversion
 * @param storedProbes what an earlier conversion of this template added
 */
export function waitsFor(
  sidecars: readonly ContainerVerdict[],
  order: readonly string[],
  analysis: Analysis,
  storedProbes: ReadonlyMap<string, object> = new Map(),
): Waits {
  const { annotations, containers, pod } = analysis;
  // A container that only sleeps has nothing to get ready.
  const isMeant = (one: ContainerVerdict) => one.role !== "idle" || annotations.waitFor.has(one.name);
  const asked = sidecars.filter((one) => !one.container.startupProbe && isMeant(one) && isWaitedFor(one, analysis));
  const fields = new Map<string, readonly Field[]>();
  const cautions: string[] = [];
  if (asked.length === 0) return { fields, cautions };

  const blockerOf = dependenceIn(containers, pod);
  const starting = containers.filter((one) => one.verdict === "sidecar" || sidecars.includes(one));
  const needsOf = providersAmong(starting, pod);
  const opened: string[] = [];
  function checkOf(one: ContainerVerdict, request: WaitRequest, only?: object): Check | string {
    const process = pod.processOf(one);
    const { checks, reason } = readinessChecksOf(process, analysis, request, opened);
    const check = checks.find(({ action }) => !only || asksTheSame(withDefaults(action), only));
    if (!check) return reason;
    const later = needsOf(process).helpers.find(({ name }) => order.indexOf(name) > order.indexOf(one.name));
    if (later) return `it may need ${quote(later.name)}, which starts after it`;
    return blockerOf({ ...one, container: { ...one.container, startupProbe: check.action } }, true)?.reason ?? check;
  }

  /** A check, or a warning's reason and remedy. */
  function waitFor(one: ContainerVerdict): Check | string {
    const isNamed = isWaitedForByName(one, analysis);
    // A stored probe has passed in earlier runs, whichever source it came from.
    const stored = isNamed ? undefined : storedProbes.get(one.name);
    const again = stored && checkOf(one, "named", stored);
    const check = typeof again === "object" ? again : checkOf(one, isNamed ? "named" : "general");
    if (typeof check === "object") return check;
    const ifNamed = isNamed ? check : checkOf(one, "named");
    return typeof ifNamed === "string"
      ? `${ifNamed}. ${OWN_PROBE}`
      : `${check}. If ${describe(ifNamed, one)} passes before the work has run, add ${quote(one.name)} to ${WAIT_FOR}`;
  }

  for (const [count, one] of asked.entries()) {
    const check =
      count < MAX_WAITED_FOR ? waitFor(one) : `at most ${MAX_WAITED_FOR} helpers are waited for. ${OWN_PROBE}`;
    if (typeof check === "string") {
      cautions.push(`the work will not wait for ${quote(one.name)}: ${check}`);
      continue;
    }
    opened.push(String(portOf(check.action)));
    const probe = probeFor(check, pod.processOf(one), pod);
    fields.set(one.name, [...check.needs, { path: ["startupProbe"], value: probe }]);
  }
  return { fields, cautions };
}

const OWN_PROBE = "Give it a startupProbe of its own";

function describe({ action }: Check, { container }: ContainerVerdict): string {
  if (container.readinessProbe && asksTheSame(action, container.readinessProbe)) return "its readiness probe";
  return action.tcpSocket ? `a TCP probe of port ${Number(action.tcpSocket.port)}` : "its health check";
}

const asksTheSame = (a: object, b: object) =>
  HANDLERS.every((handler) => isDeepStrictEqual(valueAt(a, [handler]), valueAt(b, [handler])));

/** The startup probes that an earlier conversion added, and that the sidecars still have, by container name. */
export function addedProbesOf(workload: Workload): Map<string, object> {
  const added = recordOf(workload).filter((moved) => moved.added.some(({ path }) => path[0] === "startupProbe"));
  const names = new Set(added.map(({ name }) => name));
  return new Map(
    workload.spec.initContainers?.flatMap(({ name, startupProbe }) =>
      startupProbe && names.has(name) ? [[name, startupProbe]] : [],
    ),
  );
}

const settingOf = (probe: Action | undefined, key: string, otherwise: number) =>
  Math.ceil(Number(valueAt(probe, [key]))) || otherwise;

/** How long a probe lets a container take to start. The numbers are Kubernetes' defaults. */
function secondsAllowedBy(probe: Action | undefined): number {
  const period = Math.max(settingOf(probe, "periodSeconds", 10), settingOf(probe, "timeoutSeconds", 1));
  return settingOf(probe, "initialDelaySeconds", 0) + period * settingOf(probe, "failureThreshold", 3);
}

function secondsToWait(process: Process, pod: Pod): number {
  const { container, behaviour } = process;
  const holds = behaviour.served[0]?.helper.holds;
  const loadsMuch = holds === "models" || (holds && (pod.lastingMount(process) ?? dumpVolumeOf(process, pod)));
  const own = [container.readinessProbe, container.livenessProbe].map(secondsAllowedBy);
  return Math.min(Math.max(loadsMuch ? LOADING_SECONDS : WAIT_SECONDS, ...own), MAX_INT32);
}

/** With all that the API server would fill in, so that the stored probe equals the recorded one. */
const withDefaults = (action: Action) => ({
  ...action,
  ...(action.httpGet && { httpGet: { path: "/", scheme: "HTTP", ...action.httpGet } }),
});

const probeFor = ({ action }: Check, process: Process, pod: Pod): object => ({
  ...withDefaults(action),
  periodSeconds: 1,
  timeoutSeconds: Math.max(TIMEOUT_SECONDS, settingOf(process.container.readinessProbe, "timeoutSeconds", 0)),
  successThreshold: 1,
  failureThreshold: secondsToWait(process, pod),
});
