// `why` and `scan` on Jobs that really hang and fail, with no webhook installed.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { connect, until } from "./support/cluster.js";
import { commandOn } from "./support/command.js";
import { busybox, podOf } from "./support/jobs.js";
import { cronJob, idler, job, SITUATIONS, work } from "./support/situations.js";

const cluster = connect(inject("clusterFolder"));
const { run, json } = commandOn(cluster);
const folder = mkdtempSync(join(tmpdir(), "live-"));

const mainExited = ({ containerStatuses = [] }) => containerStatuses.some(({ state }) => state.terminated);
const initRuns = ({ initContainerStatuses: [first] = [] }) => first?.state.running;
const initWaitsWith = (pattern) => (status) => pattern.test(status.initContainerStatuses?.[0].state.waiting?.reason);
const hasEnded = ({ phase }) => phase === "Succeeded" || phase === "Failed";

/** For each Job: the status that its Pod must reach, the exit code, and the first cause. */
const CASES = [
  ["blocking-helper", mainExited, 1, "helper-still-running", /"work" finished, but "helper" still runs/],
  ["unknown-helper", mainExited, 1, "likely-helper", /helper or a slow worker/],
  ["lost-policy", initRuns, 1, "lost-restart-policy", /Init:0\/1/],
  ["init-waits", initRuns, 1, "init-container-waiting", /"wait" has run for \d+[ms]/],
  ["sidecar-crash-loop", (it) => it.initContainerStatuses?.[0].restartCount > 1, 1, "sidecar-cannot-start", /"proxy"/],
  ["sidecar-image", initWaitsWith(/ImagePull/), 1, "sidecar-cannot-start", /ImagePull/],
  ["sidecar-config", initWaitsWith(/ConfigError/), 1, "sidecar-cannot-start", /secret "absent" not found/],
  ["sidecar-probe-fails", initRuns, 1, "sidecar-cannot-start", /startup probe has not passed/],
  ["kill-switch", hasEnded, 1, "kill-switch-probe", /liveness probe of "web"/],
  ["failure-policy", hasEnded, 1, "pod-failure-policy", /137 of sidecar "proxy"/],
  ["sidecar-137", hasEnded, 0, "harmless-exit-code", /waited \d+s to kill it \(the grace period is 3s\)/],
  ["sidecar-143", hasEnded, 0, "harmless-exit-code", /143 of sidecar "proxy" is harmless/],
];

const asking = (container) => ({ ...container, resources: { requests: { cpu: "10m", memory: "8Mi" } } });
const hanging = { containers: [asking(work), asking(idler)] };
const STAMPED = ["migrate-20300101120000", "migrate-20300102120000"];

let shop, lab;

beforeAll(async () => {
  [shop, lab] = await Promise.all([cluster.namespace(), cluster.namespace()]);
  const always = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "always" },
    spec: { restartPolicy: "Always", initContainers: [busybox("setup", "true")], containers: [work] },
  };
  const backup = cronJob("backup", hanging, { schedule: "* * * * *", concurrencyPolicy: "Forbid" });
  const list = (items) => ({ apiVersion: "v1", kind: "List", items });
  await lab.apply(list([backup, ...STAMPED.map((name) => job(name, hanging))]));
  await shop.apply(list([always, ...CASES.map(([name]) => SITUATIONS[name])]));
});

afterAll(async () => {
  await Promise.all([shop?.remove(), lab?.remove()]);
  rmSync(folder, { recursive: true });
});

const untilPods = (namespace, count, selector, isReady) =>
  until(
    `${count} Pods of ${selector}`,
    async () =>
      (await namespace.get("pods", "-l", selector)).items.filter(({ status }) => isReady(status)).length >= count,
    { seconds: 150, every: 2000 },
  );

async function why(namespace, ...args) {
  const { code, answers } = await json("why", "-n", namespace.name, ...args);
  return { code, ...answers[0] };
}

