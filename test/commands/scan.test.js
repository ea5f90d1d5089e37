import { expect, test } from "vitest";
import { parse } from "yaml";
import { progressOn } from "../../src/commands/scan/run.ts";
import { stemOf } from "../../src/commands/scan/groups.ts";
import { fileWith, mockApi, refusal } from "../support/mock-api.js";
import { configMap, cronJobOf, installation, namespace, run } from "./objects.js";

const requests = { cpu: "250m", memory: "256Mi" };
const MIB = 1024 ** 2;

test("hung Jobs are grouped by CronJob and by stem, with what they hold, and nothing is written", async () => {
  const owner = cronJobOf("blocking-helper", "backup");
  const mock = await mockApi(
    [
      owner,
      ...[60, 180, 120].flatMap((minutes) =>
        run("blocking-helper", { name: `backup-${minutes}`, owner, minutes, requests }),
      ),
      ...["20300101-120000", "20300102-120000"].flatMap((time) =>
        run("lost-policy", { name: `migrate-${time}`, requests }),
      ),
      ...run("sidecar-143", { requests }),
    ],
    { pageSize: 2 },
  );
  const { code, hung, totals, scanned } = await mock.json("scan");
  expect(code).toBe(1);
  expect(scanned).toMatchObject({ cronJobs: 1, jobs: 6 });
  expect(hung).toMatchObject([
    { kind: "CronJob", name: "backup", containers: ["helper"], cpuMillicores: 1500, memoryBytes: 1536 * MIB },
    { kind: "Job", name: "migrate-*", reason: "LostRestartPolicy", pods: 2 },
  ]);
  expect(hung[0].runs.map(({ name }) => name)).toEqual(["backup-180", "backup-120", "backup-60"]);
  expect(totals).toEqual({ jobs: 5, pods: 5, cpuMillicores: 2000, memoryBytes: 2048 * MIB });

  const { stdout, stderr } = await mock.run("scan");
  expect(stdout).toMatch(/CronJob shop\/backup: 3 Jobs, hung for up to 3h(\dm)?, holding 1.5 CPU and 1.5 GiB/);
  expect(stdout).toContain("Hung: 5 Jobs, 5 Pods, holding 2 CPU and 2 GiB.");
  expect(stdout).toContain(
    'CronJob shop/backup: convert moves "helper"; convert-pods moves "helper"; enforce rejects; warn warns',
  );
  expect(stdout).toContain("Mode convert would change 1 workload and reject 1.");
  expect(stderr).toBe("");
  const others = mock.requests.filter(({ method }) => method !== "GET");
  expect(new Set(others.map(({ resource }) => resource))).toEqual(new Set(["selfsubjectaccessreviews"]));
});

