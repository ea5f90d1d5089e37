// Statuses from public reports, whose first line has the right answer. Each stands beside others of its kind, and beside
// near misses that must not get its cause.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { decideFinish, podOutcome } from "../../src/index.ts";
import { hangNotice } from "../../src/kube/pod-notices.ts";
import { diagnose } from "../../src/outcome/diagnosis.ts";
import { cliFor, kubectlFor } from "../../src/outcome/kubectl.ts";
import { explain } from "../../src/outcome/why/explain.ts";
import { CONVERTED } from "../../src/workload/annotations.ts";
import { job, native, owner, PRIVATE, PROXY, script, WORK } from "../support/objects.js";
import { summary } from "./explain.js";
import { at, backingOff, exited, podWith, running, waiting } from "./pods.js";

const now = at(3600);
const read = (name) => parse(readFileSync(join(import.meta.dirname, "statuses", `${name}.yaml`), "utf8")).items.at(-1);

function why(pod, { jobs = [], ...options } = {}) {
  const context = { afterSeconds: 600, now, kubectl: kubectlFor(), cli: cliFor(), namespace: "d", ...options };
  const { causes } = explain({ kind: "Pod", subject: pod, cronJobs: [], jobs, pods: [] }, context);
  return { ...causes[0], ids: summary(causes), text: JSON.stringify(causes) };
}

const eventOf = (pod) => hangNotice(pod, diagnose(pod, { now }), cliFor());
const inInit = (init, mains = [WORK], options) =>
  podWith(
    mains.map((one) => [one, waiting()]),
    { init, status: { phase: "Pending" }, ...options },
  );

describe("a lost restart policy", () => {
  const lost = (options) => inInit([[PROXY, running]], [WORK], options);

  test("may have been dropped by a CRD or an operator, where fix is of no use", () => {
    const pod = read("crd-pruned-policy");
    expect(podOutcome(pod)).toMatchObject({ state: "stuck", reason: "LostRestartPolicy" });
    expect(why(pod).remedy).toMatch(/SparkApplication.*If the source has it, a CRD or an operator.*dropped/);
    expect(why(pod).text).not.toMatch(/native-sidecars fix|Job/);
    expect(eventOf(pod).message).toMatch(/a CRD, an operator or a webhook may have dropped/);
  });

  test("the operator may own the Pod's Job", () => {
    const jobs = [job([WORK], { initContainers: [PROXY], metadata: owner("example.com/v1", "Backup") })];
    expect(why(lost(), { jobs }).remedy).toMatch(/comes from its Backup/);
  });

  test("is added by fix to a plain Job, unless its template has it", () => {
    expect(why(lost()).remedy).toMatch(/^Add restartPolicy: Always.*native-sidecars fix/);
    const jobs = [job([WORK], { initContainers: [native(PROXY)] })];
    expect(why(lost(), { jobs }).remedy).toMatch(
      /^Its Job's template has restartPolicy: Always, so a mutating webhook/,
    );
  });
});

