import { fileURLToPath } from "node:url";
import { counted, quote } from "../../base/text.ts";
import { NAME } from "../../kube/names.ts";
import type { Kubectl } from "../../outcome/kubectl.ts";
import { showEntry } from "../../outcome/suggestion.ts";
import { warningLines } from "../cluster/configs-in-force.ts";
import type { Remembered } from "./remember.ts";
import type { FinishReport, PodReport } from "./report.ts";

const POLICY_FILE = fileURLToPath(new URL("../../../manifests/finish/hold-phase.yaml", import.meta.url));

interface TextOptions {
  readonly mode: "saved" | "preview" | "write";
  /** Otherwise Pods that are simply at work are only counted. */
  readonly showAll: boolean;
  readonly kubectl: Kubectl;
}

const isNotable = ({ action, recheckAt, advice, needs, result }: PodReport): boolean =>
  action === "finish" || (recheckAt ?? advice ?? needs ?? result) !== undefined;

export function* finishText(report: FinishReport, { mode, showAll, kubectl }: TextOptions): Generator<string> {
  const { pods, remembered } = report;
  yield* warningLines(report.warnings);
  const shown = pods.filter((pod) => showAll || isNotable(pod));
  for (const pod of shown) yield* podLines(pod);
  for (const { namespace, because, pods } of report.excluded)
    yield `Left out ${counted(pods, "hung Pod")} in namespace ${quote(namespace)}, which ${because}. Name it with -n to include them.`;
  if (remembered) yield* rememberedLines(remembered);
  if (pods.some(({ needs }) => needs === "policy")) {
    yield* ["", "Install the policy that holds the phase, then run this again. The chart has it too."];
    yield `  ${kubectl("apply", "-f", POLICY_FILE)}`;
  }

  if (shown.length > 0 || remembered) yield "";
  yield lastLine(report, mode);
}

function lastLine({ pods, remembered }: FinishReport, mode: TextOptions["mode"]): string {
  const count = pods.filter(({ action, result = "finished" }) => action === "finish" && result === "finished").length;
  const totals = `${counted(count, "Pod")} and ${mode === "write" ? "left" : "leave"} ${pods.length - count}`;
  const isRefused = pods.some(({ needs }) => needs === "rights") && pods.every(({ action }) => action === "leave");
  if (isRefused && !remembered) return "Nothing was changed.";
  if (mode === "write") return `Finished ${totals}.`;
  if (mode === "saved") return `By these saved objects, the watcher would finish ${totals}.`;
  if (count === 0 && !remembered?.helpers.length) return `Nothing to finish among ${counted(pods.length, "Pod")}.`;
  return `Nothing was changed. Add --write to ${remembered?.helpers.length ? "store that, " : ""}finish ${totals}.`;
}

function* podLines({ namespace, name, phase, stops, reason, advice, result, by }: PodReport): Generator<string> {
  const verbs = {
    finished: `was finished as ${phase ?? ""}`,
    undone: `did not stay ${phase ?? ""}`,
    refused: "cannot be finished",
    "handed-over": "was handed to the watcher, and still hangs",
  };
  const verb = result ? verbs[result] : phase ? `would be finished as ${phase}` : "is left";
  const isFinish = (result ?? "finished") === "finished";
  const agent = by && isFinish ? " by the watcher" : "";
  const stopping = stops.length > 0 && isFinish ? `, stopping ${stops.map(quote).join(", ")}` : "";
  yield `Pod ${namespace}/${name} ${verb}${agent}${stopping}: ${reason}`;
  if (advice) yield* [`  ${advice.text}`, `    ${advice.command}`];
}

function* rememberedLines({ namespace, helpers, written }: Remembered): Generator<string> {
  const where = `ConfigMap ${namespace}/${NAME}`;
  if (helpers.length === 0) yield `${where} has these helpers already.`;
  else yield `${where} ${written ? "got" : "would get"} this under helpers, for the whole namespace:`;
  for (const entry of helpers) yield `  - ${showEntry(entry)}`;
  if (helpers.some(({ move }) => move !== false))
    yield "  Later Pods are converted if the namespace is in a converting mode.";
  if (helpers.some(({ move }) => move === false))
    yield "  A helper with move: false cannot start first. Its Pods still hang, until finish or the watcher ends them.";
}
