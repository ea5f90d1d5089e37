import { setTimeout as sleep } from "node:timers/promises";
import { backOff } from "./retry.ts";

/** Keeps a storm of triggers, or a fight with another controller, from becoming a storm of calls. */
const MIN_PAUSE_MS = 50;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 15_000;

export interface LoopOptions {
  readonly signal: AbortSignal;
  readonly onError: (error: unknown) => void;
}

export interface Loop {
  /** Resolves when the task has succeeded once. */
  readonly succeeded: Promise<void>;
  /** Runs the task again soon, and after the present run if there is one. */
  readonly trigger: () => void;
}

/** Runs a task again and again, never twice at once. It returns the milliseconds to wait; a failure is retried. */
export function startLoop(task: () => Promise<number>, { signal, onError }: LoopOptions): Loop {
  let alarm = new AbortController();
  const trigger = (): void => {
    alarm.abort();
  };
  signal.addEventListener("abort", trigger);

  function report(error: unknown): void {
    // Stopping cuts calls short, which is no failure.
    if (!signal.aborted) onError(error);
  }

  async function run(onSuccess: () => void): Promise<void> {
    for (let failures = 0; !signal.aborted;) {
      alarm = new AbortController();
      let pause: number;
      try {
        pause = await task();
        failures = 0;
        onSuccess();
      } catch (error) {
        report(error);
        pause = backOff(failures++, FIRST_RETRY_MS, LAST_RETRY_MS);
      }
      await sleep(failures > 0 ? FIRST_RETRY_MS : MIN_PAUSE_MS);
      await sleep(Math.max(pause, 0), undefined, { signal: alarm.signal }).catch(() => undefined);
    }
  }

  return { succeeded: new Promise((resolve) => void run(resolve)), trigger };
}