describe("an init container that dials a later container", () => {
  const step = script("step", "until nc -z localhost 5432; do sleep 1; done");
  const db = { ...PROXY, args: ["--port=5432", "a:b:c"] };
  const failing = backingOff(5, 100);
  const later = [native(db), waiting()];

  test("is told to put the sidecar first, and not to use a Job", () => {
    const answer = why(read("init-dials-later-sidecar"));
    expect(answer.ids).toBe("dials-later-container container-cannot-start");
    expect(answer.message).toMatch(/"migrate-database" dials "cloud-sql-proxy".*starts only after/);
    expect(answer.remedy).toMatch(/^Put "cloud-sql-proxy" ahead of "migrate-database".*native-sidecars fix/);
    expect(answer.text).not.toMatch(/Job|postgres:/);
  });

  test.each([
    ["waits", running],
    ["keeps exiting", failing],
    ["has failed the Pod", exited(1)],
  ])("is found when it %s", (_, status) => {
    expect(why(inInit([[step, status], later])).id).toBe("dials-later-container");
    expect(why(inInit([[step, status]], [WORK, db])).remedy).toMatch(/^Move "db".*ahead of "step", as .* fix/);
  });

  test("is named in the Event, and never finished", () => {
    const pod = inInit([[step, running], later]);
    expect(eventOf(pod).message).toMatch(/"step" dials "db" on localhost:5432/);
    expect(decideFinish(pod, { now }).action).toBe("leave");
    expect(why(pod, { now: at(30) }).severity).toBe("note");
  });

  test("names no fix for a Deployment's regular container, nor for what may be the work", () => {
    const deployed = inInit([[step, failing]], [WORK, db], { restartPolicy: "Always" });
    const served = inInit([[step, failing]], [{ ...WORK, ports: [{ containerPort: 5432 }] }]);
    for (const pod of [deployed, served]) expect(why(pod).remedy).toMatch(/^If it only serves(?!.*sidecars fix)/);
  });

  test("may be a sidecar that the kubelet waits for", () => {
    const client = native({ ...PRIVATE, args: ["--db=localhost:5432"] });
    const starting = { ...running, started: false };
    const gated = { ...client, startupProbe: { tcpSocket: { port: 80 } } };
    expect(why(inInit([[gated, starting], later])).id).toBe("dials-later-container");
    expect(why(inInit([[client, starting], later])).ids).not.toMatch(/dials/);
  });

  test("may dial it through a mesh, but only once that has taken over the network", () => {
    const pod = read("scuttle-dead-end");
    const { containers, initContainers } = pod.spec;
    const remote = [script("step", "psql -h db.example.com"), failing];
    const redirect = [initContainers[0], exited(0)];
    const options = { metadata: { annotations: pod.metadata.annotations } };
    expect(why(inInit([redirect, remote], containers, options)).text).toMatch(/redirected to.*nativeSidecar/);
    expect(why(inInit([remote, [redirect[0], waiting()]], containers, options)).ids).toBe("container-cannot-start");
  });

  const oom = { ...failing, lastState: { terminated: { exitCode: 137, reason: "OOMKilled" } } };
  test.each([
    [
      "the sidecar comes first",
      [
        [native(db), running],
        [step, failing],
      ],
    ],
    ["an earlier sidecar has that port too", [[native({ ...db, name: "first" }), running], [step, failing], later]],
    ["it dials another host", [[script("step", "psql -h db.example.com -p 5432"), failing], later]],
    ["it dials another port", [[script("step", "curl localhost:8080"), failing], later]],
    ["it ran out of memory", [[step, oom], later]],
    ["its image is missing", [[step, waiting("ImagePullBackOff")], later]],
    ["an earlier step is what fails", [[PRIVATE, failing], [step, waiting()], later]],
  ])("is not the cause if %s", (_, init) => {
    expect(why(inInit(init)).ids).toBe("container-cannot-start");
  });
});

describe("a program that never ran", () => {
  // As containerd reports it.
  const terminated = {
    startedAt: "1970-01-01T00:00:00Z",
    finishedAt: at(9),
    exitCode: 128,
    reason: "StartError",
    message: 'exec: "prox": executable file not found',
  };

  test("has its error in the Events, if not in the status", () => {
    expect(why(read("run-error-sidecar"))).toMatchObject({
      ids: "sidecar-cannot-start",
      snippets: ["kubectl describe -n d pod/a"],
    });
  });

  test.each([
    ["RunContainerError", inInit([[native(PROXY), { ...waiting("RunContainerError"), lastState: { terminated } }]])],
    ["CrashLoopBackOff", inInit([[native(PROXY), { ...backingOff(4, 9), lastState: { terminated } }]])],
    ["a sidecar's exit", inInit([[native(PROXY), { state: { terminated }, restartCount: 3 }]])],
    ["a failed Pod", podWith([[WORK, { state: { terminated } }]], { status: { phase: "Failed" } })],
  ])("has no log to read, behind %s", (_, pod) => {
    expect(why(pod).message).toMatch(/executable file not found/);
    expect(why(pod).text).not.toMatch(/kubectl logs/);
  });

  test("is no long step, and its crash loop is dated by its restarts", () => {
    const status = { state: { terminated: { ...terminated, finishedAt: at(3590) } }, restartCount: 2 };
    expect(eventOf(inInit([[native(PROXY), status]])).message).toMatch(/It cannot start/);
    const moved = inInit([[native(PROXY), status]], [WORK], { metadata: { annotations: { [CONVERTED]: "db" } } });
    expect(diagnose(moved, { now })).toMatchObject({
      hang: { reason: "SidecarKeepsExiting", since: at(3580) },
      mayFinish: false,
    });
  });

  test("one that did run has, and only a Job is told to set a Job's deadline", () => {
    const crashing = (options) => why(inInit([[native(PROXY), backingOff(4, 9)]], [WORK], options)).text;
    expect(crashing()).toMatch(/Give the Job an activeDeadlineSeconds.*kubectl logs/);
    expect(crashing({ restartPolicy: "Always" })).not.toMatch(/activeDeadlineSeconds/);
  });
});

