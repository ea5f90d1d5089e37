// Each container of a Pod, joined with its status.
import { isSidecar } from "../workload/objects.ts";
import { conditionOf, hasEnded } from "./status.ts";
import type { ContainerStatus, LiveContainer, Pod, RestartRule, Termination } from "./status.ts";
import { instantOf, secondsBetween } from "../base/time.ts";

export interface ContainerRun {
  readonly name: string;
  /** Decided by the container's list and its `restartPolicy` alone. */
  readonly part: "init" | "sidecar" | "main";
  readonly container: LiveContainer;
  readonly status: ContainerStatus | undefined;
  /** How it ended, if it will not be started again. */
  readonly end: Termination | undefined;
}

export function runsOf(pod: Pod): ContainerRun[] {
  const { spec, status } = pod;
  const join = (
    part: ContainerRun["part"],
    containers?: readonly LiveContainer[],
    statuses?: readonly ContainerStatus[],
  ) => {
    const byName = new Map(statuses?.map((entry) => [entry.name, entry]));
    return (containers ?? []).map((container): ContainerRun => {
      const found = byName.get(container.name);
      const exit = found?.state?.terminated;
      return {
        name: container.name,
        part: part === "init" && isSidecar(container) ? "sidecar" : part,
        container,
        status: found,
        end: exit && !mayRestart(pod, container, part, exit) ? exit : undefined,
      };
    });
  };
  const { initContainers, containers } = spec ?? impliedSpec(pod);
  const runs = [
    ...join("init", initContainers, status?.initContainerStatuses),
    ...join("main", containers, status?.containerStatuses),
  ];
  return mayRestartAll(pod, runs) ? runs.map((run) => (run.part === "main" ? { ...run, end: undefined } : run)) : runs;
}

/** For a status with no spec. The work starts only after each init container has exited 0, so any other is a sidecar. */
function impliedSpec({ status }: Pod): NonNullable<Pod["spec"]> {
  const containers = status?.containerStatuses ?? [];
  const workStarted = containers.some(({ state }) => state?.running ?? state?.terminated);
  const initContainers = status?.initContainerStatuses?.map(({ name, state }) =>
    workStarted && state?.terminated?.exitCode !== 0 ? { name, restartPolicy: "Always" } : { name },
  );
  return { containers: containers.map(({ name }) => ({ name })), initContainers };
}

function mayRestart(
  pod: Pod,
  container: LiveContainer,
  part: ContainerRun["part"],
  { exitCode }: Termination,
): boolean {
  if (hasEnded(pod)) return false;
  if (container.restartPolicyRules?.some((rule) => mayMatch(rule, exitCode))) return true;
  const policy = container.restartPolicy ?? pod.spec?.restartPolicy;
  if (exitCode === 0) return isSidecar(container) || (policy === "Always" && part === "main");
  return policy === "Always" || policy === "OnFailure";
}

/** A rule of a form that is not known here may match any exit. */
function mayMatch({ exitCodes: { operator, values = [] } = {} }: RestartRule, exitCode: number): boolean {
  return operator !== (values.includes(exitCode) ? "NotIn" : "In");
}

/** The action `RestartAllContainers` lets the exit of any one container start the finished work again. */
function mayRestartAll(pod: Pod, runs: readonly ContainerRun[]): boolean {
  if (hasEnded(pod)) return false;
  const hasSuchRule = ({ container }: ContainerRun) =>
    container.restartPolicyRules?.some(({ action }) => action !== "Restart");
  return conditionOf(pod, "AllContainersRestarting") !== undefined || runs.some((run) => !run.end && hasSuchRule(run));
}

/** Whether its exit code counts. */
export const isWork = ({ part, container }: ContainerRun): boolean => part === "main" && !isSidecar(container);

/** The exit that it has just made, or else the one before its restart. */
export const lastExit = ({ status }: ContainerRun): Termination | undefined =>
  status?.state?.terminated ?? status?.lastState?.terminated;

export const hasStarted = (run: ContainerRun): boolean =>
  Boolean(run.status?.state?.running ?? lastExit(run) ?? run.status?.restartCount);

/** The runtime could not start its program, so it has no log. The exit's message is all there is. */
export function couldNotRun(run: ContainerRun): Termination | undefined {
  const exit = run.status?.state?.running ? undefined : lastExit(run);
  return exit?.reason === "StartError" || exit?.reason === "ContainerCannotRun" ? exit : undefined;
}

/** containerd dates the start of a program that never ran to 1970. */
export const secondsRun = ({ startedAt, finishedAt }: Termination): number =>
  instantOf(startedAt) === 0 ? 0 : secondsBetween(startedAt, finishedAt);

/** From here on an exit code means a program that could not be run, or a signal. */
const FIRST_SHELL_CODE = 126;

/** Whether a program may have exited so because it could not connect. Some exit with -1 then. */
export const mayBeRefusedCall = ({ exitCode, reason }: Termination): boolean =>
  exitCode !== 0 && reason !== "OOMKilled" && (exitCode < FIRST_SHELL_CODE || exitCode === 255);

/** The kubelet has found no trace of it, and has made up its exit code. */
export const isUnaccounted = ({ status }: ContainerRun): boolean =>
  status?.state?.terminated?.reason === "ContainerStatusUnknown";

/** The entry of `initContainers` that the kubelet waits for: one to exit, or a sidecar to start. */
export function awaitedInit<T extends ContainerRun>(runs: readonly T[]): T | undefined {
  if (runs.some(({ part, end }) => part === "init" && end?.exitCode)) return undefined;
  // Once the work has started, a sidecar that is down holds nothing up.
  if (runs.some((run) => run.part === "main" && hasStarted(run)))
    return runs.find(({ part, status }) => part === "init" && status?.state?.running);
  return runs.find(
    ({ part, status, end }) => status && (part === "init" ? !end : part === "sidecar" && !status.started),
  );
}

/** Waiting reasons that last until someone mends their cause. The kubelet alternates between the first two. */
const CANNOT_START = new Set([
  "ErrImagePull",
  "ImagePullBackOff",
  "ErrImageNeverPull",
  "InvalidImageName",
  "ImageInspectError",
  "RegistryUnavailable",
  "SignatureValidationFailed",
  "CreateContainerConfigError",
  "CreateContainerError",
  "RunContainerError",
  "PreCreateHookError",
  "PreStartHookError",
  "PostStartHookError",
  "CrashLoopBackOff",
]);

export const cannotStartFor = (reason: string | undefined): boolean => CANNOT_START.has(reason ?? "");

/** After a run of this length the kubelet forgets the earlier exits. */
const BACK_OFF_RESET_SECONDS = 600;

/** Why the kubelet cannot keep a container running, if it cannot. */
export function startFailureOf({ status, end }: ContainerRun): string | undefined {
  const reason = status?.state?.waiting?.reason;
  if (cannotStartFor(reason)) return reason;
  // The kubelet backs off from the second exit on. Meanwhile it reports a sidecar as terminated, not as waiting.
  const exit = end || !status?.restartCount ? undefined : status.state?.terminated;
  const isQuick = exit && secondsRun(exit) < BACK_OFF_RESET_SECONDS;
  return isQuick ? "CrashLoopBackOff" : undefined;
}
