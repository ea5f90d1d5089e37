// `scan --suggest` reads the cluster twice. The hung Pods give the candidates, and then every workload and every Pod
// that has ended may speak against one. So what is kept grows with the candidates, and not with the cluster.
import { quote } from "../../../base/text.ts";
import { secondsBetween } from "../../../base/time.ts";
import { analyze } from "../../../detect/analyze.ts";
import { helperEntryFor } from "../../../detect/remember.ts";
import type { ContainerVerdict } from "../../../detect/verdict.ts";
import type { Api } from "../../../kube/api.ts";
import { createObserver } from "../../../kube/observe.ts";
import { isHelper } from "../../../outcome/analysis.ts";
import { diagnose, type Diagnosis } from "../../../outcome/diagnosis.ts";
import type { Inspection } from "../../../outcome/inspection.ts";
import type { Observed } from "../../../outcome/observed.ts";
import { asBeforeFinish, exitedByItself, stoppedAt } from "../../../outcome/own-exit.ts";
import { wasFinished } from "../../../outcome/pod.ts";
import { conditionOf, hasEnded, jobOf, nameOf } from "../../../outcome/status.ts";
import type { BatchKind, Job, LiveObject, Pod } from "../../../outcome/status.ts";
import { FINISHED } from "../../../workload/annotations.ts";
import { workloadsOf } from "../../../workload/workload.ts";
import { namespaceOf, type Judging } from "../../cluster/configs-in-force.ts";
import { sweep, UNFINISHED_BATCH_PODS } from "../../cluster/list-readable.ts";
import type { Gaps } from "../gaps.ts";
import { groupOf, keyOf, type Group } from "../groups.ts";
import { addHeld, heldBy, largestFirst } from "../held.ts";
import { createCandidates, type Candidate, type Candidates } from "./candidates.ts";
import { objectionTo } from "./objections.ts";

const BATCH_PODS = { fieldSelector: "spec.restartPolicy!=Always" };
/** One list of a namespace's Services serves for the whole scan. */
const SERVICES_MS = 600_000;

export interface Suggested extends Gaps {
  /** The largest comes first. */
  readonly candidates: readonly Candidate[];
  /** Pods that may be hung, but have not yet waited for `--after`. */
  readonly waitingPods: number;
}

/** Sends GET requests only. `namespace` is undefined for all. */
export async function suggest(api: Api, namespace: string | undefined, judging: Judging): Promise<Suggested> {
  const objects = sweep(api, namespace);
  const candidates = createCandidates();
  const found = finder(api, candidates, judging);
  await objects.each("Pod", found.visitUnfinished, UNFINISHED_BATCH_PODS);
  await objects.each("Pod", found.visitFinished, { labelSelector: FINISHED });
  if (candidates.all().length > 0) {
    const checks = checker(candidates, judging);
    await objects.each("Pod", checks.visitPod, BATCH_PODS);
    await objects.each("Job", checks.visitJob);
    await objects.each("CronJob", checks.visitCronJob);
    checks.countPodsWithNoJob();
  }
  return {
    candidates: candidates.all().sort((a, b) => largestFirst(a.held, b.held) || b.runs.size - a.runs.size),
    waitingPods: found.waitingPods(),
    forbidden: objects.forbidden(),
    unhandled: objects.unhandled,
  };
}

function objectTo(candidate: Candidate, kind: BatchKind, object: LiveObject, name: string, because: string): void {
  candidate.objection ??= `In ${kind} ${namespaceOf(object)}/${nameOf(object)}, ${quote(name)} ${because}`;
}

interface Sighting {
  readonly pod: Pod;
  readonly diagnosis: Diagnosis;
  readonly services: Observed["services"];
  /** The first inspection that found it not to be at rest, whatever came of later ones. */
  readonly failed: Inspection | undefined;
  /** For how long the work has been outlived. */
  readonly seconds: number;
}

const isAtRest = ({ diagnosis }: Sighting): boolean => diagnosis.inspection?.state === "at-rest";

/** The Pod with its first ephemeral container, with the first two, and so on. A diagnosis tells only of the last. */
const atEachInspection = ({ spec, ...pod }: Pod): Pod[] =>
  spec?.ephemeralContainers?.map((_, index, all) => ({
    ...pod,
    spec: { ...spec, ephemeralContainers: all.slice(0, index + 1) },
  })) ?? [];

