// Records every status that the Jobs of ../cluster/support/situations.js and their Pods pass through.
//
//   node test/outcome/record.js [CLUSTER-FOLDER]
//
// With no folder it uses the cluster in KUBECONFIG.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../cluster/support/cluster.js";
import { SITUATIONS } from "../cluster/support/situations.js";

const SECONDS = 90;
const KEPT = ["name", "uid", "annotations", "ownerReferences", "creationTimestamp", "deletionTimestamp"];
const NOISE = /^(containerID|imageID|volumeMounts|user|resources|allocatedResources|(host|pod)IPs?|lastProbeTime)$/;

const cluster = connect(process.argv[2] ?? null);
const namespace = await cluster.namespace();
const events = [];
const watches = ["/apis/batch/v1/namespaces/NS/jobs", "/api/v1/namespaces/NS/pods"].map((path) => {
  const url = `${path.replace("NS", namespace.name)}?watch=1&timeoutSeconds=${SECONDS}`;
  const watch = cluster.start("kubectl", ["get", "--raw", url]);
  createInterface(watch.stdout).on("line", (line) => events.push(JSON.parse(line)));
  return once(watch, "close");
});
for (const job of Object.values(SITUATIONS)) {
  await namespace.kubectl(["create", "-f", "-"], job);
  await sleep(1000);
}
await Promise.all(watches);
await namespace.remove();

// Both kinds are in one etcd, whose revisions give the true order of the writes.
events.sort((a, b) => a.object.metadata.resourceVersion - b.object.metadata.resourceVersion);
for (const name of Object.keys(SITUATIONS)) {
  const seen = new Set();
  const lines = events
    .filter(({ object: { metadata } }) => (metadata.labels["job-name"] ?? metadata.name) === name)
    .map(({ type, object: { apiVersion, kind, metadata, spec, status } }) => {
      const kept = Object.fromEntries(KEPT.map((key) => [key, metadata[key]]));
      // A spec is written once, with the object's first step.
      const first = seen.has(metadata.uid) ? undefined : spec;
      seen.add(metadata.uid);
      const trimmed = JSON.parse(JSON.stringify(status, (key, value) => (NOISE.test(key) ? undefined : value)));
      return JSON.stringify({ type, object: { apiVersion, kind, metadata: kept, spec: first, status: trimmed } });
    });
  writeFileSync(join(import.meta.dirname, "recordings", `${name}.jsonl`), `${lines.join("\n")}\n`);
}
