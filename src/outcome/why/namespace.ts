// Why the installation did not prevent it.
import { convertsPods, isMode, MODE_LABEL } from "../../workload/mode.ts";
import { quote } from "../../base/text.ts";
import { labelCommand } from "../kubectl.ts";
import type { Cause, WhyContext, Coverage } from "./cause.ts";

export function namespaceCauses(causes: readonly Cause[], coverage: Coverage, context: WhyContext): Cause[] {
  const convertible = causes.some((cause) => cause.convertible);
  if (!convertible && !causes.some(({ id }) => id === "likely-helper")) return [];
  const { switchedOff, watcherAlone } = coverage;
  if (switchedOff)
    return [{ id: "switched-off", severity: "note", ...switchedOff, message: `Here ${switchedOff.message}.` }];
  return watcherAlone ? [withoutWebhook(coverage, context)] : webhookCauses(convertible, coverage, context);
}

const isExcluded = ({ installed, mode, label }: Coverage): boolean =>
  installed === true && mode === "off" && isMode(label) && label !== "off";

function withoutWebhook(coverage: Coverage, { namespace, kubectl }: WhyContext): Cause {
  const cause = { id: "namespace-not-converting", severity: "note" } as const;
  const alone = "The watcher is installed without the webhook, so no Pod is converted.";
  const remedy = "Convert the manifest with native-sidecars fix.";
  if (!coverage.watcherAlone?.finishes) return { ...cause, message: `${alone} It only reports hung Pods.`, remedy };
  if (convertsPods(coverage.mode ?? "off"))
    return { ...cause, message: `${alone} It finishes a Pod that only certain helpers hold up.`, remedy };
  const subject = `${alone} It finishes none in namespace ${quote(namespace)}, which`;
  if (isExcluded(coverage)) return { ...cause, message: `${subject} the installation excludes.`, remedy };
  return {
    ...cause,
    message: `${subject} ${describeMode(coverage)}.`,
    remedy: "To have hung Pods finished, set the label.",
    snippets: [labelCommand(kubectl, namespace, "convert-pods")],
  };
}

function webhookCauses(convertible: boolean, coverage: Coverage, context: WhyContext): Cause[] {
  const { label, installed } = coverage;
  const subject = `Namespace ${quote(context.namespace)}`;
  const mode = coverage.mode ?? (isMode(label) ? label : "off");
  if (convertsPods(mode)) {
    if (!convertible) return [];
    const message = `${subject} is in mode ${mode}, yet this Pod was not converted: it is older than that, or the webhook did not answer.`;
    const remedy = "The next Pod should be converted. If it is not, run native-sidecars doctor.";
    return [{ id: "missed-by-webhook", severity: "note", message, remedy }];
  }

  const cause = { id: "namespace-not-converting", severity: "note" } as const;
  if (isExcluded(coverage)) {
    const message = `${subject} is labelled ${label ?? ""}, but the installation excludes it.`;
    return [{ ...cause, message, remedy: "Convert the manifest with native-sidecars fix." }];
  }
  const absent = installed === false;
  const unless = label === undefined && coverage.mode === undefined ? " unless the cluster has a default mode" : "";
  return [
    {
      ...cause,
      message: `${subject} ${describeMode(coverage)}${absent ? ", and the webhooks are not installed" : ""}, so nothing converts its Pods${unless}.`,
      remedy: `To have new Pods converted with no change to the manifest, ${absent ? "install the webhooks and " : ""}set the label.`,
      snippets: [labelCommand(context.kubectl, context.namespace, "convert-pods")],
    },
  ];
}

function describeMode({ label, mode = "off" }: Coverage): string {
  if (isMode(label)) return `is in mode ${label}`;
  if (label !== undefined) return `has the label ${MODE_LABEL}=${quote(label)}, which is no mode`;
  return mode === "off" ? `is not labelled with ${MODE_LABEL}` : `is in the cluster's default mode, ${mode}`;
}
