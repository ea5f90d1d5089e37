// What is known of one container. It answers three questions, and `treatment.ts` says what follows from the answers.
//   1. Does it certainly never exit?           The kind of verdict.
//   2. Is it free of work of its own?          `ownWork`.
//   3. Can it start first, and be native?      `moveBlocker`, or the `workaround` of a stopped helper.
import type { Role } from "../catalog/roles.ts";
import type { Container, ContainerList } from "../workload/objects.ts";
import { isAtLeast, type Evidence } from "./evidence/evidence.ts";
import type { MoveBlocker, OwnWork } from "./blockers.ts";
import type { Workaround } from "./workaround.ts";

interface Judged<V extends string> {
  readonly verdict: V;
  readonly evidence: readonly Evidence[];
  readonly role?: Role;
}

/** It never exits, and is not a native sidecar. */
export interface Helper extends Judged<"helper"> {
  /**
   * - `in-containers`: it is a plain regular container.
   * - `misplaced-policy`: it is meant as a sidecar, in a spelling or place that Kubernetes does not honour.
   * - `lost-policy`: it is an init container without `restartPolicy: Always`.
   */
  readonly fault: "in-containers" | "misplaced-policy" | "lost-policy";
  /** Its liveness probe, if that is there to kill it when the work is done. A move drops it. */
  readonly killSwitch?: Workaround;
  readonly ownWork?: OwnWork;
  readonly moveBlocker?: MoveBlocker;
}

/** Something stops it when the work ends, or probably does. As a sidecar it would only be restarted. */
export interface StoppedHelper extends Judged<"stopped-helper"> {
  readonly workaround: Workaround;
  /** Why it may not be finished when the workaround fails. Only a certain helper with no work of its own may be. */
  readonly ownWork?: OwnWork;
}

/** There are only hints that it never exits. */
export interface Suspect extends Judged<"suspect"> {
  /** It either ends soon or only serves. So if it still runs long after the work has ended, it is a helper. */
  readonly isHelperOnceItOutlivesTheWork?: boolean;
}

export type Judgement = Judged<"work"> | Suspect | Judged<"sidecar"> | Helper | StoppedHelper;

export type Verdict = Judgement["verdict"];

export type ContainerVerdict = Judgement & {
  readonly name: string;
  readonly list: ContainerList;
  readonly index: number;
  readonly container: Container;
};

export const placed = (
  judgement: Judgement,
  list: ContainerList,
  index: number,
  container: Container,
): ContainerVerdict => ({
  name: container.name,
  list,
  index,
  container,
  ...judgement,
});

export const work = (evidence: Evidence): Judgement => ({ verdict: "work", evidence: [evidence] });

/** Whether it may be what the Pod is for. A suspect may: only hints speak against it. */
export const mayBeWork = ({ verdict, list }: ContainerVerdict): boolean =>
  list === "containers" && (verdict === "work" || verdict === "suspect");

/** Whether a person or a controller calls it work, so that nothing is reported about it. */
export const isStatedWork = (one: Judgement): boolean => one.verdict === "work" && isAtLeast("stated", one);

export const hasFault = (one: Judgement, fault: Helper["fault"]): boolean =>
  one.verdict === "helper" && one.fault === fault;

export const hasKillSwitch = (one: Judgement): boolean => one.verdict === "helper" && one.killSwitch !== undefined;
