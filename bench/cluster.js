// Usage: node bench/cluster.js   (after `npm run build` and test/cluster/bin/install-tools, as root)
// On a real control plane with no node: what the webhooks add to a Job's creation, and a burst of Pods from one Job.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect, until } from "../test/cluster/support/cluster.js";
import { startCluster } from "../test/cluster/support/local-cluster.js";
import { startWebhook } from "../test/cluster/support/webhook.js";
import { machine, median, read } from "./load.js";

const CREATIONS = 500;
const BURST = 2000;

const { metadata } = JSON.parse(read("review.json")).request.object;
const source = JSON.parse(metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]);
delete source.spec.template.spec.serviceAccountName;
const job = (spec) => ({ ...source, metadata: { generateName: "migrate-" }, spec: { ...source.spec, ...spec } });

// The controller manager makes 20 requests a second by default, which would be no burst.
process.env.CONTROLLER_MANAGER_FLAGS = "--kube-api-qps=1000 --kube-api-burst=1000";
const local = await startCluster({ node: false });
const cluster = connect(local.folder);
let webhook;
try {
  webhook = await startWebhook(cluster);
  console.log(`${machine()}\n`);

  const spaces = [await cluster.namespace(), await cluster.namespace("convert")];
  const [token] = readFileSync(join(local.folder, "tokens.csv"), "utf8").split(",");
  const ca = readFileSync(join(local.folder, "api.crt"), "utf8");
  const input = {
    ca,
    token,
    count: CREATIONS,
    job: job({ suspend: true }),
    namespaces: spaces.map(({ name }) => name),
  };
  const timings = JSON.parse(
    (await cluster.must(process.execPath, [join(import.meta.dirname, "create-jobs.js")], { input })).stdout,
  );
  const [plain, converted] = timings.map(median);
  console.log(
    `Creating a Job, median of ${CREATIONS}: ${plain.toFixed(1)} ms with no label, ${converted.toFixed(1)} ms under convert`,
  );

  const burst = await cluster.namespace("convert-pods");
  await burst.kubectl(["create", "-f", "-"], job({ parallelism: BURST, completions: BURST }));
  await until(`${BURST} Pods`, async () => (await burst.get("jobs")).items[0].status.active === BURST, {
    seconds: 300,
    every: 2000,
  });
  const { items } = await burst.get("pods");
  const missed = items.filter(({ spec }) => spec.initContainers.at(-1).restartPolicy !== "Always").length;
  const times = items.map((pod) => Date.parse(pod.metadata.creationTimestamp) / 1000);
  console.log(
    `A burst from one Job: ${items.length} Pods in ${Math.max(...times) - Math.min(...times)} s, ${missed} not converted`,
  );
  if (missed > 0) process.exitCode = 1;
} finally {
  await webhook?.stop();
  await local.stop();
}
