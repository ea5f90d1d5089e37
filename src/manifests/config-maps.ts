// The namespaces' own configs among the inputs of `check` and `fix`, and which of them a workload gets.
import { resolve, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { valueAt } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { StoredConfig } from "../config/config-map.ts";
import { CONFIG_MAP_NAME } from "../detect/scope/config.ts";
import { showPlace, type ProblemSink } from "../disk/problem.ts";
import { tryParse } from "../yaml/document.ts";
import { lineOf } from "../yaml/locate.ts";
import { SourceError } from "../yaml/source-error.ts";
import { splitDocuments } from "../yaml/split.ts";
import { objectsIn, type SourceText } from "./documents.ts";
import type { FileKnowledge } from "./knowledge.ts";

const DEFAULT_NAMESPACE = "default";

export interface FoundConfigMap {
  readonly object: unknown;
  /** The file that holds it, or the Chart.yaml or kustomization that renders it. */
  readonly file: string;
  readonly line?: number;
  readonly isRendered: boolean;
}

/** Spares all other documents a second parse. Our annotations have the same name, before a slash. */
const NAME_AS_VALUE = new RegExp(`${CONFIG_MAP_NAME}(?![\\w/.-])`);
const mayHoldOne = (text: string): boolean => text.includes("ConfigMap") && NAME_AS_VALUE.test(text);

const isOurs = (object: unknown): boolean =>
  valueAt(object, ["kind"]) === "ConfigMap" &&
  valueAt(object, ["apiVersion"]) === "v1" &&
  valueAt(object, ["metadata", "name"]) === CONFIG_MAP_NAME;

function namespaceIn(metadata: unknown): string {
  const namespace = valueAt(metadata, ["namespace"]);
  return typeof namespace === "string" && namespace !== "" ? namespace : DEFAULT_NAMESPACE;
}

/** Broken YAML is passed over here, and reported when the workloads are read. */
export function* configMapsIn(source: Omit<SourceText, "found">, isRendered: boolean): Generator<FoundConfigMap> {
  if (source.isPatch || !mayHoldOne(source.text)) return;
  for (const chunk of splitDocuments(source.text)) {
    const document = mayHoldOne(chunk.text) ? tryParse(chunk) : undefined;
    if (!document || document instanceof SourceError) continue;
    for (const { object, path } of objectsIn(document.value, []))
      if (isOurs(object))
        yield { object, file: source.file, line: isRendered ? undefined : lineOf(document, path), isRendered };
  }
}

type Candidate = FoundConfigMap & Pick<StoredConfig, "config">;

/** Reports each ConfigMap that has a problem. Returns the lookup for the workloads of one file or rendering. */
export async function namespaceConfigFinder(
  found: readonly FoundConfigMap[],
  onProblem: ProblemSink,
): Promise<(file: string) => FileKnowledge["namespaceConfigOf"]> {
  if (found.length === 0) return () => undefined;
  // The schema validator is slow to load, and most runs have no config.
  const { configIn } = await import("../config/config-map.ts");
  const byNamespace = new Map<string, Candidate[]>();
  for (const one of found) {
    const { config, problem: message } = configIn(one.object);
    const severity = config === "broken" ? "error" : "warning";
    if (message) onProblem({ file: one.file, line: one.line, severity, message });
    const namespace = namespaceIn(valueAt(one.object, ["metadata"]));
    byNamespace.set(namespace, [...(byNamespace.get(namespace) ?? []), { ...one, config }]);
  }
  const reported = new Set<Candidate>();
  return (file) => (workload) => {
    const namespace = namespaceIn(workload.metadata);
    // A chart or base that names no namespace gets one when it is installed, and two of them need not get the same.
    const reaches = (one: Candidate) => !one.isRendered || namespace !== DEFAULT_NAMESPACE || one.file === file;
    const [first, ...others] = nearestTo(file, (byNamespace.get(namespace) ?? []).filter(reaches));
    const rival = others.find(({ config }) => !isDeepStrictEqual(config, first?.config));
    if (!first || !rival) return first?.config;
    const message =
      `ConfigMap ${CONFIG_MAP_NAME} of namespace ${quote(namespace)} differs from the one in ${showPlace(first)}. ` +
      "A cluster holds only one, so for workloads that are equally near to both, only annotations act.";
    if (!reported.has(rival)) onProblem({ file: rival.file, line: rival.line, severity: "warning", message });
    reported.add(rival);
    return "broken";
  };
}

/** A repository may hold one namespace several times, in a folder for each cluster. */
function nearestTo(file: string, candidates: readonly Candidate[]): Candidate[] {
  const own = resolve(file).split(sep);
  const sharedParts = candidates.map((one) => {
    const parts = resolve(one.file).split(sep);
    const differing = own.findIndex((part, index) => part !== parts[index]);
    return differing < 0 ? own.length : differing;
  });
  const most = sharedParts.reduce((a, b) => Math.max(a, b), 0);
  return candidates.filter((_, index) => sharedParts[index] === most);
}
