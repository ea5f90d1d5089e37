// Usage: node bench/watcher.js [PODS]   (after `npm run build` and test/cluster/bin/install-tools, as root)
// The watcher on a real control plane with no kubelet: its peak memory, and how late it acts, before and after the API
// server is killed. Half of the Pods are at work, and in the others an unknown container has outlived the work.
// It exits 1 at 300 MiB or more, if a Pod is finished early or over 2 s late, or if a placeholder is missing or left.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { callApi } from "../test/cluster/support/api.js";
import { connect, until } from "../test/cluster/support/cluster.js";
import { script, startCluster } from "../test/cluster/support/local-cluster.js";
import { PLACEHOLDERS, POLICY, prepareForWatcher } from "../test/cluster/support/watcher.js";
import { machine, median, memoryOf, read } from "./load.js";

const PODS = Number(process.argv[2] ?? 50_000);
const NAMESPACES = 10;
const SAMPLES = 10;
const DELAY_SECONDS = 3;
const LIMIT = { mib: 300, lateSeconds: 2 };

const { template } = JSON.parse(read("review.json")).request.object.spec;
const { serviceAccount, serviceAccountName, ...certain } = template.spec;
const [work, proxy] = certain.containers;
const unknown = { ...certain, containers: [work, { ...proxy, image: "registry.example.com/shop/tunnel:1", args: [] }] };

// The node lifecycle controller would evict the Pods of a node that has no kubelet.
process.env.CONTROLLER_MANAGER_FLAGS = "--controllers=*,-nodelifecycle";
const local = await startCluster({ node: false });
const cluster = connect(local.folder);
const call = (...args) => callApi(local.folder, ...args);

const NODE = "node";
const LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";

/** Its Lease lasts a day, so that nothing need renew it. */
async function createNode() {
  await call("POST", "/api/v1/nodes", { metadata: { name: NODE } });
  const renewTime = new Date().toISOString().replace("Z", "000Z");
  await call("POST", LEASES, { metadata: { name: NODE }, spec: { renewTime, leaseDurationSeconds: 86_400 } });
}

/** Reports a finished Pod's helper as stopped, as the kubelet would, and waits for its placeholder to come and go. */
async function stopHelper(path) {
  const { metadata, status } = await call("GET", path);
  const selector = `labelSelector=native-sidecars/placeholder=${metadata.uid}`;
  const isHeld = async () =>
    (await call("GET", `/api/v1/namespaces/${PLACEHOLDERS}/pods?${selector}`)).items.length > 0;
  if (!(await isHeld())) throw new Error(`${path} was finished with no placeholder`);
  status.containerStatuses[1].state = { terminated: { exitCode: 143 } };
  await call("PATCH", `${path}/status`, { status });
  await until("its placeholder to go", async () => !(await isHeld()));
}

/** A namespace with a Job that the Job controller leaves to us, and so its Pods too. */
async function namespaceWithJob() {
  const { name } = await cluster.namespace("convert");
  const spec = { managedBy: "example.com/benchmark", template: { spec: certain } };
  const job = await call("POST", `/apis/batch/v1/namespaces/${name}/jobs`, { metadata: { name: "migrate" }, spec });
  const owner = { apiVersion: "batch/v1", kind: "Job", name: "migrate", uid: job.metadata.uid, controller: true };
  return { pods: `/api/v1/namespaces/${name}/pods`, owner };
}

/** Creates a running Pod and returns its path. With `finishedAt`, its work exited then. */
async function createPod({ pods, owner }, spec, finishedAt) {
  const metadata = { ...template.metadata, generateName: "migrate-", ownerReferences: [owner] };
  const path = `${pods}/${(await call("POST", pods, { metadata, spec: { ...spec, nodeName: NODE } })).metadata.name}`;
  const startedAt = new Date(0).toISOString();
  const statusOf = ({ name, image }, end) => ({
    name,
    image,
    state: end ? { terminated: { exitCode: 0, reason: "Completed", finishedAt: end } } : { running: { startedAt } },
  });
  const status = {
    phase: "Running",
    initContainerStatuses: spec.initContainers.map((one) => statusOf(one, startedAt)),
    containerStatuses: [statusOf(spec.containers[0], finishedAt?.toISOString()), statusOf(spec.containers[1])],
  };
  await call("PATCH", `${path}/status`, { status });
  return path;
}

