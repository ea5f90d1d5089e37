import { quote } from "../../base/text.ts";
import { showDuration } from "../../base/time.ts";
import { createLimitsReader } from "../../kube/limits.ts";
import { createObserver, observeAll } from "../../kube/observe.ts";
import { advisesFinish, DEFAULT_DELAY_SECONDS } from "../../outcome/diagnosis.ts";
import { kubectlFor } from "../../outcome/kubectl.ts";
import type { Asker } from "../../outcome/obstacles.ts";
import { isOwnedBy, type LiveObject, type Pod } from "../../outcome/status.ts";
import { openCluster, printReport, reportForbidden, reportUnhandled } from "../cluster/connect.ts";
import { liveJudging, namespaceOf, savedJudging, type JudgingArguments } from "../cluster/configs-in-force.ts";
import { findSubjects, readOwned } from "../cluster/find-jobs-and-pods.ts";
import { checkInspectFlags, inspectorSettings, inspectPods, type InspectArguments } from "../cluster/inspect.ts";
import { readSaved, type Saved } from "../cluster/saved-objects.ts";
import { sweep, unhandled, UNFINISHED_BATCH_PODS, type Unhandled } from "../cluster/list-readable.ts";
import { parseTarget, type Target } from "../cluster/target-argument.ts";
import { excludedNamespaces } from "./excluded.ts";
import { finishAll, type Candidate } from "./finish.ts";
import { handOverAll, type HandoverCandidate } from "./hand-over.ts";
import { createJudge } from "./judge.ts";
import { findNamed, remember } from "./remember.ts";
import { left, withNeeds, type Excluded, type FinishReport, type PodReport } from "./report.ts";
import { finishText } from "./text.ts";

export interface FinishArguments extends JudgingArguments, InspectArguments {
  readonly filename?: readonly string[];
  readonly delay?: number;
  readonly helpers?: readonly string[];
  readonly remember?: boolean;
  readonly write?: boolean;
}

const SAVED_ONLY =
  "Saved objects do not show a Pod's node, its kubelet or the Pods that wait for its room. On the cluster these, or a Job that was not saved, may forbid a finish.";

const NOT_INSPECTING =
  "A preview adds no inspector, and uses only a result that is still fresh. Add --write, or look with why --inspect.";

export async function runFinish(named: string | undefined, options: FinishArguments): Promise<number> {
  const target = named === undefined ? undefined : parseTarget(named, "Job");
  const { filename, helpers, write = false } = options;
  if (helpers && !target) throw new Error("--helpers speaks for one object: name it, as in: finish job/NAME");
  if (options.remember && !helpers) throw new Error("--remember needs --helpers, which names what to remember");
  if (filename && (write || options.remember)) throw new Error("-f only judges: it takes no --write and no --remember");
  checkInspectFlags(options, target !== undefined);

  const report = await (filename ? fromFiles(filename, target, options) : onCluster(target, options));
  const mode = filename ? "saved" : write ? "write" : "preview";
  const text = finishText(report, { mode, showAll: Boolean(target ?? filename), kubectl: kubectlFor(options) });
  await printReport(options.format, report, text);
  reportForbidden(report.forbidden);
  reportUnhandled(report.unhandled);
  const { pods } = report;
  if (report.forbidden.length + report.unhandled.length > 0 || pods.some(({ result }) => result === "refused"))
    return 2;
  return pods.some(({ needs, result }) => needs !== undefined || result === "undone" || result === "handed-over")
    ? 1
    : 0;
}

function onWait(seconds: number): void {
  process.stderr.write(`You may not patch pods/status. Waiting up to ${showDuration(seconds)} for the watcher.\n`);
}

const askerOf = (target: Target | undefined): Asker =>
  target ? (target.kind === "Pod" ? "names-pod" : "names-owner") : "sweep";

/** The object that `--helpers` speaks for. */
function only(subjects: readonly LiveObject[], { helpers }: FinishArguments): LiveObject {
  const [first = {}, second] = subjects;
  if (!helpers || !second) return first;
  const namespaces = subjects.map((subject) => quote(namespaceOf(subject))).join(", ");
  throw new Error(`--helpers speaks for one object, and the name is in use in ${namespaces}: choose with -n`);
}

async function fromFiles(paths: readonly string[], target: Target | undefined, options: FinishArguments) {
  const saved = await readSaved(paths, options.namespace);
  const judging = await savedJudging(saved.all("ConfigMap"), options);
  const subjects = saved.subjects(target, ({ kind }) => kind === "Pod", "Pod");
  const found = subjects.flatMap((subject) => savedPodsOf(subject, saved));
  const subject = only(subjects, options);
  const warnings = [...judging.warnings];
  findNamed(options.helpers ?? [], subject, found, judging.optionsFor(subject), (warning) => warnings.push(warning));

  const { helpers, delay = DEFAULT_DELAY_SECONDS } = options;
  const judge = createJudge(judging, { asker: "watcher", delaySeconds: delay, helpers });
  const pods: PodReport[] = [];
  const failed: Unhandled[] = [];
  for (const pod of found) {
    try {
      pods.push(judge(pod, saved.observe(pod)).report);
    } catch (error) {
      failed.push(unhandled("Pod", pod, error));
    }
  }
  if (pods.some(({ action }) => action === "finish")) warnings.push(SAVED_ONLY);
  return { pods, excluded: [], warnings, forbidden: [], unhandled: failed } satisfies FinishReport;
}

