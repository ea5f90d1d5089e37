// What a Pod takes on a node, and which nodes it may go to, as the scheduler sees both.
import { nameOf, type ContainerStatus, type LiveContainer, type LiveObject, type Pod } from "../../outcome/status.ts";
import { isSidecar, type Labels, type Quantities, type Resources } from "../../workload/objects.ts";
import { amountOf, requestOf, resourceNamesOf } from "../../workload/requests.ts";

interface HostPort {
  readonly hostPort?: number;
  readonly hostIP?: string;
  readonly protocol?: string;
}

interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[];
}

interface NodeSelectorTerm {
  readonly matchExpressions?: readonly Requirement[];
  readonly matchFields?: readonly Requirement[];
}

interface Taint {
  readonly key?: string;
  readonly value?: string;
  readonly effect?: string;
}

type PlacedContainer = LiveContainer & { readonly ports?: readonly HostPort[] };
type SizedStatus = ContainerStatus & { readonly allocatedResources?: Quantities; readonly resources?: Resources };

/** A Pod, with the fields that only its scheduling needs. */
export type PlacedPod = Pod & {
  readonly spec?: {
    readonly priority?: number;
    readonly priorityClassName?: string;
    readonly resourceClaims?: readonly unknown[];
    readonly nodeSelector?: Labels;
    readonly tolerations?: readonly (Taint & { readonly operator?: string })[];
    readonly affinity?: {
      readonly nodeAffinity?: {
        readonly requiredDuringSchedulingIgnoredDuringExecution?: {
          readonly nodeSelectorTerms?: readonly NodeSelectorTerm[];
        };
      };
    };
  };
};

export interface SizedNode extends LiveObject {
  readonly spec?: { readonly taints?: readonly Taint[] };
  readonly status?: { readonly allocatable?: Quantities };
}

/** By resource. While a container is being resized, the larger of its old and new size counts. */
export function requestsOf(pod: Pod): Map<string, number> {
  const { spec = { containers: [] }, status } = pod;
  const statuses: SizedStatus[] = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const resources = resourceNamesOf(pod);
  function atItsLargest(container: LiveContainer): LiveContainer {
    const reported = statuses.find(({ name }) => name === container.name);
    const sizes = [container.resources?.requests, reported?.allocatedResources, reported?.resources?.requests];
    const largest = (resource: string) => Math.max(...sizes.map((size) => amountOf(size?.[resource])));
    return { ...container, resources: { requests: Object.fromEntries(resources.map((one) => [one, largest(one)])) } };
  }
  const [containers, initContainers] = [spec.containers.map(atItsLargest), spec.initContainers?.map(atItsLargest)];
  return new Map(resources.map((one) => [one, requestOf({ spec: { ...spec, containers, initContainers } }, one)]));
}

/** With `hostNetwork`, the API server has made each declared port a host port. */
export function hostPortsOf({ spec }: Pod): HostPort[] {
  const lasting: PlacedContainer[] = [...(spec?.initContainers ?? []).filter(isSidecar), ...(spec?.containers ?? [])];
  return lasting.flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort));
}

export function portsClash(first: HostPort, second: HostPort): boolean {
  const addresses = [first, second].map(({ hostIP }) => hostIP || "0.0.0.0");
  return (
    first.hostPort === second.hostPort &&
    (first.protocol ?? "TCP") === (second.protocol ?? "TCP") &&
    (addresses[0] === addresses[1] || addresses.includes("0.0.0.0"))
  );
}

export const claimsDevices = ({ spec }: PlacedPod): boolean => Boolean(spec?.resourceClaims?.length);

/** False only if the scheduler would not put the Pod on this node even if the node were empty. */
export function mayGoTo(pod: PlacedPod, node: SizedNode): boolean {
  const { nodeSelector = {}, affinity } = pod.spec ?? {};
  const labels = node.metadata?.labels ?? {};
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const matches = ({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm) =>
    matchExpressions.every((one) => mayMeet(labels[one.key], one)) &&
    matchFields.every((one) => mayMeet(nameOf(node), one));
  const { allocatable } = node.status ?? {};
  return (
    Object.entries(nodeSelector).every(([key, value]) => labels[key] === value) &&
    (terms?.some(matches) ?? true) &&
    (node.spec?.taints ?? []).every((taint) => taint.effect === "PreferNoSchedule" || tolerates(pod, taint)) &&
    // A resource that the node does not list may be counted by a scheduler's extension.
    [...requestsOf(pod)].every(([name, amount]) => {
      const most = allocatable?.[name];
      return most === undefined || Math.round(amount * 1000) <= Math.round(amountOf(most) * 1000);
    })
  );
}

function mayMeet(value: string | undefined, { operator, values = [] }: Requirement): boolean {
  const isListed = value !== undefined && values.includes(value);
  const outcomes: Record<string, boolean> = {
    In: isListed,
    NotIn: !isListed,
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
    Gt: Number(value) > Number(values[0]),
    Lt: Number(value) < Number(values[0]),
  };
  return outcomes[operator] ?? true;
}

const tolerates = ({ spec }: PlacedPod, taint: Taint): boolean =>
  (spec?.tolerations ?? []).some(
    ({ key, effect, operator = "Equal", value = "" }) =>
      (!key || key === taint.key) &&
      (!effect || effect === taint.effect) &&
      (operator !== "Equal" || value === (taint.value ?? "")),
  );
