// A wrapper that waits for its server and then writes a file for the work: `until CHECK; do sleep 1; done; touch FILE`.
// A startup probe can do both. It still writes the file, so the work needs no edit, wherever its wait is hidden.
import type * as Syntax from "unbash";
import { nodesIn, outputsOf, programOf, type Node, type Script } from "./script.ts";

export interface Readiness {
  readonly statements: readonly Syntax.Statement[];
  readonly probe: {
    readonly exec: { readonly command: readonly string[] };
    readonly periodSeconds: number;
    readonly timeoutSeconds: number;
    readonly failureThreshold: number;
  };
}

/** The loop had no limit, so the probe's is generous: ten minutes. */
const TIMING = { periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 600 };

const onlyRuns = (node: Node, programs: RegExp) =>
  nodesIn(node, "Command").every((one) => programs.test(programOf(one))) && outputsOf(node).length === 0;

/** The command that a loop repeats until it succeeds. */
function awaitedBy(node: Node | undefined): Node | undefined {
  if (node?.type !== "While" || node.clause.commands.length !== 1 || !onlyRuns(node.body, /^(sleep|echo|:)$/))
    return undefined;
  const check = node.clause.commands[0]?.command;
  if (node.kind === "until") return check?.type === "AndOr" ? undefined : check;
  const isNegated = check?.type === "Pipeline" && check.commands.length === 1 && check.prefixes[0]?.type === "Negation";
  return isNegated ? check.commands[0] : undefined;
}

/** @param statements those that follow the server's start */
export function readinessIn(statements: readonly Syntax.Statement[], { text, shell }: Script): Readiness | undefined {
  const at = statements.findIndex(({ command }) => command.type === "While");
  const [loop, touch] = [statements[at], statements[at + 1]];
  const check = awaitedBy(loop?.command);
  if (!loop || !check || touch?.command.type !== "Command" || programOf(touch.command) !== "touch") return undefined;
  const line = [check, touch.command].map(({ pos, end }) => text.slice(pos, end)).join(" && ");
  // The script's variables are not the probe's. A file that is tested may be the work's, which a probe would hold back.
  const testsFile = /(\[|\btest) /.test(line);
  if (line.includes("$") || testsFile || loop.background) return undefined;
  return { statements: [loop, touch], probe: { exec: { command: [shell, "-c", line] }, ...TIMING } };
}
