import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { withEntries } from "../../src/commands/finish/remember.ts";
import { analyze } from "../../src/index.ts";
import { job, PRIVATE, WORK } from "../support/objects.js";
import { command, fileWith, refusal } from "../support/mock-api.js";
import { clusterWith, hung } from "./finish-support.js";
import { configMap, installation, run } from "./objects.js";

const byName = (pods) => Object.fromEntries(pods.map((pod) => [pod.name.replace("-x7k2p", ""), pod]));
const mixed = () => [
  ...hung("blocking-helper", "one"),
  ...hung("blocking-helper", "many", { completions: 3 }),
  ...hung("failed-beside-helper", "failed"),
  ...hung("unknown-helper", "unknown"),
];

describe("finish", () => {
  test("previews, and says what to install for the Pods that need the policy", async () => {
    const mock = await clusterWith(mixed());
    const { code, stdout } = await mock.run("finish", "--after", "1m");
    expect(stdout).toContain('Pod shop/one-x7k2p would be finished as Succeeded, stopping "helper"');
    expect(stdout).toMatch(/many-x7k2p is left.*without the policy[^]*failed-x7k2p is left.*without the policy/);
    expect(stdout).toContain("finish job/unknown -n shop --helpers companion --remember --kubeconfig");
    expect(stdout).toMatch(
      /apply -f \S+hold-phase.yaml\n\nNothing was changed. Add --write to finish 1 Pod and leave 3/,
    );
    expect({ code, writes: mock.writes() }).toEqual({ code: 1, writes: [] });
  });

  test("acts only on a person's word where it may not read the namespace's config", async () => {
    const mock = await clusterWith(mixed(), { policy: true, hidden: "/configmaps" });
    expect((await mock.run("finish", "job/one", "--write")).stdout).toContain("may not be read");
    expect(mock.writes()).toEqual([]);
    await mock.run("finish", "job/one", "--helpers", "helper", "--write");
    expect(mock.writes("/status")).toHaveLength(1);
  });

  test("with the policy, writes each phase on the version that it judged, and records an Event", async () => {
    const mock = await clusterWith(mixed(), { policy: true });
    const { code, pods } = await mock.json("finish", "--write");
    expect(byName(pods)).toMatchObject({
      many: { result: "finished", phase: "Succeeded" },
      failed: { result: "finished", phase: "Failed" },
      unknown: { action: "leave" },
    });
    expect(mock.writes("/status")[0].body.metadata).toMatchObject({ uid: "uid-one", resourceVersion: "1" });
    expect([code, mock.writes("/status").length, mock.writes("/events").length]).toEqual([0, 3, 3]);
  });

  test("judges a Pod again after a conflict, and goes on past one that is refused", async () => {
    function onPatch({ metadata }) {
      if (metadata.uid === "uid-many") return refusal(403, "no right");
      if (metadata.uid !== "uid-one") return undefined;
      metadata.deletionTimestamp = new Date();
      return refusal(409, "conflict");
    }
    const { code, pods } = await (await clusterWith(mixed(), { policy: true, onPatch })).json("finish", "--write");
    expect(byName(pods)).toMatchObject({
      one: { action: "leave", reason: "it is being deleted or evicted" },
      many: { result: "refused", reason: expect.stringContaining("no right") },
      failed: { result: "finished" },
    });
    expect(code).toBe(2);
  });

  test("patches again when the kubelet undoes the phase, and says so when it never holds", async () => {
    const undoing = (times) =>
      clusterWith(hung("blocking-helper", "one"), { onPatch: () => times-- > 0 && { body: {} } });
    const results = await Promise.all(
      [1, 9].map(async (times) => (await undoing(times)).json("finish", "one", "--write")),
    );
    expect(results).toMatchObject([
      { code: 0, pods: [{ result: "finished" }] },
      { code: 1, pods: [{ result: "undone", reason: "the kubelet set its phase to Running" }] },
    ]);
  });

  test("is refused below Kubernetes 1.30", async () => {
    const mock = await clusterWith(hung("blocking-helper", "one"), { version: "v1.29.9" });
    expect(await mock.json("finish", "--write")).toMatchObject({ code: 1, pods: [{ needs: "newer-kubernetes" }] });
    expect(mock.writes()).toEqual([]);
  });

  test("obeys the installed config and each namespace's, and only annotations where that is broken", async () => {
    const inNamespace = (situation, namespace) => run(situation, { name: namespace, namespace, minutes: 5 });
    const mock = await clusterWith(
      [
        ...installation("helpers: [{name: companion}]"),
        ...inNamespace("unknown-helper", "plain"),
        ...inNamespace("unknown-helper", "own"),
        configMap("own", "work: [{name: companion}]"),
        ...inNamespace("blocking-helper", "broken"),
        configMap("broken", "\nwrok: []"),
      ],
      { policy: true },
    );
    const { pods, warnings } = await mock.json("finish", "-A");
    expect(byName(pods)).toMatchObject({
      plain: { action: "finish" },
      own: { action: "leave" },
      broken: { action: "leave" },
    });
    expect(warnings).toEqual([expect.stringMatching(/^Namespace "broken".*line 2/)]);
  });
});

