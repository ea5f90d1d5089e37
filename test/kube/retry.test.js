import { expect, test, vi } from "vitest";
import { ApiError, retryOnConflict } from "../../src/kube/api.ts";
import { backOff, retry } from "../../src/kube/retry.ts";

test("a task that keeps failing gives its last error, with no pause after it", async () => {
  const pause = vi.fn(() => 1);
  await expect(retry(2, pause, (failures) => Promise.reject(new Error(`${failures}`)))).rejects.toThrow("2");
  expect(pause.mock.calls.map(([, failures]) => failures)).toEqual([0, 1]);
});

test("a conflict is tried again, and another refusal is not", async () => {
  const failingOnce = (code) => vi.fn().mockRejectedValueOnce(new ApiError(code, {})).mockResolvedValue("stored");
  expect(await retryOnConflict(1, failingOnce(409))).toBe("stored");
  await expect(retryOnConflict(1, failingOnce(403))).rejects.toThrow("403");
});

test("the pause doubles up to its limit", () => {
  expect([0, 1, 2, 2000].map((failures) => backOff(failures, 500, 1500))).toEqual([500, 1000, 1500, 1500]);
});
