import { listNames } from "../../outcome/hang.ts";
import { labelCommand, type Kubectl } from "../../outcome/kubectl.ts";
import { nameOf, type LiveObject } from "../../outcome/status.ts";
import { isMode, MODE_LABEL, MODES } from "../../workload/mode.ts";
import { quote } from "../../base/text.ts";
import { modeOf, type Installation } from "../../kube/installation.ts";
import { error, ok, warning, type Note } from "./check.ts";

const MAX_NAMED = 10;

/** Our key with another prefix, separator or letter case. */
const NEAR_MISS = /native[-_.]?sidecars?.*mode$/i;

export function checkNamespaces(
  namespaces: readonly LiveObject[],
  installation: Installation,
  kubectl: Kubectl,
): Note[] {
  const modes = namespaces.map((namespace) => ({ name: nameOf(namespace), mode: modeOf(installation, namespace) }));
  const notes = MODES.flatMap((mode) => {
    const named = modes.filter((entry) => entry.mode === mode);
    const more = named.length > MAX_NAMED ? ` and ${named.length - MAX_NAMED} more` : "";
    return mode === "off" || named.length === 0
      ? []
      : [ok(`mode ${mode}: ${listNames(named.slice(0, MAX_NAMED))}${more}`)];
  });
  // A namespace with no name and no labels shows the default mode, since no exclusion can match it.
  const fallback = modeOf(installation, {});
  if (fallback !== "off") notes.push(ok(`a namespace with no label is in mode ${fallback}`));
  if (notes.length === 0) {
    const remedy = `Start with: ${labelCommand(kubectl, "NAME", "warn")}`;
    notes.push(warning("none of the namespaces has a mode, so nothing is done there", remedy));
  }
  return [...notes, ...namespaces.flatMap((namespace) => mistakesIn(namespace, installation, kubectl))];
}

function mistakesIn(namespace: LiveObject, installation: Installation, kubectl: Kubectl): Note[] {
  const name = nameOf(namespace);
  const subject = `namespace ${quote(name)}`;
  const { labels = {}, annotations = {} } = namespace.metadata ?? {};
  const label = labels[MODE_LABEL];
  if (label === undefined) {
    const stray = Object.keys(labels).find((key) => NEAR_MISS.test(key));
    const remedy = `The label is ${MODE_LABEL}.`;
    if (stray) return [error(`${subject} has the label ${quote(stray)}, which has no effect`, remedy)];
    return MODE_LABEL in annotations
      ? [error(`${subject} has ${MODE_LABEL} as an annotation`, "Make it a label.")]
      : [];
  }
  if (!isMode(label)) {
    const letters = (text: string) => text.toLowerCase().replace(/[^a-z]/g, "");
    const meant = MODES.find((mode) => [letters(label), `${letters(label)}s`].includes(letters(mode)));
    const remedy = meant ? `Run: ${labelCommand(kubectl, name, meant)}` : `Use one of: ${MODES.join(", ")}.`;
    return [error(`${subject} has the mode ${quote(label)}, which is mistyped and counts as off`, remedy)];
  }
  if (modeOf(installation, namespace) === label) return [];
  const message = `${subject} is labelled ${label}, but the installation does not select it`;
  return [warning(message, "kube-system, the installation's own namespace and excludedNamespaces are never matched.")];
}
