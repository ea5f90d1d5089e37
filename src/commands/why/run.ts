import { kubectlFor } from "../../outcome/kubectl.ts";
import { explain, isProblem, type Explanation, type Surroundings } from "../../outcome/why/explain.ts";
import { openCluster, printReport } from "../cluster/connect.ts";
import {
  liveJudging,
  namespaceOf,
  savedJudging,
  warningLines,
  type JudgingArguments,
} from "../cluster/configs-in-force.ts";
import { findSubjects } from "../cluster/find-jobs-and-pods.ts";
import { readSaved } from "../cluster/saved-objects.ts";
import { parseTarget, type Target } from "../cluster/target-argument.ts";
import { readSurroundings, savedSurroundings } from "./surroundings.ts";
import { answerLines } from "./text.ts";

export interface WhyArguments extends JudgingArguments {
  readonly filename?: readonly string[];
}

export async function runWhy(named: string | undefined, options: WhyArguments): Promise<number> {
  const target = named === undefined ? undefined : parseTarget(named, "Job");
  const { found, judging } = await (options.filename
    ? fromFiles(options.filename, target, options)
    : fromCluster(target, options));
  const { optionsFor, cli, warnings } = judging;
  const answers = found.map((surroundings) => {
    const { subject } = surroundings;
    return explain(surroundings, {
      ...optionsFor(subject),
      cli,
      kubectl: kubectlFor(options),
      namespace: namespaceOf(subject),
    });
  });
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
  return { found: savedSurroundings(saved, target), judging: await savedJudging(saved.all("ConfigMap"), options) };
}

async function fromCluster(target: Target | undefined, options: WhyArguments) {
  if (!target) throw new Error("name what to explain, as in: why job/NAME. Or give saved objects with -f");
  const { api, namespace } = await openCluster(options);
  const subjects = await findSubjects(api, target, namespace);
  const judging = await liveJudging(api, namespace, options);
  const found: Surroundings[] = [];
  for (const subject of subjects) found.push(await readSurroundings(api, target.kind, subject, judging.installation));
  return { found, judging };
}
