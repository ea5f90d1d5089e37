// Finds the object that a command names, and the Jobs and Pods under it.
import { quote } from "../../base/text.ts";
import type { Api } from "../../kube/api.ts";
import { find, list, listAll } from "../../kube/resources.ts";
import { isOwnedBy, type BatchKind, type Job, type LiveObject, type Pod } from "../../outcome/status.ts";
import type { Target } from "./target-argument.ts";

/** Hung runs of one CronJob can number thousands, and each costs a request. */
const MAX_RUNS_READ_SINGLY = 20;

/** With no namespace, the objects of that name in all of them. @throws Error if there is none. */
export async function findSubjects(api: Api, { kind, name }: Target, namespace: string | undefined) {
  const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
  const found: LiveObject[] =
    namespace === undefined
      ? await listAll(api, kind, undefined, { fieldSelector })
      : [await find(api, kind, namespace, name)].filter((object) => object !== undefined);
  if (found.length > 0) return found;
  const where = namespace === undefined ? "any namespace" : `namespace ${quote(namespace)}`;
  throw new Error(`there is no ${kind} ${quote(name)} in ${where}`);
}

/** A Job or a Pod is under itself. */
export async function readOwned(api: Api, kind: BatchKind, subject: LiveObject): Promise<{ jobs: Job[]; pods: Pod[] }> {
  if (kind === "Pod") return { jobs: [], pods: [subject as Pod] };
  const namespace = subject.metadata?.namespace ?? api.namespace;
  const jobs = kind === "Job" ? [subject as Job] : await ownedBy([subject], list(api, "Job", namespace));
  if (jobs.length > MAX_RUNS_READ_SINGLY) return { jobs, pods: await ownedBy(jobs, list(api, "Pod", namespace)) };
  const lists = jobs.map((job) => {
    const terms = Object.entries(job.spec?.selector?.matchLabels ?? {}).map(([key, value]) => `${key}=${value ?? ""}`);
    return ownedBy([job], list(api, "Pod", namespace, { labelSelector: terms.join(",") }));
  });
  return { jobs, pods: (await Promise.all(lists)).flat() };
}

async function ownedBy<T extends LiveObject>(owners: readonly LiveObject[], objects: AsyncIterable<T>): Promise<T[]> {
  const owned: T[] = [];
  for await (const object of objects) if (owners.some((owner) => isOwnedBy(object, owner))) owned.push(object);
  return owned;
}
