// Starts one cluster for all the cluster tests, or uses the one in KUBECONFIG if USE_KUBECONFIG=1.
import { startCluster } from "./support/local-cluster.js";

export default async function setup(project) {
  if (process.env.USE_KUBECONFIG === "1") {
    project.provide("clusterFolder", null);
    return undefined;
  }
  const { folder, stop } = await startCluster();
  project.provide("clusterFolder", folder);
  return stop;
}
