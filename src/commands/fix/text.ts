// What `fix` says that it did.
import { printable, quote } from "../../base/text.ts";
import { namesOf } from "../../convert/steps.ts";
import { additionsIn } from "../../manifests/additions.ts";
import { showWorkload } from "../files/check.ts";
import type { PlannedFix } from "../../manifests/fix.ts";
import { showPlace } from "../../disk/problem.ts";

export function describePlan(
  file: string,
  { workload, plan, removed, cautions }: PlannedFix,
  preview: boolean,
): string[] {
  const place = `${showPlace({ file })}: ${showWorkload(workload)}`;
  const names = namesOf(plan).map(quote);
  const done = [
    ...removed.map((what) => `removed ${what}`),
    ...(names.length > 0 ? [`converted ${names.join(", ")}`] : []),
    ...additionsIn(plan).map((addition) => `gave ${addition}`),
    ...(plan.initOrder ? [`ordered initContainers as ${plan.initOrder.map(quote).join(", ")}`] : []),
  ];
  const told = preview ? done.map((it) => it.replace(/^(\w+) /, (all, verb: string) => WOULD.get(verb) ?? all)) : done;
  return [...told, ...cautions.map((caution) => `warning: ${caution}`)].map((line) => `${place}: ${printable(line)}`);
}

const WOULD = new Map([
  ["converted", "would convert "],
  ["removed", "would remove "],
  ["ordered", "would order "],
  ["gave", "would give "],
]);
