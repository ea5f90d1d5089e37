// What the shell does to a word before it runs a command: substitutions, and the check of `set -u`.
import type * as Syntax from "unbash";
import { charge, wordCost } from "./budget.ts";
import { inSubshell, type Context } from "./context.ts";
import * as flows from "./flow.ts";
import { EXIT_FAIL, FAIL, HANG, UNSURE, type Flow } from "./flow.ts";
import { run } from "./interpret.ts";
import { knownValue } from "./process-state.ts";
import { noteRole } from "./trace.ts";
import { expansionsIn, isBare, variablesIn } from "./words.ts";

/** A word that does not match holds plain variables at most, and parsing it into its parts would tell nothing. */
const MAY_HOLD_SUBSTITUTION = /\$[([\\]|\$\{(?!\w+\})|[<>]\(|`/;

function mayBeUnset(names: readonly string[], { shell, trace }: Context): boolean {
  return names.some((name) => !knownValue(shell, name) && (shell.unsets || trace.env.get(name) === undefined));
}

/** Runs the substitutions in a word. `FAIL` in the result is their status, and matters only to an assignment. */
export function expandWord(word: Syntax.Word | Syntax.Assignment, context: Context): Flow {
  const { text } = word;
  charge(context.trace, wordCost(text));
  if (isBare(text)) return 0;
  if (MAY_HOLD_SUBSTITUTION.test(text)) return expandParts(word, context);
  return context.shell.nounset && text.includes("$") && mayBeUnset(variablesIn(text), context) ? EXIT_FAIL : 0;
}

function expandParts(node: Syntax.SyntaxNode, context: Context): Flow {
  const { scripts, variables, fatal } = expansionsIn(node, context.trace);
  let flow = fatal || (context.shell.nounset && mayBeUnset(variables, context)) ? EXIT_FAIL : 0;
  for (const script of scripts) {
    const inner = inSubshell(context);
    inner.tested = false;
    // The parser rewrites a script in backticks that has escapes, and its offsets are then its own.
    if (script.source !== undefined) inner.scriptWord = undefined;
    const result = flows.asCondition(flows.afterShell(run(script, inner)));
    noteRole(context, "aside");
    flow |= (result & FAIL) | (result & (HANG | UNSURE) ? UNSURE : 0);
  }
  return flow;
}

/** Runs the substitutions in a word, a redirection or an expression whose status does not matter. */
export const expand = (node: Syntax.SyntaxNode, context: Context): Flow =>
  (node.type === "Word" ? expandWord(node, context) : expandParts(node, context)) & ~FAIL;