function savedPodsOf(subject: LiveObject, saved: Saved): Pod[] {
  if (subject.kind === "Pod") return [subject as Pod];
  const jobs = subject.kind === "Job" ? [subject] : saved.all("Job").filter((job) => isOwnedBy(job, subject));
  return saved.all("Pod").filter((pod) => jobs.some((job) => isOwnedBy(pod, job)));
}

async function onCluster(target: Target | undefined, options: FinishArguments): Promise<FinishReport> {
  const { api, namespace } = await openCluster(options);
  const judging = await liveJudging(api, namespace, options);
  const warnings = new Set(judging.warnings);
  const warn = (warning: string) => void warnings.add(warning);
  // Whoever names an object has looked at it, and need not wait as the watcher does.
  const { write = false, helpers, delay = target ? 0 : DEFAULT_DELAY_SECONDS } = options;
  const inspect = await inspectorSettings(api, judging.installation, options);
  if (inspect && !write) warn(NOT_INSPECTING);
  const judge = createJudge(judging, { asker: askerOf(target), delaySeconds: delay, helpers, inspect });
  const observer = createObserver(api);
  const limitsOn = createLimitsReader(api, judging.installation, target !== undefined);
  const observe = async (pod: Pod) => ({
    ...(await observeAll(observer, pod, inspect !== undefined)),
    limits: await limitsOn(pod),
  });
  const isEverywhere = !target && namespace === undefined;
  const exclusions = isEverywhere ? await excludedNamespaces(api, judging.installation, warn) : undefined;

  const candidates: Candidate[] = [];
  const handovers: HandoverCandidate[] = [];
  const rest: PodReport[] = [];
  const excluded = new Map<string, Excluded>();
  async function visit(pod: Pod): Promise<void> {
    const { diagnosis, report } = judge(pod);
    const because = exclusions?.get(report.namespace);
    if (because) {
      rest.push(left(report, `namespace ${quote(report.namespace)} ${because}, so -A leaves it out`));
      const pods = (excluded.get(report.namespace)?.pods ?? 0) + 1;
      if (diagnosis?.mayFinish) excluded.set(report.namespace, { namespace: report.namespace, because, pods });
    } else if (diagnosis?.mayFinish && !(await limitsOn(pod))) candidates.push({ report, uid: pod.metadata?.uid });
    else if (diagnosis?.mayFinish) await considerHandover(pod);
    else if (advisesFinish(diagnosis) && (report.advice ?? inspect)) rest.push(judge(pod, await observe(pod)).report);
    else rest.push(report);
  }

  async function considerHandover(pod: Pod): Promise<void> {
    const observed = await observe(pod);
    const { diagnosis, report } = judge(pod, observed);
    if (diagnosis?.mayFinish) handovers.push({ report, uid: pod.metadata?.uid, observed });
    else rest.push(withNeeds(report, diagnosis?.obstacle));
  }

  const objects = sweep(api, namespace);
  let remembered;
  if (target) {
    const subjects = await findSubjects(api, target, namespace);
    const subject = only(subjects, options);
    let pods: Pod[] = [];
    for (const one of subjects) pods.push(...(await readOwned(api, target.kind, one)).pods);
    if (inspect && write) pods = await inspectPods(api, pods, judging, { inspect, helpers });
    for (const pod of pods) await visit(pod);
    const named = findNamed(helpers ?? [], subject, pods, judging.optionsFor(subject), warn);
    // A command that is refused changes nothing.
    const isRefused = candidates.length + handovers.length === 0 && rest.some(({ needs }) => needs === "rights");
    // The config is written first, since the end of a hung run lets a CronJob start the next at once.
    if (options.remember && !isRefused) remembered = await remember(api, namespaceOf(subject), named, write, warn);
  } else {
    await objects.each("Pod", visit, UNFINISHED_BATCH_PODS);
  }
  const forbidden = objects.forbidden();

  const acted = await finishAll(api, candidates, { judge, observer, write, warn });
  const handed = await handOverAll(api, handovers, { judge, write, warn, onWait });
  const pods = [...acted, ...handed, ...rest];
  const { unhandled } = objects;
  return { pods, excluded: [...excluded.values()], remembered, warnings: [...warnings], forbidden, unhandled };
}
