// `--helpers` and `--remember`: a person's word on some containers, and its record in the namespace's config.
import { isDeepStrictEqual } from "node:util";
import type { Operation } from "fast-json-patch";
import { isList, valueAt } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import type { Analysis, Knowledge } from "../../detect/analysis.ts";
import { phrasesOf } from "../../detect/evidence/evidence.ts";
import { helperEntryFor, verdictsWith } from "../../detect/remember.ts";
import type { HelperEntry } from "../../detect/scope/config.ts";
import { analyze } from "../../detect/analyze.ts";
import { isStatedWork, type ContainerVerdict } from "../../detect/verdict.ts";
import { rewrite } from "../../yaml/edit/rewrite.ts";
import { parseDocument } from "../../yaml/document.ts";
import { splitDocuments } from "../../yaml/split.ts";
import { retryOnConflict, type Api } from "../../kube/api.ts";
import { FIELD_MANAGER, NAME } from "../../kube/names.ts";
import { CONFIG_KEY, configIn } from "../../config/config-map.ts";
import type { ConfigMap } from "../../kube/objects.ts";
import { find, pathOf } from "../../kube/resources.ts";
import { mayBeStopped } from "../../outcome/analysis.ts";
import { listNames, statedOwnWork } from "../../outcome/hang.ts";
import { newestFirst, type LiveObject, type Pod } from "../../outcome/status.ts";
import { showEntry } from "../../outcome/suggestion.ts";
import { HELPERS } from "../../workload/annotations.ts";
import { workloadsOf } from "../../workload/workload.ts";

interface Named {
  readonly verdict: ContainerVerdict;
  readonly analysis: Analysis;
}

export interface Remembered {
  readonly namespace: string;
  /** The entries that the config lacked. */
  readonly helpers: readonly HelperEntry[];
  readonly written: boolean;
}

type Warn = (warning: string) => void;

const MAX_CONFLICTS = 5;

/**
 * Finds each named container in the newest Pod that has it, since it may have been injected, or else in the template.
 * @throws Error for a name that is wrong, or that contradicts what a person or a controller has said before.
 */
export function findNamed(
  names: readonly string[],
  subject: LiveObject,
  pods: readonly Pod[],
  knowledge: Knowledge,
  warn: Warn,
) {
  if (names.length === 0) return [];
  const workloads = [...newestFirst(pods), subject].flatMap(workloadsOf);
  const isEphemeral = (name: string) =>
    pods.some(({ spec }) => spec?.ephemeralContainers?.some((c) => c.name === name));
  return names.flatMap((name): Named[] => {
    const workload = workloads.find(({ spec }) => spec.containers.some((container) => container.name === name));
    const analysis = workload && analyze(workload, knowledge);
    const verdict = analysis?.containers.find((one) => one.name === name);
    if (!analysis || !verdict) {
      if (isEphemeral(name)) return [];
      const known = listNames(workloads[0]?.spec.containers ?? []);
      throw new Error(`--helpers names ${quote(name)}, and the regular containers are ${known}`);
    }
    if (isStatedWork(verdict))
      throw new Error(`${quote(name)} is never stopped: it ${phrasesOf(verdict).join(" and ")}`);
    if (analysis.workload.spec.containers.every((container) => names.includes(container.name)))
      throw new Error("--helpers names every container, which leaves no work");
    const doubt = statedOwnWork(verdict);
    if (doubt) warn(`${quote(name)} is taken for a helper on your word alone: ${doubt.reason}.`);
    return [{ verdict, analysis }];
  });
}

/** The entries to remember. An entry that would not make its container a helper is left out, with a warning. */
function entriesFor(named: readonly Named[], warn: Warn): HelperEntry[] {
  const entries = named.map(({ verdict, analysis }) => helperEntryFor(verdict, analysis));
  return entries.filter((_, index) => {
    const { verdict, analysis } = named[index] as Named;
    const then = verdictsWith(entries, analysis).find(({ name }) => name === verdict.name) ?? verdict;
    if (mayBeStopped(then)) return true;
    const advice = `Name it in the annotation ${HELPERS} where its Pods are defined.`;
    warn(`A config entry would not act on ${quote(then.name)}: it ${phrasesOf(then).join(" and ")}. ${advice}`);
    return false;
  });
}

/** @throws Error if the ConfigMap is broken, or would be. */
export async function remember(api: Api, namespace: string, named: readonly Named[], write: boolean, warn: Warn) {
  return retryOnConflict(MAX_CONFLICTS, async () => {
    const stored = await find(api, "ConfigMap", namespace, NAME);
    const known = [...helpersIn(stored ?? {}, "cannot be added to")];
    const before = known.length;
    const entries = entriesFor(named, warn);
    if (entries.length === 0) return undefined;
    for (const entry of entries) if (!known.some((one) => isDeepStrictEqual(one, entry))) known.push(entry);
    const remembered: Remembered = { namespace, helpers: known.slice(before), written: write };
    if (remembered.helpers.length === 0) return remembered;
    const data = { [CONFIG_KEY]: withEntries(stored?.data?.[CONFIG_KEY] ?? "", remembered.helpers) };
    helpersIn({ data }, "would be broken by the entry");
    await store(api, namespace, stored, data, write);
    return remembered;
  });
}

function helpersIn(configMap: ConfigMap, otherwise: string): readonly HelperEntry[] {
  const { config, problem = "" } = configIn(configMap);
  if (config === "broken") throw new Error(`the namespace's config ${otherwise}: ${problem}`);
  return config.helpers ?? [];
}

/** All other text stays as it is. */
export function withEntries(text: string, entries: readonly HelperEntry[]): string {
  const document = [...splitDocuments(text)].map(parseDocument).find(({ value }) => value !== null);
  if (!document) {
    const lines = ["helpers:", ...entries.map((entry) => `  - ${showEntry(entry)}`), ""];
    return text.replace(/[^\n]$/, "$&\n") + lines.join("\n");
  }
  const patch: Operation[] = isList(valueAt(document.value, ["helpers"]))
    ? entries.map((value) => ({ op: "add", path: "/helpers/-", value }))
    : [{ op: "add", path: "/helpers", value: entries }];
  return text.slice(0, document.start) + rewrite(document, patch) + text.slice(document.start + document.text.length);
}

/** A preview is a dry run, so that it meets the same refusals. */
function store(api: Api, namespace: string, stored: ConfigMap | undefined, data: object, write: boolean) {
  const query = { fieldManager: FIELD_MANAGER, dryRun: write ? undefined : "All" };
  if (!stored) {
    const body = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: NAME }, data };
    return api.send({ method: "POST", path: pathOf("ConfigMap", namespace), query, body });
  }
  const body = { metadata: { resourceVersion: stored.metadata?.resourceVersion }, data };
  return api.send({ method: "PATCH", patch: "merge", path: pathOf("ConfigMap", namespace, NAME), query, body });
}
