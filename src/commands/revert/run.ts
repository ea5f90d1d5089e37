import { revert, type RevertReport, type Reversal } from "./revert.ts";
import type { RevertedField } from "./fields.ts";
import { kubectlFor } from "../../outcome/kubectl.ts";
import { counted, printable, quote } from "../../base/text.ts";
import {
  openCluster,
  printReport,
  reportForbidden,
  reportUnhandled,
  type ClusterArguments,
} from "../cluster/connect.ts";
import { parseTarget } from "../cluster/target-argument.ts";

export interface RevertArguments extends ClusterArguments {
  readonly write?: boolean;
}

export async function runRevert(targets: readonly string[], options: RevertArguments): Promise<number> {
  const names = targets.map((target) => {
    const { kind, name } = parseTarget(target, "CronJob");
    if (kind !== "CronJob") throw new Error(`a ${kind}'s containers are immutable: only a CronJob can be reverted`);
    return name;
  });
  const { api, namespace } = await openCluster(options);
  const report = await revert(api, { namespace, names, write: options.write ?? false, kubectl: kubectlFor(options) });
  await printReport(options.format, report, revertText(report, namespace));
  reportForbidden(report.forbidden);
  reportUnhandled(report.unhandled);
  const some = (status: Reversal["status"]) => report.cronJobs.some((cronJob) => cronJob.status === status);
  if (report.forbidden.length + report.unhandled.length > 0 || some("refused")) return 2;
  return some("blocked") ? 1 : 0;
}

const VERBS: Record<Reversal["status"], string> = {
  ready: "would be reverted",
  reverted: "was reverted",
  gone: "was deleted or reverted meanwhile",
  blocked: "stays converted",
  refused: "cannot be reverted",
};

/** A value is never shortened, since the harmful part of a forged value could be at its end. */
const fieldLine = ({ change, path, value }: RevertedField) =>
  printable(`    ${change === "restore" ? "+" : "-"} ${path}: ${JSON.stringify(value)}`);

function* revertText({ cronJobs, jobs }: RevertReport, scope: string | undefined): Generator<string> {
  for (const { namespace, name, status, message, command, containers, probes, fields } of cronJobs) {
    yield `CronJob ${namespace}/${name} ${VERBS[status]}${message ? `: ${message}` : ""}`;
    if (command) yield `  ${command}`;
    if (status !== "ready" && status !== "reverted") continue;
    for (const container of containers) {
      yield `  ${quote(container)} goes back to containers${probes.includes(container) ? ", with its liveness probe" : ""}`;
      yield* fields.filter((field) => field.container === container).map(fieldLine);
    }
  }
  const count = (status: Reversal["status"]) => cronJobs.filter((cronJob) => cronJob.status === status).length;
  if (cronJobs.length === 0)
    yield `No converted CronJob in ${scope === undefined ? "any namespace" : `namespace ${quote(scope)} (-A looks in all)`}.`;
  if (cronJobs.some(({ status, fields }) => status === "ready" && fields.length > 0))
    yield "Read the + and - lines first: they come from an annotation that a CronJob's author can write, and are stored with your rights.";
  if (count("ready") > 0) yield `Nothing was changed. Add --write to revert ${counted(count("ready"), "CronJob")}.`;
  if (count("ready") + count("reverted") > 0)
    yield "Unless its Pods are still converted, a reverted CronJob hangs as it did before. native-sidecars fix mends its source.";
  if (jobs.length > 0)
    yield* [
      "",
      "These Jobs stay converted, since a Job's template is immutable. Delete such a Job before you apply it again:",
    ];
  for (const { namespace, name } of jobs) yield `  ${namespace}/${name}`;
}
