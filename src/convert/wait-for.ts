// Makes the work wait until the helpers that were asked for are ready.
import { valueAt } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { Analysis } from "../detect/analysis.ts";
import { dependenceIn } from "../detect/safety/dependents.ts";
import { providersAmong } from "../detect/safety/providers.ts";
import { isWaitedFor } from "../detect/safety/wait-for.ts";
import type { ContainerVerdict } from "../detect/verdict.ts";
import type { Field } from "./fields.ts";
import { portOf, readinessCheckOf, type Check } from "./readiness.ts";

/** After this long the kubelet restarts a helper that has not passed. */
const WAIT_SECONDS = 300;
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
 */
export function waitsFor(sidecars: readonly ContainerVerdict[], order: readonly string[], analysis: Analysis): Waits {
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
  function checkOf(one: ContainerVerdict, count: number): Check | string {
    if (count >= MAX_WAITED_FOR) return `at most ${MAX_WAITED_FOR} helpers are waited for`;
    const process = pod.processOf(one);
    const check = readinessCheckOf(process, analysis, opened);
    if (typeof check === "string") return check;
    const later = needsOf(process).helpers.find(({ name }) => order.indexOf(name) > order.indexOf(one.name));
    if (later) return `it may need ${quote(later.name)}, which starts after it`;
    return blockerOf({ ...one, container: { ...one.container, startupProbe: check.action } }, true)?.reason ?? check;
  }

  for (const [count, one] of asked.entries()) {
    const check = checkOf(one, count);
    if (typeof check === "string") {
      cautions.push(`the work will not wait for ${quote(one.name)}: ${check}. Give it a startupProbe of its own`);
      continue;
    }
    opened.push(String(portOf(check.action)));
    fields.set(one.name, [...check.needs, { path: ["startupProbe"], value: probeFor(check, one) }]);
  }
  return { fields, cautions };
}

/** With all that the API server would fill in, so that the stored probe equals the recorded one. */
function probeFor({ action }: Check, { container }: ContainerVerdict): object {
  const ownTimeout = Number(valueAt(container, ["readinessProbe", "timeoutSeconds"])) || 0;
  return {
    ...action,
    ...(action.httpGet && { httpGet: { path: "/", scheme: "HTTP", ...action.httpGet } }),
    periodSeconds: 1,
    timeoutSeconds: Math.max(TIMEOUT_SECONDS, ownTimeout),
    successThreshold: 1,
    failureThreshold: WAIT_SECONDS,
  };
}
