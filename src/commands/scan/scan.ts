import type { Api } from "../../kube/api.ts";
import { createLimitsReader } from "../../kube/limits.ts";
import { createObserver } from "../../kube/observe.ts";
import type { Kubectl } from "../../outcome/kubectl.ts";
import { jobFacts, type JobFacts, type Observed } from "../../outcome/observed.ts";
import { wasFinished } from "../../outcome/pod.ts";
import { jobOf as batchJobOf, type Job, type Pod } from "../../outcome/status.ts";
import { FINISHED } from "../../workload/annotations.ts";
import { controllerOf, workloadsOf } from "../../workload/workload.ts";
import { namespaceOf, type Judging } from "../cluster/configs-in-force.ts";
import { sweep, UNFINISHED_BATCH_PODS, type Forbidden, type Unhandled } from "../cluster/list-readable.ts";
import { createCosts, totalOf, type HelperCost, type NamespaceCost } from "./costs.ts";
import { dependents, readModes, type Dependent } from "./dependents.ts";
import { templates, type Affected, type Template } from "./effects.ts";
import { groupOf } from "./groups.ts";
import { heldBy, type Held } from "./held.ts";
import { hungPods, type HungGroup, type Totals } from "./hung.ts";
import { unstoppedPod, type UnstoppedPod } from "./unstopped.ts";

/** A scan only advises, so one reading of a node's Lease serves for all its Pods. */
const LEASE_MS = 600_000;

export interface Counts {
  cronJobs: number;
  jobs: number;
  pods: number;
}

export interface ScanReport {
  readonly scanned: Counts;
  readonly workloads: readonly Affected[];
  readonly hung: readonly HungGroup[];
  readonly totals: Totals;
  /** The Pods that may be hung, but have not yet waited for `--after`. They are not in `totals`. */
  readonly waiting: Held;
  readonly helpers: readonly HelperCost[];
  readonly namespaces: readonly NamespaceCost[];
  readonly unstopped: readonly UnstoppedPod[];
  readonly dependents: readonly Dependent[];
  readonly warnings: readonly string[];
  readonly forbidden: readonly Forbidden[];
  readonly unhandled: readonly Unhandled[];
}

export interface ScanOptions extends Judging {
  readonly watcherFinishes?: boolean;
  /** Undefined for all. */
  readonly namespace: string | undefined;
  readonly kubectl: Kubectl;
  readonly onProgress: (counts: Counts) => void;
}

/** Beside reading, it only asks what the caller may do. */
export async function scan(api: Api, options: ScanOptions): Promise<ScanReport> {
  const scanned: Counts = { cronJobs: 0, jobs: 0, pods: 0 };
  const count = (kind: keyof Counts) => {
    scanned[kind]++;
    options.onProgress(scanned);
  };
  const affected = templates(options);
  const depending = dependents();
  const costs = createCosts();
  const hung = hungPods(options, observe, costs);
  const unstopped: UnstoppedPod[] = [];
  const observer = createObserver(api, LEASE_MS);
  const limitsOn = createLimitsReader(api, options.installation);
  const jobs = new Map<string | undefined, { template: Template; written: readonly string[]; facts: JobFacts }>();

  function visitJob(job: Job): void {
    count("jobs");
    const template = affected.add(groupOf("Job", job), job);
    const written = workloadsOf(job)[0]?.spec.containers.map(({ name }) => name) ?? [];
    depending.addIfConverted(template.group, job);
    jobs.set(job.metadata?.uid, { template, written, facts: jobFacts(job) });
  }

  function jobOf({ metadata = {} }: Pod) {
    const owner = controllerOf(metadata);
    return owner && jobs.get(owner.uid);
  }

  async function observe(pod: Pod): Promise<Observed> {
    const job = batchJobOf(pod) && (jobOf(pod)?.facts ?? "missing");
    const services = pod.spec?.ephemeralContainers && (await observer.services(pod));
    return {
      ...services,
      ...(await observer.node(pod)),
      ...(await observer.cluster()),
      job,
      limits: await limitsOn(pod),
    };
  }

  function visitFinished(pod: Pod): void {
    const lost = unstoppedPod(pod, new Date(api.now()), options.kubectl);
    if (lost) unstopped.push(lost);
    if (!wasFinished(pod)) return;
    depending.add(jobOf(pod)?.template.group ?? groupOf("Pod", pod), "pods-finished", []);
    costs.add(namespaceOf(pod), "finished", heldBy(pod));
  }

  async function visitPod(pod: Pod): Promise<void> {
    count("pods");
    const job = jobOf(pod);
    if (job) affected.addInjected(job.template, pod, job.written);
    const { group } = job?.template ?? affected.add(groupOf("Pod", pod), pod);
    depending.addIfConverted(group, pod);
    await hung.add(group, pod);
  }

  const objects = sweep(api, options.namespace);
  await objects.each("CronJob", (cronJob) => {
    count("cronJobs");
    depending.addIfConverted(affected.add(groupOf("CronJob", cronJob), cronJob).group, cronJob);
  });
  await objects.each("Job", visitJob);
  await objects.each("Pod", visitPod, UNFINISHED_BATCH_PODS);
  const workloads = affected.result();
  const [forbidden, { unhandled }] = [objects.forbidden(), objects];
  depending.addByMode(workloads, await readModes(api, options.namespace, options.installation));
  await objects.each("Pod", visitFinished, { labelSelector: FINISHED });
  const { warnings } = options;
  const { helpers, namespaces } = costs.result();
  return {
    scanned,
    workloads,
    ...hung.result(),
    waiting: totalOf(namespaces, "waiting"),
    helpers,
    namespaces,
    unstopped,
    dependents: depending.result(),
    warnings,
    forbidden,
    unhandled,
  };
}
