// Objects for the mock API server, made from the recordings and the plain manifests.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { last } from "../outcome/replay.js";

export const namespace = (name, mode, metadata) => ({
  kind: "Namespace",
  metadata: { name, labels: { "kubernetes.io/metadata.name": name, "native-sidecars/mode": mode }, ...metadata },
});

export const ownedBy = ({ kind, metadata: { name, uid } }) => [
  { apiVersion: "batch/v1", kind, name, uid, controller: true },
];

/** A recorded Job and its Pod, as if its work had ended `minutes` ago. */
export function run(situation, { name = situation, namespace = "shop", owner, minutes = 0, requests } = {}) {
  const then = new Date(Date.now() - minutes * 60_000).toISOString();
  const { job, pods } = JSON.parse(JSON.stringify(last(situation)).replace(/\d{4}-\d\d-\d\dT[\d:]{8}Z/g, then));
  Object.assign(job.metadata, {
    name,
    namespace,
    uid: `${namespace}/${name}`,
    ownerReferences: owner && ownedBy(owner),
  });
  for (const pod of pods) {
    Object.assign(pod.metadata, { name: `${name}-x7k2p`, namespace, ownerReferences: ownedBy(job) });
    for (const container of pod.spec.containers) container.resources = { requests };
  }
  return [job, ...pods];
}

export const cronJobOf = (situation, name, spec) => ({
  apiVersion: "batch/v1",
  kind: "CronJob",
  metadata: { name, namespace: "shop", uid: `cron/${name}`, resourceVersion: "1" },
  spec: { jobTemplate: { spec: last(situation).job.spec }, ...spec },
});

/** The webhook configurations as they are shipped, or as the chart renders them with a `defaultMode` of `convert-pods`. */
export function configurations({ convertsByDefault = false } = {}) {
  const text = readFileSync(join(import.meta.dirname, "../../manifests/webhooks.yaml"), "utf8");
  const all = parseAllDocuments(text).map((document) => document.toJS());
  for (const { webhooks } of convertsByDefault ? all : []) {
    for (const webhook of structuredClone(webhooks).filter(({ name }) => name.includes(".convert-pods."))) {
      webhook.namespaceSelector.matchExpressions[1] = { key: "native-sidecars/mode", operator: "DoesNotExist" };
      webhooks.push(webhook);
    }
  }
  return all;
}

/** The webhook configurations, and the Deployment that carries the cluster's config. */
export function installation(config) {
  const template = { metadata: { annotations: { "native-sidecars/config": config } } };
  const metadata = { name: "native-sidecars", namespace: "native-sidecars" };
  return [...configurations(), { kind: "Deployment", metadata, spec: { template } }];
}

export const configMap = (namespace, config) => ({
  kind: "ConfigMap",
  metadata: { name: "native-sidecars", namespace, resourceVersion: "1" },
  data: { "config.yaml": config },
});
