// Whether an edit changed a rendering by just what was planned.
import jsonPatch from "fast-json-patch";
import { isList, isRecord, valueAt, withValue } from "../../base/json.ts";
import { printable, quote } from "../../base/text.ts";
import type { Workload } from "../../workload/workload.ts";
import { keysOf } from "../../base/patch.ts";
import type { ReadDocument } from "../../manifests/documents.ts";

/** The objects of a rendering, with each workload's Pod template as `planned` gives it. */
export function comparableObjects(
  documents: readonly ReadDocument[],
  planned: (workload: Workload) => Workload | undefined = () => undefined,
): unknown[] {
  return documents
    .map(({ document, manifests }) =>
      manifests.reduce((root, { workload, path }) => {
        const template = valueAt((planned(workload) ?? workload).object, workload.path);
        const list = valueAt(template, ["spec", "initContainers"]);
        // To Kubernetes an empty list is no list.
        const tidy = withValue(
          template,
          ["spec", "initContainers"],
          isList(list) && list.length > 0 ? list : undefined,
        );
        return withValue(root, [...path, ...workload.path], tidy);
      }, document.value),
    )
    .filter(isRecord);
}

/** The pointers at which two lists of objects differ. */
export const differences = (a: unknown[], b: unknown[]): string[] => jsonPatch.compare(a, b).map(({ path }) => path);

/** Names the object and the field, and no value. */
export function showDifference(objects: readonly unknown[], pointer: string): string {
  const [index = "", ...keys] = keysOf(pointer);
  const [kind, name] = [valueAt(objects, [index, "kind"]), valueAt(objects, [index, "metadata", "name"])];
  if (typeof kind !== "string" || keys.length === 0) return "the number of objects";
  return printable(`${keys.join(".")} of ${kind} ${quote(typeof name === "string" ? name : "")}`);
}
