// The config that `scan --suggest` prints. Its caller keeps each line on one line, so no comment can hold an entry.
import { isList } from "../../../base/json.ts";
import { counted, quote } from "../../../base/text.ts";
import { showDuration } from "../../../base/time.ts";
import type { Config } from "../../../detect/scope/config.ts";
import { showEntry } from "../../../outcome/suggestion.ts";
import { warningLines } from "../../cluster/configs-in-force.ts";
import { gapLines } from "../gaps.ts";
import { showHeld } from "../held.ts";
import type { Candidate } from "./candidates.ts";
import type { Suggested } from "./suggest.ts";

const MAX_NAMES = 3;

interface Context {
  /** The cluster's config as it is, all of which is kept. */
  readonly config: Config;
  readonly namespace: string | undefined;
  readonly warnings: readonly string[];
}

export function* suggestedConfig(suggested: Suggested, { config, namespace, warnings }: Context): Generator<string> {
  const { candidates, waitingPods } = suggested;
  const { helpers = [], ...rest } = config;
  const notes = [
    "Review each entry: in every namespace, a container that matches one is stopped when the work has ended.",
    "To see what this file would cure: native-sidecars scan -A --config FILE",
    "To apply it: helm upgrade ... --set-file configFile=FILE",
    ...(namespace === undefined ? [] : [`Warning: only namespace ${quote(namespace)} was searched for matching work.`]),
    ...gapLines(suggested),
    ...warningLines(warnings),
    ...(waitingPods > 0 ? [`Not used: ${counted(waitingPods, "Pod")} that may be hung, for less than --after.`] : []),
  ];
  yield* notes.map((note) => `# ${note}`);

  yield "helpers:";
  // The first entry that matches decides, so those in force stay in front.
  if (helpers.length > 0) yield* ["  # In the config already.", ...helpers.map((entry) => `  - ${showEntry(entry)}`)];
  const offered = candidates.filter(({ objection }) => objection === undefined);
  if (offered.length === 0) yield "  # There is no new helper to suggest.";
  for (const candidate of offered) yield* entryLines(candidate);

  for (const [key, value] of Object.entries(rest)) yield* sectionLines(key, value);

  if (offered.length < candidates.length) yield* ["", "# These also outlive the work, and are not suggested:"];
  for (const { entry, objection } of candidates) if (objection) yield `#   ${quote(entry.image ?? "")}: ${objection}.`;
}

function sectionLines(key: string, value: unknown): string[] {
  if (value === undefined) return [];
  if (!isList(value) || value.length === 0) return [`${key}: ${JSON.stringify(value)}`];
  return [`${key}:`, ...value.map((item) => `  - ${showEntry(item as object)}`)];
}

/** Why a person has to take the `#` away, if so. */
function doubtAbout({ runs, atRest, doubt }: Candidate): string | undefined {
  if (doubt) return doubt;
  return runs.size === 1 && !atRest
    ? "It was seen in only one run and not inspected, so it may be slow work"
    : undefined;
}

function* entryLines(candidate: Candidate): Generator<string> {
  const { entry, hints, runs, longestSeconds, held, workloads, namespaces, atRest } = candidate;
  const names = [...candidate.names].slice(0, MAX_NAMES).map(quote).join(", ");
  const doubt = doubtAbout(candidate);
  const sentences = [
    `${names} outlived the work in ${counted(runs.size, "run")}, by up to ${showDuration(longestSeconds)}, and was never seen to exit by itself`,
    hints.length > 0 && `It ${hints.join(" and ")}`,
    atRest,
    `This covers ${counted(workloads.size, "workload")} in ${counted(namespaces.size, "namespace")}. Hung now: ${counted(held.pods, "Pod")}, holding ${showHeld(held)}`,
    entry.move === false && "It cannot start before the work everywhere, so only finish or the watcher ends its Pods",
    doubt,
  ];
  yield "";
  for (const sentence of sentences) if (sentence) yield `  # ${sentence}.`;
  yield `  ${doubt ? "# " : ""}- ${showEntry(entry)}`;
}
