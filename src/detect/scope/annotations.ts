// What the author says in our annotations, and the mistakes in it.
import {
  ANNOTATIONS,
  CONVERTED,
  HELPERS,
  KEEP,
  MAINS,
  namesIn,
  PREFIX,
  SKIP,
  textOf,
  WAIT_FOR,
} from "../../workload/annotations.ts";
import type { Path } from "../../base/json.ts";
import type { Metadata } from "../../workload/objects.ts";
import { quote } from "../../base/text.ts";
import type { Workload } from "../../workload/workload.ts";

export interface AnnotationFault {
  /** While a workload has a fatal fault, nothing in it is moved. */
  readonly fatal: boolean;
  readonly container?: string;
  readonly path: Path;
  readonly message: string;
  readonly kind:
    "unknown-key" | "outside-template" | "bad-skip" | "unknown-name" | "two-lists" | "no-mains" | "no-work";
}

export interface Annotations {
  readonly skip: boolean;
  readonly helpers: ReadonlySet<string>;
  /** Empty unless the annotation is there and valid. */
  readonly mains: ReadonlySet<string>;
  readonly keep: ReadonlySet<string>;
  /** Names, or `*`. */
  readonly waitFor: ReadonlySet<string>;
  readonly converted: ReadonlySet<string>;
  readonly faults: readonly AnnotationFault[];
}

/** At most this many mistakes of one kind are reported. */
const MAX_LISTED = 10;

const EMPTY: ReadonlySet<string> = new Set();
const NONE: Annotations = {
  skip: false,
  helpers: EMPTY,
  mains: EMPTY,
  keep: EMPTY,
  waitFor: EMPTY,
  converted: EMPTY,
  faults: [],
};

const ourKeys = ({ annotations }: Metadata) => Object.keys(annotations ?? {}).filter((key) => key.startsWith(PREFIX));

export function annotationsOf(workload: Workload): Annotations {
  const outside = faultsOutsideTemplate(workload);
  const keys = ourKeys(workload.podMetadata);
  if (keys.length === 0) return outside.length === 0 ? NONE : { ...NONE, faults: outside };

  const { annotations } = workload.podMetadata;
  if (textOf(annotations, SKIP)?.trim().toLowerCase() === "true") return { ...NONE, skip: true };
  const names = (key: string) => new Set(namesIn(annotations, key));
  const lists = { helpers: names(HELPERS), mains: names(MAINS), keep: names(KEEP), waitFor: names(WAIT_FOR) };
  const at = (key: string): Path => [...workload.path, "metadata", "annotations", key];
  const faults = [
    ...outside,
    ...keys
      .filter((key) => !ANNOTATIONS.includes(key))
      .slice(0, MAX_LISTED)
      .map((key) => unknownKey(key, at(key))),
    ...skipFaults(workload, at),
    ...unknownNames(workload, lists, at),
    ...contradictions(workload, lists, at),
  ];
  // A list with a mistake in it is not used: a misspelt name in `mains` would make the real work a helper.
  const trusted = faults.some((fault) => fault.fatal) ? { ...lists, helpers: EMPTY, mains: EMPTY } : lists;
  return { skip: false, ...trusted, converted: names(CONVERTED), faults };
}

type Lists = Pick<Annotations, "helpers" | "mains" | "keep" | "waitFor">;
type Locate = (key: string) => Path;

const unknownKey = (key: string, path: Path): AnnotationFault => ({
  fatal: false,
  path,
  message: `annotation ${quote(key)} is not known to this release and has no effect`,
  kind: "unknown-key",
});

function faultsOutsideTemplate({ kind, metadata, job, path }: Workload): AnnotationFault[] {
  if (path.length === 0 || (ourKeys(metadata).length === 0 && ourKeys(job?.metadata ?? {}).length === 0)) return [];
  const places: [string, Metadata, Path][] = [[kind, metadata, []]];
  if (job && job.metadata !== metadata) places.push(["Job template", job.metadata, job.path.slice(0, -1)]);
  return places.flatMap(([place, found, parent]) =>
    ourKeys(found).map((key) => {
      const at = [...parent, "metadata", "annotations", key];
      if (!ANNOTATIONS.includes(key)) return unknownKey(key, at);
      return {
        fatal: key !== WAIT_FOR,
        path: at,
        message: `annotation ${key} is on the ${place}, and its Pods will not carry it`,
        kind: "outside-template",
      };
    }),
  );
}

function skipFaults({ podMetadata }: Workload, at: Locate): AnnotationFault[] {
  const value = textOf(podMetadata.annotations, SKIP);
  if (value === undefined || value.trim().toLowerCase() === "false") return [];
  const message = `annotation ${SKIP} is ${quote(value)}, which is neither "true" nor "false"`;
  return [{ fatal: true, path: at(SKIP), message, kind: "bad-skip" }];
}

function unknownNames({ spec }: Workload, lists: Lists, at: Locate): AnnotationFault[] {
  const regular = new Set(spec.containers.map(({ name }) => name));
  const all = new Set([...regular, ...(spec.initContainers ?? []).map(({ name }) => name)]);
  const missing = (key: string, names: ReadonlySet<string>, known: ReadonlySet<string>, fatal: boolean) =>
    [...names]
      .filter((name) => !known.has(name))
      .slice(0, MAX_LISTED)
      .map((name) => ({
        fatal,
        container: name,
        path: at(key),
        message: `annotation ${key} names ${quote(name)}, which is not ${fatal ? "in containers" : "a container here"}`,
        kind: "unknown-name" as const,
      }));
  return [
    ...missing(MAINS, lists.mains, regular, true),
    ...missing(HELPERS, lists.helpers, all, false),
    ...missing(KEEP, lists.keep, all, false),
    ...missing(WAIT_FOR, lists.waitFor, new Set([...all, "*"]), false),
  ];
}

function contradictions({ spec, podMetadata }: Workload, { helpers, mains, keep }: Lists, at: Locate) {
  const pairs = [
    [HELPERS, helpers, MAINS, mains],
    [HELPERS, helpers, KEEP, keep],
    [MAINS, mains, KEEP, keep],
  ] as const;
  const faults: AnnotationFault[] = pairs.flatMap(([key, names, otherKey, others]) =>
    [...names]
      .filter((name) => others.has(name))
      .slice(0, MAX_LISTED)
      .map((name) => ({
        fatal: true,
        container: name,
        path: at(key),
        message: `container ${quote(name)} is named in both ${key} and ${otherKey}`,
        kind: "two-lists" as const,
      })),
  );
  if (mains.size === 0 && textOf(podMetadata.annotations, MAINS) !== undefined) {
    const message = `annotation ${MAINS} is empty, which leaves no work`;
    faults.push({ fatal: true, path: at(MAINS), message, kind: "no-mains" });
  }
  if (helpers.size > 0 && spec.containers.every(({ name }) => helpers.has(name))) {
    const message = `annotation ${HELPERS} names every container, which leaves no work`;
    faults.push({ fatal: true, path: at(HELPERS), message, kind: "no-work" });
  }
  return faults;
}
