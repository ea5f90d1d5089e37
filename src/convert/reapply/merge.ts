// The merge that Kubernetes would have done on a container, had it been in the list where its author put it.
import { parseImage } from "../../workload/image.ts";
import { isList, isRecord, valueAt } from "../../base/json.ts";
import type { Container, EnvVar } from "../../workload/objects.ts";
import type { Claim } from "./claims.ts";
import { appliedOrder } from "./order.ts";

/** A container's lists that are merged item by item. Other lists are replaced whole. */
const LIST_KEYS = new Map([
  ["env", ["name"]],
  ["ports", ["containerPort", "protocol"]],
  ["volumeMounts", ["mountPath"]],
  ["volumeDevices", ["devicePath"]],
  ["claims", ["name"]],
]);

/** The items of such a list by their key. Of these keys only `protocol` may be left out. */
function itemsByKey(field: string, list: unknown): Map<string, unknown> | undefined {
  const keys = LIST_KEYS.get(field);
  if (!keys || !isList(list)) return undefined;
  return new Map(list.map((item) => [JSON.stringify(keys.map((key) => valueAt(item, [key]) ?? "TCP")), item]));
}

const entriesOf = (field: string, value: unknown) =>
  itemsByKey(field, value) ?? new Map(isRecord(value) ? Object.entries(value) : []);

const inShapeOf = (like: unknown, entries: readonly (readonly [string, unknown])[]) =>
  isList(like) ? entries.map(([, item]) => item) : Object.fromEntries(entries);

/** Removes the fields that the source set `before` and no longer sets `after`, except those that `others` own. */
export const withoutDropped = <T>(value: T, before: unknown, after: unknown, others: readonly unknown[] = []): T =>
  withoutDroppedIn("", value, before, after, others) as T;

function withoutDroppedIn(
  field: string,
  value: unknown,
  before: unknown,
  after: unknown,
  others: readonly unknown[],
): unknown {
  const [own, had, has] = [entriesOf(field, value), entriesOf(field, before), entriesOf(field, after)];
  if (had.size === 0 || own.size === 0) return value;
  const owned = others.map((claim) => entriesOf(field, claim));
  const kept = [...own].flatMap(([key, child]) => {
    const theirs = owned.filter((claims) => claims.has(key)).map((claims) => claims.get(key));
    const isDropped = had.has(key)
      ? has.get(key) == null
      : has.get(key) === null || (after == null && theirs.length === 0);
    if (!isDropped) return [[key, withoutDroppedIn(key, child, had.get(key), has.get(key), theirs)] as const];
    // An item of a list goes as a whole, whoever else owns a field of it.
    const rest =
      isList(value) || theirs.length === 0 ? child : withoutDroppedIn(key, child, had.get(key), undefined, theirs);
    return rest !== child && entriesOf(key, rest).size > 0 ? [[key, rest] as const] : [];
  });
  return inShapeOf(value, kept);
}

/** Only the fields that a source sets. The API server fills in its defaults again after a webhook. */
export const onlyClaimed = (container: Container, claim: Claim): Container =>
  onlyClaimedIn("", container, claim) as Container;

function onlyClaimedIn(field: string, value: unknown, claim: unknown): unknown {
  const claims = entriesOf(field, claim);
  if (claims.size === 0) return value;
  const isClaimed = (key: string) => claims.get(key) != null;
  if (isList(value)) {
    const keyOf = (item: unknown) => [...entriesOf(field, [item]).keys()].join();
    return value
      .filter((item) => isClaimed(keyOf(item)))
      .map((item) => onlyClaimedIn("", item, claims.get(keyOf(item))));
  }
  const kept = [...entriesOf(field, value)].filter(([key]) => isClaimed(key));
  return Object.fromEntries(kept.map(([key, child]) => [key, onlyClaimedIn(key, child, claims.get(key))]));
}

/** The paths, as text, of the values that a claim holds. */
export function pathsIn(claim: unknown, field = ""): string[] {
  const entries = [...entriesOf(field, claim)];
  return entries.length === 0
    ? [""]
    : entries.flatMap(([key, child]) => pathsIn(child, key).map((it) => `/${key}${it}`));
}

/** What the API server fills in before a webhook sees a container, even if a patch gave only its name. */
const DEFAULTS = new Map<string, unknown>([
  ["terminationMessagePath", "/dev/termination-log"],
  ["terminationMessagePolicy", "File"],
  ["timeoutSeconds", 1],
  ["periodSeconds", 10],
  ["successThreshold", 1],
  ["failureThreshold", 3],
  ["scheme", "HTTP"],
  ["path", "/"],
  ["port", 0],
  ["name", ""],
]);

function defaultPullPolicy({ image }: Container): string {
  const { tag } = parseImage(image ?? "");
  return tag === "latest" || (tag === "" && Boolean(image) && !image?.includes("@")) ? "Always" : "IfNotPresent";
}

interface Applied {
  readonly claim: Claim;
  readonly serverSide: boolean;
  /** The copy before the apply's deletions. */
  readonly stored: Container;
}

/** Lays the author's change over our copy. `applied` is there if the change is an apply. */
export function overlay(copy: Container, change: Container, applied?: Applied): Container {
  const { claim, serverSide = false, stored } = applied ?? {};
  const defaults = new Map([...DEFAULTS, ["imagePullPolicy", defaultPullPolicy(change)]]);

  function overlaid(field: string, base: unknown, given: unknown, stated: unknown): unknown {
    if (given === undefined || (base !== undefined && stated === undefined && given === defaults.get(field)))
      return base;
    // A value that is set as a whole replaces ours. `managedFields` marks `resources: {}` the same way, but that clears
    // nothing.
    if (stated === true && !(isRecord(given) && Object.keys(given).length === 0)) return given;
    const isKeyed = itemsByKey(field, base) !== undefined && itemsByKey(field, given) !== undefined;
    if (!isKeyed && !(isRecord(base) && isRecord(given))) return given;
    const [old, changed, claims] = [entriesOf(field, base), entriesOf(field, given), entriesOf(field, stated)];
    // An apply may repeat a variable's name, and then its list is taken unmerged.
    if (isList(given) && stated !== undefined && changed.size < given.length)
      return [...given, ...[...old].filter(([key]) => !changed.has(key)).map(([, item]) => item)];
    // Order matters only in the container's top-level lists, so only those are looked up in `stored`.
    const earlier = itemsByKey(field, valueAt(stored, [field])) ?? old;
    const keys = appliedOrder([...earlier.keys()], [...changed.keys()], old, serverSide);
    return inShapeOf(
      given,
      keys.map((key) => [key, overlaid(key, old.get(key), changed.get(key), claims.get(key))]),
    );
  }
  return overlaid("", copy, change, claim) as Container;
}

/**
 * The variables that a patch deletes. The API server finds no such container to delete them from, drops the directive
 * `$patch: delete` as an unknown field, and leaves their bare names.
 */
export function deletedVariables(copy: Container, change: Container): string[] {
  const isBare = (variable: EnvVar) => variable.value === undefined && variable.valueFrom === undefined;
  const set = new Set(copy.env?.filter((variable) => !isBare(variable)).map(({ name }) => name));
  return (change.env ?? []).filter((variable) => isBare(variable) && set.has(variable.name)).map(({ name }) => name);
}
