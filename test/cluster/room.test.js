// A finish on a full node, with real containers. Each test fills the node with a resource of its own, so they share the time.
import { once } from "node:events";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { placeholderFor } from "../../src/kube/room/placeholder.ts";
import { native, pod } from "../support/objects.js";
import { connect, until } from "./support/cluster.js";
import { commandOn } from "./support/command.js";
import {
  loadSlowHelper,
  placeholdersOf,
  roomFor,
  startCompeting,
  startHung,
  unharmed,
  untilReleased,
} from "./support/full-node.js";
import { busybox, endOf, IDLE, stateOf } from "./support/jobs.js";
import { eventsOf, PLACEHOLDERS, POLICY, prepareForWatcher } from "./support/watcher.js";
import { ROOT } from "./support/webhook.js";

const FLAGS = ["--finish", "--delay-seconds=1"];
const LONG = { timeout: 480_000 };
const URGENT = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "urgent" }, value: 1000 };

const cluster = connect(inject("clusterFolder"));
const command = commandOn(cluster);
const namespaces = [];
let installation;
let watcher;

async function namespace(mode = "convert") {
  const made = await cluster.namespace(mode);
  namespaces.push(made);
  return made;
}

const switchOn = ({ name }) =>
  cluster.kubectl(["label", "--overwrite", "namespace", name, "native-sidecars/mode=convert"]);
const placeholderOf = (space) => until("a placeholder", async () => (await placeholdersOf(cluster, space))[0]);
const untilFinished = (hung) => until("the finish", async () => (await hung.read()).status.phase === "Succeeded");

/** A service's Pod, in a namespace of its own, that the scheduler has found no room for. */
async function startWaiting(fields, options) {
  const space = await namespace("off");
  const spec = { restartPolicy: "Always", terminationGracePeriodSeconds: 1, ...options };
  await space.apply(pod([busybox("server", IDLE, fields)], spec));
  const status = async () => (await space.get("pod", "task")).status;
  await until("the Pod to wait", async () =>
    (await status()).conditions?.some(({ reason }) => reason === "Unschedulable"),
  );
  const outcome = () =>
    until("the kubelet's answer", async () => {
      const { phase, reason } = await status();
      return phase !== "Pending" && (reason ?? phase);
    });
  return { status, outcome, remove: () => space.kubectl(["delete", "pod/task"]) };
}

