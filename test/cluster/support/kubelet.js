// A kubelet that is away, and the Lease from which the product tells that.
import { script } from "./local-cluster.js";

/** Kills the kubelet, and starts it again once `meanwhile` has settled. */
export async function withoutKubelet(cluster, meanwhile) {
  await cluster.must(script("program"), ["kill", "kubelet"]);
  try {
    await meanwhile();
  } finally {
    await cluster.must(script("program"), ["start", "kubelet"]);
  }
}

/** Dates the last renewal that many seconds from now. Ahead, it stands for the moments before a silence shows. */
export function renewLease(cluster, seconds) {
  const renewTime = new Date(Date.now() + seconds * 1000).toISOString().replace("Z", "000Z");
  const patch = JSON.stringify({ spec: { renewTime } });
  return cluster.kubectl(["-n", "kube-node-lease", "patch", "lease", "node", "--type=merge", "-p", patch]);
}