describe("a workaround that has not stopped its helper", () => {
  test("beside an injected proxy is replaced by the injector's switch", () => {
    const pod = read("scuttle-dead-end");
    expect(decideFinish(pod, { now })).toMatchObject({ action: "finish", phase: "Succeeded" });
    expect(why(pod).remedy).toMatch(/^(?!.*sidecars fix).*by hand.*sidecar.istio.io\/nativeSidecar/);
    pod.spec.containers[0] = script("sync", "./run; curl -X POST localhost:15020/quitquitquit");
    expect(why(pod).remedy).toMatch(/^(?!.*sidecars fix).*by hand.*sidecar.istio.io\/nativeSidecar/);
  });

  test("is left to fix only if fix would take it out of the Job", () => {
    const work = script("work", "./run; curl -X POST localhost:9091/quitquitquit");
    const proxy = { ...PROXY, args: ["--quitquitquit", "a:b:c"] };
    const pod = podWith([
      [work, exited(0)],
      [proxy, running],
    ]);
    const rules = [{ action: "FailJob", onExitCodes: { operator: "In", values: [143] } }];
    expect(why(pod, { jobs: [job([work, proxy])] }).remedy).toMatch(/--remove-workarounds/);
    for (const other of [
      job([work]),
      job([work, proxy], { jobSpec: { podFailurePolicy: { rules } } }),
      job([work, proxy], { metadata: owner("example.com/v1", "Backup") }),
    ])
      expect(why(pod, { jobs: [other] }).remedy).toMatch(/^(?!.*--remove-workarounds).*by hand/);
  });
});

