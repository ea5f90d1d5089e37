// Pods that have been inspected.
import { inspectorFor } from "../../src/inspection/inspector.ts";
import { at, exited, podWith, running } from "../outcome/pods.js";
import { PRIVATE, WORK } from "../support/objects.js";

export const SETTINGS = { image: "registry.example.com/busybox:1", seconds: 300 };

/** What the script leaves for a server on port 7000 that is at rest, but for `changes`. */
export function messageWith(changes) {
  const window = { seconds: 300, ports: "1B58", roots: 1, ticks: 3, started: 0, held: 0, opened: 0, accepted: 0 };
  const rest = { datagrams: 0, looped: 0, loopedBefore: 12, openedBefore: 1, acceptedBefore: 1 };
  const pairs = Object.entries({ ...window, ...rest, ...changes }).map((pair) => pair.join("="));
  return `${pairs.join(" ")} end`;
}

export const SERVING = { ...running, ready: true, restartCount: 0 };

/** The work ended at second 100, and an unknown container still runs. */
export const unknownPod = ({ target, state, work, exitCode = 0, more = [], ...options } = {}) =>
  podWith(
    [
      [{ ...WORK, ...work }, exited(exitCode)],
      [
        { ...PRIVATE, ...target },
        { ...SERVING, ...state },
      ],
      ...more,
    ],
    options,
  );

/** The Pod with one more inspector. By default that ran from second 700 to 1000, and found the target at rest. */
export function inspected(pod, { readings, from = 700, end, state, container, settings = SETTINGS } = {}) {
  const before = pod.spec.ephemeralContainers ?? [];
  const inspector = { ...inspectorFor(before.length + 1, pod.spec.containers[1].name, settings), ...container };
  const times = { startedAt: at(from), finishedAt: at(from + settings.seconds) };
  const terminated = { exitCode: 0, ...times, message: messageWith(readings), ...end };
  const statuses = [
    ...(pod.status.ephemeralContainerStatuses ?? []),
    { name: inspector.name, state: state ?? { terminated } },
  ];
  return {
    ...pod,
    spec: { ...pod.spec, ephemeralContainers: [...before, inspector] },
    status: { ...pod.status, ephemeralContainerStatuses: statuses },
  };
}