describe.skipIf(!cluster.folder)("holding a finished Pod's room (needs the local node)", () => {
  beforeAll(async () => {
    await Promise.all([
      cluster.kubectl(["apply", "-f", POLICY]),
      cluster.kubectl(["apply", "-f", "-"], URGENT),
      loadSlowHelper(cluster),
    ]);
    installation = await prepareForWatcher(cluster);
    watcher = await installation.start(...FLAGS);
  });

  afterAll(async () => {
    await Promise.all(namespaces.map((one) => one.remove()));
    await installation?.remove();
    await cluster.kubectl(["delete", "--ignore-not-found", "-f", POLICY, "-f", "-"], URGENT);
  });

  describe.concurrent("on a node with room for four, no Pod is refused and every index runs once", () => {
    test.for([
      ["CPU", "cpu", 24],
      ["memory", "memory", 6],
      ["an extended resource", "example.com/gpu", 6],
      ["a PriorityClass", "example.com/ranked", 6, "urgent"],
    ])("with %s", LONG, async ([, resource, completions, priorityClassName], { expect }) => {
      const resources = await roomFor(cluster, 4, resource);
      const result = await startCompeting(cluster, await namespace(), { completions, resources, priorityClassName });
      expect(await result()).toEqual(unharmed(completions));
    });
  });

  describe.concurrent("one Pod", LONG, () => {
    test("its placeholder has what the scheduler counted, and is in no report of ours", async ({ expect }) => {
      const space = await namespace();
      const metadata = { name: space.name };
      const runtime = { apiVersion: "node.k8s.io/v1", kind: "RuntimeClass", metadata, handler: "runc" };
      await space.apply({ ...runtime, overhead: { podFixed: { cpu: "7m", memory: "1Mi" } } });
      const needing = (cpu, memory) => ({ resources: { requests: { cpu, memory } } });
      const hung = await startHung(cluster, space, {
        resources: { requests: { cpu: "20m", memory: "8Mi", "ephemeral-storage": "1Ki" } },
        initContainers: [
          native(busybox("first", IDLE, needing("3m", "16Mi"))),
          busybox("setup", "true", needing("50m", "6Mi")),
        ],
        runtimeClassName: space.name,
        priorityClassName: "urgent",
      });
      await untilFinished(hung);
      const { metadata: own, spec } = await placeholderOf(space);
      expect([spec.priority, spec.containers[0].resources]).toEqual([
        1000,
        { requests: { cpu: "60m", memory: String(25 * 2 ** 20), "ephemeral-storage": "1024" } },
      ]);
      const refusals = async () =>
        (await cluster.get("-n", PLACEHOLDERS, "events", `--field-selector=involvedObject.name=${own.name}`)).items;
      await until("the kubelet to refuse it", async () => (await refusals()).length > 0);
      const { stdout } = await command.run(["scan", "-n", PLACEHOLDERS, "--format=json"]);
      expect(stdout + (await watcher.metrics())).not.toContain(own.name);
      expect((await placeholderOf(space)).status.phase).toBe("Pending");

      // As ttlSecondsAfterFinished does. The kubelet no longer counts a Pod that is gone.
      await space.kubectl(["delete", "job/hung", `runtimeclass/${space.name}`]);
      await untilReleased(cluster, space);
      hung.letStop();
    });

    test("a Pod of higher priority that preempts the placeholder waits for the room", async ({ expect }) => {
      const [space, resources] = await Promise.all([namespace(), roomFor(cluster, 1, "example.com/preempted")]);
      const hung = await startHung(cluster, space, { resources });
      await untilFinished(hung);
      const waiting = await startWaiting({ resources }, { priorityClassName: "urgent" });
      const preempted = await until(
        "the preemption",
        async () => (await placeholderOf(space)).metadata.deletionTimestamp,
      );
      // The kubelet tries to fail it again every 10 s.
      await until("the kubelet to have tried", () => Date.now() > Date.parse(preempted) + 12_000);
      expect(await waiting.status()).toMatchObject({ phase: "Pending", nominatedNodeName: "node" });
      hung.letStop();
      expect(await waiting.outcome()).toBe("Running");
      await untilReleased(cluster, space);
    });

    test("it is left while a Pod waits for its host port, and finished once none does", async ({ expect }) => {
      const [space, ports] = [await namespace("off"), [{ containerPort: 5432, hostPort: 15432 }]];
      const hung = await startHung(cluster, space, { ports });
      const waiting = await startWaiting({ ports });
      await switchOn(space);
      const { message } = await until("an Event", async () => (await eventsOf(space, "hung"))[0]);
      expect(message).toMatch(/host port 15432.*native-sidecars finish (job|pod)\/hung/);
      const sweep = await command.json("finish", "-n", space.name, "--delay=0", "--write");
      expect(sweep.pods).toMatchObject([{ action: "leave", reason: expect.stringContaining("host port 15432") }]);
      expect([(await hung.read()).status.phase, (await waiting.status()).phase]).toEqual(["Running", "Pending"]);

      await waiting.remove();
      hung.letStop();
      expect(await endOf(space, "hung")).toBe("Complete");
    });

    test("a named finish acts all the same, and warns of the risk and its cure", async ({ expect }) => {
      const [space, ports] = [await namespace("off"), [{ containerPort: 5432, hostPort: 15433 }]];
      const hung = await startHung(cluster, space, { ports });
      await startWaiting({ ports });
      hung.letStop();
      const { pods, warnings } = await command.json("finish", "job/hung", "-n", space.name, "--write");
      expect(pods).toMatchObject([{ result: "finished" }]);
      expect(warnings.join()).toMatch(/host port 15433.*Cordon the node/);
      await untilReleased(cluster, space);
    });

    test("the watcher deletes the placeholder of a finish that was killed", async ({ expect }) => {
      const [space, resources] = await Promise.all([namespace("off"), roomFor(cluster, 1, "example.com/interrupted")]);
      const hung = await startHung(cluster, space, { resources });
      const waiting = await startWaiting({ resources });
      const preview = await command.json("finish", "job/hung", "-n", space.name);
      expect(preview).toMatchObject({ pods: [{ action: "finish" }], warnings: [] });
      expect(await placeholdersOf(cluster, space)).toEqual([]);
      const args = [join(ROOT, "dist/cli/main.js"), "finish", "job/hung", "-n", space.name, "--write"];
      const child = cluster.start(process.execPath, args, { detached: true, stdio: "ignore" });
      await untilFinished(hung);
      process.kill(-child.pid, "SIGKILL");
      await once(child, "close");
      expect(await placeholdersOf(cluster, space)).toHaveLength(1);
      hung.letStop();
      expect(await waiting.outcome()).toBe("Running");
      await untilReleased(cluster, space);
    });

    test("it deletes one whose patch never came, and leaves the Pod", async ({ expect }) => {
      const space = await namespace("off");
      const hung = await startHung(cluster, space);
      await cluster.kubectl(["create", "-f", "-"], placeholderFor(await hung.read()));
      expect(await placeholdersOf(cluster, space)).toHaveLength(1);
      await untilReleased(cluster, space);
      expect((await hung.read()).status.phase).toBe("Running");
      hung.letStop();
    });

    test("the watcher's account can create a placeholder there, and no other Pod anywhere", async ({ expect }) => {
      const holder = {
        metadata: { namespace: "shop", name: "a", uid: "1" },
        spec: { nodeName: "node", containers: [] },
      };
      async function answerTo(edit) {
        const object = placeholderFor(holder);
        edit(object.spec, object.metadata);
        const args = ["create", `--as=${installation.account}`, "--dry-run=server", "-f", "-"];
        return (await cluster.run("kubectl", args, { input: object })).stderr;
      }
      expect(await answerTo(() => {})).toBe("");
      for (const edit of [
        (spec) => delete spec.nodeSelector,
        (spec) => delete spec.nodeName,
        (spec) => (spec.containers[0].image = "busybox"),
        (spec) => spec.containers.push({ ...spec.containers[0], name: "second" }),
        (spec) => (spec.initContainers = [{ ...spec.containers[0], name: "first" }]),
        (spec) => (spec.automountServiceAccountToken = true),
        (_, metadata) => delete metadata.labels,
      ])
        expect(await answerTo(edit), String(edit)).toContain("only for the placeholders of native-sidecars");
      expect(await answerTo((spec) => (spec.hostPID = true))).toContain("violates PodSecurity");
      expect(await answerTo((_, metadata) => (metadata.namespace = "default"))).toContain("cannot create resource");
    });

    test("a copy of a finished Pod that ends in the other phase takes later status writes", async ({ expect }) => {
      const space = await namespace("off");
      const mark = { "native-sidecars/finished": "Succeeded" };
      await space.apply(pod([busybox("work", "exit 3")], { labels: mark, annotations: mark }));
      await until("it to fail", async () => (await space.get("pod", "task")).status.phase === "Failed");
      const patch = (body, ...flags) =>
        space.attempt([
          "patch",
          "pod/task",
          "--subresource=status",
          "--type=merge",
          "-p",
          JSON.stringify(body),
          ...flags,
        ]);
      expect(await patch({ status: { message: "later" } })).toMatchObject({ code: 0 });
      expect(stateOf(await space.get("pod", "task"), "work").terminated.exitCode).toBe(3);
      // Every release tells by this dry run that the policy is in force.
      const probe = await patch(
        { metadata: { labels: { "native-sidecars/finished": "dry-run" } } },
        "--dry-run=server",
      );
      expect(probe.stderr).toContain("Policy 'native-sidecars-hold-phase'");
    });
  });

  test(
    "with two replicas and a sweep at once, and all killed in mid-finish, none is refused or left",
    LONG,
    async () => {
      const [space, resources, second] = await Promise.all([
        namespace(),
        roomFor(cluster, 4, "cpu"),
        installation.start(...FLAGS),
      ]);
      const result = await startCompeting(cluster, space, { completions: 12, resources });
      await placeholderOf(space);
      const sweep = await command.json("finish", "-n", space.name, "--delay=0", "--write");
      await placeholderOf(space);
      await Promise.all([watcher.stop("SIGKILL"), second.stop("SIGKILL")]);
      expect(await placeholdersOf(cluster, space)).not.toEqual([]);
      const logs = [...watcher.log, ...second.log];
      watcher = await installation.start(...FLAGS);
      expect(await result()).toEqual(unharmed(12));
      expect([sweep.code, [...logs, ...watcher.log].filter(({ level }) => level === "error")]).toEqual([0, []]);
    },
  );

  test("where a quota refuses the placeholder, it leaves only the Pod whose room is waited for", async () => {
    const quota = (...args) => cluster.kubectl(["-n", PLACEHOLDERS, ...args]);
    await quota("create", "quota", "none", "--hard=pods=0");
    await until("the quota", async () => (await cluster.get("-n", PLACEHOLDERS, "quota/none")).status?.hard);
    const [wanted, unwanted, resources] = await Promise.all([
      namespace("off"),
      namespace(),
      roomFor(cluster, 1, "example.com/quota"),
    ]);
    const [hung, other] = await Promise.all([startHung(cluster, wanted, { resources }), startHung(cluster, unwanted)]);
    const waiting = await startWaiting({ resources });
    await switchOn(wanted);
    const { message } = await until("an Event", async () => (await eventsOf(wanted, "hung"))[0]);
    expect(message).toMatch(/exceeded quota.*native-sidecars finish (job|pod)\/hung/);
    await untilFinished(other);
    expect((await hung.read()).status.phase).toBe("Running");

    await quota("delete", "quota", "none");
    for (const one of [hung, other]) one.letStop();
    expect(await waiting.outcome()).toBe("Running");
  });
});
