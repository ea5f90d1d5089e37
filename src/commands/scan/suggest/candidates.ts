// The distinct containers that outlive their work, and may be helpers. Only names and numbers are kept of each.
import type { Analysis } from "../../../detect/analysis.ts";
import { matches } from "../../../detect/evidence/configured.ts";
import { phrasesOf } from "../../../detect/evidence/evidence.ts";
import { NO_SIGN } from "../../../detect/evidence/hints.ts";
import type { ContainerMatch, HelperEntry } from "../../../detect/scope/config.ts";
import type { ContainerVerdict } from "../../../detect/verdict.ts";
import { mayBeStopped } from "../../../outcome/analysis.ts";
import type { Diagnosis } from "../../../outcome/diagnosis.ts";
import { suggestionFor } from "../../../outcome/suggestion.ts";
import { baseName, parseImage } from "../../../workload/image.ts";
import { nothingHeld, type Held } from "../held.ts";

export interface Candidate {
  entry: HelperEntry;
  /** What the manifest hints at, in the first Pod that had it. */
  readonly hints: readonly string[];
  readonly names: Set<string>;
  /** The uids of the Jobs in which it outlives the work. The Pods of one Job are one run. */
  readonly runs: Set<string>;
  longestSeconds: number;
  /** By the Pods that hang now. */
  readonly held: Held;
  /** All that its entry matches, hung or not. */
  readonly workloads: Set<string>;
  readonly namespaces: Set<string>;
  /** What an inspection saw, if one found it at rest. */
  atRest?: string;
  /** The first reason found to comment its entry out. */
  doubt?: string;
  /** The first reason found never to suggest it. */
  objection?: string;
}

/** A suspect that is finished after the long wait is among them: with an entry it is moved, and never hangs. */
const needsEntry = (one: ContainerVerdict): boolean => !mayBeStopped(one) || one.verdict === "suspect";

type Runs = Pick<ContainerMatch, "image" | "command" | "args">;

/** An entry also matches behind a mirror's prefix, so only the last part of an image's name is sure to be equal. */
const imageKey = ({ image }: Runs): string => baseName(parseImage(typeof image === "string" ? image : "").name);
const commandKey = (runs: Runs): string => JSON.stringify([imageKey(runs), runs.command ?? [], runs.args ?? []]);

/** One image may have thousands of commands, so a container is compared only with the entries that could match it. */
const shelfOf = (entry: HelperEntry): string => (commandKey(entry).includes("*") ? imageKey(entry) : commandKey(entry));

export function createCandidates() {
  const shelves = new Map<string, Map<string, Candidate>>();

  function candidateFor(entry: HelperEntry, one: ContainerVerdict): Candidate {
    const shelf = shelves.get(shelfOf(entry)) ?? new Map<string, Candidate>();
    shelves.set(shelfOf(entry), shelf);
    const key = JSON.stringify([entry.image, entry.command, entry.args, entry.name]);
    const candidate = shelf.get(key) ?? {
      entry,
      hints: phrasesOf(one).filter((phrase) => phrase !== NO_SIGN.text),
      names: new Set(),
      runs: new Set(),
      longestSeconds: 0,
      held: nothingHeld(),
      workloads: new Set(),
      namespaces: new Set(),
    };
    shelf.set(key, candidate);
    return candidate;
  }

  /** The candidates in a Pod, by container name. They are added if they are new. */
  function add({ hang }: Diagnosis): Map<string, Candidate> {
    const containers = hang.lingering.filter(needsEntry);
    const { entries } = suggestionFor(hang, containers);
    return new Map(
      containers.flatMap((one) => {
        const entry = entries.get(one.name);
        return entry ? [[one.name, candidateFor(entry, one)] as const] : [];
      }),
    );
  }

  const near = (container: Runs): Candidate[] =>
    [imageKey(container), commandKey(container)].flatMap((key) => [...(shelves.get(key)?.values() ?? [])]);

  /** Analysis is the costly part, and most workloads have no container like a candidate. */
  const mayMatch = (containers: readonly Runs[]): boolean => containers.some((one) => near(one).length > 0);

  /** The entries have a command, and so apply to no init container. */
  function matching(one: ContainerVerdict, { pod }: Analysis): Candidate[] {
    if (one.list !== "containers") return [];
    const process = pod.processOf(one);
    return near(process.container).filter(({ entry }) => matches(entry, process));
  }

  const all = (): Candidate[] => [...shelves.values()].flatMap((shelf) => [...shelf.values()]);

  return { add, mayMatch, matching, all };
}

export type Candidates = ReturnType<typeof createCandidates>;
