// What each mode would do if the workloads were created again.
import { preview } from "../../admission/preview.ts";
import { createdAt, type LiveObject } from "../../outcome/status.ts";
import type { Finding } from "../../rules/rule.ts";
import { MODES, type Mode } from "../../workload/mode.ts";
import { workloadsOf, type Workload } from "../../workload/workload.ts";
import type { Judging, JudgingOptions } from "../cluster/configs-in-force.ts";
import { keyOf, withGroup, type Group } from "./groups.ts";

export type ActiveMode = Exclude<Mode, "off">;

export const ACTIVE_MODES = MODES.filter((mode) => mode !== "off");

export interface Effect {
  readonly moved: readonly string[];
  readonly rejected: boolean;
}

export interface Affected extends Group {
  readonly modes: Readonly<Record<ActiveMode, Effect>>;
  /** As `enforce` reports them. */
  readonly findings: readonly Omit<Finding, "path">[];
}

/** A CronJob, or the Jobs or Pods that share a stem and their containers' names. */
export interface Template {
  readonly group: Group;
  created: number;
  effects?: Pick<Affected, "modes" | "findings">;
  podSeen?: boolean;
}

const NO_EFFECT: Effect = { moved: [], rejected: false };

const byMode = (effect: (mode: ActiveMode) => Effect) =>
  Object.fromEntries(ACTIVE_MODES.map((mode) => [mode, effect(mode)])) as Affected["modes"];

const isInjectedHelper = ({ rule }: Pick<Finding, "rule">) => rule === "injected-helper";

function effectsOf(workload: Workload, options: JudgingOptions, watcherFinishes?: boolean): Template["effects"] {
  const { config, scripts } = options;
  const findings = preview(workload, "enforce", { config, scripts }).findings.map(({ path, ...finding }) => finding);
  if (findings.length === 0 && preview(workload, "convert", { config, scripts }).moved.length === 0) return undefined;
  const modes = byMode((mode) => {
    const previewed = preview(workload, mode, { config, scripts, watcherFinishes });
    // An injected helper is in no template. It is moved in the Pods wherever the mode does not report it.
    const isCured = (name: string) =>
      !previewed.findings.some((one) => isInjectedHelper(one) && one.container === name);
    const injected = findings.filter(isInjectedHelper).flatMap(({ container }) => container ?? []);
    const [moved, { rejected }] = [[...previewed.moved, ...injected.filter(isCured)], previewed];
    return moved.length > 0 || rejected ? { moved, rejected } : NO_EFFECT;
  });
  return { modes, findings };
}

export function templates({ optionsFor, watcherFinishes }: Judging & { readonly watcherFinishes?: boolean }) {
  const byKey = new Map<string, Template>();
  const known = new Map<string, Template["effects"]>();

  /** Most workloads of a cluster have the same few findings, so each set of them is kept once. */
  function shared(effects: Template["effects"]): Template["effects"] {
    if (!effects) return undefined;
    const key = JSON.stringify(effects);
    if (!known.has(key)) known.set(key, effects);
    return known.get(key);
  }

  /** A group is judged by its newest object, since an older one may predate a fix. */
  function add(group: Group, object: LiveObject): Template {
    const [workload] = workloadsOf(object);
    const names = group.kind === "CronJob" ? [] : (workload?.spec.containers.map(({ name }) => name) ?? []);
    const key = [keyOf(group), ...names].join(" ");
    const template = byKey.get(key) ?? { group, created: -1 };
    byKey.set(key, template);
    // A CronJob's own template is what will run next. Its Job stands in only if the CronJob could not be read.
    const created = object.kind === "CronJob" ? Infinity : createdAt(object);
    if (workload && created > template.created) {
      template.created = created;
      template.effects = shared(effectsOf(workload, optionsFor(object), watcherFinishes));
    }
    return template;
  }

  /** Adds what a template cannot show: the containers that were injected into its Pod. One Pod is enough. */
  function addInjected(template: Template, pod: LiveObject, written: readonly string[]): void {
    const [workload] = workloadsOf(pod);
    const isInjected = (name: string | undefined) => name !== undefined && !written.includes(name);
    if (template.podSeen || !workload?.spec.containers.some(({ name }) => isInjected(name))) return;
    template.podSeen = true;
    const found = effectsOf(workload, optionsFor(pod), watcherFinishes);
    const findings = found?.findings.filter(({ container }) => isInjected(container)) ?? [];
    if (!found || findings.length === 0) return;
    const own = template.effects;
    template.effects = shared({
      findings: [...(own?.findings ?? []), ...findings],
      modes: byMode((mode) => {
        const { moved, rejected } = own?.modes[mode] ?? NO_EFFECT;
        return { moved: [...new Set([...moved, ...found.modes[mode].moved.filter(isInjected)])], rejected };
      }),
    });
  }

  const result = (): Affected[] =>
    [...byKey.values()].flatMap(({ group, effects }) => (effects ? [withGroup(group, effects)] : []));

  return { add, addInjected, result };
}
