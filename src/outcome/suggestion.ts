// What to write down once a person has confirmed that a container is a helper.
import { printable, quoteWhole } from "../base/text.ts";
import { helperEntryFor, verdictsWith } from "../detect/remember.ts";
import type { HelperEntry } from "../detect/scope/config.ts";
import { isStatedWork, type ContainerVerdict } from "../detect/verdict.ts";
import { HELPERS, namesIn } from "../workload/annotations.ts";
import { mayBeStopped } from "./analysis.ts";
import { statedOwnWork, type Hang } from "./hang.ts";

export interface Suggestion {
  /** For the Pod template. It keeps the names that the annotation has already. */
  readonly annotation: Readonly<Record<typeof HELPERS, string>>;
  /** For the config file, by container name. A container on which no entry would act has none. */
  readonly entries: ReadonlyMap<string, HelperEntry>;
}

/** The containers that outlive the work, and of which the manifest says neither "helper" nor "work". */
export const unknownIn = ({ lingering }: Hang): ContainerVerdict[] =>
  lingering.filter((one) => !mayBeStopped(one) && !statedOwnWork(one) && !isStatedWork(one));

export function suggestionFor(hang: Hang, containers: readonly ContainerVerdict[] = unknownIn(hang)): Suggestion {
  const { analysis } = hang;
  const annotated = namesIn(analysis.workload.podMetadata.annotations, HELPERS);
  const names = new Set([...annotated, ...containers.map(({ name }) => name)]);
  const all = new Map(containers.map((one) => [one.name, helperEntryFor(one, analysis)]));
  const acts = new Set(verdictsWith([...all.values()], analysis).flatMap((one) => (mayBeStopped(one) ? one.name : [])));
  return {
    annotation: { [HELPERS]: [...names].join(",") },
    entries: new Map([...all].filter(([name]) => acts.has(name))),
  };
}

export const showAnnotation = ({ annotation }: Pick<Suggestion, "annotation">): string =>
  `${HELPERS}: ${quoteWhole(annotation[HELPERS])}`;

/** One line of YAML. Every string is quoted, since YAML 1.1 reads an argument such as `on` or `8080` as no text. */
export function showEntry(entry: object): string {
  const fields = Object.entries(entry).map(([key, value]) => `${key}: ${printable(JSON.stringify(value))}`);
  return `{${fields.join(", ")}}`;
}

/** A whole config on one line. Undefined if it would be empty. */
export const showConfig = ({ entries }: Suggestion): string | undefined =>
  entries.size > 0 ? `helpers: [${[...entries.values()].map(showEntry).join(", ")}]` : undefined;
