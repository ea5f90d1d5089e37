// Helm templates are not YAML until they are rendered.
import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { shellWord } from "../base/text.ts";
import { foldersUpToRepository } from "./repository.ts";
import { lineAround } from "../yaml/text.ts";

export const isChartTemplates = (folder: string): boolean =>
  basename(folder) === "templates" && existsSync(join(dirname(folder), "Chart.yaml"));

/** The chart that has a file or folder among its templates. */
export function chartOf(path: string): string | undefined {
  const templates = foldersUpToRepository(path).find(isChartTemplates);
  return templates && (relative(".", dirname(templates)) || ".");
}

export const isInChart = (file: string): boolean =>
  foldersUpToRepository(dirname(file)).some((folder) => existsSync(join(folder, "Chart.yaml")));

const HELM_ACTION = /\{\{[^{}\n]{0,200}\.(Values|Release|Chart)\b/;
const TEMPLATE_LINE = /^[ \t]*(\{\{|\{%)/;

/** Whether a template action explains a syntax error. Rendered manifests hold `{{` too, in alert rules and the like. */
export function isTemplateError(text: string, offset: number): boolean {
  const line = lineAround(text, offset);
  const above = text.slice(0, offset).slice(-1000).split("\n").slice(-2);
  return line.includes("{{") || [...above, line].some((it) => TEMPLATE_LINE.test(it)) || HELM_ACTION.test(text);
}

export function renderFirst(chart = "CHART"): string {
  const path = chart.startsWith("-") ? `./${chart}` : chart;
  return `add --render, or render it first: helm template ${shellWord(path)} | native-sidecars check -`;
}
