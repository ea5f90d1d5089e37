/**
 * The order that Kubernetes gives a list when it merges a change into it, by the keys of the items. It matters for
 * variables, which may refer to earlier variables, and for containers, since kubectl defaults to the first.
 *
 * The change keeps its own order, and an item that only the stored list has stays ahead of those that it was ahead of.
 * A new item goes as far ahead as it can in a strategic merge, and behind such items in a server-side apply.
 */
export function mergedOrder(stored: readonly string[], change: readonly string[], serverSide = false): string[] {
  const places = new Map(stored.map((key, place) => [key, place]));
  const changed = new Set(change);
  const order: string[] = [];
  let next = 0;
  /** Takes the items that only the stored list has, up to the first item for which `stops` holds. */
  function takeUntil(stops: (key: string, place: number) => boolean): void {
    for (let key = stored[next]; key !== undefined && !stops(key, next); key = stored[++next])
      if (!changed.has(key)) order.push(key);
  }
  const shared = change.filter((key) => places.has(key));
  let done = 0;
  for (const key of change) {
    const place = places.get(key);
    if (serverSide) takeUntil((other) => other === shared[done]);
    else takeUntil((_, at) => at >= (place ?? 0));
    order.push(key);
    if (place !== undefined) done++;
  }
  takeUntil(() => false);
  return order;
}

/**
 * The same for an apply, which may also delete items. A client-side apply has a quirk: the API server writes the first
 * new items into the room that the deleted items leave, so they count as the last items of the stored list.
 */
export function appliedOrder(
  stored: readonly string[],
  change: readonly string[],
  survivors: { has(key: string): boolean },
  serverSide: boolean,
): string[] {
  const left = stored.filter((key) => survivors.has(key));
  const known = new Set(stored);
  const refill = serverSide ? [] : change.filter((key) => !known.has(key)).slice(0, stored.length - left.length);
  return mergedOrder([...left, ...refill], change, serverSide);
}
