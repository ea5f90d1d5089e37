// The rate limit. What exceeds it waits, and namespaces take turns, so that one with thousands of hung Pods delays
// no other.
import { setTimeout as sleep } from "node:timers/promises";

/** A slow API server gets no more calls at once than this, whatever the rate. */
const MAX_RUNNING = 8;

export interface Queue<T> {
  /** An urgent item goes ahead of the others in its namespace. An item that already waits keeps its place. */
  add(item: T, urgent: boolean): void;
  delete(item: T): void;
  size(): number;
  /** Starts nothing more, and resolves when what has started is done. */
  close(): Promise<void>;
}

/** `handle` must not reject. */
export function createQueue<T extends { readonly namespace: string }>(
  perSecond: number,
  handle: (item: T) => Promise<void>,
): Queue<T> {
  /** The namespace whose turn is next comes first. None is empty. */
  const waiting = new Map<string, { urgent: Set<T>; other: Set<T> }>();
  const running = new Set<Promise<void>>();
  let draining = false;
  let closed = false;

  function remove(item: T): void {
    const lanes = waiting.get(item.namespace);
    if (!lanes) return;
    lanes.urgent.delete(item);
    lanes.other.delete(item);
    if (lanes.urgent.size + lanes.other.size === 0) waiting.delete(item.namespace);
  }

  function take(): T | undefined {
    const [next] = waiting;
    if (!next || closed) return undefined;
    const [namespace, lanes] = next;
    const [item] = lanes.urgent.size > 0 ? lanes.urgent : lanes.other;
    waiting.delete(namespace);
    waiting.set(namespace, lanes);
    if (item) remove(item);
    return item;
  }

  async function drain(): Promise<void> {
    draining = true;
    // The caller goes on first, so `handle` is never called from within `add`.
    await sleep(0);
    for (let item = take(); item; item = take()) {
      const task: Promise<void> = handle(item).finally(() => running.delete(task));
      running.add(task);
      await sleep(1000 / perSecond);
      if (running.size >= MAX_RUNNING) await Promise.race(running);
    }
    draining = false;
  }

  return {
    add(item, urgent) {
      const lanes = waiting.get(item.namespace) ?? { urgent: new Set(), other: new Set() };
      waiting.set(item.namespace, lanes);
      (urgent ? lanes.other : lanes.urgent).delete(item);
      (urgent ? lanes.urgent : lanes.other).add(item);
      if (!draining) void drain();
    },
    delete: remove,
    size: () => [...waiting.values()].reduce((sum, { urgent, other }) => sum + urgent.size + other.size, 0),
    async close() {
      closed = true;
      await Promise.all(running);
    },
  };
}
