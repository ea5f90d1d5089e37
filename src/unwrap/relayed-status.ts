// Some wrappers exit with the number that the marker holds. That fails the Pod, which a sidecar's exit never does. So
// such a wrapper can only go if the work exits with the same number.
import type * as Syntax from "unbash";
import { handlerOf, isExit, nodesIn, operandsOf, programOf, trapsIn, wordsOf, type Node } from "./script.ts";
import { partition, type StopReader } from "./stop-lines.ts";

/** `$(cat FILE)` and `$(< FILE)`. */
export const readsFile = (command: Syntax.Command): boolean =>
  programOf(command) === "cat" || command.redirects.some(({ operator }) => operator === "<");

const variableIn = (word = "") => /^\$\{?(\w+|\?)\}?$/.exec(word)?.[1];

/** Whether what a wrapper reads is only given to `exit`, directly or in a variable that nothing tests. */
export function onlyExitsWithIt(watchers: readonly Node[]): boolean {
  const commands = watchers.flatMap((one) => nodesIn(one, "Command"));
  const readsIn = (node: Node) => nodesIn(node, "Command").filter(readsFile);
  const assignments = commands.flatMap((one) => nodesIn(one, "Assignment")).filter((one) => readsIn(one).length > 0);
  const passedOn = new Set([...commands.filter(isExit), ...assignments].flatMap(readsIn));
  const decisions = [
    ...watchers.flatMap((one) => [...nodesIn(one, "TestCommand"), ...nodesIn(one, "Case")]),
    ...commands.filter((one) => !/^(exit|echo|printf)$/.test(programOf(one))),
  ];
  const tested = decisions.flatMap((one) =>
    nodesIn(one, "Word").flatMap(({ text }) => text.match(/(?<=\$\{?)\w+/g) ?? []),
  );
  return (
    commands.filter(readsFile).every((one) => passedOn.has(one)) &&
    !assignments.some(({ name }) => tested.includes(name))
  );
}

/** Whether every write of the marker is `echo $rc > MARKER; exit $rc`, or `trap 'echo $? > MARKER' EXIT`. */
export function exitsWithWhatItWrites(tree: Syntax.ParsedScript, reader: StopReader): boolean {
  const writesIn = (root: Node) => partition(root, reader).stops.filter(({ means }) => means === "marker");
  const written = (node?: Node) =>
    node?.type === "Command" && reader.stopAt(node) && programOf(node) === "echo"
      ? variableIn(operandsOf(node).join(" "))
      : undefined;
  const traps = trapsIn(tree);
  const handlers = traps.flatMap((trap) => handlerOf(trap)?.tree ?? []);
  const inTraps = traps.filter(
    (trap) =>
      trap.args[0]?.text.startsWith("'") &&
      wordsOf(trap).includes("EXIT") &&
      written(handlerOf(trap)?.tree.commands[0]?.command) === "?",
  );
  const beforeExit = tree.commands.filter(({ command }, index) => {
    const [variable = "?", next] = [written(command), tree.commands[index + 1]?.command];
    return variable !== "?" && next?.type === "Command" && isExit(next) && variableIn(wordsOf(next)[0]) === variable;
  });
  const count = [tree, ...handlers].flatMap(writesIn).length;
  const mayChangeStatus =
    handlers.length < traps.length || handlers.some((one) => nodesIn(one, "Command").some(isExit));
  return count > 0 && count === inTraps.length + beforeExit.length && !mayChangeStatus;
}
