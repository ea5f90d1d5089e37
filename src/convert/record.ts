// What a converted template remembers, so that the conversion can be undone. docs/reference/annotations.md has the format.
import { CONVERTED, namesIn, ORIGINAL, textOf } from "../workload/annotations.ts";
import { isList, isRecord, valueAt } from "../base/json.ts";
import type { Labels } from "../workload/objects.ts";
import type { Workload } from "../workload/workload.ts";
import { parseAnnotation } from "./annotation-limit.ts";
import type { Field, FieldChange } from "./fields.ts";

export interface Moved {
  readonly name: string;
  /** Its place in `containers` as they were written. Without an index it goes back to the end. */
  readonly index?: number;
  readonly removed: readonly Field[];
  readonly added: readonly Field[];
}

/** Anyone who may write the template may write the record. These are far above what a conversion needs. */
const MAX_FIELDS = 32;
const MAX_PATH = 8;

/** Version 1 knows only these removed fields, as keys of an entry. They are still stored that way, so that an older release can read them. */
const VERSION_1_FIELDS = new Map<string, (value: unknown) => boolean>([
  ["livenessProbe", isRecord],
  ["restartPolicy", (value) => typeof value === "string"],
]);

/** A damaged `original` costs only what it held. Later versions may add fields, so the version is not checked. */
export function recordOf({ podMetadata: { annotations } }: Workload): Moved[] {
  const names = namesIn(annotations, CONVERTED);
  const entries = names.length === 0 ? [] : recordsIn(originalIn(annotations));
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  return names.map((name) => {
    const { index, removed, added, ...entry } = byName.get(name) ?? {};
    const keys = [...VERSION_1_FIELDS].filter(([key, isValid]) => isValid(entry[key]));
    return {
      name,
      index: typeof index === "number" && Number.isInteger(index) && index >= 0 ? index : undefined,
      removed: [...keys.map(([key]) => ({ path: [key], value: entry[key] })), ...fieldsIn(removed)],
      added: fieldsIn(added),
    };
  });
}

const originalIn = (annotations: Labels | undefined) =>
  valueAt(parseAnnotation(textOf(annotations, ORIGINAL)), ["moved"]);

export const isDamaged = ({ podMetadata: { annotations } }: Workload): boolean =>
  annotations?.[ORIGINAL] !== undefined && !isList(originalIn(annotations));

const recordsIn = (list: unknown) => (isList(list) ? list.filter(isRecord) : []);

const isKey = (key: unknown): key is string => typeof key === "string" && key !== "__proto__";

const fieldsIn = (list: unknown): Field[] =>
  recordsIn(list)
    .slice(0, MAX_FIELDS)
    .flatMap(({ path, value }) =>
      isList(path) && path.length > 0 && path.length <= MAX_PATH && path.every(isKey) ? [{ path, value }] : [],
    );

/** The changes that were recorded, but for the restart policy, which every step sets. */
export const changesOf = ({ removed, added }: Pick<Moved, "removed" | "added">): FieldChange[] => [
  ...removed.filter(({ path }) => path[0] !== "restartPolicy").map(({ path }) => ({ op: "remove" as const, path })),
  ...added.map((field) => ({ op: "add" as const, ...field })),
];

function entryFor({ name, index, removed, added }: Moved): Record<string, unknown> {
  const keys = removed.filter(({ path }) => VERSION_1_FIELDS.has(path.join("/")));
  const others = removed.filter((field) => !keys.includes(field));
  return {
    name,
    index,
    ...Object.fromEntries(keys.map(({ path, value }) => [path.join("/"), value])),
    ...(others.length > 0 && { removed: others }),
    ...(added.length > 0 && { added }),
  };
}

/** Our two annotations for a record, each `undefined` if it is not needed. `staying` counts the other containers. */
export function annotationsFor(record: readonly Moved[], staying: number): Labels {
  const namesSuffice = record.every(
    ({ index, removed, added }, place) =>
      removed.length + added.length === 0 && (index === undefined || index === staying + place),
  );
  const moved = record.map(entryFor);
  const version = moved.some(({ removed, added }) => removed ?? added) ? 2 : 1;
  return {
    [CONVERTED]: record.length === 0 ? undefined : record.map(({ name }) => name).join(","),
    [ORIGINAL]: namesSuffice ? undefined : JSON.stringify({ version, moved }),
  };
}

/** Puts moved containers back among those that stayed. */
export function interleave<T>(staying: readonly T[], moved: readonly (readonly [Pick<Moved, "index">, T])[]): T[] {
  const all = [...staying];
  const place = ([{ index }]: (typeof moved)[number]) => index ?? Number.MAX_SAFE_INTEGER;
  for (const entry of moved.toSorted((a, b) => place(a) - place(b))) all.splice(place(entry), 0, entry[1]);
  return all;
}
