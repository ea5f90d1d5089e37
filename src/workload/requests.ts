// A Pod's requests and limits, totalled as the scheduler, the kubelet and a ResourceQuota total them.
import { isSidecar, type Quantities, type Resources } from "./objects.ts";

interface SizedContainer {
  readonly restartPolicy?: string;
  readonly resources?: Resources;
}

interface SizedPod {
  readonly spec?: {
    readonly containers: readonly SizedContainer[];
    readonly initContainers?: readonly SizedContainer[];
    readonly resources?: Resources;
    readonly overhead?: Quantities;
  };
}

const QUANTITY = /^(?<number>[+-]?[\d.]{1,40}(?:[eE][+-]?\d{1,3})?)(?:(?<decimal>[numkMGTPE])|(?<binary>[KMGTPE])i)?$/;

/**
 * A quantity in cores, bytes or pieces. A quantity that the API server would refuse counts as 0.
 * The parser of @kubernetes/client-node throws on `1.5Gi`, which manifests often have.
 */
export function amountOf(quantity: unknown): number {
  const text = typeof quantity === "number" ? String(quantity) : typeof quantity === "string" ? quantity : "";
  const { number, decimal = " ", binary = " " } = QUANTITY.exec(text)?.groups ?? {};
  const thousands = "num kMGTPE".indexOf(decimal) - 3;
  const amount = (Number(number) || 0) * 1024 ** " KMGTPE".indexOf(binary);
  return thousands < 0 ? amount / 1000 ** -thousands : amount * 1000 ** thousands;
}

function totalOf({ spec }: SizedPod, amountIn: (resources?: Resources) => number): number {
  let sidecars = 0;
  let initPeak = 0;
  for (const container of spec?.initContainers ?? []) {
    if (isSidecar(container)) sidecars += amountIn(container.resources);
    else initPeak = Math.max(initPeak, sidecars + amountIn(container.resources));
  }
  const running = (spec?.containers ?? []).reduce((sum, { resources }) => sum + amountIn(resources), sidecars);
  return Math.max(initPeak, running);
}

/**
 * What the scheduler sets aside for a Pod until it ends, the share of its finished containers included.
 * A template may give only a limit, which the API server then makes the request of its Pods.
 */
export function requestOf(pod: SizedPod, resource: string): number {
  const { resources, overhead } = pod.spec ?? {};
  const podLevel = resources?.requests?.[resource];
  const requested =
    podLevel == null
      ? totalOf(pod, (own) => amountOf(own?.requests?.[resource] ?? own?.limits?.[resource]))
      : amountOf(podLevel);
  return requested + amountOf(overhead?.[resource]);
}

/** What a ResourceQuota counts as a Pod's limit. */
export function limitOf(pod: SizedPod, resource: string): number {
  const { resources, overhead } = pod.spec ?? {};
  const podLevel = resources?.limits?.[resource];
  const limit = podLevel == null ? totalOf(pod, (own) => amountOf(own?.limits?.[resource])) : amountOf(podLevel);
  return limit === 0 ? 0 : limit + amountOf(overhead?.[resource]);
}

/** Every resource that a Pod or one of its containers names, such as `cpu` and `nvidia.com/gpu`. */
export function resourceNamesOf({ spec }: SizedPod): string[] {
  const all = [spec, ...(spec?.initContainers ?? []), ...(spec?.containers ?? [])].map((part) => part?.resources);
  const lists = [...all.flatMap((own) => [own?.requests, own?.limits]), spec?.overhead];
  return [...new Set(lists.flatMap((list) => Object.keys(list ?? {})))];
}
