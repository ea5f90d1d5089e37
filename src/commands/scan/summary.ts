// The top of the text report: the few images that are behind the hung Pods, on one screen.
import { counted } from "../../base/text.ts";
import type { Hang } from "../../outcome/hang.ts";
import type { CommandWriter } from "../../outcome/kubectl.ts";
import type { HelperCost } from "./costs.ts";
import { showHeld } from "./held.ts";

const MAX_ROWS = 12;
const MAX_IMAGE_LENGTH = 48;

const KINDS: Record<Hang["reason"], string> = {
  HelperStillRunning: "helper",
  LikelyHelper: "likely helper",
  MayStillWork: "may be at work",
  AwaitsController: "controller's own",
  LostRestartPolicy: "blocks Init",
  SidecarKeepsExiting: "keeps exiting",
  InitWaiting: "waits in Init",
};

/** The end of a name tells images apart, and its start is the registry. */
const shortened = (image: string): string =>
  image.length > MAX_IMAGE_LENGTH ? `…${image.slice(1 - MAX_IMAGE_LENGTH)}` : image;

function aligned(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) => `  ${row.map((cell, column) => cell.padEnd(widthOf(column))).join("  ")}`.trimEnd());
}

export function* summaryLines(helpers: readonly HelperCost[], scope: readonly string[], cli: CommandWriter) {
  if (helpers.length === 0) return;
  const rows = helpers
    .slice(0, MAX_ROWS)
    .map((one) => [shortened(one.image), KINDS[one.reason], `${one.pods}`, `${one.namespaces.length}`, showHeld(one)]);
  yield* ["Hung Pods by the image that holds them up", ""];
  yield* aligned([["IMAGE", "VERDICT", "PODS", "NAMESPACES", "HOLDING"], ...rows]);
  if (helpers.length > MAX_ROWS)
    yield `  and ${counted(helpers.length - MAX_ROWS, "more row")} (--format json lists all)`;
  yield "";
  const has = (wanted: Hang["reason"]) => helpers.some(({ reason }) => reason === wanted);
  const steps = [
    has("HelperStillRunning") && `To see which of these Pods can be finished at once: ${cli("finish", ...scope)}`,
    has("LikelyHelper") && `To review all likely helpers in one config: ${cli("scan", "--suggest", ...scope)}`,
  ].filter((step) => step !== false);
  if (steps.length > 0) yield* [...steps.map((step) => `  ${step}`), ""];
}
