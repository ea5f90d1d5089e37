// Work that may have failed because its helper was not ready yet. Only the timing shows that, so it is a note.
import { quote, quoteWhole } from "../../base/text.ts";
import { instantOf, secondsBetween, showDuration } from "../../base/time.ts";
import type { Role } from "../../catalog/roles.ts";
import { isWaitedForByName } from "../../detect/safety/wait-for.ts";
import { mayBeWork } from "../../detect/verdict.ts";
import { WAIT_FOR } from "../../workload/annotations.ts";
import { analyzeAs, isHelper, judgedRuns, type JudgedRun } from "../analysis.ts";
import { listNames } from "../hang.ts";
import { lastExit, mayBeRefusedCall, runsOf, type ContainerRun } from "../runs.ts";
import type { Pod, Termination } from "../status.ts";
import type { Cause, WhyContext } from "./cause.ts";

const QUICK_FAILURE_SECONDS = 15;
/** A helper that has been up for longer than this was probably ready. */
const HELPER_START_SECONDS = 60;
/** The work does not connect to these. */
const NOT_NEEDED_AT_START: ReadonlySet<Role | undefined> = new Set(["shipper", "exporter", "idle"] as const);

function quickFailure(run: ContainerRun): Termination | undefined {
  const exit = lastExit(run);
  if (!exit?.startedAt || !exit.finishedAt) return undefined;
  const isQuick = secondsBetween(exit.startedAt, exit.finishedAt) <= QUICK_FAILURE_SECONDS;
  return isQuick && mayBeRefusedCall(exit) ? exit : undefined;
}

export function tooEarlyCauses(pod: Pod, context: WhyContext): Cause[] {
  const analysis = runsOf(pod).some(quickFailure) ? analyzeAs("Pod", pod, context) : undefined;
  if (!analysis || analysis.scope.reach === "none" || analysis.scope.reach === "service") return [];
  const runs = judgedRuns(pod, analysis);
  const work = runs.find((run) => (run.part === "init" || mayBeWork(run.verdict)) && quickFailure(run));
  const exit = work && quickFailure(work);
  if (!work || !exit) return [];
  // An init container has only the sidecars ahead of it beside it.
  const beside = work.part === "init" ? runs.slice(0, runs.indexOf(work)) : runs;
  const helpers = beside.filter((run) => isUnawaitedHelper(run) && wasStarting(run, exit));
  if (helpers.length === 0) return [];

  const after = showDuration(secondsBetween(exit.startedAt, exit.finishedAt));
  const failure = `${quote(work.name)} failed ${after} after it started, and nothing waits for ${listNames(helpers)} to be ready.`;
  const cause = { id: "started-too-early", severity: "note", container: work.name, message: failure } as const;
  const check = "If its log shows a refused connection,";
  if (helpers.every(({ verdict }) => isWaitedForByName(verdict, analysis)))
    return [{ ...cause, remedy: `${check} make each a sidecar with a startupProbe: ${WAIT_FOR} has added none.` }];
  const names = new Set([...analysis.annotations.waitFor, ...helpers.map(({ name }) => name)]);
  return [
    {
      ...cause,
      remedy: `${check} put this annotation on the Pod template in your manifest.`,
      snippets: [`${WAIT_FOR}: ${quoteWhole([...names].join(","))}`],
    },
  ];
}

/** Only a sidecar's startup probe or a postStart hook holds back the containers after it. */
function isUnawaitedHelper({ part, verdict }: JudgedRun): boolean {
  const { startupProbe, lifecycle } = verdict.container;
  if (lifecycle?.postStart || NOT_NEEDED_AT_START.has(verdict.role)) return false;
  return part === "sidecar" ? !startupProbe : part === "main" && isHelper(verdict);
}

function wasStarting(run: ContainerRun, { startedAt }: Termination): boolean {
  const started = run.status?.state?.running?.startedAt ?? lastExit(run)?.startedAt;
  return instantOf(started) === undefined || secondsBetween(started, startedAt) <= HELPER_START_SECONDS;
}
