// Inspection of real programs under image names that say nothing. All Pods run side by side, under two watchers.
import { afterAll, beforeAll, describe, inject, test } from "vitest";
import { inspectorFor } from "../../src/inspection/inspector.ts";
import { job, native, pod } from "../support/objects.js";
import { connect, until } from "./support/cluster.js";
import { commandOn } from "./support/command.js";
import { busybox, endOf, IDLE, podOf, stateOf } from "./support/jobs.js";
import { imageOf, inspectionObjects, loadUnknownPrograms } from "./support/unknown.js";
import { eventsOf, POLICY, prepareForWatcher } from "./support/watcher.js";

const cluster = connect(inject("clusterFolder"));
const { run, json } = commandOn(cluster);

const SETTINGS = { image: "busybox", seconds: 30 };
const FLAGS = [`--inspect-image=${SETTINGS.image}`, `--inspect-seconds=${SETTINGS.seconds}`];
const LONG = { seconds: 240, every: 1000 };

const calls = (request, answer, then = "") =>
  busybox("work", `until printf '${request}' | nc 127.0.0.1 7000 | grep ${answer}; do sleep 1; done${then}`);
const GET = busybox("work", "until wget -qO- http://127.0.0.1:7000/; do sleep 1; done");
const NO_CALL = busybox("work", "echo done");

/** With the probe of the other container, this has opened a connection, accepted one and used loopback. */
const REFUSED = busybox("work", "nc 127.0.0.1 4317; nslookup a 127.0.0.1; wget -qO- http://$PEER:7000/");

const variables = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));
const unknown = (program, more) => ({ name: "extra", image: imageOf(program), ...more });
const shell = (TEXT) => unknown("shell", { env: variables({ TEXT }) });
const python = (KIND, LISTENS = "yes", more) => unknown("python", { env: variables({ KIND, LISTENS }), ...more });
const probe = (action) => ({ readinessProbe: { ...action, periodSeconds: 7, timeoutSeconds: 5 } });
const [TCP, HTTP] = [probe({ tcpSocket: { port: 7000 } }), probe({ httpGet: { port: 7000 } })];

const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
const RESTRICTED = {
  securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: "RuntimeDefault" } },
};

/** By the name of the Job: how it ends, its containers, and more of its Pod. */
const SERVERS = {
  "nginx-with-http-probe": ["Complete", [GET, unknown("nginx", HTTP)]],
  "memcached-with-tcp-probe": ["Complete", [calls("version\\r\\nquit\\r\\n", "VERSION"), unknown("memcached", TCP)]],
  "redis-on-loopback-only": ["Complete", [calls("PING\\r\\nQUIT\\r\\n", "PONG"), unknown("redis")]],
  "node-on-ipv6": ["Complete", [GET, unknown("node")]],
  "python-with-a-thread-a-probe": ["Complete", [GET, python("rest", "yes", HTTP)]],
  "httpd-with-shared-processes": ["Complete", [GET, unknown("httpd")], { shareProcessNamespace: true }],
  "httpd-of-failed-work": ["Failed", [calls("GET / HTTP/1.0\\r\\n\\r\\n", "hello", "; exit 3"), unknown("httpd")]],
};

/** By the name of the Job: what its Event says, its containers, and more of its Pod. */
const SPARED = {
  "remote-waiter": ["never called on loopback", [NO_CALL, python("wait")]],
  poller: ["never called on loopback", [NO_CALL, python("poll")]],
  "slow-upload": ["listens on no TCP port", [NO_CALL, python("upload", "no")]],
  "light-computing": ["never called on loopback", [NO_CALL, python("compute")]],
  "sleeps-beside-metrics": ["never called on loopback", [NO_CALL, python("rest", "yes", HTTP)]],
  "refused-on-loopback": ["never called on loopback", [REFUSED, python("rest", "yes", HTTP)]],
  "waits-for-a-peer": ["never called on loopback", [NO_CALL, shell("exec nc -l -p 7000")]],
  "only-sleeps": ["listens on no TCP port", [NO_CALL, shell("sleep 3600")]],
  "called-remote-waiter": ["kept 1 connection open", [GET, python("wait")]],
  "called-ipv6-waiter": ["kept 1 connection open", [GET, python("wait-ipv6")]],
  "called-poller": [/opened \d connection/, [GET, python("poll")]],
  "called-udp-poller": [/\d datagram/, [GET, python("poll-udp")]],
  "called-light-computing": [/used 0\.[3-5]% of a core/, [GET, python("compute")]],
  "computes-in-background": [/used [12]\.\d% of a core/, [GET, python("compute-more")]],
  "starts-processes": [/started \d process/, [GET, python("spawn")]],
  "others-call-it": ["of which its probes explain 5", [GET, python("announce", "yes", TCP)]],
  "behind-a-service": ['behind the Service "api"', [GET, unknown("httpd")], { labels: { app: "api" } }],
  "beside-a-second": ['so does "other"', [GET, unknown("httpd"), { ...shell("sleep 3600"), name: "other" }]],
  "beside-a-sidecar": ['so does "s"', [GET, unknown("httpd")], { initContainers: [native(busybox("s", IDLE))] }],
  "with-exec-probe": ["cannot be told", [GET, unknown("httpd", probe({ exec: { command: ["true"] } }))]],
};

