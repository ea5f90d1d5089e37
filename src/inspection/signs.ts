// What the readings show of a container that served the work and is at rest. Every sign must hold.
import { counted } from "../base/text.ts";
import { showDuration } from "../base/time.ts";
import type { Container } from "../workload/objects.ts";
import type { Readings } from "./readings.ts";

/** Idle servers use up to 0.2% of a core, and light computing uses 0.4%. */
const MAX_CPU_PERCENT = 0.3;
const DEFAULT_PROBE_SECONDS = 10;

interface Seen extends Readings {
  /** The most calls that the kubelet's probes make in the window. */
  readonly probes: number;
  /** The processes that the runtime starts: the container's, and the sandbox's where the Pod shares one namespace. */
  readonly expectedRoots: number;
}

export interface Sign {
  readonly id: string;
  readonly holds: (seen: Seen) => boolean;
  /** What was seen instead. It follows the container's name. */
  readonly otherwise: (seen: Seen) => string;
  /** A later look would find the same. */
  readonly isFinal?: true;
}

const cpuPercent = ({ ticks, seconds }: Readings): number => ticks / seconds;

const SIGNS: readonly Sign[] = [
  {
    id: "visible",
    holds: ({ roots, expectedRoots }) => roots >= expectedRoots,
    otherwise: () => "has processes that the inspector could not see",
    isFinal: true,
  },
  {
    id: "listens",
    holds: ({ ports }) => ports.length > 0,
    otherwise: () => "listens on no TCP port",
    isFinal: true,
  },
  {
    // A look-up may also put packets on loopback. A call is both opened and accepted in the Pod.
    id: "was-called",
    holds: (seen) => seen.loopedBefore > 0 && seen.openedBefore > 0 && seen.acceptedBefore > 0,
    otherwise: () => "was never called on loopback",
    isFinal: true,
  },
  {
    id: "holds-no-connection",
    holds: ({ held }) => held === 0,
    otherwise: ({ held }) => `kept ${counted(held, "connection")} open`,
  },
  {
    id: "opens-no-connection",
    holds: ({ opened }) => opened === 0,
    otherwise: ({ opened }) => `opened ${counted(opened, "connection")}`,
  },
  {
    id: "no-datagrams",
    holds: ({ datagrams }) => datagrams === 0,
    otherwise: ({ datagrams }) => `sent or received ${counted(datagrams, "datagram")}`,
  },
  {
    // Otherwise the earlier traffic on loopback may have been its own too.
    id: "loopback-is-quiet",
    holds: ({ looped }) => looped === 0,
    otherwise: () => "used loopback by itself",
  },
  {
    id: "nobody-calls",
    holds: ({ accepted, probes }) => accepted <= probes,
    otherwise: ({ accepted, probes }) => `took ${counted(accepted, "call")}, of which its probes explain ${probes}`,
  },
  {
    id: "nobody-entered",
    holds: ({ roots, expectedRoots }) => roots === expectedRoots,
    otherwise: () => "has a process that was started from outside, as by kubectl exec",
  },
  {
    id: "no-cpu",
    holds: (seen) => cpuPercent(seen) < MAX_CPU_PERCENT,
    otherwise: (seen) => `used ${cpuPercent(seen).toFixed(1)}% of a core`,
  },
  {
    // Some servers start one process or thread for each call, and so for each probe.
    id: "starts-nothing",
    holds: ({ started, accepted }) => started === 0 || started === accepted,
    otherwise: ({ started }) => `started ${started} ${started === 1 ? "process or thread" : "processes or threads"}`,
  },
];

export interface Target {
  readonly container: Container;
  /** For how long it had run when the window began. */
  readonly ageSeconds: number;
  readonly sharesProcesses: boolean;
}

/** A startup probe has ended by the time of the window. Another probe explains no call until its delay has passed. */
function probesIn(seconds: number, { container, ageSeconds }: Target): number {
  const probes = [container.readinessProbe, container.livenessProbe].flatMap((probe) => probe ?? []);
  return probes.reduce((sum, { initialDelaySeconds = 0, periodSeconds = DEFAULT_PROBE_SECONDS }) => {
    const probed = seconds - Math.max(0, initialDelaySeconds - ageSeconds);
    return sum + Math.ceil(Math.max(0, probed) / periodSeconds);
  }, 0);
}

export interface Finding {
  /** The first sign that does not hold. Undefined if the container is at rest. */
  readonly failed: Pick<Sign, "id" | "isFinal"> | undefined;
  /** Follows the container's name. */
  readonly text: string;
}

export function findingOf(readings: Readings, target: Target): Finding {
  const expectedRoots = target.sharesProcesses ? 2 : 1;
  const seen = { ...readings, probes: probesIn(readings.seconds, target), expectedRoots };
  const window = showDuration(readings.seconds);
  const failed = SIGNS.find(({ holds }) => !holds(seen));
  if (failed) return { failed, text: `${failed.otherwise(seen)}${failed.isFinal ? "" : ` in a window of ${window}`}` };
  const text = `listens on ${readings.ports.join(", ")}, loopback was used, and it has been idle for ${window}`;
  return { failed, text };
}
