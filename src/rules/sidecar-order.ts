import { quote } from "../base/text.ts";
import { startOrderOf, type EarlyClient } from "../detect/safety/start-order.ts";
import { treatmentOf } from "../detect/treatment.ts";
import type { Rule } from "./rule.ts";

function remedy({ client, helper, obstacle }: EarlyClient, isEditable: boolean): string {
  const place = `Put ${quote(helper.name)} ahead of ${quote(client.name)}`;
  if (!obstacle) return isEditable ? `${place}, as "native-sidecars fix" does.` : `${place}.`;
  return obstacle === client
    ? `${place}, unless that step prepares it. If the step does both, split it in two.`
    : `${place}, and ${quote(obstacle.name)}, which it may need, ahead of both.`;
}

export const sidecarOrder: Rule = {
  id: "sidecar-order",
  severity: "warning",
  summary: "An init container dials a port that only a later sidecar serves.",
  explanation:
    "Init containers start in their order, so an init container that waits for a later proxy waits for ever. A helper that is moved " +
    "goes ahead of it by itself, and `fix` also reorders native sidecars. Neither happens where the helper may need " +
    "a file from an init container that it would overtake.",
  check(analysis) {
    const { workload, containers } = analysis;
    if (!containers.some(({ list, verdict }) => list === "initContainers" && verdict !== "sidecar")) return [];
    const moved = containers.filter((one) => treatmentOf(one).move !== "never").map(({ name }) => name);
    return startOrderOf(analysis, moved, true)
      .earlyClients.filter(({ helper, obstacle }) => obstacle ?? helper.verdict === "sidecar")
      .map((found) => ({
        container: found.client.name,
        path: [...workload.path, "spec", "initContainers", found.client.index],
        message: `init container ${quote(found.client.name)} dials ${quote(found.helper.name)} on localhost, which starts only after it has exited`,
        remedy: remedy(found, !workload.placeOf),
      }));
  },
};