describe.skipIf(!inject("clusterFolder")).concurrent("inspection (needs the local node)", () => {
  let watched, restricted, unwatched, installation, objects, watchers;

  const jobOf = (name, containers, options) =>
    job(containers, { name, terminationGracePeriodSeconds: 1, jobSpec: { backoffLimit: 0 }, ...options });
  const applyAll = (space, items) => space.apply({ apiVersion: "v1", kind: "List", items });
  const inspectorsIn = ({ spec }) => spec.ephemeralContainers ?? [];
  const untilEnded = (space, name) =>
    until(`Job ${name} to end`, async () => (await space.get("job", name)).status.conditions?.length, LONG);
  const eventOf = (space, name, test) =>
    until(`an Event on ${name}`, async () => (await eventsOf(space, name)).find(test), LONG);

  beforeAll(async () => {
    [watched, restricted, unwatched, installation] = await Promise.all([
      cluster.namespace("convert"),
      cluster.namespace("convert-pods", { "pod-security.kubernetes.io/enforce": "restricted" }),
      cluster.namespace(),
      prepareForWatcher(cluster),
      loadUnknownPrograms(cluster),
    ]);
    objects = await inspectionObjects(cluster, installation, SETTINGS);
    await cluster.kubectl(["apply", "-f", POLICY, "-f", "-"], objects);

    await unwatched.apply(pod([python("peer", "yes", TCP)], { name: "peer", restartPolicy: "Always" }));
    const isReady = ({ status }) => status.containerStatuses?.[0].ready && status.podIP;
    const PEER = await until("the peer", async () => isReady(await unwatched.get("pod", "peer")), LONG);
    const withPeer = (one) => ({ ...one, env: [...(one.env ?? []), ...variables({ PEER })] });
    const jobs = Object.entries({ ...SERVERS, ...SPARED }).map(([name, [, containers, options]]) =>
      jobOf(name, containers.map(withPeer), options),
    );
    const spec = { selector: { app: "api" }, ports: [{ port: 7000 }] };
    await applyAll(watched, [
      { apiVersion: "v1", kind: "Service", metadata: { name: "api" }, spec },
      ...jobs,
      jobOf("ends-by-itself", [NO_CALL, shell("until pidof awk; do sleep 1; done")]),
    ]);
    const confined = [GET, unknown("httpd")].map((one) => ({ ...one, securityContext }));
    await restricted.apply(jobOf("confined", confined, RESTRICTED));
    await applyAll(
      unwatched,
      ["by-hand", "no-image", "policy"].map((name) => jobOf(name, [GET, unknown("httpd")])),
    );

    const isHung = (one) => stateOf(one, "work")?.terminated && stateOf(one, "extra")?.running;
    const allHang = async () =>
      (await cluster.get("pods", "-A", "-l", "job-name")).items.filter(
        (one) => [watched, restricted, unwatched].some(({ name }) => name === one.metadata.namespace) && isHung(one),
      ).length ===
      jobs.length + 5;
    await until("every Job to hang", allHang, { ...LONG, every: 3000 });
    watchers = await Promise.all(
      [1, 2].map(() => installation.start("--finish", "--inspect", ...FLAGS, "--after-seconds=5")),
    );
  }, 420_000);

  afterAll(async () => {
    await installation?.remove();
    if (objects) await cluster.kubectl(["delete", "--ignore-not-found", "-f", POLICY, "-f", "-"], objects);
    await Promise.all([watched, restricted, unwatched].map((space) => space?.remove()));
  });

  // These two wait for a window of their own, so they come first.
  test("why --inspect says what it saw, and finish --inspect acts on it", async ({ expect }) => {
    const named = ["job/by-hand", "-n", unwatched.name, "--inspect", ...FLAGS];
    expect((await json("finish", ...named)).pods[0].action).toBe("leave");
    expect(inspectorsIn(await podOf(unwatched, "by-hand"))).toEqual([]);
    const { stdout } = await run(["why", ...named]);
    expect(stdout).toMatch(/"extra" listens on 7000, loopback was used, and it has been idle for 3\ds/);
    expect((await json("finish", "job/by-hand", "-n", unwatched.name, "--write")).pods[0].action).toBe("leave");
    expect((await json("finish", ...named, "--write")).pods[0]).toMatchObject({ result: "finished" });
    expect(await endOf(unwatched, "by-hand")).toBe("Complete");
    expect(inspectorsIn(await podOf(unwatched, "by-hand"))).toHaveLength(1);
  });

  test("an inspector that cannot be pulled is named, and holds up no finish", async ({ expect }) => {
    const named = ["job/no-image", "-n", unwatched.name];
    const { stdout } = await run(["why", ...named, "--inspect", "--inspect-image=localhost/absent:1"]);
    expect(stdout).toContain('cannot start from the image "localhost/absent:1"');
    expect((await json("finish", ...named, "--helpers=extra", "--write")).pods[0].result).toBe("finished");
    expect(await endOf(unwatched, "no-image")).toBe("Complete");
  });

  test("the watcher's account may add its inspector, and nothing else", async ({ expect }) => {
    const { name } = (await podOf(unwatched, "policy")).metadata;
    // kubectl reads the subresource before it patches it, which the watcher does not.
    await unwatched.kubectl(["create", "role", "read", "--verb=get", "--resource=pods/ephemeralcontainers"]);
    await unwatched.kubectl(["create", "rolebinding", "read", "--role=read", `--user=${installation.account}`]);
    const ours = inspectorFor(1, "extra", SETTINGS);
    const add = async (ephemeralContainers, user = [`--as=${installation.account}`]) => {
      const patch = JSON.stringify({ spec: { ephemeralContainers } });
      const flags = ["--subresource=ephemeralcontainers", "--dry-run=server", ...user];
      const { code, stderr } = await unwatched.attempt(["patch", "pod", name, ...flags, "-p", patch]);
      return code === 0 ? "admitted" : stderr;
    };
    const { volumes } = (await unwatched.get("pod", name)).spec;
    const changes = [
      { image: "registry.example.com/other:1" },
      { command: ["sh"] },
      { command: [...ours.command.slice(0, 2), "86400"] },
      { args: ["x"] },
      { env: [{ name: "A", value: "b" }] },
      { volumeMounts: [{ name: volumes[0].name, mountPath: "/secrets" }] },
      { securityContext: { ...ours.securityContext, runAsUser: 1000 } },
      { securityContext: undefined },
      { terminationMessagePath: "/etc/passwd" },
      { stdin: true },
      { name: "native-sidecars-inspect-6" },
    ];
    const two = [ours, inspectorFor(2, "extra", SETTINGS)];
    for (const containers of [...changes.map((change) => [{ ...ours, ...change }]), two])
      expect(await add(containers)).toContain("Policy 'native-sidecars-inspect-only'");
    expect(await add([ours])).toBe("admitted");
    expect(await add([{ name: "debugger", image: "busybox" }], [])).toBe("admitted");
  });

  test.for(Object.entries(SERVERS))("%s is finished", { timeout: 300_000 }, async ([name, [end]], { expect }) => {
    await untilEnded(watched, name);
    expect(await endOf(watched, name)).toBe(end);
    const { message } = await eventOf(watched, name, ({ reason }) => reason === "PodFinishedByInspection");
    expect(message).toMatch(/listens on 7000, loopback was used, and it has been idle for 3\ds.* helpers: \[\{image: /);
  });

  test("so is a server under Pod Security restricted, with one inspector from two watchers", async ({ expect }) => {
    await untilEnded(restricted, "confined");
    expect(await endOf(restricted, "confined")).toBe("Complete");
    expect(inspectorsIn(await podOf(restricted, "confined"))).toHaveLength(1);
    expect(JSON.stringify(watchers.map(({ log }) => log))).not.toContain("cannot be held");
    const series = `finished_by_inspection_total{namespace="${restricted.name}",phase="Succeeded"} 1`;
    await until("the metric", async () =>
      (await Promise.all(watchers.map((one) => one.metrics()))).join().includes(series),
    );
  });

  test("a Job whose last container exits during the window completes", async ({ expect }) => {
    await untilEnded(watched, "ends-by-itself");
    expect(await endOf(watched, "ends-by-itself")).toBe("Complete");
    const ended = await podOf(
      watched,
      "ends-by-itself",
      (one) => one.status.ephemeralContainerStatuses?.[0].state.terminated,
    );
    expect(ended.status.ephemeralContainerStatuses[0].state.terminated.exitCode).not.toBe(0);
    expect(ended.metadata.annotations?.["native-sidecars/finished"]).toBeUndefined();
  });

  test.for(Object.entries(SPARED))("%s is left", async ([name, [words]], { expect }) => {
    const { message } = await eventOf(watched, name, (event) => /Inspection (found|cannot)/.test(event.message));
    expect(message).toMatch(words);
    const left = await podOf(watched, name);
    expect([left.status.phase, Object.keys(stateOf(left, "extra"))]).toEqual(["Running", ["running"]]);
    if (message.includes("cannot tell")) expect(inspectorsIn(left)).toEqual([]);
  });
});
