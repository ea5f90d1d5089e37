import { ACTIVE_MODES, type ActiveMode, type Affected } from "./effects.ts";
import type { Dependent } from "./dependents.ts";
import { warningLines, type Judging } from "../cluster/configs-in-force.ts";
import { totalOf } from "./costs.ts";
import { gapLines } from "./gaps.ts";
import type { Group } from "./groups.ts";
import { showHeld } from "./held.ts";
import type { HungGroup } from "./hung.ts";
import type { Counts, ScanReport } from "./scan.ts";
import { summaryLines } from "./summary.ts";
import { unstoppedLines } from "./unstopped.ts";
import { showAnnotation } from "../../outcome/suggestion.ts";
import { showDuration } from "../../base/time.ts";
import { counted, quote } from "../../base/text.ts";

const MAX_RUNS_SHOWN = 3;

export const showCounts = ({ cronJobs, jobs, pods }: Counts): string =>
  `${counted(cronJobs, "CronJob")}, ${counted(jobs, "Job")}, ${counted(pods, "unfinished Pod")}`;

const showGroup = ({ namespace, kind, name }: Group): string => `${kind} ${namespace}/${name}`;

export function* scanText(report: ScanReport, namespace: string | undefined, cli: Judging["cli"]): Generator<string> {
  const { workloads, hung, unstopped, dependents } = report;
  yield* summaryLines(report.helpers, namespace === undefined ? ["-A"] : ["-n", namespace], cli);
  if (workloads.length > 0) yield* ["What each mode would do", ""];
  for (const workload of workloads) yield* affectedLines(workload);
  if (hung.length > 0) yield* ["Hung now", ""];
  for (const group of hung) yield* hungLines(group);
  if (unstopped.length > 0) yield* ["Finished, but not seen to stop", ""];
  for (const pod of unstopped) yield* unstoppedLines(pod);
  if (dependents.length > 0)
    yield* ["Depend on native-sidecars", "", ...dependents.map(dependentLine), "", UNINSTALL, ""];
  yield* warningLines(report.warnings);

  const where = namespace === undefined ? "all namespaces" : `namespace ${quote(namespace)} (-A scans all)`;
  yield `Scanned ${showCounts(report.scanned)} in ${where}. Nothing was changed.`;
  yield* gapLines(report);
  yield* totalLines(report);
  if (workloads.length === 0) yield "No mode would change or reject anything.";
  else yield* ACTIVE_MODES.map((mode) => modeSummary(mode, workloads));
}

function* totalLines({ totals, waiting, namespaces }: ScanReport): Generator<string> {
  if (totals.pods > 0)
    yield `Hung: ${counted(totals.jobs, "Job")}, ${counted(totals.pods, "Pod")}, holding ${showHeld(totals)}.`;
  else if (waiting.pods === 0) yield "Nothing is hung now.";
  if (waiting.pods > 0)
    yield `Too early to tell: ${counted(waiting.pods, "Pod")}, holding ${showHeld(waiting)}, may be hung but ${waiting.pods === 1 ? "has" : "have"} not yet waited for --after.`;
  const finished = totalOf(namespaces, "finished");
  if (finished.pods > 0)
    yield `Freed, by the finished Pods that still exist: ${counted(finished.pods, "Pod")}, ${showHeld(finished)}.`;
}

const UNINSTALL =
  "  Before an uninstall, mend their sources with native-sidecars fix, and revert what is stored converted.";

function dependentLine(dependent: Dependent): string {
  const moved = dependent.containers.map(quote).join(", ");
  const reasons = {
    converted: `is stored with ${moved} moved`,
    "pods-converted": dependent.inferred
      ? `would have ${moved} moved if it ran now`
      : `has had ${moved} moved in a Pod`,
    "pods-finished": "has had a hung Pod finished",
  };
  return `  ${showGroup(dependent)} ${reasons[dependent.because]}`;
}

function modeSummary(mode: ActiveMode, workloads: readonly Affected[]): string {
  const count = (test: (workload: Affected) => boolean) => workloads.filter(test).length;
  const warned = count(({ findings }) => findings.length > 0);
  if (mode === "warn") return `Mode warn would warn about ${counted(warned, "workload")}.`;
  const changed = count(({ modes }) => modes[mode].moved.length > 0);
  return `Mode ${mode} would change ${counted(changed, "workload")} and reject ${count(({ modes }) => modes[mode].rejected)}.`;
}

function* affectedLines(workload: Affected): Generator<string> {
  const effects = ACTIVE_MODES.map((mode) => {
    const { moved, rejected } = workload.modes[mode];
    const effect = rejected ? "rejects" : moved.length > 0 ? `moves ${moved.map(quote).join(", ")}` : "warns";
    return `${mode} ${effect}`;
  });
  yield `  ${showGroup(workload)}: ${effects.join("; ")}`;
  for (const { rule, message, remedy } of workload.findings) yield* [`    ${rule}: ${message}`, `      ${remedy}`];
  yield "";
}

function* hungLines(group: HungGroup): Generator<string> {
  const { runs, suggestion } = group;
  const count = counted(runs.length, group.kind === "Pod" ? "Pod" : "Job");
  yield `  ${showGroup(group)}: ${count}, hung for up to ${showDuration(group.ageSeconds)}, holding ${showHeld(group)}`;
  yield `    ${group.message}`;
  for (const run of runs.slice(0, MAX_RUNS_SHOWN))
    yield `    - ${run.name}: ${showDuration(run.ageSeconds)}, ${showHeld(run)}`;
  if (runs.length > MAX_RUNS_SHOWN) yield `    - and ${runs.length - MAX_RUNS_SHOWN} more (--format json lists all)`;
  yield `    ${group.advice}`;
  // One person's word is enough for a group, since it is remembered.
  for (const run of runs.slice(0, suggestion ? 1 : MAX_RUNS_SHOWN)) yield `      ${run.command}`;
  if (suggestion) {
    yield "    For later runs you can instead annotate the Pod template in your manifest:";
    yield `      ${showAnnotation(suggestion)}`;
    if (suggestion.yaml) yield* ["    or add to the config file:", `      ${suggestion.yaml}`];
  }
  yield "";
}
