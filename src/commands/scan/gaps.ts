// What a scan could not read or judge.
import { counted } from "../../base/text.ts";
import type { Forbidden, Unhandled } from "../cluster/list-readable.ts";

export interface Gaps {
  readonly forbidden: readonly Forbidden[];
  readonly unhandled: readonly Unhandled[];
}

/** Every format says so if it does not cover all that was asked for. */
export function* gapLines({ forbidden, unhandled }: Gaps): Generator<string> {
  if (forbidden.length > 0)
    yield `This report is incomplete: ${counted(forbidden.length, "namespace")} could not be read in full.`;
  if (unhandled.length > 0)
    yield `This report is incomplete: ${counted(unhandled.length, "object")} could not be judged.`;
}
