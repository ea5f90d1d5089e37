// Findings and file problems in the one form that code review tools take.
import { isAbsolute, relative, sep } from "node:path";
import { showWorkload, type CheckResult } from "../files/check.ts";
import type { FileProblem } from "../../disk/problem.ts";

export interface Diagnostic extends FileProblem {
  /** Absent for a problem with the file itself. */
  readonly rule?: string;
}

export function diagnosticsOf({ workloads, problems }: CheckResult): Diagnostic[] {
  const findings = workloads.flatMap((workload) =>
    workload.findings.map(({ rule, severity, file = workload.file, line, message, remedy }) => ({
      file,
      line,
      rule,
      severity,
      message: `${showWorkload(workload)}: ${message.replace(/\.$/, "")}. Remedy: ${remedy}`,
    })),
  );
  return [...findings, ...problems];
}

/** A path from a root folder with forward slashes, if it is inside that folder. */
export function pathWithin(root: string, file: string): string | undefined {
  const path = relative(root, file);
  return path.startsWith(`..${sep}`) || isAbsolute(path) ? undefined : path.replaceAll(sep, "/");
}
