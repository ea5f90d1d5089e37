import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { admit } from "../../src/admission/admit.ts";
import { createMetrics } from "../../src/server/metrics.ts";
import { createWatcherMetrics } from "../../src/watcher/metrics.ts";
import { startApp } from "./support/app.js";
import { HELPER, job, review, WORK } from "./support/https.js";

const owner = { apiVersion: "batch/v1", kind: "Job", name: "migrate", uid: "job-1", controller: true };
const pod = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { generateName: "migrate-", ownerReferences: [owner] },
  spec: job().spec.template.spec,
};

test("a change and a rejection are each one log line, with no env value, and the rest is silent", async () => {
  const app = await startApp();
  const object = job([WORK, { ...HELPER, env: [{ name: "PASSWORD", value: "hunter2" }] }]);
  await app.post("/mutate/convert", review(object));
  await app.post("/validate/enforce", review(object));
  await app.post("/validate/enforce", review(job([WORK])));
  expect(app.lines).toMatchObject([
    { msg: "changed", kind: "Job", namespace: "shop", name: "migrate", mode: "convert", moved: ["proxy"] },
    { msg: "rejected", uid: "review-1", findings: [{ rule: "blocking-helper", container: "proxy" }] },
  ]);
  expect(JSON.stringify(app.lines)).not.toContain("hunter2");

  const metrics = await app.metrics();
  for (const sample of [
    'reviews_total{webhook="mutate",kind="Job",mode="convert",result="changed"} 1',
    'reviews_total{webhook="validate",kind="Job",mode="enforce",result="rejected"} 1',
    'reviews_total{webhook="validate",kind="Job",mode="enforce",result="allowed"} 1',
    'moves_total{kind="Job"} 1',
    'findings_total{rule="blocking-helper",severity="error"} 1',
    'review_duration_seconds_count{webhook="validate"} 2',
  ]) {
    expect(metrics).toContain(`native_sidecars_${sample}\n`);
  }
});

test("a caller's text makes no new series, and is cut short and made printable in the log", async () => {
  const app = await startApp();
  for (const kind of ["A", "B", "__proto__"]) await app.post("/prepare", review({ ...job(), kind }));
  expect((await app.metrics()).match(/^native_sidecars_reviews_total.*/gm)).toEqual([
    'native_sidecars_reviews_total{webhook="prepare",kind="other",mode="convert",result="ignored"} 3',
  ]);
  await app.post("/mutate/convert", review({ ...job(), metadata: { name: `\u009b2J\n${"a".repeat(100_000)}` } }));
  expect(app.lines[0].name).toMatch(/^\\u009b2J\\u000aa{249}$/);
});

test("a Pod that will hang is reported, but not for a dry run, which moves nothing either", async () => {
  const app = await startApp();
  await app.post("/validate/warn", review(pod, { dryRun: true }));
  await app.post("/mutate/convert", review(job(), { dryRun: true }));
  expect(app.hangs).toEqual([]);
  await app.post("/validate/warn", review(pod));
  expect(app.hangs).toMatchObject([
    {
      about: { kind: "Job", namespace: "shop", name: "migrate", uid: "job-1" },
      reason: "PodWillHang",
      message: expect.stringContaining("proxy"),
    },
  ]);
  expect(await app.metrics()).toContain("native_sidecars_hanging_pods_total 1\n");
  expect(await app.metrics()).not.toContain("native_sidecars_moves_total{");
});

test("an exception during a review admits the object with a warning, and is logged", async () => {
  const config = {
    get helpers() {
      throw new Error("unexpected");
    },
  };
  const app = await startApp({ decide: ({ route, mode }, body) => admit(route, mode, body, { config }) });
  const { response } = (await app.post("/validate/enforce", review())).body;
  expect(response).toMatchObject({ allowed: true, warnings: [expect.any(String)] });
  expect(app.lines).toMatchObject([{ msg: "failed", name: "migrate", err: { message: "unexpected" } }]);
  expect(await app.metrics()).toContain('result="failed"} 1');
});

test("the alerts name only metrics that exist, and the manual lists them all", () => {
  const namesIn = (file) => new Set(readFileSync(file, "utf8").match(/native_sidecars_\w+?(?=_bucket|\b)/g));
  const [webhook, watcher] = [createMetrics(), createWatcherMetrics()].map(({ registry }) =>
    registry
      .getMetricsAsArray()
      .map(({ name }) => name)
      .filter((name) => name.startsWith("native_sidecars_")),
  );
  expect([...webhook, ...watcher]).toEqual(expect.arrayContaining([...namesIn("manifests/chart/alerts.yaml")]));
  expect(namesIn("docs/reference/monitoring.md")).toEqual(new Set([...webhook, ...watcher]));
});

test("warn mode logs its findings", async () => {
  const app = await startApp();
  await app.post("/validate/warn", review());
  expect(app.lines).toMatchObject([{ msg: "allowed", findings: [{ rule: "blocking-helper", container: "proxy" }] }]);
});

test("a converted Pod counts once in its namespace, whether it or its template was converted", async () => {
  const app = await startApp();
  const { spec } = job().spec.template;
  const ownerReferences = [{ apiVersion: "batch/v1", kind: "Job", name: "a", controller: true }];
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "a", ownerReferences }, spec };
  const fromTemplate = {
    ...pod,
    metadata: { name: "b", annotations: { "native-sidecars/converted": "proxy" } },
    spec: { ...spec, containers: [WORK], initContainers: [{ ...HELPER, restartPolicy: "Always" }] },
  };
  const reviews = [review(pod), review(fromTemplate), review(pod, { dryRun: true }), review(job())];
  for (const body of [...reviews, review(pod, { namespace: "No name" })])
    for (const route of ["mutate", "validate"]) await app.post(`/${route}/convert`, body);
  expect((await app.metrics()).match(/(?<=^native_sidecars_pods_converted_total).*/gm)).toEqual([
    '{namespace="shop"} 2',
    '{namespace="(other)"} 1',
  ]);
});
