// Work that other people can ask for as often as they like, done so that it cannot hold up the process.

/** How soon one key is handled again. */
const REST_MS = 1000;
/** The pause after an item, as a multiple of the time that it took. All keys together get a tenth of the time. */
const PAUSE_FACTOR = 9;
/** An item also seems slow if the whole process was stopped meanwhile. */
const MAX_PAUSE_MS = 2000;

export interface Pacer<T> {
  /** Replaces the value that is waiting under this key, and keeps its place in the line. */
  readonly put: (key: string, value: T) => void;
  readonly isWaiting: (key: string) => boolean;
}

/** `handle` must not throw. */
export function createPacer<T>(handle: (key: string, latest: T) => void, signal: AbortSignal): Pacer<T> {
  const waiting = new Map<string, T>();
  const resting = new Set<string>();
  let timer: NodeJS.Timeout | undefined;

  function wake(ms = 0): void {
    timer ??= setTimeout(handleNext, ms).unref();
  }

  function rest(key: string): void {
    resting.add(key);
    setTimeout(() => {
      resting.delete(key);
      wake();
    }, REST_MS).unref();
  }

  function handleNext(): void {
    timer = undefined;
    if (signal.aborted) return;
    for (const [key, value] of waiting) {
      if (resting.has(key)) continue;
      waiting.delete(key);
      const start = performance.now();
      handle(key, value);
      wake(Math.min((performance.now() - start) * PAUSE_FACTOR, MAX_PAUSE_MS));
      rest(key);
      return;
    }
  }

  return {
    put(key, value) {
      waiting.set(key, value);
      if (!resting.has(key)) wake();
    },
    isWaiting: (key) => waiting.has(key),
  };
}
