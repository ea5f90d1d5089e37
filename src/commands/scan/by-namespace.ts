// `--format markdown` and `csv`: what hung Pods cost each namespace, to hand to its team.
import { stringify } from "csv-stringify/sync";
import { counted, printable, quote } from "../../base/text.ts";
import { showDuration } from "../../base/time.ts";
import { warningLines } from "../cluster/configs-in-force.ts";
import type { NamespaceCost } from "./costs.ts";
import { gapLines } from "./gaps.ts";
import { showHeld, type Held } from "./held.ts";
import type { HungGroup } from "./hung.ts";
import type { ScanReport } from "./scan.ts";

/** The namespace whose hung Pods hold the most comes first, and so it is within each. */
function groupsByNamespace({ namespaces, hung }: ScanReport): [NamespaceCost, HungGroup[]][] {
  const groups = new Map(namespaces.map(({ namespace }): [string, HungGroup[]] => [namespace, []]));
  for (const group of hung) groups.get(group.namespace)?.push(group);
  return namespaces.map((cost) => [cost, groups.get(cost.namespace) ?? []]);
}

/** What has no row in the tables. */
export function* remarksOn({ warnings, unstopped }: ScanReport): Generator<string> {
  yield* warningLines(warnings);
  for (const { namespace, name, message, remedy, command } of unstopped)
    yield `Pod ${namespace}/${name}: ${message} ${remedy} ${command}`;
}

/** That of the oldest run. */
const commandOf = ({ runs }: HungGroup): string => runs[0]?.command ?? "";

const COLUMNS = [
  ...["namespace", "state", "kind", "name", "pods", "hung_seconds", "cpu_cores", "memory_bytes"],
  ...["reason", "containers", "images", "next_step", "command"],
];

/** A spreadsheet would run a cell that starts with `=`, `+`, `-` or `@`, so such a cell gets a leading `'`. */
const csvLine = (record: Readonly<Record<string, string | number>>): string =>
  stringify([record], { columns: COLUMNS, eof: false, escape_formulas: true, cast: { string: printable } });

const amounts = ({ pods, cpuMillicores, memoryBytes }: Held) => ({
  pods,
  cpu_cores: cpuMillicores / 1000,
  memory_bytes: memoryBytes,
});

export function* scanCsv(report: ScanReport): Generator<string> {
  yield COLUMNS.join(",");
  for (const [{ namespace, waiting, finished }, groups] of groupsByNamespace(report)) {
    for (const group of groups) {
      const { kind, name, reason, ageSeconds, containers, images, advice } = group;
      const cause = { reason, containers: containers.join(" "), images: images.join(" ") };
      const next = { next_step: advice, command: commandOf(group) };
      const hang = { kind, name, hung_seconds: Math.floor(ageSeconds), ...cause, ...next };
      yield csvLine({ namespace, state: "hung", ...amounts(group), ...hang });
    }
    if (waiting.pods > 0) yield csvLine({ namespace, state: "waiting", ...amounts(waiting) });
    if (finished.pods > 0) yield csvLine({ namespace, state: "finished-still-existing", ...amounts(finished) });
  }
}

/** No cell ends early, and nothing becomes a link, a tag or a formula. */
const plain = (text: string): string => printable(text).replace(/[\\`*_[\]<>|~&$#]/g, "\\$&");

/** A code span has no escape for these three characters that works in a table. */
const code = (text: string): string => (/^$|[`|\\]/.test(printable(text)) ? plain(text) : `\`${text}\``);

const row = (...cells: string[]): string => `| ${cells.join(" | ")} |`;
const heading = (...cells: string[]): string[] => [row(...cells), row(...cells.map(() => "---"))];
const podsCell = (held: Held): string => (held.pods > 0 ? `${counted(held.pods, "Pod")}, ${showHeld(held)}` : "none");

export function* scanMarkdown(report: ScanReport, scanned: string | undefined, afterSeconds: number) {
  const where = scanned === undefined ? "all namespaces" : `namespace ${plain(quote(scanned))}`;
  yield* [`# Hung Pods in ${where}`, ""];
  for (const line of [...gapLines(report), ...remarksOn(report)]) yield* [plain(line), ""];
  if (report.namespaces.length === 0) {
    yield "Nothing is hung now.";
    return;
  }
  const young = `May be hung, for under ${showDuration(afterSeconds)}`;
  yield* heading("Namespace", "Hung now", young, "Freed, by the finished Pods that still exist");
  for (const { namespace, hung, waiting, finished } of report.namespaces)
    yield row(plain(namespace), podsCell(hung), podsCell(waiting), podsCell(finished));
  for (const [{ namespace }, groups] of groupsByNamespace(report)) {
    if (groups.length === 0) continue;
    yield* ["", `## ${plain(namespace)}`, ""];
    yield* heading("Workload", "Pods", "Hung for up to", "Holding", "Held up by", "Next step");
    yield* groups.map(groupRow);
  }
}

function groupRow(group: HungGroup): string {
  const { kind, name, pods, ageSeconds, containers, images, advice } = group;
  const cause = `${containers.map(code).join(", ")} (${images.map(code).join(", ")})`;
  const next = `${plain(advice)} ${code(commandOf(group))}`;
  return row(`${kind} ${code(name)}`, `${pods}`, showDuration(ageSeconds), showHeld(group), cause, next);
}
