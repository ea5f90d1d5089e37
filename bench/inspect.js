// Usage: node bench/inspect.js [PODS] [WINDOW_SECONDS]   (after `npm run build` and test/cluster/bin/install-tools, as root)
// First the real inspector's CPU, beside a server of 50 processes. Then the watcher on a real control plane with no
// node, where this program plays the kubelet and reports every Pod as at rest after the window.
// It exits 1 if the inspector takes 1% of a core, if the watcher passes its rate limit or 300 MiB, or if a Pod needs a
// second inspector.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseReadings } from "../dist/inspection/readings.js";
import { SCRIPT } from "../dist/inspection/script.js";
import { callApi } from "../test/cluster/support/api.js";
import { connect, until } from "../test/cluster/support/cluster.js";
import { startCluster } from "../test/cluster/support/local-cluster.js";
import { inspectionObjects } from "../test/cluster/support/unknown.js";
import { POLICY, prepareForWatcher } from "../test/cluster/support/watcher.js";
import { PRIVATE, WORK } from "../test/support/objects.js";
import { machine, memoryOf, scratchFolder } from "./load.js";

const [PODS, SECONDS] = [Number(process.argv[2] ?? 1000), Number(process.argv[3] ?? 300)];
const NAMESPACES = 10;
const LIMIT = { percent: 1, mib: 300, perSecond: 10 };

/** Runs the script in private namespaces, and returns its message. */
function measureInspector() {
  const server = `ip link set lo up; echo hello >index.html; busybox httpd -p 7000; busybox wget -qO- 127.0.0.1:7000 >/dev/null
    for _ in $(seq 49); do sleep infinity & done; sleep 1; TIMEFORMAT='%3U %3S %3R'; time busybox awk "$0" "$1"`;
  const script = SCRIPT.replace("/dev/termination-log", "message");
  const [cwd, namespaces] = [scratchFolder(), ["--pid", "--net", "--fork", "--kill-child", "--mount-proc"]];
  const { stderr } = spawnSync("unshare", [...namespaces, "bash", "-c", server, script, String(SECONDS)], { cwd });
  const message = readFileSync(`${cwd}/message`, "utf8");
  const [user, system, real] = String(stderr).split(" ").map(Number);
  const percent = (100 * (user + system)) / real;
  console.log(`One inspector: ${percent.toFixed(3)}% of a core over ${parseReadings(message).seconds} s`);
  if (!(percent < LIMIT.percent)) process.exitCode = 1;
  return message;
}

console.log(`${machine()}\n`);
const message = measureInspector();
const local = await startCluster({ node: false });
const cluster = connect(local.folder);
const call = (...args) => callApi(local.folder, ...args);

const spec = { restartPolicy: "Never", containers: [WORK, PRIVATE] };

/** A namespace with a Job that the Job controller leaves to us, and so its Pods too. */
async function namespaceWithJob() {
  const { name } = await cluster.namespace("convert");
  const body = { metadata: { name: "task" }, spec: { managedBy: "example.com/benchmark", template: { spec } } };
  const { uid } = (await call("POST", `/apis/batch/v1/namespaces/${name}/jobs`, body)).metadata;
  return { namespace: name, owner: { apiVersion: "batch/v1", kind: "Job", name: "task", uid, controller: true } };
}

async function createHungPod({ namespace, owner }) {
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const { metadata } = await call("POST", pods, {
    metadata: { generateName: "task-", ownerReferences: [owner] },
    spec,
  });
  const startedAt = new Date(Date.now() - 3_600_000).toISOString();
  const containerStatuses = [
    { ...WORK, state: { terminated: { exitCode: 0, finishedAt: startedAt } } },
    { ...PRIVATE, ready: true, state: { running: { startedAt } } },
  ];
  await call("PATCH", `${pods}/${metadata.name}/status`, { status: { phase: "Running", containerStatuses } });
}

/** Takes the watcher's line about an inspector that it has added. */
async function endInspector({ namespace, name, inspector, time }) {
  const [start, end] = [new Date(time), new Date(new Date(time).getTime() + SECONDS * 1000)];
  await sleep(Math.max(0, end - Date.now()));
  const state = { terminated: { exitCode: 0, startedAt: start, finishedAt: end, message } };
  const status = { ephemeralContainerStatuses: [{ name: inspector, image: "busybox", state }] };
  await call("PATCH", `/api/v1/namespaces/${namespace}/pods/${name}/status`, { status });
}

/** The most lines in any ten seconds, per second. */
function peakRate(lines) {
  const times = lines.map(({ time }) => new Date(time).getTime());
  return Math.max(...times.map((from) => times.filter((time) => time >= from && time < from + 10_000).length)) / 10;
}

try {
  const spaces = await Promise.all(Array.from({ length: NAMESPACES }, namespaceWithJob));
  let created = 0;
  async function fill(space) {
    while (created++ < PODS) await createHungPod(space);
  }
  await Promise.all(spaces.map(fill));
  const installation = await prepareForWatcher(cluster);
  const objects = await inspectionObjects(cluster, installation, { image: "busybox", seconds: SECONDS });
  await cluster.kubectl(["apply", "-f", POLICY, "-f", "-"], objects);

  const watcher = await installation.start(
    "--finish",
    "--inspect",
    "--inspect-image=busybox",
    `--inspect-seconds=${SECONDS}`,
  );
  const start = performance.now();
  const lines = (...wanted) => watcher.log.filter(({ msg }) => wanted.includes(msg));
  const ending = [];
  function isDone() {
    ending.push(...lines("inspecting").slice(ending.length).map(endInspector));
    return lines("finished").length === PODS;
  }
  await until("every Pod to be finished", isDone, { seconds: 2 * SECONDS + PODS + 30 }).catch((error) => {
    throw new Error(`${error.message}: ${JSON.stringify(watcher.log.slice(-3))}`);
  });
  await Promise.all(ending);

  // `watcher.pid` is that of nsenter.
  const mib = memoryOf(Number(readFileSync(`/proc/${watcher.pid}/task/${watcher.pid}/children`, "utf8")), "VmHWM");
  const [rate, seconds] = [peakRate(lines("inspecting", "finished")), (performance.now() - start) / 1000];
  console.log(`${PODS} Pods were finished after ${seconds.toFixed(0)} s, with ${ending.length} inspectors`);
  console.log(`The watcher: at most ${rate.toFixed(1)} Pods a second; peak ${mib.toFixed(0)} MiB`);
  // Up to eight visits that began earlier may end within those ten seconds.
  if (mib >= LIMIT.mib || rate > LIMIT.perSecond + 0.8 || ending.length !== PODS) process.exitCode = 1;
} finally {
  await local.stop();
}
