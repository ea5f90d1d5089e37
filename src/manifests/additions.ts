import { quote } from "../base/text.ts";
import { additionsOf, type Plan } from "../convert/steps.ts";

/** The probes and hooks that a plan adds, each after its container's name. */
export const additionsIn = ({ moves, repairs, amendments = [] }: Plan): string[] =>
  [...moves, ...repairs, ...amendments].flatMap((step) =>
    additionsOf(step).map((what) => `${quote(step.name)} ${what}`),
  );
