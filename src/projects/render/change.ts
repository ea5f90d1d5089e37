// A conversion described by container names. Indexes may differ between a rendering and its sources, but names do not.
import { isList, showPath, valueAt, type Path } from "../../base/json.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { printable, quote } from "../../base/text.ts";
import { pointer, keysOf, withPatch, type Patch } from "../../base/patch.ts";
import type { ContainerList, PodSpec } from "../../workload/objects.ts";
import { containersOf, reread, type Workload } from "../../workload/workload.ts";
import type { PlannedFix } from "../../manifests/fix.ts";

export interface Change extends PlannedFix {
  readonly after: Workload;
  /** The containers that join `initContainers` or go further ahead in it, in their new order. */
  readonly moved: readonly string[];
  /** The containers that are removed. */
  readonly gone: readonly string[];
  /** The names in `initContainers` afterwards. */
  readonly order: readonly string[];
  /** What changes inside each container. */
  readonly fields: ReadonlyMap<string, Patch>;
  /** What changes in the rest of the object. */
  readonly outside: Patch;
}

export const LISTS = ["initContainers", "containers"] as const;

export const namesOfItems = (list: unknown): string[] =>
  isList(list) ? list.map((item) => valueAt(item, ["name"])).map((name) => (typeof name === "string" ? name : "")) : [];

export function changeOf(planned: PlannedFix): Change {
  const { workload, patch } = planned;
  const after = reread(workload, withPatch(workload.object, patch));
  const [before, order] = [namesOfItems(workload.spec.initContainers), namesOfItems(after.spec.initContainers)];
  const overtakes = (name: string, index: number): boolean =>
    !before.includes(name) || before.slice(0, before.indexOf(name)).some((other) => order.indexOf(other) > index);
  const gone = containersOf(workload).flatMap(({ name }) => (placeOf(after.spec, name) ? [] : [name]));
  return { ...planned, ...byContainer(planned), after, order, gone, moved: order.filter(overtakes) };
}

/** Sorts the operations by container. Each is applied in turn, since it may shift the indexes of those after it. */
function byContainer({ workload, patch }: PlannedFix): Pick<Change, "fields" | "outside"> {
  const fields = new Map<string, Patch>();
  const outside: Patch = [];
  const depth = workload.path.length + 1;
  let object: unknown = workload.object;
  for (const operation of patch) {
    const keys = keysOf(operation.path);
    const name = valueAt(object, [...keys.slice(0, depth + 2), "name"]);
    if (!LISTS.some((list) => list === keys[depth])) outside.push(operation);
    else if (keys.length > depth + 2 && typeof name === "string") {
      // The list may have another length in the source, so an addition at its end is written as `-`.
      const parent = valueAt(object, keys.slice(0, -1));
      const appends = operation.op === "add" && isList(parent) && Number(keys.at(-1)) === parent.length;
      const path = pointer((appends ? keys.with(-1, "-") : keys).slice(depth + 2));
      const isNoChange = "value" in operation && operation.value === valueAt(object, keys);
      if (!isNoChange) fields.set(name, [...(fields.get(name) ?? []), { ...operation, path }]);
    }
    object = withPatch(object, [operation]);
  }
  return { fields, outside };
}

export function placeOf(spec: PodSpec, name: string): { list: ContainerList; index: number } | undefined {
  return LISTS.map((list) => ({ list, index: namesOfItems(spec[list]).indexOf(name) })).find(({ index }) => index >= 0);
}

/** The container that a path in a workload's object leads into. */
export function containerAt({ object, path: template, placeOf: assembled }: Workload, path: Path): string | undefined {
  const item = path.findIndex((key) => typeof key === "number");
  if (assembled) return item < 0 ? undefined : namesOfItems([valueAt(object, path.slice(0, item + 1))])[0];
  const inList = LISTS.some((list) => list === path[template.length + 1]);
  const name = inList ? valueAt(object, [...path.slice(0, template.length + 3), "name"]) : undefined;
  return typeof name === "string" ? name : undefined;
}

/** Where to insert a container among `names`, which are some of the init containers, so that `order` holds. */
export function indexAmong(names: readonly string[], name: string, order: readonly string[]): number {
  const later = names.findIndex((other) => order.indexOf(other) > order.indexOf(name));
  return later < 0 ? names.length : later;
}

/** The change as steps for a person. */
export function manualStepsOf({ moved, gone, order, fields, outside }: Change): string[] {
  const moves = moved.map((name) => {
    const next = order[order.indexOf(name) + 1];
    const where = next === undefined ? "to the end of initContainers" : `into initContainers, ahead of ${quote(next)}`;
    return `move container ${quote(name)} ${where}`;
  });
  const edits = [...fields].flatMap(([name, patch]) =>
    patch.map((it) => `in container ${quote(name)}, ${manualStepOf(it)}`),
  );
  return [...moves, ...edits, ...gone.map((name) => `remove container ${quote(name)}`), ...outside.map(manualStepOf)];
}

function manualStepOf(operation: Patch[number]): string {
  const keys = keysOf(operation.path);
  const path = printable(showPath(keys.filter((key) => key !== "-").map((key) => (/^\d+$/.test(key) ? +key : key))));
  if (!("value" in operation)) return `remove ${path}`;
  // A script is the user's own text, and may hold a password anywhere.
  if (typeof operation.value === "string" && /\s/.test(operation.value)) return `take the workaround out of ${path}`;
  const value = printable(maskSecrets([JSON.stringify(operation.value)], "***").join(""));
  return keys.at(-1) === "-" ? `append ${value} to ${path}` : `set ${path}: ${value.replace(/^"(\w+)"$/, "$1")}`;
}
