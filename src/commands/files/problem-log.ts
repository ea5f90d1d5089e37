// What went wrong with the files of one run, and what that means for its exit code.
import { showProblem, type FileProblem, type ProblemSink } from "../../disk/problem.ts";
import type { ReadDocument } from "../../manifests/documents.ts";
import { grouped, mayBeGrouped } from "./groups.ts";

export class ProblemLog {
  readonly problems: FileProblem[] = [];
  readonly #keepGoing: boolean;
  readonly #verbose: boolean;
  #readAnything = false;

  constructor({ keepGoing = false, verbose = false }: { readonly keepGoing?: boolean; readonly verbose?: boolean }) {
    this.#keepGoing = keepGoing;
    this.#verbose = verbose;
  }

  /** For what `--keep-going` does not excuse: a config, an earlier version, or a file that cannot be written. */
  readonly add: ProblemSink = (problem) => {
    this.problems.push(problem);
    if (this.#verbose || !mayBeGrouped(problem)) printToStderr(showProblem(problem));
  };

  /** For the input, where an error means that some of it is not judged. */
  readonly addOfInput: ProblemSink = (problem) => {
    const severity = this.#keepGoing ? "warning" : "error";
    this.add(problem.severity === "error" ? { ...problem, severity, unread: true } : problem);
  };

  /** Prints what was held back to be counted. Call it once, when all the input has been read. */
  flush(): void {
    if (this.#verbose) return;
    const { single, groups } = grouped(this.problems.filter(mayBeGrouped));
    single.map(showProblem).forEach(printToStderr);
    for (const { severity, message } of groups) printToStderr(`native-sidecars: ${severity}: ${message}`);
  }

  /** Passes a file's documents on, and notices whether one is of Kubernetes. Most repositories hold other YAML too. */
  *watching(documents: Iterable<ReadDocument>): Generator<ReadDocument> {
    for (const it of documents) {
      this.#readAnything ||= it.objects > 0;
      yield it;
    }
  }

  rendered(): void {
    this.#readAnything = true;
  }

  get readNothing(): boolean {
    return !this.#readAnything && this.problems.some(({ unread }) => unread);
  }
}

export function printToStderr(line: string): void {
  process.stderr.write(`${line}\n`);
}
