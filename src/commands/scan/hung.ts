// The Pods that are hung now, added up by group. Only names and numbers are kept, never an object.
import { wordAdvice } from "../../outcome/advice.ts";
import { advisesFinish, diagnose, type Diagnosis } from "../../outcome/diagnosis.ts";
import type { HelperEntry } from "../../detect/scope/config.ts";
import { describeHang, type Hang } from "../../outcome/hang.ts";
import type { Observed } from "../../outcome/observed.ts";
import type { Judging } from "../cluster/configs-in-force.ts";
import { nameOf, type Pod } from "../../outcome/status.ts";
import { showConfig, suggestionFor, type Suggestion } from "../../outcome/suggestion.ts";
import { secondsBetween } from "../../base/time.ts";
import { controllerOf } from "../../workload/workload.ts";
import { imagesIn, type Costs } from "./costs.ts";
import { keyOf, withGroup, type Group } from "./groups.ts";
import { addHeld, heldBy, nothingHeld, type Held } from "./held.ts";

export interface HungRun extends Held {
  /** The Job, or the Pod if it has none. */
  readonly name: string;
  /** How long it has been hung. */
  ageSeconds: number;
  /** What the group's `advice` leads to. */
  readonly command: string;
}

interface ReportedSuggestion extends Pick<Suggestion, "annotation"> {
  /** Each entry has its container's name too, by which a reader of the JSON tells them apart. */
  readonly config: { readonly helpers: readonly HelperEntry[] };
  /** The config as `why` and the Events print it. */
  readonly yaml?: string;
}

export interface HungGroup extends Group, Held {
  readonly reason: Hang["reason"];
  readonly containers: readonly string[];
  /** Those of the containers, without their tags. */
  readonly images: readonly string[];
  readonly message: string;
  readonly advice: string;
  /** Set if a person has to confirm that the containers are helpers. */
  readonly suggestion?: ReportedSuggestion;
  /** That of the oldest run. */
  ageSeconds: number;
  readonly runs: HungRun[];
}

export interface Totals extends Held {
  jobs: number;
}

const reported = (suggestion: Suggestion): ReportedSuggestion => ({
  annotation: suggestion.annotation,
  config: { helpers: [...suggestion.entries].map(([name, entry]) => ({ ...entry, name })) },
  yaml: showConfig(suggestion),
});

export function hungPods({ optionsFor, cli }: Judging, observe: (pod: Pod) => Promise<Observed>, costs: Costs) {
  const groups = new Map<string, HungGroup>();
  /** By the uid of a Job. Its Pods may hang in different ways, and so be in several groups. */
  const runs = new Map<string, { group: HungGroup; run: HungRun }[]>();
  const totals: Totals = { jobs: 0, ...nothingHeld() };

  /** Thousands of groups may say the same, and then share one copy of it. */
  const texts = new Map<string, string>();
  const shared = (text: string) => texts.get(text) ?? (texts.set(text, text), text);
  const lists = new Map<string, readonly string[]>();
  const sharedList = (list: readonly string[], key = JSON.stringify(list)) =>
    lists.get(key) ?? (lists.set(key, list), list);

  const numbers = new Map<string, number>();
  const numberOf = (text: string) => numbers.get(text) ?? numbers.set(text, numbers.size).size - 1;

  function groupFor(group: Group, { hang, advice, inspection }: Diagnosis): HungGroup {
    const containers = hang.lingering.map(({ name }) => name);
    const images = sharedList(imagesIn(hang));
    const seen = [
      hang.reason,
      hang.earlyCall?.server.name,
      advice.about?.reason,
      inspection?.state,
      inspection?.sign,
      ...containers,
      ...images,
    ];
    // A number stands for the long part, which many groups have in common.
    const key = [keyOf(group), numberOf(seen.join(" "))].join(" ");
    const found: HungGroup =
      groups.get(key) ??
      withGroup(group, {
        reason: hang.reason,
        containers: sharedList(containers),
        images,
        message: shared(describeHang(hang)),
        advice: shared(wordAdvice(advice, cli).text),
        suggestion: hang.reason === "LikelyHelper" ? reported(suggestionFor(hang)) : undefined,
        ageSeconds: 0,
        ...nothingHeld(),
        runs: [],
      });
    groups.set(key, found);
    return found;
  }

  async function add(group: Group, pod: Pod): Promise<void> {
    // The reader will name the object, so nothing waits for the watcher's delay.
    const options = { delaySeconds: 0, ...optionsFor(pod) };
    let diagnosis = diagnose(pod, options);
    if (diagnosis?.isHung && advisesFinish(diagnosis)) diagnosis = diagnose(pod, options, await observe(pod));
    if (!diagnosis) return;
    const held = heldBy(pod);
    if (!diagnosis.isHung) {
      costs.add(group.namespace, "waiting", held);
      return;
    }
    const { hang, advice } = diagnosis;
    costs.addHung(group.namespace, hang, held);
    const entry = groupFor(group, diagnosis);
    const job = group.kind === "Pod" ? undefined : controllerOf(pod.metadata ?? {});
    const id = job?.uid ?? `${group.namespace}/${nameOf(pod)}`;
    const known = runs.get(id) ?? [];
    let run = known.find(({ group }) => group === entry)?.run;
    if (!run) {
      run = { name: job?.name ?? nameOf(pod), ageSeconds: 0, ...nothingHeld(), command: cli(...advice.args) };
      runs.set(id, [...known, { group: entry, run }]);
      entry.runs.push(run);
      if (job && known.length === 0) totals.jobs++;
    }
    const age = secondsBetween(hang.since, options.now);
    for (const aged of [run, entry]) aged.ageSeconds = Math.max(aged.ageSeconds, age);
    for (const sum of [run, entry, totals]) addHeld(sum, held);
  }

  /** Those that hold the most come first. */
  function result(): { hung: HungGroup[]; totals: Totals } {
    const hung = [...groups.values()].sort(
      (a, b) => b.cpuMillicores - a.cpuMillicores || b.memoryBytes - a.memoryBytes || b.ageSeconds - a.ageSeconds,
    );
    for (const group of hung) group.runs.sort((a, b) => b.ageSeconds - a.ageSeconds);
    return { hung, totals };
  }

  return { add, result };
}
