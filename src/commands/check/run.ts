import { checkText, type CheckedWorkload, type CheckResult } from "../files/check.ts";
import type { Mode } from "../../workload/mode.ts";
import { hasColour, skippedAnyFile, startRun, type FileArguments } from "../files/input.ts";

export interface CheckArguments extends FileArguments {
  readonly format: "text" | "json" | "sarif" | "github";
  readonly mode: Mode;
  readonly watcherFinishes?: boolean;
  readonly strict?: boolean;
  readonly verbose?: boolean;
}

export async function runCheck(paths: readonly string[], options: CheckArguments, version: string): Promise<number> {
  const { projects, renderer, sources, problems, onProblem, optionsFor, finish } = await startRun(
    "check",
    paths,
    options,
  );
  const { mode, watcherFinishes } = options;
  const workloads: CheckedWorkload[] = [];
  for (const project of projects) {
    const { checkRendering } = await import("../files/rendered.ts");
    for (const rendering of renderer?.render(project, onProblem) ?? [])
      workloads.push(...checkRendering(rendering, { ...(await optionsFor(rendering.file)), mode, watcherFinishes }));
  }
  for await (const source of sources) {
    const checkOptions = {
      ...(await optionsFor(source.file)),
      mode,
      watcherFinishes,
      excerpts: options.format === "text",
    };
    for (const workload of checkText(source, checkOptions, onProblem)) workloads.push(workload);
  }
  process.stdout.write(await format({ workloads, problems }, options, version));
  const failing = options.strict ? ["error", "warning"] : ["error"];
  const reported = [...workloads.flatMap(({ findings }) => findings), ...problems];
  const skippedEverything = options.strict === true && workloads.length === 0 && skippedAnyFile(problems);
  return finish(workloads.length, skippedEverything || reported.some(({ severity }) => failing.includes(severity)));
}

async function format(result: CheckResult, options: CheckArguments, version: string): Promise<string> {
  switch (options.format) {
    case "text": {
      const style = { colour: hasColour(process.stdout), verbose: options.verbose === true };
      return (await import("./text.ts")).formatText(result, style);
    }
    case "json":
      return (await import("../formats/json.ts")).formatJson(result);
    case "sarif":
      return (await import("../formats/sarif.ts")).formatSarif(result, version);
    case "github":
      return (await import("../formats/github.ts")).formatGithub(result, process.env.GITHUB_WORKSPACE ?? ".");
  }
}