describe("a sidecar that ignored SIGTERM", () => {
  const remedyFor = (sidecar, options) =>
    why(
      podWith([[WORK, exited(0)]], {
        init: [[native(sidecar), exited(137, 130)]],
        status: { phase: "Succeeded" },
        ...options,
      }),
    ).remedy;
  const IDLE = /neither exec nor a trap alone.*trap 'exit 0' TERM; sleep infinity & wait$/;

  test("is told to sleep in the background", () => {
    expect(why(read("sleep-ignores-term")).remedy).toMatch(IDLE);
  });

  test.each([
    ["exec sleep infinity", IDLE],
    ["trap 'exit 0' TERM; sleep infinity", IDLE],
    ["tail -f /dev/null", IDLE],
    ["while true; do sleep 3600; done", IDLE],
    ["tail -F /logs/app.log", /tail -F FILE & wait$/],
    ["echo up; cloud-sql-proxy a:b:c", /start the program with exec/],
    ["./setup && ./agent", /start the program with exec/],
    ["redis-server & while true; do ./sync; sleep 60; done", /pids="\$pids \$!".*trap 'kill \$pids /],
    ["cloud-sql-proxy a:b:c 2>&1 | tee /logs/proxy", /Take the pipe out/],
    ["env | sort > /tmp/env; ./agent", /on: start the program with exec/],
    ["while sleep 60; do ./sync; done", /^(?!.*exec).*COMMAND & wait/],
    ["exec cloud-sql-proxy a:b:c", /^(?!.*start the program with exec)/],
    ["while true; do ./sync --token=hunter2; sleep 60; done", /^(?!.*(exec|hunter2)).*COMMAND & wait \$!$/],
  ])("with the script %s", (text, remedy) => {
    expect(remedyFor(script("side", text))).toMatch(remedy);
  });

  test("with no shell, or not as PID 1", () => {
    const sleeper = { ...PRIVATE, command: ["sleep", "infinity"] };
    expect(remedyFor(sleeper)).toMatch(IDLE);
    expect(remedyFor(PROXY)).not.toMatch(/trap/);
    expect(remedyFor(sleeper, { shareProcessNamespace: true })).not.toMatch(/PID 1/);
  });
});

describe("a container that its controller has to stop", () => {
  function xcom(change = () => {}) {
    const pod = read("xcom-holds-pod");
    change(pod.spec.containers, pod.status.containerStatuses, pod);
    return pod;
  }
  const anHourOn = { now: new Date("2026-12-25T17:22:06Z") };

  test("is named, and left whoever asks", () => {
    const pod = xcom();
    expect(why(pod, anHourOn)).toMatchObject({
      ids: "awaits-controller work-failed",
      container: "airflow-xcom-sidecar",
    });
    expect(why(pod, anHourOn).message).toMatch(/still runs 1h later.*until Airflow stops it/);
    expect(why(pod).text).not.toMatch(/native-sidecars|kubectl delete/);
    expect(eventOf(pod)).toMatchObject({
      reason: "PodMayBeHung",
      message: expect.stringMatching(/for Airflow to stop/),
    });
    for (const helpers of [[], ["airflow-xcom-sidecar"]])
      expect(diagnose(pod, { now, helpers, asker: "names-pod" }).mayFinish).toBe(false);
  });

  test("is given time, and holds up work that succeeded too", () => {
    const pod = xcom((_, [base]) => (base.state.terminated.exitCode = 0));
    expect(why(pod, { now: new Date("2026-12-25T16:22:30Z") }).ids).toBe("(awaits-controller)");
    expect(podOutcome(pod).state).toBe("running");
    expect(podOutcome(pod, { now, afterSeconds: 600 })).toMatchObject({ state: "stuck", reason: "AwaitsController" });
  });

  test("keeps a helper beside it from being finished", () => {
    const pod = xcom((containers, statuses) => (containers.push(PROXY), statuses.push({ name: "db", ...running })));
    expect(why(pod, { now: at(7200) }).ids).toBe("helper-still-running awaits-controller work-failed");
    expect(why(pod).text).not.toMatch(/sidecars finish/);
  });

  test("may be one that the config protects", () => {
    const config = { controllers: [{ name: "Runner", labels: ["runner"], policy: "convert", protect: ["results"] }] };
    const beside = (results) =>
      podWith(
        [
          [WORK, exited(0)],
          [results, running],
        ],
        { metadata: { labels: { runner: "a" } } },
      );
    expect(why(beside(script("results", "sleep infinity")), { config }).ids).toBe("awaits-controller");
    expect(why(beside(script("results", "./upload")), { config }).ids).toBe("");
  });

  test.each([
    ["the work runs", (_, [base]) => (base.state = running.state)],
    [
      "other work runs",
      (containers, statuses) => (containers.push(PRIVATE), statuses.push({ name: "extra", ...running })),
    ],
    [
      "it is the work that runs on",
      ([work], [base, side]) => {
        work.command = ["sleep", "infinity"];
        [base.state, side.state] = [side.state, base.state];
      },
    ],
  ])("is not the cause if %s", (_, change) => {
    expect(why(xcom(change)).ids).not.toMatch(/awaits-controller/);
  });

  test("one that a person keeps gets only a note", () => {
    const metadata = { annotations: { "native-sidecars/keep": "db" } };
    const pod = podWith(
      [
        [WORK, exited(0)],
        [PROXY, running],
      ],
      { metadata },
    );
    expect(why(pod).ids).toBe("(kept-container)");
    expect(diagnose(pod, { now })).toBeUndefined();
  });
});
