// What `check` and `fix` have in common: their input, their notices and their exit code.
import { fstatSync } from "node:fs";
import { configFinder } from "../../disk/config-files.ts";
import { overlayFinder, type OverlayFinder } from "../../projects/kustomize/find.ts";
import type { FileProblem } from "../../disk/problem.ts";
import { STDIN, type Source } from "../../disk/read.ts";
import type { Project } from "../../projects/render/project.ts";
import type { RenderOptions } from "../../projects/find.ts";
import { inputsOf, previewedSourcesOf, type Selection } from "../../disk/sources.ts";
import type { FileKnowledge } from "../../manifests/knowledge.ts";
import { configMapsIn, namespaceConfigFinder, type FoundConfigMap } from "../../manifests/config-maps.ts";
import { ScriptCache } from "../../shell/cache.ts";
import { printToStderr, ProblemLog } from "./problem-log.ts";
import type { Renderer } from "./rendered.ts";

export interface FileArguments extends Selection, RenderOptions {
  readonly against?: string;
  readonly config?: readonly string[];
  readonly keepGoing?: boolean;
  readonly render?: boolean;
  readonly verbose?: boolean;
  readonly write?: boolean;
}

export interface FileRun {
  /** The charts and kustomizations to render. */
  readonly projects: readonly Project[];
  /** Absent without `--render`. */
  readonly renderer?: Renderer;
  /** The files that are read as they are. */
  readonly sources: AsyncIterable<Source>;
  readonly overlays: OverlayFinder;
  readonly log: ProblemLog;
  readonly optionsFor: (file: string) => Promise<FileKnowledge>;
  readonly finish: (workloads: number, failed: boolean) => number;
}

export async function startRun(
  command: "check" | "fix",
  named: readonly string[],
  options: FileArguments,
): Promise<FileRun> {
  const { against, render, values, set, kubeVersion } = options;
  if (!render && (values ?? set ?? kubeVersion)) throw new Error("--values, --set and --kube-version need --render");
  const paths = named.length > 0 ? named : [render || fstatSync(0).isCharacterDevice() ? "." : STDIN];
  if (options.write && paths.includes(STDIN))
    throw new Error("--write needs files or folders, and cannot change stdin");
  const log = new ProblemLog(options);
  const configFor = await configFinder(options.config, log.add);
  const previousOf =
    against === undefined
      ? undefined
      : await (await import("../../manifests/previous.ts")).loadPrevious(against, paths, log.add);
  const overlays = overlayFinder(paths);
  const inputs = await inputsOf(paths, options, log.addOfInput);
  const rendered = render ? await import("./rendered.ts") : undefined;
  const { projects, plain } = rendered
    ? await rendered.findProjects(inputs, options, await overlays.all(), command === "fix")
    : { projects: [], plain: inputs };
  const isPatch = async (path: string) => (await overlays.around(path))?.isPatch(path) === true;
  // A namespace's ConfigMap may come after its workloads, so all the input is searched for those first.
  const configMaps: FoundConfigMap[] = [];
  const search = (isRendered: boolean) => (source: Pick<Source, "file" | "text" | "isPatch">) => {
    if (isRendered) log.rendered();
    for (const found of configMapsIn(source, isRendered)) configMaps.push(found);
  };
  const renderer = rendered?.previewProjects(projects, search(true));
  const sources = await previewedSourcesOf(plain, { ...options, isPatch }, search(false), log.addOfInput);
  const namespaceConfigsFor = await namespaceConfigFinder(configMaps, log.add);
  const scripts = new ScriptCache();
  return {
    projects,
    renderer,
    sources,
    overlays,
    log,
    optionsFor: async (file) => ({
      config: await configFor(file),
      namespaceConfigOf: namespaceConfigsFor(file),
      previousOf,
      scripts,
    }),
    finish(workloads, failed) {
      const { problems } = log;
      if (problems.some(({ severity }) => severity === "error")) return 2;
      if (log.readNothing) {
        printToStderr("native-sidecars: nothing could be read or rendered");
        return 2;
      }
      if (workloads === 0 && !render && skippedAnyFile(problems))
        printToStderr(
          "native-sidecars: no workloads found: add --render for the templates and patches that were skipped",
        );
      else if (workloads === 0 && !problems.some(({ unread }) => unread))
        printToStderr("native-sidecars: no workloads found: the input has no Job, CronJob or other Pod template");
      return failed ? 1 : 0;
    },
  };
}

export const skippedAnyFile = (problems: readonly FileProblem[]): boolean =>
  problems.some(({ severity }) => severity === "note");

export const hasColour = (stream: NodeJS.WriteStream): boolean =>
  stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
