// The kinds that we read: their paths, and their lists page by page.
import type { KubeNode, Lease, Service } from "../outcome/observed.ts";
import type { CronJob, Job, LiveObject, Pod } from "../outcome/status.ts";
import { valueAt } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { hasCode, unless, type Api, type Query, type Request } from "./api.ts";
import type {
  AdmissionPolicyBinding,
  ConfigMap,
  Deployment,
  KubeEvent,
  Secret,
  WebhookConfiguration,
} from "./objects.ts";

export interface Kinds {
  Pod: Pod;
  Job: Job;
  CronJob: CronJob;
  Namespace: LiveObject;
  Service: Service;
  Node: KubeNode;
  Lease: Lease;
  Event: KubeEvent;
  Secret: Secret;
  ConfigMap: ConfigMap;
  Deployment: Deployment;
  MutatingWebhookConfiguration: WebhookConfiguration;
  ValidatingWebhookConfiguration: WebhookConfiguration;
  ValidatingAdmissionPolicy: LiveObject;
  ValidatingAdmissionPolicyBinding: AdmissionPolicyBinding;
}

export type Kind = keyof Kinds;

export function apiVersionOf(kind: Kind): string {
  if (/^(Mutating|Validating)/.test(kind)) return "admissionregistration.k8s.io/v1";
  if (kind === "Lease") return "coordination.k8s.io/v1";
  return kind === "Deployment" ? "apps/v1" : kind.endsWith("Job") ? "batch/v1" : "v1";
}

/** The items of a list do not say what they are. */
export const withKind = <T>(kind: Kind, item: T): T => ({ apiVersion: apiVersionOf(kind), kind, ...item });

/** Half of kubectl's: a page is in memory as bytes, as text and as objects. */
const PAGE_SIZE = 250;

function segment(name: string): string {
  if (["", ".", ".."].includes(name) || /[/%]/.test(name)) throw new Error(`${quote(name)} is not a valid name`);
  return encodeURIComponent(name);
}

/** With no namespace: a cluster-wide kind, or all namespaces. */
export function pathOf(kind: Kind, namespace?: string, name?: string): string {
  const version = apiVersionOf(kind);
  const scope = namespace === undefined ? [] : ["namespaces", segment(namespace)];
  const object = name === undefined ? [] : [segment(name)];
  const plural = `${kind.toLowerCase().replace(/y$/, "ie")}s`;
  return ["", version === "v1" ? "api" : "apis", version, ...scope, plural, ...object].join("/");
}

export async function get<K extends Kind>(api: Api, kind: K, namespace: string | undefined, name: string) {
  return (await api.send<Kinds[K]>({ path: pathOf(kind, namespace, name) })).body;
}

/** As `get`, but undefined if there is no such object. */
export const find = <K extends Kind>(api: Api, kind: K, namespace: string | undefined, name: string) =>
  get(api, kind, namespace, name).catch(unless(404));

export interface Page<T = unknown> {
  readonly items?: readonly T[] | null;
  readonly metadata?: { readonly continue?: string; readonly resourceVersion?: string };
}

/** Holds one page at a time. Only an empty token ends a list: with a selector, a page may be short or empty. */
export async function* pages<P extends Page>(api: Api, request: Request): AsyncGenerator<P> {
  let token: string | undefined;
  let resumed = false;
  for (;;) {
    let page: P;
    try {
      // The API server refuses a version beside a token.
      const query = {
        ...request.query,
        limit: String(PAGE_SIZE),
        ...(token && { continue: token, resourceVersion: undefined }),
      };
      page = (await api.send<P>({ ...request, query })).body;
    } catch (error) {
      if (!hasCode(error, 410)) throw error;
      // A token expires when etcd is compacted. The refusal has a new one that goes on from the same key in the
      // present state, so nothing is listed twice.
      const fresh = valueAt(error.status, ["metadata", "continue"]);
      if (resumed || typeof fresh !== "string" || !fresh)
        throw new Error(`the list ${request.path} expired while it was read: try again`, { cause: error });
      [token, resumed] = [fresh, true];
      continue;
    }
    yield page;
    [token, resumed] = [page.metadata?.continue, false];
    if (!token) return;
  }
}

/** No resourceVersion is sent, since with 0 the server may ignore the limit. */
export async function* list<K extends Kind>(api: Api, kind: K, namespace?: string, selectors?: Query) {
  for await (const { items } of pages<Page<Kinds[K]>>(api, { path: pathOf(kind, namespace), query: selectors }))
    for (const item of items ?? []) yield withKind(kind, item);
}

export async function listAll<K extends Kind>(api: Api, kind: K, namespace?: string, selectors?: Query) {
  const items: Kinds[K][] = [];
  for await (const item of list(api, kind, namespace, selectors)) items.push(item);
  return items;
}
