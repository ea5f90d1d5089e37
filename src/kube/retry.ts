import { setTimeout as sleep } from "node:timers/promises";

/** The milliseconds to wait before the next attempt, or `undefined` if this error is not worth one. */
type Pause = (error: unknown, earlierFailures: number) => number | undefined;

/** Runs a task, and again after a failure, at most `retries` more times. @throws the error of the last attempt. */
export async function retry<T>(retries: number, pauseAfter: Pause, task: (failures: number) => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await task(failures);
    } catch (error) {
      const pause = failures < retries ? pauseAfter(error, failures) : undefined;
      if (pause === undefined) throw error;
      if (pause > 0) await sleep(pause);
    }
  }
}

/** A pause that doubles with each earlier failure, up to a limit. */
export const backOff = (earlierFailures: number, firstMs: number, longestMs: number): number =>
  Math.min(firstMs * 2 ** earlierFailures, longestMs);
