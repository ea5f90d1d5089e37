import { checkDocuments, type CheckedWorkload, type CheckResult } from "../files/check.ts";
import { summaryOf } from "../files/summary.ts";
import { documentsIn } from "../../manifests/documents.ts";
import type { Mode } from "../../workload/mode.ts";
import { hasColour, skippedAnyFile, startRun, type FileArguments } from "../files/input.ts";

export interface CheckArguments extends FileArguments {
  readonly format: "text" | "json" | "sarif" | "github";
  readonly mode: Mode;
  readonly watcherFinishes?: boolean;
  readonly strict?: boolean;
}

export async function runCheck(paths: readonly string[], options: CheckArguments, version: string): Promise<number> {
  const { projects, renderer, sources, log, optionsFor, finish } = await startRun("check", paths, options);
  const { mode, watcherFinishes } = options;
  const workloads: CheckedWorkload[] = [];
  for (const project of projects) {
    const { checkRendering } = await import("../files/rendered.ts");
    for (const rendering of renderer?.render(project, log.addOfInput) ?? [])
      workloads.push(...checkRendering(rendering, { ...(await optionsFor(rendering.file)), mode, watcherFinishes }));
  }
  for await (const source of sources) {
    const checkOptions = {
      ...(await optionsFor(source.file)),
      mode,
      watcherFinishes,
      excerpts: options.format === "text",
    };
    const documents = log.watching(documentsIn(source, log.addOfInput));
    for (const workload of checkDocuments(source.file, documents, checkOptions)) workloads.push(workload);
  }
  log.flush();
  const { problems } = log;
  process.stdout.write(await format({ workloads, problems }, options, version));
  const failing = options.strict ? ["error", "warning"] : ["error"];
  const reported = [...workloads.flatMap(({ findings }) => findings), ...problems.filter(({ unread }) => !unread)];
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
      return (await import("../formats/json.ts")).formatJson({ ...result, summary: summaryOf(result) });
    case "sarif":
      return (await import("../formats/sarif.ts")).formatSarif(result, version);
    case "github":
      return (await import("../formats/github.ts")).formatGithub(
        result,
        process.env.GITHUB_WORKSPACE ?? ".",
        options.verbose,
      );
  }
}
