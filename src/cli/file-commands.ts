import { Option, type Command } from "commander";
import { MODES } from "../workload/mode.ts";
import type { CheckArguments } from "../commands/check/run.ts";
import { collect } from "../commands/flags.ts";
import type { FixArguments } from "../commands/fix/run.ts";

function addFileCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument("[path...]", "files, folders, globs, or - for stdin (default: stdin if piped, else this folder)")
    .option("--against <path|git-ref>", "also find sidecars that were undone since that version")
    .option("--config <file>", "a config file; may be repeated (default: the nearest .native-sidecars.yaml)", collect)
    .option("--exclude <pattern>", "leave out these paths, written as in .gitignore; may be repeated", collect)
    .option("--only-manifests", "pass over named files that are chart templates or not Kubernetes")
    .option("--keep-going", "only warn of what cannot be read or rendered, unless that is everything")
    .option("-v, --verbose", "print each container's verdict and evidence, and each file that was skipped")
    .option("--render", "run helm on each chart and kustomize on each kustomization, and judge what they print")
    .option("-f, --values <file>", "with --render, a values file for the charts; may be repeated", collect)
    .option("--set <key=value>", "with --render, a value for the charts; may be repeated", collect)
    .option("--kube-version <version>", "with --render, the Kubernetes version that the charts see");
}

export function addFileCommands(program: Command): void {
  addFileCommand(program, "check", "say what admission would say about manifests, with no cluster")
    .addOption(
      new Option("--format <format>", "the report's form").choices(["text", "json", "sarif", "github"]).default("text"),
    )
    .addOption(new Option("--mode <mode>", "the namespace's mode").choices(MODES).default("enforce"))
    .option("--watcher-finishes", "the cluster has watcher.finish, so what the watcher will finish is no error")
    .option("--strict", "fail on warnings too")
    .addHelpText(
      "after",
      `
Examples:
  native-sidecars check --render chart/ --values prod.yaml
  native-sidecars check --render --keep-going .
  helm template . | native-sidecars check -
  kubectl get cronjobs -A -o yaml | native-sidecars check - --mode convert-pods
  native-sidecars check k8s/ --against origin/main --format github

Exit codes: 0 no errors, 1 errors found, 2 could not run or read.`,
    )
    .action(async (paths: string[], options: CheckArguments) => {
      const { runCheck } = await import("../commands/check/run.ts");
      process.exitCode = await runCheck(paths, options, program.version() ?? "");
    });

  addFileCommand(program, "fix", "turn the helpers in manifests into native sidecars, and print the result")
    .addOption(new Option("-w, --write", "change the files in place").conflicts("diff"))
    .option("--diff", "print a unified diff")
    .option("--wait", "make the work wait until its helpers are ready, and give log shippers time to drain")
    .option("--remove-workarounds", "also convert helpers that a workaround stops, and take the workaround out")
    .option("--allow-empty", "accept an empty stdin, as Helm 3 sends for a chart that has only hooks")
    .addHelpText(
      "after",
      `
Examples:
  native-sidecars fix --diff k8s/
  native-sidecars fix --write job.yaml
  native-sidecars fix --render --write chart/ overlays/
  kustomize build . | native-sidecars fix - | kubectl apply -f -

Exit codes: 0 no errors remain, 1 errors remain, 2 could not run, read or write.`,
    )
    .action(async (paths: string[], options: FixArguments) => {
      const { runFix } = await import("../commands/fix/run.ts");
      process.exitCode = await runFix(paths, options);
    });
}