function finder(api: Api, candidates: Candidates, { optionsFor }: Judging) {
  const observer = createObserver(api, SERVICES_MS);
  let waitingPods = 0;

  /** Undefined unless a container of which we are not certain outlives the work. */
  async function sightingIn(pod: Pod, now: Date): Promise<Sighting | undefined> {
    const options = { ...optionsFor(pod), now, delaySeconds: 0 };
    const first = diagnose(pod, options);
    if (!first?.hang.mayPass || !["LikelyHelper", "HelperStillRunning"].includes(first.hang.reason)) return undefined;
    const { services } = await observer.services(pod);
    const diagnosis = (first.inspection && diagnose(pod, options, { services })) ?? first;
    const inspections = atEachInspection(pod).map((then) => diagnose(then, options)?.inspection);
    const failed = inspections.find((one) => one?.state === "not-at-rest");
    return { pod, diagnosis, services, failed, seconds: secondsBetween(first.hang.since, now) };
  }

  function record({ pod, diagnosis, services, failed, seconds }: Sighting): Set<Candidate> {
    const service = typeof services === "object" ? services[0] : undefined;
    const { inspection } = diagnosis;
    const found = candidates.add(diagnosis);
    for (const [name, candidate] of found) {
      candidate.names.add(name);
      candidate.runs.add(jobOf(pod)?.uid ?? `${namespaceOf(pod)}/${nameOf(pod)}`);
      candidate.longestSeconds = Math.max(candidate.longestSeconds, seconds);
      if (service) objectTo(candidate, "Pod", pod, name, `is behind the Service ${quote(service)}`);
      if (failed?.container === name) candidate.doubt ??= `${failed.text}, so it may be work`;
      if (services === "hidden")
        candidate.doubt ??= `The Services of namespace ${namespaceOf(pod)} may not be listed, so it may serve other Pods`;
      if (inspection?.container === name && inspection.state === "at-rest") candidate.atRest ??= inspection.text;
    }
    return new Set(found.values());
  }

  async function visitUnfinished(pod: Pod): Promise<void> {
    const sighting = await sightingIn(pod, optionsFor(pod).now);
    if (!sighting) return;
    if (!sighting.diagnosis.isHung && !isAtRest(sighting)) waitingPods++;
    else for (const { held } of record(sighting)) addHeld(held, heldBy(pod));
  }

  /** A Pod that no longer hangs counts only if it was found at rest. */
  async function visitFinished(pod: Pod): Promise<void> {
    if (!wasFinished(pod) || !pod.spec?.ephemeralContainers) return;
    const { now } = optionsFor(pod);
    const sighting = await sightingIn(asBeforeFinish(pod, now), new Date(Math.min(stoppedAt(pod, now), now.getTime())));
    if (sighting && isAtRest(sighting)) record(sighting);
  }

  return { visitUnfinished, visitFinished, waitingPods: () => waitingPods };
}

type Matched = ReadonlyMap<ContainerVerdict, readonly Candidate[]>;

const candidatesIn = (matched: Matched): Candidate[] => [...matched.values()].flat();

function checker(candidates: Candidates, { optionsFor }: Judging) {
  /** By the uid of a Job: what its Pods have, which may have been injected. */
  const inPods = new Map<string | undefined, { group: Group; found: Set<Candidate> }>();

  function check(kind: BatchKind, object: LiveObject): Matched {
    const matched = new Map<ContainerVerdict, Candidate[]>();
    const [workload] = workloadsOf(object);
    if (!workload || !candidates.mayMatch(workload.spec.containers)) return matched;
    const analysis = analyze(workload, optionsFor(object));
    if (analysis.scope.reach === "service") return matched;
    for (const one of analysis.containers) {
      const found = candidates.matching(one, analysis);
      if (found.length > 0) matched.set(one, found);
    }
    for (const [one, found] of matched) {
      const because = objectionTo(one, analysis, matched);
      // One entry serves every workload, so it moves nothing if its container cannot start first in one of them.
      const { move } = helperEntryFor(one, analysis);
      for (const candidate of found) {
        if (because) objectTo(candidate, kind, object, one.name, because);
        if (move === false) candidate.entry = { ...candidate.entry, move };
      }
    }
    return matched;
  }

  function count(group: Group, found: Iterable<Candidate>): void {
    for (const candidate of found) {
      candidate.workloads.add(keyOf(group));
      candidate.namespaces.add(group.namespace);
    }
  }

  function visitPod(pod: Pod): void {
    const matched = check("Pod", pod);
    for (const [{ name }, found] of matched) {
      if (!exitedByItself(pod, name, optionsFor(pod).now)) continue;
      for (const candidate of found) objectTo(candidate, "Pod", pod, name, "exited by itself");
    }
    const [job, group] = [jobOf(pod), groupOf("Pod", pod)];
    if (!job) count(group, candidatesIn(matched));
    else if (matched.size > 0 || hasMoved(pod)) {
      const earlier = inPods.get(job.uid)?.found ?? [];
      inPods.set(job.uid, { group, found: new Set([...earlier, ...candidatesIn(matched)]) });
    }
  }

  /** Such a Pod's Job completes although its template has the container, which was stopped as a sidecar. */
  const hasMoved = (pod: Pod): boolean => hasEnded(pod) && candidates.mayMatch(pod.spec?.initContainers ?? []);

  function visitJob(job: Job): void {
    const matched = check("Job", job);
    const pods = inPods.get(job.metadata?.uid);
    inPods.delete(job.metadata?.uid);
    count(groupOf("Job", job), [...candidatesIn(matched), ...(pods?.found ?? [])]);
    if (pods ?? !conditionOf(job, "Complete")) return;
    for (const [one, found] of matched) {
      if (isHelper(one)) continue;
      for (const candidate of found) objectTo(candidate, "Job", job, one.name, "did not keep the Job from completing");
    }
  }

  function visitCronJob(cronJob: LiveObject): void {
    count(groupOf("CronJob", cronJob), candidatesIn(check("CronJob", cronJob)));
  }

  function countPodsWithNoJob(): void {
    for (const { group, found } of inPods.values()) count(group, found);
  }

  return { visitPod, visitJob, visitCronJob, countPodsWithNoJob };
}
