// What keeps a helper where it is in a custom kind's template, even an annotated one. Its Pods can still be converted.
import { isList, valueAt } from "../../base/json.ts";
import type { Workload } from "../../workload/workload.ts";
import type { MoveBlocker } from "../blockers.ts";
import { treatmentOf } from "../treatment.ts";
import type { ContainerVerdict } from "../verdict.ts";

export function blockForOperator(all: readonly ContainerVerdict[], workload: Workload): readonly ContainerVerdict[] {
  if (!workload.operator) return all;
  const [mounts, crd] = [lostMounts(workload), droppedPolicy(all, workload)];
  return all.map((one) => {
    const moveBlocker = (one.list === "containers" ? mounts : undefined) ?? crd;
    return moveBlocker && treatmentOf(one).move === "always" ? { ...one, moveBlocker } : one;
  });
}

function lostMounts({ object, path, operator }: Workload): MoveBlocker | undefined {
  if (operator?.mounts === undefined) return undefined;
  const field = [...path.slice(0, -3), operator.mounts];
  const volumes = valueAt(object, field);
  if (!isList(volumes) || volumes.length === 0) return undefined;
  return { kind: "operator-mounts", reason: `${field.join(".")} are mounted in regular containers only` };
}

/**
 * A file does not show which release of a CRD is installed, unless its template needs the policy already. An assembled
 * Pod is never edited, whatever it has.
 */
function droppedPolicy(all: readonly ContainerVerdict[], { operator, placeOf }: Workload): MoveBlocker | undefined {
  const keptFrom = operator?.keepsSidecarsFrom;
  const needsPolicy = ({ list, verdict }: ContainerVerdict) =>
    list === "initContainers" && (verdict === "sidecar" || verdict === "helper");
  if (keptFrom === undefined || (!placeOf && all.some(needsPolicy))) return undefined;
  const reason = `a CRD from before ${keptFrom} may drop an init container's restartPolicy, and the Pod would then never start`;
  return { kind: "crd-drops-policy", reason, keptFrom };
}