/** A kubeconfig for the same cluster with another token. */
async function kubeconfigWith(name, token) {
  const { stdout } = await cluster.kubectl(["config", "view", "--minify", "--flatten", "-o", "json"]);
  const config = JSON.parse(stdout);
  config.users[0].user = { token };
  writeFileSync(join(folder, name), JSON.stringify(config));
  return join(folder, name);
}

describe.concurrent("why", () => {
  test.for(CASES)("job/%s", async ([name, isReady, code, id, message], { expect }) => {
    await untilPods(shop, 1, `job-name=${name}`, isReady);
    if (isReady === hasEnded)
      await until("the Job's status", async () => (await shop.get("job", name)).status.conditions?.length);
    const answer = await why(shop, `job/${name}`, "--after", "0");
    expect(answer.causes[0]).toMatchObject({ id, message: expect.stringMatching(message) });
    expect(answer.code).toBe(code);
  });

  test("a Pod with restartPolicy: Always", async ({ expect }) => {
    await shop.kubectl([
      "wait",
      "pod/always",
      "--for=jsonpath={.status.containerStatuses[0].lastState.terminated}",
      "--timeout=120s",
    ]);
    const { outcome, causes } = await why(shop, "pod/always");
    expect(outcome).toMatchObject({ state: "stuck", reason: "RestartPolicyAlways" });
    expect(causes).toMatchObject([{ message: expect.stringMatching(/never completes.*"setup"\) do not run again/) }]);
  });

  test("work that exits 0 on eviction has not succeeded, and its Job is healthy meanwhile", async ({ expect }) => {
    const readinessProbe = { exec: { command: ["test", "-e", "/tmp/up"] }, periodSeconds: 1 };
    const polite = busybox("work", "trap 'exit 0' TERM; touch /tmp/up; sleep 3600 & wait", { readinessProbe });
    const evicted = job("evicted", { containers: [polite] }, { backoffLimit: 1 });
    evicted.spec.template.metadata = { finalizers: ["example.com/keep"] };
    await shop.apply(evicted);
    const { name } = (await podOf(shop, "evicted", ({ status }) => status.containerStatuses?.[0].ready)).metadata;
    try {
      const path = `/api/v1/namespaces/${shop.name}/pods/${name}/eviction`;
      await cluster.kubectl(["create", "--raw", path, "-f", "-"], {
        apiVersion: "policy/v1",
        kind: "Eviction",
        metadata: { name },
      });
      await podOf(shop, "evicted", ({ status }) => status.phase === "Succeeded");
      await podOf(shop, "evicted", ({ metadata }) => metadata.name !== name);
      expect((await why(shop, `pod/${name}`)).outcome).toMatchObject({
        state: "failed",
        reason: "EvictionByEvictionAPI",
      });
      expect(await why(shop, "job/evicted")).toMatchObject({ code: 0, causes: [{ id: "pod-stopped" }] });
    } finally {
      for (const { metadata } of (await shop.get("pods", "-l", "job-name=evicted")).items)
        await shop.kubectl(["patch", "pod", metadata.name, "--type=merge", "-p", '{"metadata":{"finalizers":null}}']);
    }
  });

  test("a Job whose Pod is refused", async ({ expect }) => {
    await shop.apply(job("refused", { serviceAccountName: "absent", containers: [work] }));
    await until(
      "an Event",
      async () => (await shop.get("events", "--field-selector=reason=FailedCreate")).items.length,
    );
    expect((await why(shop, "job/refused")).causes).toMatchObject([{ id: "pods-refused" }]);
  });

  test("a CronJob behind a hung run, in a namespace with no label, live and saved", async ({ expect }) => {
    await untilPods(lab, 3, "job-name", mainExited);
    const ids = ["runs-held-up", "helper-still-running", "namespace-not-converting"];
    const { causes } = await why(lab, "cronjob/backup");
    expect(causes.map(({ id }) => id)).toEqual(ids);
    expect(causes[0].message).toContain("skips every run");
    expect(causes[2].message).toContain("is not labelled");

    const { stdout: input } = await lab.kubectl(["get", "cronjobs,jobs,pods,namespaces", "-o", "yaml"]);
    const saved = await run(["why", "cronjob/backup", "-f", "-", "--format", "json"], { input });
    expect(JSON.parse(saved.stdout).answers[0].causes.map(({ id }) => id)).toEqual(ids);
  });
});

