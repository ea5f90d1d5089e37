// What forbids a finish, on a real node: a silent kubelet, a podFailurePolicy, a virtual node and an excluded namespace.
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { job, native, pod } from "../support/objects.js";
import { connect, until } from "./support/cluster.js";
import { commandOn } from "./support/command.js";
import { busybox, endOf, IDLE, podOf, stateOf } from "./support/jobs.js";
import { renewLease, withoutKubelet } from "./support/kubelet.js";
import { eventsOf, POLICY, prepareForWatcher } from "./support/watcher.js";

const cluster = connect(inject("clusterFolder"));
const { run, json } = commandOn(cluster);

const work = busybox("work", "echo done");
const helper = busybox("helper", IDLE);
const quickly = (name, containers, options) => job(containers, { name, terminationGracePeriodSeconds: 2, ...options });

const hungPodOf = (space, name) =>
  podOf(space, name, (one) => stateOf(one, "work")?.terminated && stateOf(one, "helper")?.running);
const eventSaying = (space, name, text) =>
  until(`an Event on ${name} that says ${text}`, async () =>
    (await eventsOf(space, name)).find(({ message }) => message.includes(text)),
  );

describe.skipIf(!inject("clusterFolder"))("what forbids a finish (needs the local node)", () => {
  const spaces = [];
  let installation;
  async function namespace(mode) {
    const made = await cluster.namespace(mode);
    spaces.push(made);
    return made;
  }

  beforeAll(async () => {
    installation = await prepareForWatcher(cluster);
    await cluster.kubectl(["apply", "-f", POLICY]);
    await installation.start("--finish", "--delay-seconds=1", "--after-seconds=4");
  });
  afterAll(async () => {
    await installation?.remove();
    await cluster.kubectl(["delete", "--ignore-not-found", "-f", POLICY]);
    await Promise.all(spaces.map((space) => space.remove()));
  });

  test.concurrent("a podFailurePolicy rule that would match the helper's late 137", async ({ expect }) => {
    const space = await namespace("convert");
    const failing = (name, containerName) => {
      const rules = [{ action: "FailJob", onExitCodes: { containerName, operator: "In", values: [137] } }];
      const containers = [busybox("work", "exit 3"), busybox("helper", "sleep infinity; :")];
      return quickly(name, containers, { jobSpec: { backoffLimit: 1, podFailurePolicy: { rules } } });
    };
    await space.apply({ apiVersion: "v1", kind: "List", items: [failing("any"), failing("named", "work")] });
    const { message } = await eventSaying(space, "any", "podFailurePolicy");
    expect(await endOf(space, "named")).toBe("Failed");
    expect((await space.get("job", "named")).status.failed).toBe(2);
    expect((await json("finish", "job/any", "-n", space.name, "--write")).pods).toMatchObject([{ action: "leave" }]);
    expect((await podOf(space, "any")).status.phase).toBe("Running");

    // The command in the Event acts all the same, and what it warns of comes true.
    const { stdout } = await run(message.split("native-sidecars ").at(-1).split(" "));
    expect(stdout).toMatch(/Warning: .*podFailurePolicy[^]*was finished as Failed/);
    await endOf(space, "any");
    expect((await space.get("job", "any")).status.conditions[0].reason).toBe("PodFailurePolicy");
  });

  test.concurrent("why names the kubelet's refusal of a Pod", async ({ expect }) => {
    const space = await namespace();
    await space.apply(pod([{ ...work, resources: { requests: { cpu: "9999" } } }], { nodeName: "node" }));
    await until("the refusal", async () => (await space.get("pod", "task")).status.phase === "Failed");
    const [{ outcome, causes }] = (await json("why", "pod/task", "-n", space.name)).answers;
    expect([outcome.reason, outcome.exitCode]).toEqual(["OutOfcpu", undefined]);
    expect(causes).toMatchObject([{ id: "refused-by-kubelet" }]);
  });

  test("finish -A leaves out a namespace that is off, and finish leaves a Pod on a virtual node", async () => {
    const space = await namespace("off");
    await space.apply(quickly("task", [work, helper]));
    await hungPodOf(space, "task");
    const { excluded } = await json("finish", "-A", "--delay=0");
    expect(excluded).toContainEqual(expect.objectContaining({ namespace: space.name, pods: 1 }));

    const finish = async () => (await json("finish", "-n", space.name, "--delay=0", "--write")).pods;
    await cluster.kubectl(["label", "node/node", "type=virtual-kubelet"]);
    const left = await finish().finally(() => cluster.kubectl(["label", "node/node", "type-"]));
    expect(left).toMatchObject([{ action: "leave", reason: expect.stringContaining("virtual-kubelet") }]);
    expect(await finish()).toMatchObject([{ result: "finished" }]);
  });

  test("nothing is finished while the kubelet is silent, and a helper that missed its finish is reported", async () => {
    const space = await namespace("off");
    const startupProbe = { tcpSocket: { port: 1 }, periodSeconds: 1, failureThreshold: 600 };
    const crashing = quickly("crashing", [work], {
      initContainers: [native(busybox("proxy", "exit 1", { startupProbe }))],
      annotations: { "native-sidecars/converted": "proxy" },
      jobSpec: { backoffLimit: 0 },
    });
    const items = [crashing, quickly("hung", [work, helper]), quickly("missed", [work, helper])];
    await space.apply({ apiVersion: "v1", kind: "List", items });
    const [missed] = await Promise.all([hungPodOf(space, "missed"), hungPodOf(space, "hung")]);
    const isBackingOff = ({ status }) => status.initContainerStatuses?.[0].restartCount >= 2;
    await podOf(space, "crashing", (one) => isBackingOff(one) && !stateOf(one, "proxy").running);

    await withoutKubelet(cluster, async () => {
      await renewLease(cluster, 300);
      await json("finish", "job/missed", "-n", space.name, "--write");
      const longAgo = "native-sidecars/finished-at=2020-01-01T00:00:00Z";
      await space.kubectl(["annotate", "--overwrite", "pod", missed.metadata.name, longAgo]);
      expect((await json("scan", "-n", space.name)).unstopped).toMatchObject([{ containers: ["helper"] }]);

      // The Node is still Ready, as it is for 40 s or more.
      await renewLease(cluster, -35);
      await cluster.kubectl(["label", "--overwrite", `namespace/${space.name}`, "native-sidecars/mode=convert"]);
      for (const name of ["crashing", "hung"]) {
        await eventSaying(space, name, "has not renewed its Lease");
        expect((await podOf(space, name)).metadata.labels).not.toHaveProperty(["native-sidecars/finished"]);
      }
    });
    expect(await endOf(space, "hung")).toBe("Complete");
  });
});
