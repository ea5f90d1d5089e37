// Puts converted CronJobs back as their authors wrote them.
import { isDamaged } from "../../convert/record.ts";
import { undoConversion } from "../../convert/undo.ts";
import { labelCommand, type Kubectl } from "../../outcome/kubectl.ts";
import { nameOf, type LiveObject } from "../../outcome/status.ts";
import { CONVERTED, namesIn, ORIGINAL } from "../../workload/annotations.ts";
import { valueAt } from "../../base/json.ts";
import { ShapeError } from "../../base/schema.ts";
import { printable, quote } from "../../base/text.ts";
import { workloadsOf, type Workload } from "../../workload/workload.ts";
import { ApiError, hasCode, unless, type Api } from "../../kube/api.ts";
import { get, pathOf } from "../../kube/resources.ts";
import { retry } from "../../kube/retry.ts";
import { sweep, unhandled, type Forbidden, type Unhandled } from "../cluster/list-readable.ts";
import { fieldsToRevert, type RevertedField } from "./fields.ts";

export interface Converted {
  readonly namespace: string;
  readonly name: string;
  readonly containers: readonly string[];
}

interface Result {
  /** `ready`: `--write` would revert it. `blocked`: the webhook would convert it again. `gone`: nothing was left to do. */
  readonly status: "ready" | "reverted" | "gone" | "blocked" | "refused";
  readonly message?: string;
  readonly command?: string;
}

export interface Reversal extends Converted, Result {
  /** The containers that get their liveness probe back. */
  readonly probes: readonly string[];
  /** Every field of a container that changes, apart from the `restartPolicy: Always` that each loses. */
  readonly fields: readonly RevertedField[];
}

export interface RevertReport {
  readonly cronJobs: readonly Reversal[];
  /** A Job's template is immutable, so these stay converted. */
  readonly jobs: readonly Converted[];
  readonly forbidden: readonly Forbidden[];
  readonly unhandled: readonly Unhandled[];
}

export interface RevertOptions {
  readonly namespace: string | undefined;
  /** The CronJobs to revert. Empty for all. */
  readonly names: readonly string[];
  readonly write: boolean;
  readonly kubectl: Kubectl;
}

const CONFLICT_RETRIES = 4;

function convertedIn(object: LiveObject | undefined): Workload | undefined {
  return workloadsOf(object).find(({ podMetadata }) => namesIn(podMetadata.annotations, CONVERTED).length > 0);
}

const summaryOf = ({ metadata, name, podMetadata }: Workload): Converted => ({
  namespace: metadata.namespace ?? "",
  name,
  containers: namesIn(podMetadata.annotations, CONVERTED),
});

export async function revert(api: Api, options: RevertOptions): Promise<RevertReport> {
  const { names } = options;
  const objects = sweep(api, options.namespace);
  const missing = new Set(names);
  const found: Workload[] = [];
  const jobs: Converted[] = [];
  await objects.each("CronJob", (cronJob) => {
    missing.delete(nameOf(cronJob));
    const workload = names.length === 0 || names.includes(nameOf(cronJob)) ? convertedIn(cronJob) : undefined;
    if (workload) found.push(workload);
  });
  await objects.each("Job", (job) => {
    const isWanted = names.length === 0 || job.metadata?.ownerReferences?.some(({ name = "" }) => names.includes(name));
    const workload = isWanted ? convertedIn(job) : undefined;
    if (workload) jobs.push(summaryOf(workload));
  });
  const forbidden = objects.forbidden();
  if (missing.size > 0) {
    const unread = forbidden.filter(({ kinds }) => kinds.includes("CronJob")).map(({ namespace }) => quote(namespace));
    const cause = unread.length > 0 ? `: listing CronJobs is forbidden in namespace ${unread.join(", ")}` : "";
    throw new Error(`found no CronJob ${[...missing].map(quote).join(", ")}${cause}`);
  }

  const cronJobs: Reversal[] = [];
  const failed = [...objects.unhandled];
  for (const workload of found) {
    try {
      cronJobs.push(await reversalOf(api, workload, options));
    } catch (error) {
      // One tenant's object must not keep the rest from being reverted, but a lost connection ends the run.
      if (!(error instanceof RangeError || error instanceof ShapeError)) throw error;
      failed.push(unhandled("CronJob", workload.object, error));
    }
  }
  return { cronJobs, jobs, forbidden, unhandled: failed };
}

function changesOf(workload: Workload): Omit<Reversal, keyof Result> {
  const fields = fieldsToRevert(workload);
  const probes = fields.filter(({ change, path }) => change === "restore" && path === "livenessProbe");
  return { ...summaryOf(workload), probes: probes.map(({ container }) => container), fields };
}

const DAMAGED = `its annotation ${ORIGINAL} cannot be read, so its helpers go to the end of containers with the fields that they have`;

/** After a conflict the CronJob is read again. The report is of that version, since that version gets stored. */
async function reversalOf(api: Api, listed: Workload, options: RevertOptions): Promise<Reversal> {
  const { namespace, name } = summaryOf(listed);
  let changes = changesOf(listed);
  async function attempt(failures: number): Promise<Result> {
    const workload =
      failures === 0 ? listed : convertedIn(await get(api, "CronJob", namespace, name).catch(unless(404)));
    if (!workload) return { status: "gone" };
    changes = changesOf(workload);
    const result = await revertOne(api, workload, options);
    return { ...result, message: result.message ?? (isDamaged(workload) ? DAMAGED : undefined) };
  }
  const pauseAfter = (error: unknown) => (hasCode(error, 404, 409) ? 0 : undefined);
  const result = await retry(CONFLICT_RETRIES, pauseAfter, attempt).catch((error: unknown): Result => {
    if (!(error instanceof ApiError)) throw error;
    return { status: "refused", message: printable(error.message) };
  });
  return { ...changes, ...result };
}

async function revertOne(api: Api, workload: Workload, options: RevertOptions): Promise<Result> {
  const { namespace, name } = summaryOf(workload);
  const path = pathOf("CronJob", namespace, name);
  // The object keeps its resourceVersion, so a change made since it was read is never overwritten.
  const put = async (dryRun?: "All") =>
    (await api.send<LiveObject>({ method: "PUT", path, query: { dryRun }, body: undoConversion(workload) })).body;
  const blocked: Result = {
    status: "blocked",
    message: "the webhook would convert it again. Leave mode convert first (convert-pods keeps its Jobs completing)",
    command: labelCommand(options.kubectl, namespace, "convert-pods"),
  };
  // Only the webhook knows whether it is up, and what mode it gives this namespace.
  if (convertedIn(await put("All"))) return blocked;
  if (!options.write) return { status: "ready" };
  const written = await put();
  if (convertedIn(written)) return blocked;
  return { status: "reverted", message: await restoreOwners(api, path, workload, written) };
}

/**
 * The update made us the manager of the restored containers, so a server-side apply could not change them without
 * a conflict, nor remove them. The earlier `managedFields` describe the object as it was written, so they are put back.
 */
async function restoreOwners(api: Api, path: string, { metadata }: Workload, written: LiveObject) {
  if (!metadata.managedFields?.length) return undefined;
  const body = [
    { op: "test", path: "/metadata/generation", value: valueAt(written, ["metadata", "generation"]) },
    { op: "add", path: "/metadata/managedFields", value: metadata.managedFields },
  ];
  try {
    await api.send({ method: "PATCH", path, body });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return printable(`the next server-side apply may need --force-conflicts (${error.message})`);
  }
}
