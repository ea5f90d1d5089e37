import { expect, test } from "vitest";
import { withPatch } from "../../src/base/patch.ts";
import { convertTemplate } from "../../src/convert/conversion.ts";
import { asLastApplied, LAST_APPLIED } from "../../src/convert/last-applied.ts";
import { analyze } from "../../src/detect/analyze.ts";
import { workloadsOf } from "../../src/workload/workload.ts";
import { mockApi, refusal } from "../support/mock-api.js";
import { cronJobOf, run } from "./objects.js";

function converted(object) {
  const [workload] = workloadsOf(object);
  return withPatch(workload.object, convertTemplate(analyze(workload)).patch);
}

const written = cronJobOf("kill-switch", "backup", { fieldOfTheFuture: 1 });
written.metadata.managedFields = [{ manager: "kubectl", operation: "Apply" }];
const objects = [converted(written), cronJobOf("blocking-helper", "plain"), converted(run("blocking-helper")[0])];

const store = ({ method, body }) => {
  if (method === "GET") return undefined;
  return { body: method === "PUT" ? { ...body, metadata: { ...body.metadata, generation: 2 } } : {} };
};
const writesTo = ({ requests }) => requests.filter(({ method, query }) => method !== "GET" && !query.dryRun);

test("it previews by default, and names the converted Jobs", async () => {
  const mock = await mockApi(objects, { intercept: store });
  const { code, stdout } = await mock.run("revert");
  expect(code).toBe(0);
  expect(stdout).toContain(
    'CronJob shop/backup would be reverted\n  "web" goes back to containers, with its liveness probe',
  );
  expect(stdout).toMatch(/immutable.*\n {2}shop\/blocking-helper\n/);
  expect(writesTo(mock)).toEqual([]);
});

test("--write stores what the author wrote, and hands the fields back to their managers", async () => {
  const mock = await mockApi(objects, { intercept: store });
  expect(await mock.json("revert", "--write")).toMatchObject({ code: 0, cronJobs: [{ status: "reverted" }] });
  expect(writesTo(mock).map(({ body }) => body)).toEqual([
    written,
    [
      { op: "test", path: "/metadata/generation", value: 2 },
      { op: "add", path: "/metadata/managedFields", value: written.metadata.managedFields },
    ],
  ]);
});

test("--write also puts back kubectl's copy of the source", async () => {
  const applied = {
    ...written,
    metadata: { ...written.metadata, annotations: { [LAST_APPLIED]: asLastApplied(written) } },
  };
  const sourceIn = ({ metadata }) => JSON.parse(metadata.annotations[LAST_APPLIED]);
  expect(sourceIn(converted(applied))).not.toEqual(sourceIn(applied));
  const mock = await mockApi([converted(applied)], { intercept: store });
  await mock.run("revert", "--write");
  expect(sourceIn(writesTo(mock)[0].body)).toEqual(sourceIn(applied));
});

test("a CronJob that may not be listed is not said to be absent", async () => {
  const intercept = ({ resource }) => (resource === "cronjobs" ? refusal(403, "no") : undefined);
  const { stderr } = await (await mockApi(objects, { intercept })).run("revert", "backup");
  expect(stderr).toContain('listing CronJobs is forbidden in namespace "shop"');
});

test("a webhook that would convert it again is found out before anything is written", async () => {
  const intercept = ({ method, body }) => (method === "PUT" ? { body: converted(body) } : undefined);
  const mock = await mockApi(objects, { intercept });
  const { code, stdout } = await mock.run("revert", "--write");
  expect(code).toBe(1);
  expect(stdout).toContain("label --overwrite namespace/shop native-sidecars/mode=convert-pods");
  expect(writesTo(mock)).toEqual([]);
});

test("after a conflict it reads the CronJob again", async () => {
  const changed = { ...objects[0], metadata: { ...written.metadata, resourceVersion: "2" } };
  const intercept = (request) => {
    if (request.method === "GET") return request.name === "backup" ? { body: changed } : undefined;
    return request.body.metadata?.resourceVersion === "1" ? refusal(409, "modified") : store(request);
  };
  const { cronJobs } = await (await mockApi(objects, { intercept })).json("revert", "cronjob/backup", "--write");
  expect(cronJobs).toMatchObject([{ status: "reverted" }]);
});

test("a refusal, a name that is not there and a Job are exit 2", async () => {
  const intercept = ({ method }) => (method === "PUT" ? refusal(403, "cannot update") : undefined);
  const mock = await mockApi(objects, { intercept });
  expect(await mock.json("revert", "--write")).toMatchObject({
    code: 2,
    cronJobs: [{ status: "refused", message: "cannot update" }],
  });
  expect(await mock.run("revert", "absent")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no CronJob "absent"'),
  });
  expect(await mock.run("revert", "job/x")).toMatchObject({ code: 2, stderr: expect.stringContaining("immutable") });
});

/** A converted CronJob whose `original` is this text. */
function withOriginal(name, text) {
  const object = converted(cronJobOf("kill-switch", name));
  object.spec.jobTemplate.spec.template.metadata.annotations["native-sidecars/original"] = text;
  return object;
}

test("every field that a forged record would store or take away is shown, but no variable's value", async () => {
  const livenessProbe = { httpGet: { host: "other.example.com", port: 80, path: `/${"a".repeat(300)}\u001b[2K` } };
  const removed = [
    { path: ["securityContext", "privileged"], value: true },
    { path: ["env", "-"], value: { name: "TOKEN", value: "hunter2" } },
  ];
  const [{ name, image }] = workloadsOf(objects[0])[0].spec.initContainers;
  const moved = [{ name, livenessProbe, removed, added: [{ path: ["image"], value: image }] }];
  const mock = await mockApi([withOriginal("forged", JSON.stringify({ moved }))], { intercept: store });
  const { stdout } = await mock.run("revert");
  expect(stdout).toContain(`+ livenessProbe: ${JSON.stringify(livenessProbe)}`);
  expect(stdout).toContain('+ securityContext: {"privileged":true}');
  expect(stdout).toContain(`- image: "${image}"`);
  expect(stdout).toContain('{"name":"TOKEN","value":"(hidden)"}');
  expect(stdout + JSON.stringify(await mock.json("revert"))).not.toContain("hunter2");
});

test("-A names a CronJob with a deeply nested record or too many containers, and reverts the rest", async () => {
  const nested = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`;
  const deep = withOriginal("deep", `{"moved":[{"name":"web","livenessProbe":${nested}}]}`);
  const wide = withOriginal("wide", "{}");
  wide.spec.jobTemplate.spec.template.spec.containers = Array.from({ length: 1001 }, (_, at) => ({ name: `c${at}` }));
  const mock = await mockApi([deep, wide, objects[0]], { intercept: store });
  expect(await mock.json("revert", "-A", "--write")).toMatchObject({
    code: 2,
    cronJobs: [
      { name: "deep", message: expect.stringContaining("cannot be read"), fields: [] },
      { name: "backup", status: "reverted" },
    ],
    unhandled: [{ name: "wide", message: expect.stringContaining("at most 1000") }],
  });
});
