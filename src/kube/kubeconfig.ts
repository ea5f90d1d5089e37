// Finds the cluster as kubectl does. The client's own loader fails on an empty or missing file in KUBECONFIG and on a
// name that two files share, and with no config at all it falls back to localhost:8080.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { causeOf } from "../disk/problem.ts";
import { valueAt } from "../base/json.ts";
import { quote } from "../base/text.ts";

export interface ClusterChoice {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export function loadKubeconfig({ kubeconfig, context }: ClusterChoice, env = process.env): KubeConfig {
  const named = kubeconfig === undefined ? (env.KUBECONFIG ?? "").split(delimiter).filter(Boolean) : [kubeconfig];
  const paths = named.length > 0 ? named : [join(homedir(), ".kube", "config")];
  const present = paths.filter((path) => path === kubeconfig || existsSync(path));
  const config = merge(present.map(readKubeconfig));
  if (named.length === 0 && present.length === 0 && env.KUBERNETES_SERVICE_HOST) config.loadFromCluster();

  const name = context ?? config.getCurrentContext();
  const where = paths.map(quote).join(", ");
  if (!name) throw new Error(`no cluster is configured in ${where}: give --kubeconfig or --context, or set KUBECONFIG`);
  const chosen = config.getContextObject(name);
  if (!chosen) throw new Error(`there is no context ${quote(name)} in ${where}`);
  if (!config.getCluster(chosen.cluster)) throw new Error(`context ${quote(name)} names no cluster in ${where}`);
  // Without a user the client would not apply the cluster's CA.
  if (!config.getUser(chosen.user)) config.addUser({ name: chosen.user });
  config.setCurrentContext(name);
  return config;
}

/** The client takes the first entry of a name, as kubectl does. */
function merge(files: readonly KubeConfig[]): KubeConfig {
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: files.find((file) => file.currentContext)?.currentContext,
  });
  return config;
}

function readKubeconfig(path: string): KubeConfig {
  const config = new KubeConfig();
  try {
    if (/^\s*[^\s#]/m.test(readFileSync(path, "utf8"))) config.loadFromFile(path, { onInvalidEntry: "filter" });
  } catch (error) {
    // A YAML error's message quotes the lines around it, and those may hold a token.
    const line = valueAt(error, ["mark", "line"]);
    const cause = typeof line === "number" ? `line ${line + 1} is not valid YAML` : causeOf(error);
    throw new Error(`cannot read kubeconfig ${quote(path)}: ${cause}`, { cause: error });
  }
  return config;
}
