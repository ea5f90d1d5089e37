// What went wrong with the files of one run, and what that means for its exit code.
import { showProblem, type FileProblem, type ProblemSink } from "../../disk/problem.ts";
import type { ReadDocument } from "../../manifests/documents.ts";

export class ProblemLog {
  readonly problems: FileProblem[] = [];
  readonly #keepGoing: boolean;
  #readAnything = false;

  constructor({ keepGoing = false }: { readonly keepGoing?: boolean }) {
    this.#keepGoing = keepGoing;
  }

  /** For what `--keep-going` does not excuse: a config, an earlier version, or a file that cannot be written. */
  readonly add: ProblemSink = (problem) => {
    this.problems.push(problem);
    printToStderr(showProblem(problem));
  };

  /** For the input, where an error means that some of it is not judged. */
  readonly addOfInput: ProblemSink = (problem) => {
    const severity = this.#keepGoing ? "warning" : "error";
    this.add(problem.severity === "error" ? { ...problem, severity, unread: true } : problem);
  };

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
