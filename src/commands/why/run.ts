import { createLimitsReader } from "../../kube/limits.ts";
import { createObserver, observeAll } from "../../kube/observe.ts";
import { advisesFinish, diagnose } from "../../outcome/diagnosis.ts";
import { kubectlFor } from "../../outcome/kubectl.ts";
import type { Observed } from "../../outcome/observed.ts";
import type { Pod } from "../../outcome/status.ts";
import { explain, isProblem, type Explanation, type Surroundings } from "../../outcome/why/explain.ts";
import { openCluster, printReport } from "../cluster/connect.ts";
import {
  liveJudging,
  namespaceOf,
  savedJudging,
  warningLines,
  type JudgingArguments,
} from "../cluster/configs-in-force.ts";
import { findSubjects, readOwned } from "../cluster/find-jobs-and-pods.ts";
import { checkInspectFlags, inspectorSettings, inspectPods, type InspectArguments } from "../cluster/inspect.ts";
import { readSaved } from "../cluster/saved-objects.ts";
import { parseTarget, type Target } from "../cluster/target-argument.ts";
import { readSurroundings, savedSurroundings } from "./surroundings.ts";
import { answerLines } from "./text.ts";

export interface WhyArguments extends JudgingArguments, InspectArguments {
  readonly filename?: readonly string[];
}

export async function runWhy(named: string | undefined, options: WhyArguments): Promise<number> {
  const target = named === undefined ? undefined : parseTarget(named, "Job");
  checkInspectFlags(options, target !== undefined);
  const { found, judging, observe, inspect } = await (options.filename
    ? fromFiles(options.filename, target, options)
    : fromCluster(target, options));
  const { optionsFor, cli, warnings } = judging;
  const answers: Explanation[] = [];
  for (const surroundings of found) {
    const { subject, kind, pods } = surroundings;
    const context = {
      ...optionsFor(subject),
      inspect,
      cli,
      kubectl: kubectlFor(options),
      namespace: namespaceOf(subject),
    };
    const observed = new Map<Pod, Observed>();
    for (const pod of kind === "Pod" ? [subject as Pod] : pods)
      if (advisesFinish(diagnose(pod, context))) observed.set(pod, await observe(pod));
    answers.push(explain({ ...surroundings, observed }, context));
  }
  await printReport(options.format, { answers, warnings }, [
    ...answers.flatMap(answerLines),
    ...warningLines(warnings),
  ]);
  return answers.some(isBad) ? 1 : 0;
}

const isBad = ({ outcome, causes }: Explanation): boolean =>
  outcome.state === "stuck" || outcome.state === "failed" || causes.some(isProblem);

async function fromFiles(paths: readonly string[], target: Target | undefined, options: WhyArguments) {
  const saved = await readSaved(paths, options.namespace);
  const judging = await savedJudging(saved.all("ConfigMap"), options);
  return { found: savedSurroundings(saved, target), judging, observe: saved.observe, inspect: undefined };
}

async function fromCluster(target: Target | undefined, options: WhyArguments) {
  if (!target) throw new Error("name what to explain, as in: why job/NAME. Or give saved objects with -f");
  const { api, namespace } = await openCluster(options);
  let subjects = await findSubjects(api, target, namespace);
  const judging = await liveJudging(api, namespace, options);
  const inspect = await inspectorSettings(api, judging.installation, options);
  if (inspect) {
    const owned = await Promise.all(subjects.map((subject) => readOwned(api, target.kind, subject)));
    await inspectPods(
      api,
      owned.flatMap(({ pods }) => pods),
      judging,
      { inspect },
    );
    // Minutes have passed, and the Job may have ended by itself.
    subjects = await findSubjects(api, target, namespace);
  }
  const found: Surroundings[] = [];
  for (const subject of subjects) found.push(await readSurroundings(api, target.kind, subject, judging));
  const observer = createObserver(api);
  const limitsOn = createLimitsReader(api, judging.installation);
  const observe = async (pod: Pod) => ({
    ...(await observeAll(observer, pod, inspect !== undefined)),
    limits: await limitsOn(pod),
  });
  return { found, judging, observe, inspect };
}
