// What `why` advises, where wrong advice would do harm.
import { expect, test } from "vitest";
import { podOutcome } from "../../src/index.ts";
import { job, native, PRIVATE, PROXY, script, sharing, WORK } from "../support/objects.js";
import { explainJob, summary } from "./explain.js";
import { at, backingOff, exited, podWith, running, waiting } from "./pods.js";

function why(pod, minutes = 30) {
  const answer = explainJob(
    {
      job: job(pod.spec.containers, {
        initContainers: pod.spec.initContainers,
        metadata: { creationTimestamp: at(0) },
      }),
      pods: [pod],
    },
    minutes,
  );
  return { ...answer, ids: summary(answer.causes), text: JSON.stringify(answer.causes) };
}

test("an uploader that idles at the end is not stuck at once, and nothing ever offers to stop it", () => {
  const upload = sharing(script("up", "until [ -f /shared/done ]; do sleep 1; done; ./upload; sleep infinity"));
  const dump = sharing(script("work", "./dump; touch /shared/done"));
  const pod = podWith(
    [
      [dump, exited(0)],
      [upload, running],
    ],
    { volumes: [{ name: "shared", emptyDir: {} }] },
  );
  expect(podOutcome(pod).state).toBe("running");
  expect(why(pod, 2)).toMatchObject({ outcome: { state: "running" }, ids: "(may-still-work)" });
  expect(why(pod)).toMatchObject({ outcome: { state: "stuck", reason: "MayStillWork" }, ids: "may-still-work" });
  expect(why(pod).text).not.toMatch(/delete|sidecars finish/);
});

test("an unknown container gets a command that only previews, and the annotation only for later runs", () => {
  const [cause] = why(
    podWith([
      [WORK, exited(0)],
      [PRIVATE, running],
    ]),
  ).causes;
  expect(cause.snippets[0]).toBe("native-sidecars finish job/parent -n shop --helpers extra --remember");
  expect(cause.remedy).toMatch(/^Only if you know.*in your manifest.*for later runs/);
});

test("only a workaround that the author wrote is to be replaced", () => {
  const remedyBeside = (work) =>
    why(
      podWith([
        [work, exited(0)],
        [{ ...PROXY, args: ["--quitquitquit", "a:b:c"] }, running],
      ]),
    ).causes[0].remedy;
  expect(remedyBeside(script("work", "./run; curl -X POST localhost:9091/quitquitquit"))).toMatch(
    /Replace the workaround.*fix --remove-workarounds/,
  );
  expect(remedyBeside(script("work", "if ./run; then curl -X POST localhost:9091/quitquitquit; fi"))).toMatch(
    /Replace the workaround.*take it out by hand/,
  );
  expect(remedyBeside(WORK)).toMatch(/^(?!.*workaround).*End this run/);
});

test("a skipped controller's Pod is not called running", () => {
  const pod = podWith(
    [
      [WORK, exited(0)],
      [PROXY, running],
    ],
    { labels: { "tekton.dev/taskRun": "x" } },
  );
  expect(why(pod)).toMatchObject({ outcome: { reason: "Skipped" }, ids: "(skipped)" });
  expect(why(pod).text).toContain("skipped for Tekton");
});

test("a Job that is held in Init is stuck and has not failed", () => {
  const init = [[native(PROXY), backingOff(6, 310)]];
  const written = why(podWith([[WORK, waiting()]], { init }));
  expect(written.outcome).toMatchObject({ state: "stuck", reason: "CrashLoopBackOff" });
  expect(written.text).not.toContain("sidecars finish");
  const moved = why(podWith([[WORK, waiting()]], { init, annotations: { "native-sidecars/converted": "db" } }));
  expect(moved.causes[0].snippets).toContain("native-sidecars finish job/parent -n shop --write");
});

const probed = { ...PROXY, startupProbe: { tcpSocket: { port: 5432 } } };
const beside = (helper, work) => podWith([[WORK, work]], { init: [[native(helper), running]] });

test.each([
  ["a sidecar", beside(PROXY, exited(1, 2))],
  [
    "a regular helper",
    podWith([
      [WORK, exited(1, 2)],
      [probed, running],
    ]),
  ],
  [
    "a sidecar, under OnFailure",
    { ...beside(PROXY, backingOff(1, 3)), spec: { ...beside(PROXY, {}).spec, restartPolicy: "OnFailure" } },
  ],
])("work that fails at once beside %s gets the wait-for annotation", (_, pod) => {
  expect(why(pod).causes.find(({ id }) => id === "started-too-early").snippets).toEqual([
    'native-sidecars/wait-for: "db"',
  ]);
});

test.each([
  ["ran for minutes", beside(PROXY, exited(1, 200))],
  ["started long after the helper", beside(PROXY, exited(1, 302, 300))],
  ["was killed", beside(PROXY, exited(137, 2))],
  ["was held back by a probe", beside(probed, exited(1, 2))],
  ["has only a log shipper", beside({ name: "logs", image: "fluent/fluent-bit:3.2" }, exited(1, 2))],
])("work that %s does not", (_, pod) => expect(why(pod).ids).toBe("work-failed"));
