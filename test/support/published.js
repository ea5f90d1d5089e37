// The ConfigMap that the chart publishes, as the plain manifests have it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";

const [SHIPPED] = parseAllDocuments(readFileSync(join(import.meta.dirname, "../../manifests/published.yaml"), "utf8"));

/** Unless `data` says otherwise, its watcher finishes Pods. */
export function published(data, annotations) {
  const configMap = SHIPPED.toJS();
  Object.assign(configMap.data, { "watcher.finish": "true" }, data);
  configMap.metadata.annotations = annotations;
  return configMap;
}
