// The state of a walk through the layers of one workload.
import type { Path } from "../../base/json.ts";
import type { ContainerList } from "../../workload/objects.ts";
import { LISTS, type Change } from "../render/change.ts";
import type { Resource } from "./tree.ts";

/** The names in both lists, as the layers so far have left them. */
export type Lists = Record<ContainerList, string[]>;

export interface Walk {
  readonly resource: Resource;
  readonly change: Pick<Change, "moved" | "gone" | "order" | "fields" | "outside">;
  /** Leads to the Pod spec. */
  readonly spec: Path;
  /** Without the edit, and with it. */
  readonly before: Lists;
  readonly after: Lists;
}

/** Where the container that was at an index is after the edit. */
export function placeAfterEdit({ before, after }: Walk, list: ContainerList, index: number): [ContainerList, number] {
  const name = before[list][index] ?? "";
  const now = LISTS.find((it) => after[it].includes(name));
  return now ? [now, after[now].indexOf(name)] : [list, index];
}