describe("scan", () => {
  beforeAll(() =>
    Promise.all([untilPods(lab, 3, "job-name", mainExited), untilPods(shop, 1, "job-name=unknown-helper", mainExited)]),
  );

  test("groups what is hung, adds up what it holds, and foretells the modes", async () => {
    const { code, hung, totals, workloads } = await json("scan", "-n", lab.name);
    expect(hung).toMatchObject([
      { kind: "Job", name: "migrate-*", pods: 2, cpuMillicores: 40 },
      { kind: "CronJob", name: "backup", pods: 1, containers: ["helper"] },
    ]);
    expect(totals).toEqual({ jobs: 3, pods: 3, cpuMillicores: 60, memoryBytes: 48 * 1024 ** 2 });
    const modes = {
      convert: { moved: ["helper"], rejected: false },
      enforce: { rejected: true },
      warn: { rejected: false },
    };
    expect(workloads).toMatchObject([{ modes }, { modes }]);
    expect(code).toBe(1);
  });

  test("an unknown container is a likely helper only after --after", async () => {
    const likely = async (...args) => (await json("scan", "-A", ...args)).hung.filter(({ suggestion }) => suggestion);
    expect(await likely()).toEqual([]);
    expect((await likely("--after", "1s")).map(({ suggestion }) => suggestion)).toMatchObject([
      {
        annotation: { "native-sidecars/helpers": "companion" },
        config: { helpers: [{ image: "busybox", name: "companion" }] },
      },
    ]);
  });

  test("missing RBAC is one line, and a forbidden namespace is named while the rest is scanned", async () => {
    const kubeconfig = await kubeconfigWith(
      "reader",
      (await lab.kubectl(["create", "token", "default"])).stdout.trim(),
    );
    const denied = await run(["scan", "-n", lab.name, "--kubeconfig", kubeconfig]);
    expect(denied).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(/^.*is forbidden.*\n$/) });

    const account = `--serviceaccount=${lab.name}:default`;
    await lab.kubectl(["create", "role", "reader", "--verb=list", "--resource=cronjobs,jobs,pods"]);
    await lab.kubectl(["create", "rolebinding", "reader", "--role=reader", account]);
    await cluster.kubectl(["create", "clusterrole", lab.name, "--verb=list", "--resource=namespaces"]);
    await cluster.kubectl(["create", "clusterrolebinding", lab.name, `--clusterrole=${lab.name}`, account]);
    try {
      const { code, totals, stderr } = await json("scan", "-A", "--kubeconfig", kubeconfig);
      expect({ code, jobs: totals.jobs }).toEqual({ code: 2, jobs: 3 });
      expect(stderr).toContain(`namespace "${shop.name}" is forbidden`);
    } finally {
      await cluster.kubectl(["delete", "clusterrole,clusterrolebinding", lab.name]);
    }
  });

  test("a token that is no longer valid is one line", async () => {
    const result = await run(["scan", "--kubeconfig", await kubeconfigWith("expired", "expired")]);
    expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(/^.*log in again\n$/) });
  });

  test("a list of more than one page is read whole", async () => {
    const items = Array.from({ length: 260 }, (_, index) => job(`paged-${index}`, hanging, { suspend: true }));
    const paged = await cluster.namespace();
    try {
      await paged.kubectl(["create", "--validate=false", "-f", "-"], { apiVersion: "v1", kind: "List", items });
      expect((await json("scan", "-n", paged.name)).scanned.jobs).toBe(260);
    } finally {
      await cluster.kubectl(["delete", "--raw", `/apis/batch/v1/namespaces/${paged.name}/jobs`]);
      await paged.remove();
    }
  });
});
