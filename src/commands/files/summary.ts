// The counts that end a report, in every format.
import { counted } from "../../base/text.ts";
import type { FileProblem } from "../../disk/problem.ts";
import type { CheckResult } from "./check.ts";

export interface Summary {
  readonly workloads: number;
  readonly errors: number;
  readonly warnings: number;
  /** The files, charts and kustomizations that could not be read or rendered, in whole or in part. */
  readonly unread: number;
}

export const countUnread = (problems: readonly FileProblem[]): number =>
  new Set(problems.filter(({ unread }) => unread).map(({ file }) => file)).size;

export function summaryOf({ workloads, problems }: CheckResult): Summary {
  const reported = [...workloads.flatMap(({ findings }) => findings), ...problems];
  const count = (severity: string): number => reported.filter((it) => it.severity === severity).length;
  return {
    workloads: workloads.length,
    errors: count("error"),
    warnings: count("warning"),
    unread: countUnread(problems),
  };
}

export const showUnread = (unread: number): string =>
  `incomplete: ${counted(unread, "input")} could not be read or rendered`;

export function showSummary({ workloads, errors, warnings, unread }: Summary): string {
  const counts = `${counted(workloads, "workload")} checked: ${counted(errors, "error")}, ${counted(warnings, "warning")}`;
  return unread > 0 ? `${counts}; ${showUnread(unread)}` : counts;
}
