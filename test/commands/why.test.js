import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { kubectlFor } from "../../src/outcome/kubectl.ts";
import { idler, SITUATIONS } from "../cluster/support/situations.js";
import { explainJob, summary } from "../outcome/explain.js";
import { last, replay } from "../outcome/replay.js";
import { command, fileWith, mockApi, refusal } from "../support/mock-api.js";
import { configurations, cronJobOf, namespace, run } from "./objects.js";

const causesOf = (...args) => explainJob(...args).causes;

describe("the causes of each recorded situation", () => {
  test.each([
    ["blocking-helper", "helper-still-running", /the work "work" finished, but "helper" still runs.*sleep infinity/],
    ["failed-beside-helper", "helper-still-running work-failed", /failed with exit code 1/],
    ["unknown-helper", "likely-helper", /helper or a slow worker/],
    ["lost-policy", "lost-restart-policy", /Init:0\/1.*will never exit/],
    ["init-waits", "init-container-waiting", /"wait" has run for 29m/],
    ["sidecar-crash-loop", "sidecar-cannot-start", /keeps exiting/],
    ["sidecar-image", "sidecar-cannot-start", /ImagePull/],
    ["sidecar-config", "sidecar-cannot-start", /secret "absent" not found/],
    ["sidecar-probe-fails", "sidecar-cannot-start", /startup probe has not passed/],
    ["kill-switch", "kill-switch-probe", /The work succeeded, and the liveness probe of "web"/],
    ["failure-policy", "pod-failure-policy work-failed", /exit code 137 of sidecar "proxy"/],
    ["sidecar-137", "(harmless-exit-code)", /waited \d+s to kill it \(the grace period is 3s\)/],
    ["sidecar-143", "(harmless-exit-code)", /143 of sidecar "proxy" is harmless/],
    ["work-fails", "work-failed (harmless-exit-code)", /"work" exited with code 1/],
    ["work-crash-loop", "job-failed", /BackoffLimitExceeded/],
    ["deadline", "job-failed", /DeadlineExceeded/],
    ["unschedulable", "not-scheduled", /node affinity/],
    ["suspended", "(suspended)", /suspended/],
  ])("%s", (name, ids, message) => {
    const causes = causesOf(last(name), 30);
    expect(summary(causes)).toBe(ids);
    expect(causes[0].message).toMatch(message);
  });

  test.each(["unknown-helper", "init-waits", "sidecar-probe-fails"])("%s is only a note at first", (name) => {
    expect(causesOf(last(name), 2).map(({ severity }) => severity)).toEqual(["note"]);
  });

  test.each(["sidecar-143", "sidecar-137", "two-workers", "two-completions", "restarted-work"])(
    "no step of %s is a problem",
    (name) => {
      const causes = replay(name).flatMap((step) => causesOf(step, 1));
      expect(causes.filter(({ severity }) => severity === "problem")).toEqual([]);
    },
  );

  test("at every step of every recording, a cause is one line and has a remedy", () => {
    const causes = Object.keys(SITUATIONS).flatMap((name) => replay(name).flatMap((step) => causesOf(step, 30)));
    expect(causes.length).toBeGreaterThan(50);
    for (const { message, remedy } of causes) expect(`${message}|${remedy}`).toMatch(/^(?!.*undefined).{20,}\|.{20,}$/);
  });

  test("no finishing is offered while a kill switch is about to fire, or beside what may be a slow worker", () => {
    const snippets = (step, minutes) => causesOf(step, minutes).flatMap((cause) => cause.snippets ?? []);
    expect(replay("kill-switch").flatMap((step) => snippets(step, 1))).toEqual([]);
    const step = last("unknown-helper");
    const [{ spec, status }] = step.pods;
    spec.containers.push(idler);
    status.containerStatuses.push({ name: idler.name, state: { running: {} } });
    expect(summary(causesOf(step, 30))).toBe("helper-still-running likely-helper");
    expect(snippets(step, 30).join()).not.toContain("--write");
  });

  test("an evicted Pod is not sent to a log, and a gated one is only waiting", () => {
    const step = last("unschedulable");
    const causeWith = (status) => causesOf({ ...step, pods: [{ ...step.pods[0], status }] }, 30)[0];
    expect(causeWith({ phase: "Failed", reason: "Evicted" })).toMatchObject({
      remedy: expect.stringContaining("ran short"),
      snippets: [expect.stringContaining("kubectl describe")],
    });
    const conditions = [{ type: "PodScheduled", status: "False", reason: "SchedulingGated" }];
    expect(causeWith({ conditions })).toMatchObject({ id: "not-scheduled", severity: "note" });
  });

  test("a kill switch is found in the template once the Pods are gone", () => {
    expect(summary(causesOf({ ...last("kill-switch"), pods: [] }, 30))).toBe("kill-switch-probe");
  });

  test.each([
    ["Forbid", "skips every run behind"],
    ["Replace", "when the next run is due"],
    ["Allow", "starts more runs beside"],
  ])("a CronJob with concurrencyPolicy %s", (concurrencyPolicy, effect) => {
    const owner = cronJobOf("blocking-helper", "backup", { concurrencyPolicy });
    const [job, ...pods] = run("blocking-helper", { owner });
    const ask = (active) => causesOf({ job, pods }, 30, { kind: "CronJob", subject: { ...owner, status: { active } } });
    expect(ask([{ uid: job.metadata.uid }])[0]).toMatchObject({
      id: "runs-held-up",
      message: expect.stringContaining(effect),
    });
    expect(summary(ask([]))).toBe("helper-still-running");
  });
});