/** The seconds from the end of the delay until the API server shows each of a few new hung Pods as finished. */
async function lateness(spaces) {
  const sample = async (index) => {
    await sleep(index * 1000);
    // The API server keeps whole seconds.
    const finishedAt = new Date(Math.floor(Date.now() / 1000) * 1000);
    const path = await createPod(spaces[index % NAMESPACES], certain, finishedAt);
    const isFinished = async () => (await call("GET", path)).status.phase === "Succeeded";
    await until("a Pod to be finished", isFinished, { every: 50, seconds: 300 });
    const late = (Date.now() - finishedAt) / 1000 - DELAY_SECONDS;
    await stopHelper(path);
    return late;
  };
  return Promise.all(Array.from({ length: SAMPLES }, (_, index) => sample(index)));
}

async function restartApiServer() {
  for (const action of ["kill", "start"]) await cluster.must(script("program"), [action, "kube-apiserver"]);
  const isReady = async () => (await cluster.run("kubectl", ["get", "--raw=/readyz"])).code === 0;
  await until("the API server", isReady, { seconds: 300, every: 1000 });
}

try {
  console.log(`${machine()}\n`);
  await createNode();
  const spaces = await Promise.all(Array.from({ length: NAMESPACES }, namespaceWithJob));
  let created = 0;
  async function fill(space) {
    while (created < PODS) await (created++ % 2 ? createPod(space, certain) : createPod(space, unknown, new Date()));
  }
  await Promise.all(spaces.map(fill));
  await cluster.kubectl(["apply", "-f", POLICY]);
  const installation = await prepareForWatcher(cluster);

  const start = performance.now();
  const watcher = await installation.start("--finish", `--delay-seconds=${DELAY_SECONDS}`);
  // `watcher.pid` is that of nsenter.
  const pid = Number(readFileSync(`/proc/${watcher.pid}/task/${watcher.pid}/children`, "utf8"));
  const lists = () => watcher.log.filter(({ msg }) => msg === "listed");
  console.log(`Ready with ${lists()[0].pods} Pods after ${((performance.now() - start) / 1000).toFixed(0)} s`);
  if (lists()[0].pods !== PODS) process.exitCode = 1;

  async function measure(when) {
    const [late, mib] = [await lateness(spaces), memoryOf(pid, "VmHWM")];
    const figures = `${median(late).toFixed(2)} s late at the median, ${Math.max(...late).toFixed(2)} s at most`;
    console.log(`${when}: ${figures}; peak ${mib.toFixed(0)} MiB`);
    if (mib >= LIMIT.mib || late.some((seconds) => seconds < 0 || seconds > LIMIT.lateSeconds)) process.exitCode = 1;
  }

  const overdue = () => createPod(spaces[0], certain, new Date(60_000));

  /** The Pod at this path is overdue, and was made while the watcher had no watch. */
  async function recover(what, path) {
    const since = performance.now();
    const isFinished = async () => (await call("GET", path)).status.phase === "Succeeded";
    await until("the watcher to recover", isFinished, { seconds: 600 });
    // That Pod may have come early in a new list. One that is made after it comes only when the watch is back.
    const first = path;
    path = await overdue();
    await until("the watch to be back", isFinished, { seconds: 600 });
    console.log(`${what}: back at work after ${((performance.now() - since) / 1000).toFixed(0)} s`);
    await Promise.all([first, path].map(stopHelper));
  }

  await measure("At the start");

  await restartApiServer();
  await recover("API server killed", await overdue());
  await measure("After that");

  // An API server that has restarted cannot replay what a paused watcher missed, and answers its watch with 410.
  const before = lists().length;
  process.kill(pid, "SIGSTOP");
  await restartApiServer();
  const missed = await overdue();
  await restartApiServer();
  // To the whole group, since nsenter stops when its child does.
  process.kill(-watcher.pid, "SIGCONT");
  await recover("410", missed);
  await until("a new list", () => lists().length > before, { seconds: 600 });
  await measure("After that");
} finally {
  await local.stop();
}