describe("--helpers", () => {
  const remember = ["finish", "job/x", "--helpers", "companion", "--remember", "--write"];

  test("--remember stores an entry first, which matches under another name or tag but not another command", async () => {
    const objects = hung("unknown-helper", "x");
    objects[1].spec.containers[1] = { ...PRIVATE, name: "companion", args: ["serve", "--password=hunter2"] };
    const mock = await clusterWith([...objects, configMap("shop", "# ours\nwork:\n- image: a\n")]);
    const { code, stdout } = await mock.run(...remember);
    const [stored, finished] = mock.writes();
    expect([code, finished.body.status.phase]).toEqual([0, "Succeeded"]);
    const text = stored.body.data["config.yaml"];
    expect(text).toMatch(/^# ours\nwork:/);
    expect(text + stdout).not.toContain("hunter2");
    const other = { name: "other", image: PRIVATE.image.replace(":1", ":2") };
    const verdictOn = (args) => analyze(job([WORK, { ...other, args }]), { config: parse(text) })[1].verdict;
    expect(
      [
        ["serve", "--password=x"],
        ["rotate-keys", "--once"],
      ].map(verdictOn),
    ).toEqual(["helper", "work"]);
  });

  test("a preview warns of a named container that shows work of its own", async () => {
    const objects = hung("unknown-helper", "x");
    objects[1].spec.containers[1].command = ["sh", "-c", "./upload; sleep infinity"];
    const mock = await clusterWith(objects);
    const { stdout } = await mock.run(...remember.slice(0, -1));
    expect(stdout).toMatch(/^Warning: "companion" is taken for a helper on your word alone.*real work[^]*would get/);
    expect(mock.writes()).toEqual([]);
  });

  test.for([
    [["finish", "--helpers", "companion"], "name it"],
    [["finish", "job/x", "--remember"], "needs --helpers"],
    [["finish", "job/x", "--helpers", "typo"], 'the regular containers are "work", "companion"'],
    [["finish", "job/x", "--helpers", "work,companion"], "leaves no work"],
    [remember, "cannot be added to"],
  ])("%j writes nothing", async ([args, message]) => {
    const mock = await clusterWith([...hung("unknown-helper", "x"), configMap("shop", "helpers: [")]);
    expect(await mock.run(...args, "--write")).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(mock.writes()).toEqual([]);
  });
});

test.each([
  "",
  "# nothing yet\n",
  "helpers:\n# - name: a\n",
  "helpers: []",
  '{"helpers": [{"name": "a"}]}',
  "---\nhelpers:\n  - name: a # why\n",
])("an entry is added to %j, and comments stay", (text) => {
  const entry = { image: "a/b", args: ["on", "8080", 'x: "y" #\n\u2028'] };
  const edited = withEntries(text, [entry]);
  expect(parse(edited, { version: "1.1" }).helpers).toEqual([...(parse(text)?.helpers ?? []), entry]);
  for (const comment of text.match(/#.*/g) ?? []) expect(edited).toContain(comment);
});

test("-f judges as the watcher would, lists every Pod, names one that is too large, and never writes", async () => {
  const [, large] = run("blocking-helper", { name: "large" });
  large.spec.containers.push(...Array.from({ length: 1001 }, (_, index) => ({ name: `c${index}` })));
  const items = [...hung("blocking-helper", "old"), ...run("blocking-helper", { name: "new" }), large];
  const file = fileWith({ kind: "List", items });
  const [judged, written] = await Promise.all([
    command(["finish", "-f", file, "--format", "json"]),
    command(["finish", "-f", file, "--write"]),
  ]);
  expect(JSON.parse(judged.stdout).pods).toMatchObject([
    { namespace: "shop", name: "old-x7k2p", action: "finish", phase: "Succeeded", stops: ["helper"] },
    { name: "new-x7k2p", action: "leave" },
  ]);
  expect(judged.stderr).toMatch(/Pod shop\/large-x7k2p was left out: spec.containers must be a list of at most/);
  expect(written).toMatchObject({ code: 2, stderr: expect.stringContaining("-f only judges") });
});
