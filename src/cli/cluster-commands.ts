import { InvalidArgumentError, Option, type Command } from "commander";
import { parseDuration } from "../base/time.ts";
import type { ClusterArguments } from "../commands/cluster/connect.ts";
import type { FinishArguments } from "../commands/finish/run.ts";
import { collect } from "../commands/flags.ts";
import { integer } from "../commands/daemon/run-until-stopped.ts";
import { MAX_INSPECT_SECONDS, MIN_INSPECT_SECONDS } from "../inspection/inspector.ts";
import type { RevertArguments } from "../commands/revert/run.ts";
import type { ScanArguments } from "../commands/scan/run.ts";
import type { WhyArguments } from "../commands/why/run.ts";

function seconds(text: string): number {
  const parsed = parseDuration(text);
  if (parsed === undefined) throw new InvalidArgumentError("Write a duration such as 90s, 10m or 1h30m.");
  return parsed;
}

const duration = (flags: string, description: string, fallback: string): Option =>
  new Option(flags, description).argParser(seconds).default(seconds(fallback), fallback);

function addClusterCommand(
  program: Command,
  name: string,
  description: string,
  help: string,
  formats = ["text", "json"],
): Command {
  return program
    .command(name)
    .description(description)
    .option("--kubeconfig <file>", "the kubeconfig file (default: KUBECONFIG, or ~/.kube/config)")
    .option("--context <name>", "the context in it")
    .option("-n, --namespace <name>", "the namespace")
    .option("-A, --all-namespaces", "every namespace")
    .addOption(duration("--request-timeout <duration>", "how long the API server may stay silent; 0 for ever", "30s"))
    .addOption(new Option("--format <format>", "the report's form").choices(formats).default("text"))
    .addHelpText("after", help);
}

const withJudging = (command: Command): Command =>
  command
    .addOption(duration("--after <duration>", "how long a doubtful wait lasts before it counts as a hang", "10m"))
    .option(
      "--config <file>",
      "a config file; may be repeated (default: the installed one, or the nearest .native-sidecars.yaml)",
      collect,
    );

const withTarget = (command: Command): Command =>
  withJudging(command)
    .argument("[kind/name]", "job/NAME, pod/NAME or cronjob/NAME")
    .argument("[name]", "the name, if only the kind came first")
    .option("-f, --filename <file>", "read saved kubectl get -o yaml output; - for stdin; may be repeated", collect)
    .option("--inspect", "look inside the named object's Pods, with an ephemeral container that cannot be removed")
    .option(
      "--inspect-seconds <seconds>",
      "for how long (default: as the installed watcher, or 300)",
      integer(MIN_INSPECT_SECONDS, MAX_INSPECT_SECONDS),
    )
    .option("--inspect-image <image>", "the busybox image that looks (default: as the installed watcher)");

const joined = (target: string | undefined, name: string | undefined) =>
  name === undefined ? target : `${target ?? ""}/${name}`;

function names(text: string, earlier: readonly string[] = []): string[] {
  const given = text.split(",").map((name) => name.trim());
  if (given.includes("")) throw new InvalidArgumentError("Write container names with commas between them.");
  return [...new Set([...earlier, ...given])];
}

const SCAN_HELP = `
Examples:
  native-sidecars scan -A
  native-sidecars scan -n batch --after 1h --format json
  native-sidecars scan -A --format markdown > report.md
  native-sidecars scan --suggest > config.yaml

Exit codes: 0 nothing hangs or would be rejected, 1 something does, 2 could not run or read everything.
With --suggest it is 0 or 2.`;

const WHY_HELP = `
Examples:
  native-sidecars why job/migrate -n shop
  native-sidecars why cronjob/backup -A
  native-sidecars why job/e2e -n shop --inspect
  kubectl get jobs,pods -o yaml | native-sidecars why -f -

Exit codes: 0 nothing is wrong, 1 it is stuck or has failed, 2 could not run or read.`;

const FINISH_HELP = `
Only a Pod whose work has exited, and in which nothing but certain helpers runs, is finished. It and its logs stay.
With --inspect, so is a Pod in which an unknown server is found at rest.

Examples:
  native-sidecars finish -A
  native-sidecars finish job/migrate -n shop --write
  native-sidecars finish cronjob/backup -n shop --helpers tunnel --remember --write
  native-sidecars finish job/e2e -n shop --inspect --write
  kubectl get pods -o yaml | native-sidecars finish -f -

Exit codes: 0 done, 1 a Pod needs the policy that holds its phase, or lost that phase, 2 could not run, read or write.`;

const DOCTOR_HELP = `
The canaries go to one namespace of each mode; with -A, to all that have a mode.

Examples:
  native-sidecars doctor
  native-sidecars doctor -n batch

Exit codes: 0 no errors, 1 errors found, 2 could not run.`;

const REVERT_HELP = `
Examples:
  native-sidecars revert -A
  native-sidecars revert -n shop cronjob/backup --write

Exit codes: 0 done, 1 the webhook would convert a CronJob again, 2 could not run, read or write.`;

export function addClusterCommands(program: Command): void {
  const add = (name: string, description: string, help: string) => addClusterCommand(program, name, description, help);

  const scanning = "list the Jobs that hang now, and what each mode would do; changes nothing";
  const suggesting = "print one config for all the likely helpers, to review; every namespace unless -n names one";
  withJudging(addClusterCommand(program, "scan", scanning, SCAN_HELP, ["text", "json", "markdown", "csv"]))
    .addOption(new Option("--suggest", suggesting).conflicts("format"))
    .action(async (options: ScanArguments) => {
      const { runScan } = await import("../commands/scan/run.ts");
      process.exitCode = await runScan(options);
    });

  withTarget(add("why", "say why a Job, Pod or CronJob is stuck or has failed, and what to do", WHY_HELP)).action(
    async (target: string | undefined, name: string | undefined, options: WhyArguments) => {
      const { runWhy } = await import("../commands/why/run.ts");
      process.exitCode = await runWhy(joined(target, name), options);
    },
  );

  withTarget(add("finish", "end hung Pods with their work's own result; previews by default", FINISH_HELP))
    .option("--helpers <names>", "containers of the named object that you know to have no work of their own", names)
    .option("--remember", "add those to the namespace's config")
    .option(
      "--delay <duration>",
      "how long a certain helper may outlive the work (default: 1m; 0 for a named object)",
      seconds,
    )
    .option("-w, --write", "finish them")
    .action(async (target: string | undefined, name: string | undefined, options: FinishArguments) => {
      const { runFinish } = await import("../commands/finish/run.ts");
      process.exitCode = await runFinish(joined(target, name), options);
    });

  add("doctor", "check an installation of the webhooks", DOCTOR_HELP).action(async (options: ClusterArguments) => {
    const { runDoctor } = await import("../commands/doctor/run.ts");
    process.exitCode = await runDoctor(options, program.version() ?? "");
  });

  add("revert", "put converted CronJobs back as their authors wrote them; previews by default", REVERT_HELP)
    .argument("[cronjob...]", "only these CronJobs")
    .option("-w, --write", "change them")
    .action(async (cronJobs: string[], options: RevertArguments) => {
      const { runRevert } = await import("../commands/revert/run.ts");
      process.exitCode = await runRevert(cronJobs, options);
    });
}
