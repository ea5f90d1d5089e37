import { test } from "vitest";
import { pod, WORK } from "../support/objects.js";
import { clusterWith, hung } from "./finish-support.js";

/** A hung Pod on a live node, and a service's Pod that waits for a place. */
function fullNode() {
  const [job, stuck] = hung("blocking-helper", "x");
  stuck.spec.nodeName = "a";
  const spec = { renewTime: new Date(), leaseDurationSeconds: 3600 };
  const lease = { kind: "Lease", metadata: { namespace: "kube-node-lease", name: "a" }, spec };
  const rival = pod([WORK], { restartPolicy: "Always", metadata: { namespace: "other" } });
  return [job, stuck, lease, { ...rival, status: { phase: "Pending" } }];
}

test("a sweep holds the room, and deletes its placeholder before it exits", async ({ expect }) => {
  const mock = await clusterWith(fullNode(), { policy: true });
  expect(await mock.json("finish", "--write")).toMatchObject({ pods: [{ result: "finished" }], warnings: [] });
  const writes = mock.writes().filter(({ resource }) => resource !== "events");
  expect(writes.map(({ method }) => method)).toEqual(["POST", "PATCH", "DELETE"]);
  expect(writes[2]).toMatchObject({ name: "placeholder-a", query: { gracePeriodSeconds: "0" } });
});

test("where it cannot, it leaves the Pod and prints the named command, which acts and warns", async ({ expect }) => {
  const mock = await clusterWith(fullNode(), { policy: true, holdsRoom: false });
  const [preview, sweep] = await Promise.all([mock.run("finish"), mock.run("finish", "--write")]);
  for (const { stdout } of [preview, sweep])
    expect(stdout).toMatch(/is left.*room on the node cannot be held[^]*finish job\/x -n shop --write/);
  expect(mock.writes("/status")).toEqual([]);
  expect(await mock.json("finish", "job/x", "--write")).toMatchObject({
    pods: [{ result: "finished" }],
    warnings: [expect.stringMatching(/would fail a Pod that is waiting.*watcher.finish=true/)],
  });
});
