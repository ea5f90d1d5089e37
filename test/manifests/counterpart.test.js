import { expect, test } from "vitest";
import { counterpartFinder } from "../../src/manifests/counterpart.ts";
import { workloadsOf } from "../../src/workload/workload.ts";

const specOf = (work) => ({ template: { spec: { containers: [{ name: work, image: work }] } } });

function placed(name, { file = "/repo/job.yaml", work = "work", namespace } = {}) {
  const [workload] = workloadsOf({ kind: "Job", metadata: { name, namespace }, spec: specOf(work) });
  return { workload, file };
}

/** The index of the earlier workload that is taken for the present one. */
function match(earlier, { workload, file }) {
  const found = counterpartFinder(earlier)(workload, file);
  return earlier.findIndex((old) => old.workload === found);
}

test.each([
  ["migrate-20240101-1200", "migrate-20240202-0900"],
  ["migrate-3f2a9c1", "migrate-deadbee"],
  ["shop-v1.2.3-migrate", "shop-v1.3.0-migrate"],
  ["migrate-", "migrate-x7k2p"],
  ["migrate20240101", "migrate20240202"],
])("%s is an earlier %s", (before, after) => {
  expect(match([placed("other-job"), placed(before)], placed(after, { file: "/repo/moved.yaml" }))).toBe(1);
});

test("the same name beats a similar one, and the same namespace another", () => {
  expect(match([placed("sync-1"), placed("sync-2")], placed("sync-2"))).toBe(1);
  expect(
    match([placed("a", { namespace: "dev" }), placed("a", { namespace: "prod" })], placed("a", { namespace: "prod" })),
  ).toBe(1);
});

test("of several overlays the nearest is taken", () => {
  const overlays = ["dev", "prod"].map((name) => placed("a", { file: `/old/${name}/job.yaml` }));
  expect(match(overlays, placed("a", { file: "/new/prod/job.yaml" }))).toBe(1);
});

test("a similar name with other work is no match", () => {
  expect(match([placed("sync-s3", { work: "upload" })], placed("sync-k8s"))).toBe(-1);
});

test("the Jobs of a JobSet are told apart by their names", () => {
  const jobSet = (...names) =>
    workloadsOf({
      kind: "JobSet",
      spec: { replicatedJobs: names.map((name) => ({ name, template: { spec: specOf("work") } })) },
    }).map((workload) => ({ workload, file: "/a.yaml" }));
  expect(match(jobSet("driver", "workers"), jobSet("workers")[0])).toBe(1);
});
