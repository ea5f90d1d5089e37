import { pathToFileURL } from "node:url";
import { RULES } from "../../rules/rules.ts";
import type { CheckResult } from "../files/check.ts";
import { showSummary, summaryOf } from "../files/summary.ts";
import { STDIN_NAME } from "../../disk/read.ts";
import { diagnosticsOf, pathWithin, type Diagnostic } from "./diagnostics.ts";
import { formatJson } from "./json.ts";

export function formatSarif(result: CheckResult, version: string): string {
  const diagnostics = diagnosticsOf(result);
  const problems = diagnostics.filter(({ rule }) => rule === undefined);
  const rules = RULES.map(({ id, severity, summary, explanation }) => ({
    id,
    shortDescription: { text: summary },
    fullDescription: { text: explanation },
    help: { text: explanation },
    defaultConfiguration: { level: severity },
  }));
  const summary = summaryOf(result);
  const incomplete = summary.unread > 0 ? [{ level: "warning", message: { text: showSummary(summary) } }] : [];
  const run = {
    tool: { driver: { name: "native-sidecars", version, rules } },
    invocations: [
      {
        executionSuccessful: problems.every(({ severity }) => severity !== "error"),
        toolExecutionNotifications: [...problems.map(entryOf), ...incomplete],
      },
    ],
    results: diagnostics
      .filter(({ rule }) => rule !== undefined)
      .map((it) => ({ ruleId: it.rule, ruleIndex: RULES.findIndex(({ id }) => id === it.rule), ...entryOf(it) })),
    properties: { summary },
  };
  return formatJson({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] });
}

function entryOf({ file, line, severity, message }: Diagnostic): object {
  const region = line === undefined ? undefined : { startLine: line };
  return {
    level: severity,
    message: { text: message },
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region } }],
  };
}

function uriOf(file: string): string {
  if (file === STDIN_NAME) return "stdin";
  return pathWithin(".", file)?.split("/").map(encodeURIComponent).join("/") ?? pathToFileURL(file).href;
}
