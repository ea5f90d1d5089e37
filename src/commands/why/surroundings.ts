// Gathers what `why` needs to know about one object, from a cluster or from saved objects.
import { unless, type Api } from "../../kube/api.ts";
import { isInstalled, modeOf, type Installation } from "../../kube/installation.ts";
import { get, listAll } from "../../kube/resources.ts";
import { nameOf, newestFirst, type BatchKind, type Job, type LiveObject } from "../../outcome/status.ts";
import type { Coverage } from "../../outcome/why/cause.ts";
import type { Surroundings } from "../../outcome/why/explain.ts";
import { MODE_LABEL } from "../../workload/mode.ts";
import { controllerOf } from "../../workload/workload.ts";
import type { Judging } from "../cluster/configs-in-force.ts";
import { readOwned } from "../cluster/find-jobs-and-pods.ts";
import type { Saved } from "../cluster/saved-objects.ts";
import type { Target } from "../cluster/target-argument.ts";

/** What the subject owns must be readable. Its owner, its Events and its namespace only add to the answer. */
export async function readSurroundings(
  api: Api,
  kind: BatchKind,
  subject: LiveObject,
  { installation, switchedOff }: Judging,
): Promise<Surroundings> {
  const namespace = subject.metadata?.namespace ?? api.namespace;
  async function owners<K extends "Job" | "CronJob">(ownerKind: K) {
    const owner = controllerOf(subject.metadata ?? {});
    if (owner?.kind !== ownerKind || !owner.name) return [];
    const found = await get(api, ownerKind, namespace, owner.name).catch(unless(403, 404));
    return found ? [found] : [];
  }

  const labelled = await get(api, "Namespace", undefined, namespace).catch(unless(403, 404));
  const common = { kind, subject, coverage: labelled && { ...coverageOf(labelled, installation), switchedOff } };
  if (kind === "Pod") return { ...common, cronJobs: [], jobs: await owners("Job"), pods: [] };
  const { jobs, pods } = await readOwned(api, kind, subject);
  return { ...common, cronJobs: await owners("CronJob"), jobs, pods, refusals: await refusalsOf(api, namespace, jobs) };
}

/** A Pod that admission or a quota refused leaves no trace but an Event. */
async function refusalsOf(api: Api, namespace: string, jobs: readonly Job[]): Promise<Surroundings["refusals"]> {
  const [job] = newestFirst(jobs);
  if (!job || job.status?.active) return undefined;
  const fieldSelector = `involvedObject.uid=${job.metadata?.uid ?? ""},reason=FailedCreate`;
  const [event] = newestFirst((await listAll(api, "Event", namespace, { fieldSelector }).catch(unless(403))) ?? []);
  return event?.message === undefined ? undefined : new Map([[job.metadata?.uid, event.message]]);
}

const coverageOf = (namespace: LiveObject, installation?: Installation): Coverage => ({
  label: namespace.metadata?.labels?.[MODE_LABEL],
  installed: installation && isInstalled(installation),
  mode: installation && modeOf(installation, namespace),
  watcherAlone:
    installation?.published?.hasWebhook === false ? { finishes: installation.published.watcherFinishes } : undefined,
});

/** With no target, those of each object whose owner was not saved with it. */
export function savedSurroundings(saved: Saved, target: Target | undefined): Surroundings[] {
  const known = { cronJobs: saved.all("CronJob"), jobs: saved.all("Job"), pods: saved.all("Pod") };
  const uids = new Set([...known.cronJobs, ...known.jobs].map(({ metadata }) => metadata?.uid));
  const isTopmost = ({ metadata }: LiveObject) => !metadata?.ownerReferences?.some(({ uid }) => uids.has(uid));
  const namespaces = saved.all("Namespace");
  return saved.subjects(target, isTopmost, "Job, CronJob or Pod").map((subject) => {
    const namespace = namespaces.find((candidate) => nameOf(candidate) === subject.metadata?.namespace);
    return { kind: subject.kind as BatchKind, subject, ...known, coverage: namespace && coverageOf(namespace) };
  });
}
