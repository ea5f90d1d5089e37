import { expect, test, vi } from "vitest";
import { ApiError } from "../../src/kube/api.ts";
import { createEventSender } from "../../src/kube/events.ts";

const hang = (id, { namespace = "shop", name = "a", ...fields } = {}) => ({
  about: { kind: "Job", namespace, name, uid: `uid-${id}` },
  topic: "will-hang",
  type: "Warning",
  reason: "PodWillHang",
  message: "m",
  ...fields,
});

function sender() {
  const clock = { now: 0 };
  const call = vi.fn(async () => ({}));
  return { clock, call, send: createEventSender({ send: call }, { clock: () => clock.now }) };
}

test("a Job gets one Event however many Pods it has, and another try later", async () => {
  const { send, call, clock } = sender();
  await Promise.all(Array.from({ length: 2000 }, () => send(hang(1, { message: "m".repeat(5000) }))));
  expect(call.mock.calls).toMatchObject([
    [
      {
        method: "POST",
        path: "/api/v1/namespaces/shop/events",
        body: { type: "Warning", message: "m".repeat(1024), involvedObject: { kind: "Job", uid: "uid-1" } },
      },
    ],
  ]);
  clock.now += 11 * 60_000;
  expect(await send(hang(1))).toBe("sent");
});

test("each topic has an Event of its own, whose name is valid however long the object's is", async () => {
  const { send, call } = sender();
  const name = `${"a".repeat(99)}.${"b".repeat(153)}`;
  for (const topic of ["hung", "finished"]) expect(await send(hang(1, { name, topic }))).toBe("sent");
  expect(call.mock.calls.map(([{ body }]) => body.metadata.name.slice(98))).toEqual([
    "a.hung-uid-1",
    "a.finished-uid-1",
  ]);
});

test("after a burst of 25, one a second is sent", async () => {
  const { send, call, clock } = sender();
  for (let id = 0; id < 100; id++) await send(hang(id));
  expect(call).toHaveBeenCalledTimes(25);
  clock.now += 2000;
  expect(await Promise.all([97, 98, 99].map((id) => send(hang(id))))).toEqual(["sent", "sent", "dropped"]);
});

test("another replica's Event counts, and a failure leaves the next Pod to try", async () => {
  const { send, call } = sender();
  call
    .mockRejectedValueOnce(new ApiError(409, { message: "exists" }))
    .mockRejectedValueOnce(new ApiError(500, { message: "down" }));
  expect(await send(hang(1))).toBe("duplicate");
  await expect(send(hang(2))).rejects.toThrow("down");
  expect(await send(hang(2))).toBe("sent");
});

test("a name that Kubernetes would not allow never reaches a URL", async () => {
  const { send, call } = sender();
  for (const namespace of ["", "..", "a/b", "a?b"]) expect(await send(hang(1, { namespace }))).toBe("dropped");
  expect(call).not.toHaveBeenCalled();
});
