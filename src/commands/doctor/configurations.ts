// Our webhook configurations, and their place among the cluster's others.
import { nameOf } from "../../outcome/status.ts";
import { quote } from "../../base/text.ts";
import { EARLY, LATE, VALIDATING } from "../../kube/names.ts";
import type { Api } from "../../kube/api.ts";
import type { Installation } from "../../kube/installation.ts";
import type { Webhook, WebhookConfiguration } from "../../kube/objects.ts";
import { listAll } from "../../kube/resources.ts";
import { error, ok, REINSTALL, warning, type Note } from "./check.ts";

const NAMES = [EARLY, LATE, VALIDATING];

const isReinvoked = ({ reinvocationPolicy }: Webhook) => reinvocationPolicy === "IfNeeded";

function seesNewPods({ rules = [] }: Webhook): boolean {
  const has = (values: readonly string[] = [], ...wanted: string[]) =>
    values.some((value) => value === "*" || wanted.includes(value));
  return rules.some(
    (rule) => has(rule.apiGroups, "") && has(rule.resources, "pods", "*/*") && has(rule.operations, "CREATE"),
  );
}

const isCalledAgain = ({ webhooks = [] }: WebhookConfiguration) => webhooks.filter(seesNewPods).some(isReinvoked);

export function checkConfigurations({ configurations, webhooks }: Installation): Note[] {
  const named = (name: string) =>
    configurations.find((configuration) => nameOf(configuration) === name)?.webhooks ?? [];
  const notes = NAMES.filter((name) => named(name).length === 0).map((name) =>
    error(`configuration ${name} is missing or has no webhooks`, REINSTALL),
  );
  if (!named(LATE).filter(seesNewPods).every(isReinvoked))
    notes.push(error(`${LATE} lacks reinvocationPolicy: IfNeeded, so it misses later injectors`, REINSTALL));
  return notes.length > 0 ? notes : [ok(`${NAMES.join(", ")} hold ${webhooks.length} webhooks`)];
}

export async function otherPodWebhooks(api: Api): Promise<WebhookConfiguration[]> {
  return (await listAll(api, "MutatingWebhookConfiguration")).filter(
    (configuration) => ![EARLY, LATE].includes(nameOf(configuration)) && configuration.webhooks?.some(seesNewPods),
  );
}

export const checkOrder = (others: readonly WebhookConfiguration[]): Note[] =>
  others.length > 0 ? others.map(placeOf) : [ok("no other webhook changes Pods")];

/** A webhook that its conditions passed over is not called again, whatever is added to the Pod afterwards. */
export function checkPlainPods({ webhooks }: Installation, others: readonly WebhookConfiguration[]): Note[] {
  const isOn = webhooks.some(({ matchConditions }) => matchConditions?.some(({ name }) => name === "not-plain"));
  const namesOf = (test: (configuration: WebhookConfiguration) => boolean) =>
    others.filter(test).map(nameOf).map(quote).join(", ");
  const later = namesOf((configuration) => nameOf(configuration) > LATE);
  if (later) {
    const risk = `a helper that ${later} adds to a plain Pod after ${LATE} would not be moved, nor a restartPolicy that it strips be restored`;
    const remedy = `If it adds containers or is older than native sidecars, rename it to sort before ${LATE}, or switch skipPlainPods off.`;
    return [
      isOn
        ? warning(`skipPlainPods is on, and not safe: ${risk}`, remedy)
        : ok(`skipPlainPods is off, and would not be safe: ${risk}`),
    ];
  }
  const twice = namesOf(isCalledAgain);
  const verdict = `skipPlainPods is ${isOn ? "on, and" : "off, and would be"} safe`;
  return [
    ok(
      twice
        ? `${verdict}, unless ${twice} adds a container only when it is called again`
        : `${verdict}: no webhook changes Pods after ours`,
    ),
  ];
}

/** Configurations are called in the order of their names, and then once more those that ask for it. */
function placeOf(configuration: WebhookConfiguration): Note {
  const name = nameOf(configuration);
  const reinvoked = isCalledAgain(configuration);
  const subject = `${quote(name)} (reinvocationPolicy: ${reinvoked ? "IfNeeded" : "Never"})`;
  if (name < EARLY) {
    const message = `${subject} is called before ${EARLY}, so it injects before its native switch is set`;
    return warning(message, "If it injects a sidecar, rename it, or switch on its own native sidecars.");
  }
  if (name < LATE) return ok(`${subject} is called between our two`);
  if (!reinvoked) return ok(`${subject} is called after ${LATE}, which is then called again`);
  const message = `${subject} is called after ${LATE} in both rounds, so what it adds or strips last is not repaired`;
  return warning(message, `Rename it to sort before ${LATE}, or set its reinvocationPolicy to Never.`);
}
