import { forEachChild, type ParsedScript, type SyntaxNode, type Word } from "unbash";
import { charge, MAX_DEPTH, STEP, Unreadable, type Account } from "./budget.ts";

/** Whether the shell may put something else in this word's place. A quoted `$` counts too, which is only cautious. */
export const isDynamic = (word: string): boolean => word.includes("$") || word.includes("`");

/** The name in `$name` or `${name}`, if that is the whole word. */
export const variableIn = (word: string): string | undefined =>
  word.startsWith("$") ? /^\$\{?([A-Za-z_]\w*|[\d!])\}?$/.exec(word)?.[1] : undefined;

const VARIABLE = /\$\{?(\w+|!)/g;

/** The names of all the variables that some text refers to. */
export function variablesIn(text: string): string[] {
  const names: string[] = [];
  for (let match; (match = VARIABLE.exec(text));) names.push(match[1] ?? "");
  return names;
}

const SPECIAL = new Uint8Array(128);
for (const character of "\"'\\$`(") SPECIAL[character.charCodeAt(0)] = 1;

/** Whether a word has no quote and no expansion. Most words are like that, and on short text a loop is faster than a pattern. */
export function isBare(text: string): boolean {
  for (let at = 0; at < text.length; at++) if (SPECIAL[text.charCodeAt(at) & 127]) return false;
  return true;
}

const QUOTING = /["'\\]/;
const ONE_STRING = /^(?:"[^"\\]*"|'[^']*')$/;

/** A word without its quotes. The parser would read it again part by part, which most words do not need. */
export function valueOf(word: Word): string {
  const { text } = word;
  if (isBare(text) || !QUOTING.test(text)) return text;
  return ONE_STRING.test(text) ? text.slice(1, -1) : word.value;
}

export const operands = (args: readonly string[]): string[] => args.filter((arg) => !arg.startsWith("-"));

export interface Expansions {
  /** Command and process substitutions. */
  readonly scripts: ParsedScript[];
  /** The variables that `set -u` requires to be set. */
  readonly variables: string[];
  /** One of the expansions makes the shell exit when it fails: `${name:?}`, or a division. */
  fatal: boolean;
}

/** The expansions in a word, a redirection or an expression. */
export function expansionsIn(root: SyntaxNode, account: Account): Expansions {
  const found: Expansions = { scripts: [], variables: [], fatal: false };
  let depth = 0;
  const visit = (node: SyntaxNode): void => {
    if (depth > MAX_DEPTH) throw new Unreadable("is nested too deeply");
    // The parser reads a word or a substitution again when it is first asked for its parts.
    charge(account, STEP + ((node.end - node.pos) >> 3));
    if (node.type === "Script") {
      found.scripts.push(node);
      return;
    }
    inspect(node, found);
    depth++;
    forEachChild(node, visit);
    depth--;
  };
  visit(root);
  return found;
}

function inspect(node: SyntaxNode, found: Expansions): void {
  switch (node.type) {
    case "SimpleExpansion":
      found.variables.push(...variablesIn(node.text));
      break;
    case "ArithmeticWord":
      if (!/^\d+$/.test(node.value)) found.variables.push(variableIn(node.value) ?? node.value);
      break;
    case "ParameterExpansion":
      // An element of an array, or a variable that another one names, may be unset though the named one is set.
      if (node.operation?.type !== "Default")
        found.variables.push(node.index || node.prefix ? node.text : node.parameter);
      found.fatal ||= node.operation?.type === "Unknown";
      break;
    case "Default":
      found.fatal ||= node.operator.endsWith("?");
      break;
    case "ArithmeticBinary":
      found.fatal ||= /[/%]/.test(node.operator) && !(node.right.type === "ArithmeticWord" && Number(node.right.value));
      break;
    default:
  }
}
