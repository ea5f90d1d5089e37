// Reads the objects that someone saved with kubectl get, for `why -f` and `finish -f`.
import { quote } from "../../base/text.ts";
import { objectsIn } from "../../manifests/documents.ts";
import { causeOf, showPlace } from "../../disk/problem.ts";
import { SourceError } from "../../yaml/source-error.ts";
import { reportedNameOf, readSource } from "../../disk/read.ts";
import { parseDocument } from "../../yaml/document.ts";
import { lineAt, splitDocuments, type Chunk } from "../../yaml/split.ts";
import { apiVersionOf, type Kinds } from "../../kube/resources.ts";
import { assertStatusShape } from "../../outcome/status-schema.ts";
import { jobFacts, type Observed } from "../../outcome/observed.ts";
import { jobOf, nameOf, type BatchKind, type Job, type LiveObject, type Pod } from "../../outcome/status.ts";
import type { Target } from "./target-argument.ts";

const BATCH_KINDS: readonly BatchKind[] = ["CronJob", "Job", "Pod"];
const KINDS = [...BATCH_KINDS, "Namespace", "ConfigMap"] as const;

export interface Saved {
  /** A Pod's Job, if that was saved with it. Nothing is known of its node or its cluster. */
  readonly observe: (pod: Pod) => Observed;
  all<K extends (typeof KINDS)[number]>(kind: K): Kinds[K][];
  /** The Pods, Jobs and CronJobs that pass a test, or the target. @throws Error if there is none. */
  subjects(target: Target | undefined, test: (object: LiveObject) => boolean, wanted: string): LiveObject[];
}

function parse(file: string, chunk: Chunk): unknown {
  try {
    return parseDocument(chunk).value;
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    throw new Error(`${showPlace({ file, line: lineAt(chunk, error.offset) })}: ${error.message}`, { cause: error });
  }
}

/** Other groups have kinds of the same names, such as Volcano's Job. */
const isOneOf = (kinds: readonly (typeof KINDS)[number][], { kind, apiVersion }: LiveObject) =>
  kinds.some((one) => one === kind && (apiVersion ?? apiVersionOf(one)) === apiVersionOf(one));

async function readObjects(path: string): Promise<LiveObject[]> {
  const named = (error: unknown) => new Error(`${reportedNameOf(path)}: ${causeOf(error)}`, { cause: error });
  const source = await readSource({ path, found: false }).catch((error: unknown) => Promise.reject(named(error)));
  const objects = [...splitDocuments(source.text)]
    .flatMap((chunk) => objectsIn(parse(source.file, chunk), []).map(({ object }) => object as LiveObject))
    .filter((object) => isOneOf(KINDS, object));
  try {
    for (const object of objects) assertStatusShape(object.kind, object);
  } catch (error) {
    throw named(error);
  }
  return objects;
}

export async function readSaved(paths: readonly string[], namespace: string | undefined): Promise<Saved> {
  const objects = (await Promise.all(paths.map(readObjects))).flat();
  const batch = objects.filter((object) => isOneOf(BATCH_KINDS, object));
  const unsent = batch.find((object) => !object.metadata?.uid && !("status" in object));
  if (unsent)
    throw new Error(`${quote(nameOf(unsent))} has no status: save it with kubectl get -o yaml, or run check on it`);

  const jobs = new Map(batch.filter(({ kind }) => kind === "Job").map((job) => [job.metadata?.uid, job as Job]));
  return {
    observe(pod) {
      const uid = jobOf(pod)?.uid;
      const job = uid === undefined ? undefined : jobs.get(uid);
      return { job: job && jobFacts(job) };
    },
    all: (kind) => objects.filter((object) => object.kind === kind) as Kinds[typeof kind][],
    subjects(target, test, wanted) {
      const isTarget = (object: LiveObject) => object.kind === target?.kind && nameOf(object) === target?.name;
      const found = batch
        .filter(target ? isTarget : test)
        .filter(({ metadata }) => !namespace || metadata?.namespace === namespace);
      if (found.length > 0) return found;
      const what = target ? `${target.kind} ${quote(target.name)}` : wanted;
      throw new Error(`there is no ${what} in ${paths.map(reportedNameOf).join(", ")}`);
    },
  };
}
