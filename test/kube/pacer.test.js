import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createPacer } from "../../src/kube/pacer.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.restoreAllMocks().useRealTimers());

/** Each item seems to take `cost` milliseconds. */
function start(cost = 0) {
  const [handled, stop] = [[], new AbortController()];
  vi.spyOn(performance, "now").mockImplementation(() => handled.length * cost);
  return { handled, stop, ...createPacer((key, value) => handled.push(`${key} ${value}`), stop.signal) };
}

test("a key is handled at once, then once a second, and its last value is never lost", () => {
  const { put, isWaiting, handled } = start();
  for (let edit = 0; edit < 200; edit++) {
    put("busy", edit);
    vi.advanceTimersByTime(7);
  }
  expect([handled, isWaiting("busy")]).toEqual([["busy 0", "busy 142"], true]);
  vi.advanceTimersByTime(1000);
  expect([handled.slice(2), isWaiting("busy")]).toEqual([["busy 199"], false]);
});

test("a key that has to wait does not hold up another", () => {
  const { put, handled } = start();
  for (const [value, key] of ["busy", "busy", "quiet"].entries()) {
    put(key, value);
    vi.advanceTimersByTime(5);
  }
  expect(handled).toEqual(["busy 0", "quiet 2"]);
});

test("many keys take turns, with a pause of nine times the work after each", () => {
  const { put, handled } = start(30);
  for (let round = 0; round < 27; round++) {
    for (let key = 0; key < 20; key++) put(key, round);
    vi.advanceTimersByTime(99);
  }
  expect(handled.map((line) => parseInt(line))).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test("nothing is handled after the stop", () => {
  const { put, handled, stop } = start();
  put("a", 1);
  stop.abort();
  vi.runAllTimers();
  expect(handled).toEqual([]);
});
