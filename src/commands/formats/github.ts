import { printable } from "../../base/text.ts";
import type { CheckResult } from "../files/check.ts";
import { grouped } from "../files/groups.ts";
import { showSummary, summaryOf } from "../files/summary.ts";
import { STDIN_NAME } from "../../disk/read.ts";
import { diagnosticsOf, pathWithin } from "./diagnostics.ts";

const COMMANDS = { error: "error", warning: "warning", note: "notice" };

const escapeData = (text: string): string => printable(text.replace(/[%\r\n]/g, encodeURIComponent));
const escapeProperty = (text: string): string => escapeData(text).replace(/[:,]/g, encodeURIComponent);

/** Workflow commands, which GitHub shows on the lines of a pull request. Their paths start at the workspace. */
export function formatGithub(result: CheckResult, workspace: string, verbose = false): string {
  const { single, groups } = verbose ? { single: result.problems, groups: [] } : grouped(result.problems);
  const commands = diagnosticsOf({ ...result, problems: single }).map(
    ({ file, line, severity, rule = "native-sidecars", message }) => {
      const properties = [
        ...(file === STDIN_NAME ? [] : [`file=${escapeProperty(pathWithin(workspace, file) ?? file)}`]),
        ...(line === undefined ? [] : [`line=${line}`]),
        `title=${rule}`,
      ];
      return `::${COMMANDS[severity]} ${properties.join(",")}::${escapeData(message)}\n`;
    },
  );
  for (const { severity, message } of groups)
    commands.push(`::${COMMANDS[severity]} title=native-sidecars::${escapeData(message)}\n`);
  const summary = summaryOf(result);
  // It comes first, since GitHub shows only a step's first ten warnings.
  if (summary.unread > 0) commands.unshift(`::warning title=native-sidecars::${showSummary(summary)}\n`);
  return commands.join("");
}
