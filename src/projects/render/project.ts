// What a Helm chart and a family of kustomizations have in common.
import type { Path } from "../../base/json.ts";
import type { Config } from "../../detect/scope/config.ts";
import type { Workload } from "../../workload/workload.ts";
import type { Position, ProblemSink } from "../../disk/problem.ts";
import { documentsIn, type ReadDocument } from "../../manifests/documents.ts";
import type { Change } from "./change.ts";
import { withCrdsDigested } from "./crds.ts";
import type { Workspace } from "./workspace.ts";

/** What one run of helm or kustomize printed. */
export interface Rendering {
  /** The Chart.yaml or kustomization.yaml, as reports name it. */
  readonly file: string;
  readonly workspace: Workspace;
  readonly text: string;
  readonly documents: readonly ReadDocument[];
  /** The origin that reports give its workloads. Absent for Helm, whose output names each template. */
  readonly source?: string;
  /** The values files that the config gives this rendering of a chart. */
  readonly values?: readonly string[];
  /** Where in the sources a field of a rendered workload is written. */
  positionOf(workload: Workload, path: Path): Position;
}

/** What `fix` would change in any workload, by the project's config or the one that is given. */
export type Planner = (workload: Workload, config?: Config) => Change | undefined;

export interface Project {
  /** The file that names it in a message. */
  readonly file: string;
  /** @throws RenderError */
  render(workspace: Workspace, onProblem?: ProblemSink): Rendering[];
  /**
   * The edits that make these changes to the renderings.
   * @throws Refusal unless the edited sources render to exactly these changes.
   */
  fix(workspace: Workspace, before: readonly Rendering[], changes: readonly Change[], plan: Planner): Workspace;
}

/** Why a chart or kustomization is left as it is. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  /** Edits for a person to make. They were made on a copy, and passed the same comparison as our own. */
  readonly steps: readonly string[];

  constructor(message: string, steps: readonly string[] = []) {
    super(message);
    this.steps = steps;
  }
}

export const readRendered = (file: string, text: string, onProblem?: ProblemSink): ReadDocument[] => [
  ...documentsIn({ file, text: withCrdsDigested(text), found: false }, ({ line, message, ...problem }) =>
    onProblem?.({ ...problem, message: `in line ${line} of what it renders${templateAt(text, line)}: ${message}` }),
  ),
];

/** Names the template that Helm printed a line from. */
function templateAt(text: string, line: number | undefined): string {
  const comment = text.split("\n", line).findLast((it) => it.startsWith("# Source: "));
  return comment === undefined ? "" : `, from ${comment.slice("# Source: ".length).trim()}`;
}

export const workloadsIn = (documents: readonly ReadDocument[]): Workload[] =>
  documents.flatMap(({ manifests }) => manifests.map(({ workload }) => workload));
