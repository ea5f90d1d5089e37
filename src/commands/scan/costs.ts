// What hung Pods cost, by helper image and by namespace. Nothing is kept for a single Pod.
import type { Hang } from "../../outcome/hang.ts";
import { parseImage } from "../../workload/image.ts";
import { addHeld, largestFirst, nothingHeld, type Held } from "./held.ts";

export interface HelperCost extends Held {
  /** Without its tag. A Pod with several such containers counts under each of their images. */
  readonly image: string;
  readonly reason: Hang["reason"];
  readonly namespaces: readonly string[];
}

export interface NamespaceCost {
  readonly namespace: string;
  readonly hung: Held;
  /** They may be hung, but have not yet waited for `--after`. */
  readonly waiting: Held;
  /** What `finish` and the watcher freed, as far as the finished Pods still exist. */
  readonly finished: Held;
}

export type PodState = "hung" | "waiting" | "finished";

export const imagesIn = ({ lingering }: Hang): string[] => [
  ...new Set(lingering.map(({ container }) => parseImage(container.image).name)),
];

export const totalOf = (namespaces: readonly NamespaceCost[], state: PodState): Held =>
  namespaces.reduce((sum, cost) => addHeld(sum, cost[state]), nothingHeld());

export function createCosts() {
  const byImage = new Map<string, Omit<HelperCost, "namespaces"> & { namespaces: Set<string> }>();
  const byNamespace = new Map<string, NamespaceCost>();

  function add(namespace: string, state: PodState, held: Held): void {
    const cost = byNamespace.get(namespace) ?? {
      namespace,
      hung: nothingHeld(),
      waiting: nothingHeld(),
      finished: nothingHeld(),
    };
    byNamespace.set(namespace, cost);
    addHeld(cost[state], held);
  }

  function addHung(namespace: string, hang: Hang, held: Held): void {
    add(namespace, "hung", held);
    for (const image of imagesIn(hang)) {
      const key = `${hang.reason} ${image}`;
      const cost = byImage.get(key) ?? { image, reason: hang.reason, ...nothingHeld(), namespaces: new Set<string>() };
      byImage.set(key, cost);
      cost.namespaces.add(namespace);
      addHeld(cost, held);
    }
  }

  const result = (): { helpers: HelperCost[]; namespaces: NamespaceCost[] } => ({
    helpers: [...byImage.values()].sort(largestFirst).map((cost) => ({ ...cost, namespaces: [...cost.namespaces] })),
    namespaces: [...byNamespace.values()].sort((a, b) => largestFirst(a.hung, b.hung)),
  });

  return { add, addHung, result };
}

export type Costs = ReturnType<typeof createCosts>;
