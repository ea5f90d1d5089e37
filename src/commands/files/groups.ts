// Many problems of one kind are told in one line, so that they do not bury the findings.
import { counted, printable } from "../../base/text.ts";
import type { FileProblem, ProblemKind } from "../../disk/problem.ts";

export interface Group {
  readonly severity: FileProblem["severity"];
  readonly message: string;
}

/** A warning names this many files, and so few are told one by one. */
const NAMED = 3;

const WORDING: Record<ProblemKind, (files: number) => string> = {
  "chart-template": (n) => `skipped Helm templates in ${counted(n, "place")}; add --render to judge them`,
  "chart-file": (n) => `skipped ${counted(n, "file")} that lie in Helm charts and do not parse`,
  "unjudged-subchart": (n) => `${counted(n, "chart")} have subcharts that were not rendered, and so not judged`,
  "kustomize-patch": (n) => `skipped ${counted(n, "kustomize patch file")}; add --render to judge what they build`,
  "missing-dependencies": (n) => `${counted(n, "chart")} lack dependencies, which helm dependency build fetches`,
  "render-failed": (n) => `${counted(n, "chart")} or kustomizations cannot be rendered`,
  "unrendered-template": (n) => `${counted(n, "file")} are unrendered templates`,
  "broken-yaml": (n) => `${counted(n, "file")} cannot be parsed`,
};

/** An error fails the run, so each is told in full. */
export const mayBeGrouped = ({ kind, severity }: FileProblem): boolean => kind !== undefined && severity !== "error";

export function grouped(problems: readonly FileProblem[]): { single: FileProblem[]; groups: Group[] } {
  const groups = new Map<ProblemKind, Group>();
  for (const [kind, wording] of Object.entries(WORDING) as [ProblemKind, (files: number) => string][]) {
    const alike = problems.filter((it) => it.kind === kind && mayBeGrouped(it));
    const files = [...new Set(alike.map(({ file }) => file))];
    const severity = alike[0]?.severity;
    if (!severity || files.length <= (severity === "note" ? 1 : NAMED)) continue;
    const more = ` and ${files.length - NAMED} more`;
    const names = severity === "note" ? "" : `: ${printable(files.slice(0, NAMED).join(", "))}${more}`;
    groups.set(kind, { severity, message: `${wording(files.length)}${names} (--verbose lists each)` });
  }
  const isGrouped = (it: FileProblem): boolean => it.kind !== undefined && mayBeGrouped(it) && groups.has(it.kind);
  return { single: problems.filter((it) => !isGrouped(it)), groups: [...groups.values()] };
}
