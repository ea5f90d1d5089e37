// Finds the controller policies whose markers an object carries.
import { textOf } from "../../workload/annotations.ts";
import type { Labels, Metadata } from "../../workload/objects.ts";
import { groupOf, type Workload } from "../../workload/workload.ts";
import type { Config } from "./config.ts";
import { CONTROLLERS, type BuiltInPolicy } from "./controllers.ts";
import { matchesWildcard } from "../../base/wildcard.ts";

type Term = readonly [key: string, value?: string];

/** Selectors by their first key, so that the cost follows the object's labels and not the number of policies. */
type Selectors = Map<string, { policy: BuiltInPolicy; terms: readonly Term[] }[]>;

interface Index {
  readonly labels: Selectors;
  readonly annotations: Selectors;
  readonly owners: readonly (readonly [string, BuiltInPolicy])[];
  readonly managers: readonly (readonly [string, BuiltInPolicy])[];
}

const indexes = new WeakMap<object, Index>();

function indexFor({ controllers: own = CONTROLLERS }: Config): Index {
  let index = indexes.get(own);
  if (!index) {
    const policies = [...CONTROLLERS.filter(({ name }) => !own.some((policy) => policy.name === name)), ...own];
    index = {
      labels: selectors(policies, "labels"),
      annotations: selectors(policies, "annotations"),
      owners: policies.flatMap((policy) => (policy.owners ?? []).map((kind) => [kind.toLowerCase(), policy] as const)),
      managers: policies.flatMap((policy) => (policy.managers ?? []).map((name) => [name, policy] as const)),
    };
    indexes.set(own, index);
  }
  return index;
}

function selectors(policies: readonly BuiltInPolicy[], field: "labels" | "annotations"): Selectors {
  const byKey: Selectors = new Map();
  for (const policy of policies) {
    for (const selector of policy[field] ?? []) {
      const terms = selector.split(",").map((term) => term.trim().split("=", 2) as unknown as Term);
      const key = terms[0]?.[0] ?? "";
      byKey.set(key, [...(byKey.get(key) ?? []), { policy, terms }]);
    }
  }
  return byKey;
}

function select(byKey: Selectors, labels: Labels | undefined, found: Set<BuiltInPolicy>): void {
  const holds = ([key, value]: Term) =>
    value === undefined ? labels?.[key] !== undefined : textOf(labels, key)?.toLowerCase() === value.toLowerCase();
  for (const key in labels) {
    for (const { policy, terms } of byKey.get(key) ?? []) if (terms.every(holds)) found.add(policy);
  }
}

function selectManagers(
  index: Index,
  { managedFields }: Metadata,
  requested: string | undefined,
  found: Set<BuiltInPolicy>,
) {
  const match = (manager: string) => {
    for (const [pattern, policy] of index.managers) if (matchesWildcard(pattern, manager)) found.add(policy);
  };
  if (requested) match(requested);
  for (const { manager } of managedFields ?? []) if (manager && manager !== requested) match(manager);
}

export function policiesOf(workload: Workload, config: Config, fieldManager?: string): BuiltInPolicy[] {
  const index = indexFor(config);
  const found = new Set<BuiltInPolicy>();
  const { metadata, podMetadata, job, operator, object } = workload;
  for (const { labels, annotations } of new Set([metadata, job?.metadata ?? metadata, podMetadata])) {
    select(index.labels, labels, found);
    select(index.annotations, annotations, found);
  }
  // A custom kind's template gets the policy that its Pods will get.
  select(index.labels, operator?.podLabels, found);
  const owners = metadata.ownerReferences ?? [];
  for (const { apiVersion, kind } of operator ? [...owners, object] : owners) {
    const owner = `${groupOf(typeof apiVersion === "string" ? apiVersion : "")}/${kind ?? ""}`.toLowerCase();
    for (const [name, policy] of index.owners) if (name === owner) found.add(policy);
  }
  selectManagers(index, metadata, fieldManager, found);
  return [...found];
}
