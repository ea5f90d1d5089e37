// The signs that stand in the Pod itself. Where one fails, no inspection could show that the container is at rest.
import { quote } from "../base/text.ts";
import type { Analysis } from "../detect/analysis.ts";
import { whyItMayDoMoreThanServe } from "../detect/safety/only-serves.ts";
import { settingsOf } from "../inspection/inspector.ts";
import type { Container } from "../workload/objects.ts";
import { resourceNamesOf } from "../workload/requests.ts";
import type { JudgedRun } from "./analysis.ts";
import type { Observed } from "./observed.ts";
import type { Pod } from "./status.ts";

export interface Subject extends Pick<Observed, "services"> {
  readonly pod: Pod;
  readonly analysis: Analysis;
  readonly target: JudgedRun;
  readonly others: readonly JudgedRun[];
}

/** What speaks against it, to follow the container's name. */
type Check = (subject: Subject) => string | false | undefined;

/** The kubelet's own calls come from the node. A command may call on loopback, and `host` sends a call elsewhere. */
const hasOpaqueProbe = ({ readinessProbe, livenessProbe, startupProbe }: Container): boolean =>
  [readinessProbe, livenessProbe, startupProbe].some(
    (probe) => probe?.exec ?? (probe?.httpGet ?? probe?.tcpSocket)?.host,
  );

const CHECKS: readonly Check[] = [
  ({ target, analysis }) => whyItMayDoMoreThanServe(target.verdict, analysis),

  // Sockets and traffic are counted for the whole Pod.
  ({ others }) => {
    const other = others.find(({ end }) => !end);
    return other && `is not the only container that still runs: so does ${quote(other.name)}`;
  },
  ({ pod }) => {
    const other = pod.spec?.ephemeralContainers?.find((one) => !settingsOf(one));
    return other && `shares its loopback with the ephemeral container ${quote(other.name)}`;
  },
  ({ pod }) => (pod.spec?.hostNetwork || pod.spec?.hostPID) && "shares the node's network or processes",
  // Istio's ztunnel listens inside each Pod that it serves, and uses that Pod's loopback.
  ({ pod }) =>
    pod.metadata?.annotations?.["ambient.istio.io/redirection"] === "enabled" &&
    "shares its sockets with an ambient mesh",
  ({ pod }) => pod.spec?.os?.name === "windows" && "runs on Windows",

  ({ target: { status } }) => (!status?.state?.running || status.restartCount !== 0) && "has been restarted",
  ({ target, others }) =>
    [target, ...others].some(({ verdict }) => hasOpaqueProbe(verdict.container)) &&
    "is in a Pod with a probe whose traffic cannot be told from the rest",
  ({ target }) =>
    target.verdict.container.lifecycle?.postStart?.exec && "has a postStart hook, which may have used loopback",
  // A probe that does not get through would leave room in the count for other callers.
  ({ target }) => target.status?.ready !== true && "is not ready",

  // A device computes with no CPU. Every extended resource has a domain in its name.
  ({ pod }) =>
    (resourceNamesOf(pod).some((name) => name.includes("/")) || Boolean(pod.spec?.resourceClaims?.length)) &&
    "is in a Pod that asks for a GPU or another device",

  ({ services }) => services === "hidden" && "may be behind a Service, since Services may not be listed",
  ({ services }) =>
    typeof services === "object" && services[0] !== undefined && `is behind the Service ${quote(services[0])}`,
];

export function whyNotInspectable(subject: Subject): string | undefined {
  for (const check of CHECKS) {
    const reason = check(subject);
    if (reason) return reason;
  }
  return undefined;
}
