import type { Severity } from "../../detect/scope/config.ts";
import { phrasesOf } from "../../detect/evidence/evidence.ts";
import type { Verdict } from "../../detect/verdict.ts";
import { orderCaution } from "../../admission/wording.ts";
import type { Analysis } from "../../detect/analysis.ts";
import { foreseenPlan, report } from "../../rules/report.ts";
import type { RuleId } from "../../rules/rule.ts";
import type { Path } from "../../base/json.ts";
import { printable, quote } from "../../base/text.ts";
import type { Mode } from "../../workload/mode.ts";
import type { ContainerList } from "../../workload/objects.ts";
import { writtenAt } from "../../workload/workload.ts";
import { configFor, type FileKnowledge } from "../../manifests/knowledge.ts";
import { additionsIn } from "../../manifests/additions.ts";
import { excerptAt, type SourceLine } from "../../manifests/excerpt.ts";
import { helmSource, type Manifest, type ReadDocument } from "../../manifests/documents.ts";
import type { FileProblem, Position } from "../../disk/problem.ts";
import type { Rendering } from "../../projects/render/project.ts";
import type { Document } from "../../yaml/document.ts";
import { lineOf, locate } from "../../yaml/locate.ts";

export interface CheckedContainer {
  readonly name: string;
  readonly list: ContainerList;
  /** Set if the container is in another file than its workload, such as a patch or a named template. */
  readonly file?: string;
  readonly line: number;
  readonly verdict: Verdict;
  readonly evidence: readonly string[];
}

export interface CheckedFinding {
  readonly rule: RuleId;
  readonly severity: Severity;
  readonly container?: string;
  /** Set if the finding is in another file than its workload. */
  readonly file?: string;
  readonly line: number;
  readonly message: string;
  readonly remedy: string;
  readonly excerpt?: readonly SourceLine[];
}

export interface CheckedWorkload {
  readonly file: string;
  readonly line: number;
  /** The chart template that Helm rendered it from, or the kustomization that built it. */
  readonly source?: string;
  /** The values files that the config gave its chart. */
  readonly values?: readonly string[];
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly skippedBy?: string;
  readonly containers: readonly CheckedContainer[];
  /** What the mode would convert. */
  readonly moved: readonly string[];
  /** What admission would add as it does so, and warn of. */
  readonly cautions?: readonly string[];
  readonly findings: readonly CheckedFinding[];
}

export interface CheckResult {
  readonly workloads: readonly CheckedWorkload[];
  readonly problems: readonly FileProblem[];
}

export interface CheckOptions extends FileKnowledge {
  readonly mode?: Mode;
  readonly watcherFinishes?: boolean;
  readonly excerpts?: boolean;
  /** What the text was rendered from, which is where findings then point. */
  readonly rendering?: Pick<Rendering, "source" | "values" | "positionOf">;
}

export function showWorkload(workload: Pick<CheckedWorkload, "kind" | "name" | "source" | "values">): string {
  const { kind, name, source, values } = workload;
  const from = source === undefined ? "" : ` from ${printable(source)}`;
  return `${kind} ${quote(name)}${from}${values ? ` with ${printable(values.join(", "))}` : ""}`;
}

export function checkDocuments(
  file: string,
  documents: Iterable<ReadDocument>,
  options: CheckOptions,
): CheckedWorkload[] {
  const checked: CheckedWorkload[] = [];
  for (const { document, manifests } of documents)
    for (const manifest of manifests) checked.push(checkManifest(file, document, manifest, options));
  return checked;
}

function checkManifest(file: string, document: Document, manifest: Manifest, options: CheckOptions): CheckedWorkload {
  const { workload } = manifest;
  const { mode, watcherFinishes, scripts, previousOf, excerpts, rendering } = options;
  const config = configFor(workload, options);
  const previous = previousOf?.(workload, file);
  const { analysis, findings, moved } = report(workload, { mode, watcherFinishes, config, scripts, previous });
  const positionOf = (path: Path): Position =>
    rendering?.positionOf(workload, path) ?? { file, line: lineOf(document, [...manifest.path, ...path]) };
  const own = positionOf([]);
  const at = (path: Path) => {
    const { file, line } = positionOf(path);
    return file === own.file ? { line } : { file, line };
  };
  const namespace: unknown = workload.metadata.namespace;
  return {
    file: own.file,
    line: own.line,
    source: rendering?.source ?? helmSource(document),
    values: rendering?.values,
    kind: workload.kind,
    name: workload.name,
    namespace: typeof namespace === "string" ? namespace : undefined,
    skippedBy: analysis.scope.skippedBy,
    containers: analysis.containers.map((one) => ({
      name: one.name,
      list: one.list,
      ...at(writtenAt(workload, [...workload.path, "spec", one.list, one.index])),
      verdict: one.verdict,
      evidence: phrasesOf(one),
    })),
    moved,
    cautions: cautionsOf(analysis, mode),
    findings: findings.map(({ rule, severity, container, path, message, remedy }) => {
      const excerpt =
        excerpts && !rendering ? excerptAt(document, locate(document, [...manifest.path, ...path])) : undefined;
      return { rule, severity, container, ...at(path), message, remedy, excerpt };
    }),
  };
}

/** There is no cluster to ask, so we assume a version that can run a drain hook. */
function cautionsOf(analysis: Analysis, mode: Mode = "enforce"): string[] | undefined {
  const plan = foreseenPlan(analysis, mode, { sleepHook: true });
  const cautions = [
    ...additionsIn(plan).map((it) => `admission would give ${it}`),
    ...plan.cautions,
    ...orderCaution(analysis, plan),
  ];
  return cautions.length > 0 ? cautions : undefined;
}
