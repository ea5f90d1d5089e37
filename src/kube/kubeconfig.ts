// Finds the cluster as kubectl does. The client's own loader fails on an empty or missing file in KUBECONFIG and on a
// name that two files share, drops several keys, and with no config at all falls back to localhost:8080.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig, type Cluster, type User } from "@kubernetes/client-node";
import { causeOf } from "../disk/problem.ts";
import { isList, valueAt } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { tryParse } from "../yaml/document.ts";
import { SourceError } from "../yaml/source-error.ts";
import { lineAt, splitDocuments } from "../yaml/split.ts";
import type { FullCluster, FullUser, Impersonation } from "./credentials.ts";
import type { ExecPlugin } from "./exec-plugin.ts";
import { proxyFor } from "./proxy.ts";

export interface ClusterChoice {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export function loadKubeconfig({ kubeconfig, context }: ClusterChoice, env = process.env): KubeConfig {
  const named = kubeconfig === undefined ? (env.KUBECONFIG ?? "").split(delimiter).filter(Boolean) : [kubeconfig];
  const paths = named.length > 0 ? named : [join(homedir(), ".kube", "config")];
  const present = paths.filter((path) => path === kubeconfig || existsSync(path));
  const config = merge(present.map(readKubeconfig));
  const inPod = named.length === 0 && present.length === 0 && Boolean(env.KUBERNETES_SERVICE_HOST);
  if (inPod) config.loadFromCluster();

  const name = context ?? config.getCurrentContext();
  const where = paths.map(quote).join(", ");
  if (!name) throw new Error(`no cluster is configured in ${where}: give --kubeconfig or --context, or set KUBECONFIG`);
  const chosen = config.getContextObject(name);
  if (!chosen) throw new Error(`there is no context ${quote(name)} in ${where}`);
  const cluster = config.getCluster(chosen.cluster);
  if (!cluster) throw new Error(`context ${quote(name)} names no cluster in ${where}`);
  if (!URL.canParse(cluster.server)) throw new Error(`the server of context ${quote(name)} is not a URL in ${where}`);
  // Without a user the client would not apply the cluster's CA.
  const user = config.getUser(chosen.user) ?? { name: chosen.user };
  // A proxy that a platform injects into every Pod is for the way out, and need not reach the API server's Service.
  config.loadFromOptions({ ...routeTo(cluster, user, inPod ? {} : env), contexts: [chosen], currentContext: name });
  return config;
}

function routeTo(cluster: Cluster, user: FullUser, env: NodeJS.ProcessEnv): { clusters: Cluster[]; users: FullUser[] } {
  const server = new URL(cluster.server);
  const routed = { ...cluster, proxyUrl: proxyFor(server, cluster.proxyUrl, env) };
  if (server.protocol !== "http:" || cluster.skipTLSVerify) return { clusters: [routed], users: [user] };
  // The client refuses plain HTTP, as `kubectl proxy` serves it. kubectl connects, and sends no credentials.
  const { name, impersonation } = user;
  return { clusters: [{ ...routed, skipTLSVerify: true }], users: [{ name, impersonation }] };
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
    const written = firstDocumentIn(readFileSync(path, "utf8"));
    const folder = dirname(resolve(path));
    config.loadFromString(JSON.stringify(written), { onInvalidEntry: "filter" });
    config.makePathsAbsolute(folder);
    config.users = config.users.map((user) => fullUser(user, entryOf(written, "user", user.name), folder));
    config.clusters = config.clusters.map((one) => fullCluster(one, entryOf(written, "cluster", one.name)));
  } catch (error) {
    throw new Error(`cannot read kubeconfig ${quote(path)}: ${causeOf(error)}`, { cause: error });
  }
  return config;
}

function firstDocumentIn(text: string): unknown {
  for (const chunk of splitDocuments(text)) {
    const document = tryParse(chunk);
    if (document instanceof SourceError) throw new Error(`line ${lineAt(chunk, document.offset)} is not valid YAML`);
    if (document.value !== null) return document.value;
  }
  return {};
}

/** A kubeconfig writes a map as a list, such as `users: [{name: NAME, user: ENTRY}]`. */
function entryOf(parent: unknown, kind: "user" | "cluster" | "extension", name: string): unknown {
  const list = valueAt(parent, [`${kind}s`]);
  return valueAt(isList(list) && list.find((item) => valueAt(item, ["name"]) === name), [kind]);
}

interface WrittenUser extends Impersonation {
  readonly tokenFile?: string;
  readonly exec?: ExecPlugin | null;
}

function fullUser(user: User, written: unknown, folder: string): FullUser {
  const { tokenFile, exec, ...impersonation } = (written ?? {}) as WrittenUser;
  // A bare name is looked up on the PATH.
  const isPath = exec?.command && basename(exec.command) !== exec.command;
  return {
    ...user,
    exec: undefined,
    impersonateUser: undefined,
    tokenFile: tokenFile && resolve(folder, tokenFile),
    plugin: isPath ? { ...exec, command: resolve(folder, exec.command) } : (exec ?? undefined),
    impersonation,
  };
}

const TOLD_TO_PLUGINS = ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression"];

function fullCluster(cluster: Cluster, written: unknown): FullCluster {
  const settings = Object.fromEntries(TOLD_TO_PLUGINS.map((key) => [key, valueAt(written, [key])]));
  const config = entryOf(written, "extension", "client.authentication.k8s.io/exec") ?? null;
  return { ...cluster, forPlugin: { ...settings, config } };
}