describe("the namespace", () => {
  const noteOn = async (name, objects, intercept) => {
    const mock = await mockApi([...objects, ...run("blocking-helper", { namespace: name })], { intercept });
    return (await mock.json("why", "job/blocking-helper", "-n", name)).answers[0].causes.at(-1).message;
  };

  test.each([
    ["shop", undefined, undefined, "is not labelled with native-sidecars/mode, and the webhooks are not installed"],
    ["shop", undefined, {}, "is not labelled with native-sidecars/mode, so"],
    ["shop", undefined, { convertsByDefault: true }, "is in mode convert-pods, yet this Pod was not converted"],
    ["shop", "Convert", { convertsByDefault: true }, '"Convert", which is no mode'],
    ["shop", "warn", {}, "is in mode warn"],
    ["kube-system", "convert", {}, "the installation excludes it"],
  ])("%s labelled %s, installed as %j", async (name, label, installed, expected) => {
    expect(await noteOn(name, [namespace(name, label), ...(installed ? configurations(installed) : [])])).toContain(
      expected,
    );
  });

  test("a default that cannot be read is not denied", async () => {
    const intercept = ({ resource }) => (resource?.includes("webhook") ? refusal(403, "no") : undefined);
    expect(await noteOn("shop", [namespace("shop")], intercept)).toContain("unless the cluster has a default mode");
  });
});

describe("the command", () => {
  test("prints the cause, the remedy, and a command for the same cluster", async () => {
    const mock = await mockApi(run("blocking-helper", { name: "migrate" }));
    const { code, stdout } = await mock.run("why", "job", "migrate");
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /^Job shop\/migrate: stuck .*\n\n {2}Cause: .*\n {2}Pod: +migrate-x7k2p\n {2}Remedy: For later runs.*Move "helper"/,
    );
    expect(stdout).toContain(`native-sidecars finish job/migrate -n shop --write --kubeconfig=${mock.kubeconfig}\n`);
  });

  test("-A finds the name in each namespace, and a missing name is one line", async () => {
    const mock = await mockApi(["a", "b"].flatMap((name) => run("sidecar-143", { name: "x", namespace: name })));
    expect(await mock.json("why", "job.batch/x", "-A")).toMatchObject({
      code: 0,
      answers: [{ namespace: "a" }, { namespace: "b" }],
    });
    expect(await mock.run("why", "x")).toMatchObject({
      code: 2,
      stderr: 'native-sidecars: there is no Job "x" in namespace "shop"\n',
    });
    expect((await mock.run("why", "job/..")).stderr).toContain("not a valid name");
    expect((await mock.run("why", "deployment/x")).stderr).toContain("is none of job/NAME");
  });

  test("-f reads a saved list with no cluster, and answers once for each owner", async () => {
    const owner = cronJobOf("blocking-helper", "backup");
    const items = [namespace("shop"), owner, ...run("blocking-helper", { owner }), ...run("kill-switch")];
    const input = stringify({ apiVersion: "v1", kind: "List", items }, { aliasDuplicateObjects: false });
    const { code, stdout } = await command(["why", "-f", "-", "--format", "json"], { input });
    expect(code).toBe(1);
    expect(JSON.parse(stdout).answers.map(({ name, causes }) => `${name}: ${summary(causes)}`)).toEqual([
      "backup: helper-still-running (namespace-not-converting)",
      "kill-switch: kill-switch-probe (namespace-not-converting)",
    ]);
    const one = await command(["why", "-f", fileWith(input), "pod/kill-switch-x7k2p"]);
    expect(one.stdout).toMatch(/^Pod shop\/kill-switch-x7k2p: failed/);
  });

  test("-f with a Job alone asks for its Pods", async () => {
    const { stdout } = await command(["why", "-f", fileWith(run("blocking-helper")[0])]);
    expect(stdout).toContain("kubectl get -n shop cronjobs,jobs,pods -o yaml");
  });

  test.each([
    ["a: [", "file:1: "],
    ["kind: ConfigMap", "there is no Job, CronJob or Pod"],
    [SITUATIONS["blocking-helper"], "has no status"],
    [
      { ...run("blocking-helper")[1], status: { containerStatuses: [1] } },
      "status.containerStatuses[0] must be an object",
    ],
  ])("-f refuses bad input %#", async (contents, message) => {
    expect(await command(["why", "-f", fileWith(contents)])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

test("neither why nor scan prints an env value, in either format", async () => {
  const env = [
    { name: "RUN", value: "sleep 3600 # hunter2" },
    { name: "PASSWORD", value: "hunter2" },
  ];
  const objects = Object.keys(SITUATIONS).flatMap((name) => run(name, { minutes: 30 }));
  for (const { spec } of objects) {
    const { containers, initContainers = [] } = spec.template?.spec ?? spec;
    for (const container of [...containers, ...initContainers]) container.env = env;
  }
  const mock = await mockApi(objects);
  for (const args of [["scan"], ["why", "-f", fileWith({ kind: "List", items: objects })]]) {
    for (const format of ["text", "json"]) {
      const { code, stdout, stderr } = await mock.run(...args, "--format", format);
      expect(code).toBe(1);
      expect(stdout + stderr).not.toContain("hunter2");
    }
  }
});

test("a shell reads each word of a printed command as it was given", () => {
  const words = ["job/$(echo run)", "a'b", "a b;c", "`echo run`", "*", "~", "#", "", "a=b", '"\\'];
  const line = kubectlFor({ context: "my $cluster" })(...words, "new\nline");
  const read = execFileSync("sh", ["-c", `kubectl() { printf '%s\\n' "$@"; }; ${line}`], { encoding: "utf8" });
  expect(read.split("\n")).toEqual(["--context=my $cluster", ...words, "new\\u000aline", ""]);
});
