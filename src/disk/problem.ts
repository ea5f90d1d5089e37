import { printable } from "../base/text.ts";

export interface Position {
  readonly file: string;
  readonly line: number;
}

/** The problems that a repository may have by the dozen. */
export type ProblemKind =
  | "chart-template"
  | "chart-file"
  | "unjudged-subchart"
  | "kustomize-patch"
  | "missing-dependencies"
  | "render-failed"
  | "unrendered-template"
  | "broken-yaml";

/** Something about a file itself, as opposed to a finding about a workload in it. */
export interface FileProblem {
  readonly file: string;
  readonly line?: number;
  /** An `error` means that something was not read or not written, a `note` that it was skipped on purpose. */
  readonly severity: "error" | "warning" | "note";
  readonly message: string;
  readonly kind?: ProblemKind;
  /** Some of the input was not judged. With `--keep-going` that is only a warning. */
  readonly unread?: true;
}

export type ProblemSink = (problem: FileProblem) => void;

export const showPlace = ({ file, line }: Pick<FileProblem, "file" | "line">): string =>
  printable(line === undefined ? file : `${file}:${line}`);

export const showProblem = (problem: FileProblem): string =>
  `${showPlace(problem)}: ${problem.severity}: ${printable(problem.message)}`;

/** The cause of a failure, without the system call and path that Node.js adds. */
export function causeOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return /^E[A-Z]+: ([^,]+)/.exec(message)?.[1] ?? message;
}
