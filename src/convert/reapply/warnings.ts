// Warnings for an update that may act differently on a converted CronJob than on the CronJob as it was written.
import { isDeepStrictEqual } from "node:util";
import { showPath, valueAt, withValue } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { ORIGINAL } from "../../workload/annotations.ts";
import { containersOf, type Workload } from "../../workload/workload.ts";
import { recordOf } from "../record.ts";
import type { Apply, Update } from "./claims.ts";
import { deletedVariables, pathsIn } from "./merge.ts";

const PATCH = "kubectl-patch";

const byName = (list: Workload["spec"]["initContainers"]) => new Map(list?.map((one) => [one.name, one]));

export function updateWarnings(update: Update, apply: Apply | undefined): string[] {
  const sidecars = byName(update.stored.spec.initContainers);
  const names = recordOf(update.stored)
    .map(({ name }) => name)
    .filter((name) => sidecars.has(name));
  if (names.length === 0) return [];
  return apply ? names.flatMap((name) => ownershipWarning(name, apply)) : patchWarnings(update, names);
}

/** A webhook sees the patched object and never the patch, so a deletion that found nothing to delete leaves no trace. */
function patchWarnings({ incoming, stored, fieldManager }: Update, names: readonly string[]): string[] {
  const [regular, sidecars] = [byName(incoming.spec.containers), byName(incoming.spec.initContainers)];
  const merged = names.flatMap((name) => {
    const [copy, change] = [sidecars.get(name), regular.get(name)];
    return copy && change ? { name, deleted: deletedVariables(copy, change) } : [];
  });
  const same = (part: (workload: Workload) => unknown) => isDeepStrictEqual(part(incoming), part(stored));
  const keepsSpec = same(({ object }) => withValue(object.spec, ["suspend"], undefined));
  const changesNothing =
    keepsSpec && same(({ object, metadata }) => [object.spec, withValue(metadata, ["managedFields"], undefined)]);
  // kubectl's other commands work from the stored object, and so know where its containers are.
  const mayMiss =
    fieldManager === PATCH ? changesNothing || !keepsSpec : changesNothing && !fieldManager?.startsWith("kubectl");
  if (!mayMiss && merged.length === 0) return [];
  return [
    `this CronJob stores ${names.map(quote).join(", ")} under initContainers, so a patch under containers cannot delete such a helper or a field of it, and counts the containers without it: patch initContainers, or apply the source`,
    ...merged.flatMap(({ name, deleted }) =>
      deleted.map(
        (variable) => `deleted variable ${quote(variable)} of ${quote(name)}, which the patch names with no value`,
      ),
    ),
  ];
}

/** Kubernetes notes who owns a field under the list that a request used, and so has two sets of owners for one helper. */
function ownershipWarning(name: string, { before, after, others }: Apply): string[] {
  const had = before.containers.get(name);
  const kept = new Set(pathsIn(after.containers.get(name)));
  const dropped = new Set(had && pathsIn(had).filter((path) => !kept.has(path)));
  const otherOwner = others.find(({ containers, initContainers }) => {
    // A replace or a patch under `containers` takes over each field that it names, and not only those that it changes.
    if (containers.has(name) && (!had || dropped.size > 0)) return true;
    return initContainers.has(name) && pathsIn(initContainers.get(name)).some((path) => dropped.has(path));
  });
  if (!otherOwner) return [];
  return [
    `${quote(name)} was also written by ${quote(otherOwner.manager)}, and Kubernetes cannot tell which of its fields are this apply's to delete: check it in initContainers, or replace the CronJob`,
  ];
}

/** The record can be forged, so the sender is told of each field that we restore from it. */
export function restoredFieldWarnings({ incoming, stored }: Update, result: Workload): string[] {
  const record = recordOf(stored).filter(({ removed }) => removed.length > 0);
  if (record.length === 0) return [];
  const versions = [byName(incoming.spec.containers), byName(incoming.spec.initContainers)];
  const containers = byName(containersOf(result));
  return record.flatMap(({ name, removed }) =>
    removed
      .filter(({ path, value }) => {
        const has = (container: unknown) => isDeepStrictEqual(valueAt(container, path), value);
        return has(containers.get(name)) && !versions.some((version) => has(version.get(name)));
      })
      .map(({ path }) => `restored ${quote(showPath(path))} of ${quote(name)} from the annotation ${ORIGINAL}`),
  );
}
