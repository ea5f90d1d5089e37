import { withPatch } from "../base/patch.ts";
import type { KubeObject } from "../workload/objects.ts";
import type { Workload } from "../workload/workload.ts";
import { planPatch } from "./patch.ts";
import type { Plan } from "./steps.ts";

/** A copy of the object with the plan's moves and repairs, and no record of them. */
export const applyPlan = (workload: Workload, plan: Plan): KubeObject =>
  withPatch(workload.object, planPatch(workload, plan));
