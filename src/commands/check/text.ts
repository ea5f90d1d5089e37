import { printable, quote } from "../../base/text.ts";
import { showWorkload, type CheckedFinding, type CheckedWorkload, type CheckResult } from "../files/check.ts";
import { showSummary, summaryOf } from "../files/summary.ts";
import { showPlace } from "../../disk/problem.ts";

export interface TextOptions {
  readonly colour: boolean;
  /** Also list each container's verdict and evidence. */
  readonly verbose: boolean;
}

const STYLES = { error: "1;31", warning: "1;33", strong: "1", faint: "2" };
type Paint = (style: keyof typeof STYLES, text: string) => string;

export const formatText = (result: CheckResult, options: TextOptions): string =>
  `${formatWorkloads(result.workloads, options)}${showSummary(summaryOf(result))}\n`;

export function formatWorkloads(workloads: readonly CheckedWorkload[], { colour, verbose }: TextOptions): string {
  const paint: Paint = (style, text) => (colour ? `\u001b[${STYLES[style]}m${text}\u001b[0m` : text);
  const blocks = workloads.flatMap((workload) => [
    overview(workload, verbose, paint),
    ...workload.findings.map((finding) => findingLines(workload, finding, paint)),
  ]);
  return blocks.map((lines) => (lines.length > 0 ? `${lines.join("\n")}\n\n` : "")).join("");
}

function overview(workload: CheckedWorkload, verbose: boolean, paint: Paint): string[] {
  const { moved, containers, skippedBy, cautions = [] } = workload;
  if (!verbose && moved.length + cautions.length === 0) return [];
  const verdicts = containers.map(({ name, list, verdict, evidence }) => {
    const why = evidence.length > 0 ? `: ${printable(evidence.join("; "))}` : "";
    return `  ${quote(name)} in ${list} is ${paint("strong", verdict)}${why}`;
  });
  return [
    `${paint("strong", showPlace(workload))}: ${showWorkload(workload)}`,
    ...(skippedBy === undefined ? [] : [`  skipped: ${printable(skippedBy)}`]),
    ...(verbose ? verdicts : []),
    ...(moved.length > 0 ? [`  admission would convert ${moved.map(quote).join(", ")}`] : []),
    ...cautions.map((caution) => `  ${paint("warning", "caution")}: ${printable(caution)}`),
  ];
}

function findingLines(workload: CheckedWorkload, finding: CheckedFinding, paint: Paint): string[] {
  const { rule, severity, file = workload.file, line, message, remedy, excerpt = [] } = finding;
  const width = String(excerpt.at(-1)?.line).length;
  const place = paint("strong", showPlace({ file, line }));
  return [
    `${place}: ${paint(severity, severity)} ${rule} in ${showWorkload(workload)}`,
    `  ${printable(message)}`,
    ...excerpt.map((it) => `  ${paint("faint", `${String(it.line).padStart(width)} |`)} ${it.text}`),
    `  ${paint("strong", "Remedy:")} ${printable(remedy)}`,
  ];
}