test("an unknown container is a likely helper after --after, and the printed entry makes it a known one", async () => {
  const mock = await mockApi(run("unknown-helper", { minutes: 15 }));
  expect(await mock.json("scan", "--after", "1h")).toMatchObject({ code: 0, hung: [], workloads: [] });

  const { stdout } = await mock.run("scan");
  expect(stdout).toContain("it may be a slow worker");
  expect(stdout).toContain('native-sidecars/helpers: "companion"\n');
  const [entry] = /helpers: \[.*/.exec(stdout);
  expect(parse(entry)).toEqual({
    helpers: [{ image: "busybox", command: ["sh", "-c", 'eval "$RUN"'], args: [] }],
  });
  const confirmed = await mock.json("scan", "--config", fileWith(entry));
  expect(confirmed.hung).toMatchObject([{ reason: "HelperStillRunning" }]);
  expect(confirmed.workloads[0].modes.convert.moved).toEqual(["companion"]);
});

test("a helper that was injected into the Pod is reported with its Job", async () => {
  const [job, pod] = run("blocking-helper");
  job.spec.template.spec.containers.pop();
  const { workloads } = await (await mockApi([job, pod])).json("scan");
  expect(workloads).toMatchObject([
    { kind: "Job", modes: { convert: { moved: ["helper"] }, enforce: { rejected: false } } },
  ]);
});

test("a forbidden namespace is named, and the rest is scanned", async () => {
  const objects = ["a", "locked", "z"].flatMap((name) => [
    namespace(name),
    ...run("blocking-helper", { namespace: name }),
  ]);
  const intercept = (request) =>
    request.resource !== "namespaces" && [undefined, "locked"].includes(request.namespace)
      ? refusal(403, "no")
      : undefined;
  const mock = await mockApi(objects, { intercept });
  const { code, hung, forbidden, stderr } = await mock.json("scan", "-A");
  expect((await mock.run("scan", "-A")).stdout).toContain("This report is incomplete: 1 namespace");
  expect(hung.map((group) => group.namespace).sort()).toEqual(["a", "z"]);
  expect(forbidden).toEqual([{ namespace: "locked", kinds: ["CronJob", "Job", "Pod"] }]);
  expect(stderr).toBe('native-sidecars: namespace "locked" is forbidden: its CronJobs, Jobs, Pods were not read\n');
  expect(code).toBe(2);
});

test("an object that cannot be judged is named, and the rest is scanned", async () => {
  const large = cronJobOf("blocking-helper", "large");
  large.spec.jobTemplate.spec.template.spec.containers = Array.from({ length: 1001 }, (_, n) => ({ name: `c${n}` }));
  const deep = cronJobOf("sidecar-143", "deep");
  const livenessProbe = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`;
  const original = `{"version":1,"moved":[{"name":"proxy","livenessProbe":${livenessProbe}}]}`;
  const annotations = { "native-sidecars/converted": "proxy", "native-sidecars/original": original };
  deep.spec.jobTemplate.spec.template.metadata = { annotations };
  const mock = await mockApi([large, deep, ...run("blocking-helper")]);
  const { code, stderr, totals, unhandled, dependents } = await mock.json("scan", "-A");
  expect(stderr).toContain("CronJob shop/large was left out: spec.jobTemplate.spec.template.spec.containers must be");
  expect([...unhandled, ...dependents].map(({ name }) => name)).toEqual(["large", "deep"]);
  expect({ code, pods: totals.pods }).toEqual({ code: 2, pods: 1 });
});

test("Pods stuck in Init are listed, a running init container only after --after", async () => {
  const situations = ["sidecar-crash-loop", "sidecar-image", "init-waits"];
  const objects = situations.flatMap((situation) => run(situation, { minutes: 5 }));
  const mock = await mockApi([...objects, ...run("init-waits", { name: "long", minutes: 11 })]);
  const { code, stdout } = await mock.run("scan");
  const listed = [...stdout.matchAll(/native-sidecars why job\/(\S+)/g)].map(([, name]) => name);
  expect(listed.sort()).toEqual(["long", "sidecar-crash-loop", "sidecar-image"]);
  expect(code).toBe(1);
});

test("what depends on the installation is listed, by the installed and the namespace's config", async () => {
  const stored = cronJobOf("sidecar-143", "stored");
  stored.spec.jobTemplate.spec.template.metadata = { annotations: { "native-sidecars/converted": "proxy" } };
  const meshed = cronJobOf("two-workers", "meshed");
  meshed.spec.jobTemplate.spec.template.metadata = { annotations: { "linkerd.io/inject": "enabled" } };
  const [finishedJob, finishedPod] = run("sidecar-143", { name: "finished" });
  finishedPod.metadata.annotations = { "native-sidecars/finished": "Succeeded" };
  const mock = await mockApi([
    ...installation("helpers: [{name: companion}]"),
    configMap("shop", "work: [{name: helper}]"),
    namespace("shop", "convert-pods"),
    namespace("lab", "warn"),
    stored,
    cronJobOf("unknown-helper", "private"),
    cronJobOf("blocking-helper", "kept"),
    meshed,
    ...run("blocking-helper", { namespace: "lab" }),
    finishedJob,
    finishedPod,
  ]);
  expect((await mock.json("scan", "-A")).dependents).toEqual([
    { namespace: "shop", kind: "CronJob", name: "stored", because: "converted", containers: ["proxy"] },
    {
      namespace: "shop",
      kind: "CronJob",
      name: "private",
      because: "pods-converted",
      containers: ["companion"],
      inferred: true,
    },
    {
      namespace: "shop",
      kind: "CronJob",
      name: "meshed",
      because: "pods-converted",
      containers: ["linkerd-proxy"],
      inferred: true,
    },
    { namespace: "shop", kind: "Job", name: "finished", because: "pods-finished", containers: [] },
  ]);
});

test("hostile names stay text", async () => {
  const name = 'x\u001b[2J\n\u009b\u202e"}], work: [{image: "y';
  const objects = JSON.parse(
    JSON.stringify(run("unknown-helper", { name, minutes: 15 })).replaceAll('"companion"', JSON.stringify(name)),
  );
  objects[1].spec.containers[1].args = [name];
  const mock = await mockApi(objects);
  const [text, json] = [await mock.run("scan"), await mock.json("scan")];
  for (const { stdout } of [text, json]) expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(parse(/helpers: \[.*/.exec(text.stdout)[0])).toMatchObject({ helpers: [{ args: [name] }] });
  expect(json.hung[0].containers).toEqual([name]);
});

test.each([
  ["migrate-20300101120000", "migrate-*"],
  ["shop-migrate-2030-01-01-12-00-00", "shop-migrate-*"],
  ["migrate-20300101t120000z", "migrate-*"],
  ["migrate-42", "migrate-*"],
  ["migrate-3fa9c1e", "migrate-*"],
  ["migrate-x7k2p", "migrate-*"],
  ["backup-s3", "backup-s3"],
  ["backup-2-daily", "backup-2-daily"],
  ["2030", "2030"],
])("the stem of %s is %s", (name, stem) => expect(stemOf(name)).toBe(stem));

test("progress is drawn on a terminal only, and wiped", () => {
  const drawnOn = (isTTY) => {
    let text = "";
    const progress = progressOn({ isTTY, write: (more) => (text += more) });
    progress.show({ cronJobs: 1, jobs: 2, pods: 3000 });
    progress.clear();
    return text;
  };
  expect(drawnOn(true)).toBe("\r\x1b[KScanning: 1 CronJob, 2 Jobs, 3,000 unfinished Pods\r\x1b[K");
  expect(drawnOn(false)).toBe("");
});
