// `check` and `fix` on one chart or family of kustomizations.
import { checkDocuments, showWorkload, type CheckedWorkload, type CheckOptions } from "./check.ts";
import { planFix, type FixOptions, type PlannedFix } from "../../manifests/fix.ts";
import type { FileProblem, ProblemSink } from "../../disk/problem.ts";
import type { Source } from "../../disk/read.ts";
import { changeOf, manualStepsOf } from "../../projects/render/change.ts";
import { RenderError } from "../../projects/render/program.ts";
import { Refusal, workloadsIn, type Planner, type Project, type Rendering } from "../../projects/render/project.ts";
import { Workspace } from "../../projects/render/workspace.ts";

export { findProjects } from "../../projects/find.ts";

function renderProject(project: Project, onProblem: ProblemSink): Rendering[] | undefined {
  try {
    return project.render(new Workspace(), onProblem);
  } catch (error) {
    if (!(error instanceof RenderError)) throw error;
    const message = `cannot render it: ${error.message}`;
    onProblem({ file: error.file, severity: "error", message, kind: "render-failed" });
    return undefined;
  }
}

/** Parsed, a rendering takes a hundred times the size of its text. Projects past this total are rendered twice. */
const MAX_KEPT_LENGTH = 2 * 1024 * 1024;

export interface Renderer {
  /** Reports a project that cannot be rendered, and returns `undefined` for it. */
  readonly render: (project: Project, onProblem: ProblemSink) => Rendering[] | undefined;
  /** Call it after a write, since projects may share a file, such as one with values. */
  readonly forget: () => void;
}

/** Shows what every project renders to `preview`, before any of it is judged. */
export function previewProjects(projects: readonly Project[], preview: (rendering: Rendering) => void): Renderer {
  const kept = new Map<Project, { renderings?: Rendering[]; problems: FileProblem[] }>();
  let length = 0;
  for (const project of projects) {
    const problems: FileProblem[] = [];
    const renderings = renderProject(project, (problem) => problems.push(problem));
    if (length < MAX_KEPT_LENGTH) kept.set(project, { renderings, problems });
    for (const rendering of renderings ?? []) {
      preview(rendering);
      for (const { document } of rendering.documents) length += document.text.length;
    }
  }
  return {
    render(project, onProblem) {
      const first = kept.get(project);
      first?.problems.forEach(onProblem);
      return first ? first.renderings : renderProject(project, onProblem);
    },
    forget: () => {
      kept.clear();
    },
  };
}

export function checkRendering(rendering: Rendering, options: CheckOptions): CheckedWorkload[] {
  return checkDocuments(rendering.file, rendering.documents, { ...options, rendering });
}

export interface FixedProject {
  readonly plans: readonly (PlannedFix & { readonly rendering: Rendering })[];
  readonly files: readonly { readonly source: Source; readonly text: string }[];
  /** What it renders with the edits, or as it is if they were refused. */
  readonly renderings: readonly Rendering[];
  readonly refusal?: { readonly message: string; readonly steps: readonly string[] };
}

export function fixProject(
  project: Project,
  renderings: readonly Rendering[],
  optionsFor: (rendering: Rendering) => FixOptions,
): FixedProject {
  const plans = renderings.flatMap((rendering) =>
    workloadsIn(rendering.documents).map((workload) => ({
      ...planFix(workload, rendering.file, optionsFor(rendering)),
      rendering,
    })),
  );
  const changing = plans.filter(({ patch }) => patch.length > 0);
  const [first] = renderings;
  if (!first || changing.length === 0) return { plans, files: [], renderings };
  const changes = changing.map((plan) => ({ ...changeOf(plan), rendering: plan.rendering }));
  const plan: Planner = (workload, config) => {
    const planned = planFix(workload, first.file, { ...optionsFor(first), ...(config && { config }) });
    return planned.patch.length > 0 ? changeOf(planned) : undefined;
  };
  try {
    const edited = project.fix(first.workspace, renderings, changes, plan);
    return { plans, files: edited.changes(), renderings: project.render(edited) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // This names no line of the source: the plain edit there may be the very one that was refused.
    const goal = changes.flatMap((change) => {
      const { source, values } = change.rendering;
      const heading = `${showWorkload({ ...change.workload, source, values })}:`;
      return [heading, ...manualStepsOf(change).map((step) => `  ${step}`)];
    });
    const tried = error.steps.length > 0 ? ["On a copy, these edits did that:"] : [];
    const refusal = { message: error.message, steps: [...goal, ...tried, ...error.steps.map((step) => `  ${step}`)] };
    return { plans: plans.filter((plan) => !changing.includes(plan)), files: [], renderings, refusal };
  }
}
