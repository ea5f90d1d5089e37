// A placeholder is a Pod with a finished Pod's node and requests. Its node selector matches no node, so the kubelet
// refuses it, and neither runs nor counts it. A policy refuses the kubelet's `Failed`, so the scheduler does count it.
import { printable } from "../../base/text.ts";
import { nameOf, type Pod } from "../../outcome/status.ts";
import { ApiError, unless, type Api, type Request } from "../api.ts";
import { keyOf } from "../follow.ts";
import { FIELD_MANAGER, HOLD_ROOM_POLICY, PLACEHOLDERS } from "../names.ts";
import { pathOf } from "../resources.ts";
import { requestsOf, type PlacedPod } from "./scheduling.ts";

/** The label holds the uid of the Pod whose room is held, and the annotation its `NAMESPACE/NAME`. */
export const PLACEHOLDER_LABEL = "native-sidecars/placeholder";
export const HOLDS_ROOM_OF = "native-sidecars/holds-room-of";

/** Every other resource, such as a GPU or huge pages, must have a limit that equals its request. */
const NEEDS_NO_LIMIT = ["cpu", "memory", "ephemeral-storage"];
const DRY_RUN = { dryRun: "All" };
const MAX_MESSAGE = 200;

/** Why there is no placeholder. */
export interface Refusal {
  /** Follows "its room cannot be held, because". */
  readonly cause: string;
  readonly cure: string;
}

const INSTALL = "Install the chart with watcher.finish=true.";
const EXEMPT = `Exempt the namespace ${PLACEHOLDERS} from quotas, limit ranges and other admission rules.`;
const NO_POLICY: Refusal = { cause: `the policy ${HOLD_ROOM_POLICY} is not in force`, cure: INSTALL };
const CHANGED: Refusal = { cause: "admission changed its placeholder's node, requests or priority", cure: EXEMPT };
export const NO_RIGHT: Refusal = {
  cause: `the caller may not make placeholders in namespace ${PLACEHOLDERS}`,
  cure: `Install the chart with watcher.finish=true, and bind the caller to the Role ${PLACEHOLDERS} in that namespace.`,
};

/** An overloaded API server may answer the next try. A broken webhook also gives a 500, but keeps refusing. */
const mayPass = ({ code, message }: ApiError): boolean => (code === 429 || code >= 500) && !message.includes("webhook");

/** @throws an error that may pass, which is no reason to finish the Pod with its room unheld. */
function refusalOf(error: unknown): Refusal {
  if (!(error instanceof ApiError) || mayPass(error)) throw error;
  if (error.code === 404) return { cause: `there is no namespace ${PLACEHOLDERS}`, cure: INSTALL };
  // A quota and Pod Security answer with 403 too.
  if (error.code === 403 && / cannot \w+ resource /.test(error.message)) return NO_RIGHT;
  const message = printable(error.message.replace(/^pods "[^"]*" is forbidden: /, "").slice(0, MAX_MESSAGE));
  return { cause: `its placeholder was refused (${message})`, cure: EXEMPT };
}

function quantitiesOf(pod: Pod): Record<string, string> {
  const quantity = (resource: string, amount: number) =>
    resource === "cpu" ? `${Math.round(amount * 1000)}m` : String(Math.ceil(amount));
  return Object.fromEntries([...requestsOf(pod)].map(([resource, amount]) => [resource, quantity(resource, amount)]));
}

/** Each attempt at a finish makes its own, so that no replica relies on a placeholder which another may delete. */
export function placeholderFor(pod: PlacedPod) {
  const requests = quantitiesOf(pod);
  // A limit on CPU and memory would have the kubelet set exclusive cores aside before it refuses the Pod.
  const limits = Object.fromEntries(Object.entries(requests).filter(([name]) => !NEEDS_NO_LIMIT.includes(name)));
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      namespace: PLACEHOLDERS,
      generateName: "placeholder-",
      labels: { [PLACEHOLDER_LABEL]: pod.metadata?.uid ?? "" },
      annotations: { [HOLDS_ROOM_OF]: keyOf(pod) },
    },
    spec: {
      nodeName: pod.spec?.nodeName,
      nodeSelector: { "native-sidecars/no-such-node": "true" },
      // With the same priority, the Job's next Pod cannot preempt it.
      priorityClassName: pod.spec?.priorityClassName,
      tolerations: [{ operator: "Exists" }],
      // With no grace period, a preemptor would remove it at once and then be refused by the kubelet.
      terminationGracePeriodSeconds: 1,
      // Our webhooks, `scan` and the watcher's metrics all pass over such Pods.
      restartPolicy: "Always",
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
      containers: [
        {
          name: "placeholder",
          image: "native-sidecars.invalid/placeholder:0",
          imagePullPolicy: "Never",
          resources: { requests, limits },
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
        },
      ],
    },
  };
}

const creation = (body: object, query?: Request["query"]): Request => ({
  method: "POST",
  path: pathOf("Pod", PLACEHOLDERS),
  query: { fieldManager: FIELD_MANAGER, ...query },
  body,
});

/** Whether the placeholder, as admission has left it, holds all that it should. */
function covers(placeholder: PlacedPod, pod: PlacedPod): boolean {
  const [held, wanted] = [requestsOf(placeholder), requestsOf(placeholderFor(pod))];
  return (
    placeholder.spec?.nodeName === pod.spec?.nodeName &&
    (placeholder.spec?.priority ?? 0) >= (pod.spec?.priority ?? 0) &&
    [...wanted].every(([resource, amount]) => (held.get(resource) ?? 0) >= amount)
  );
}

/** A policy that exists may be unbound or not yet loaded, so it is tried with a dry run that it must refuse. */
async function tryPolicy(api: Api, dryRun: Request): Promise<Refusal | undefined> {
  try {
    await api.send(dryRun);
    return NO_POLICY;
  } catch (error) {
    return error instanceof ApiError && error.message.includes(`Policy '${HOLD_ROOM_POLICY}'`)
      ? undefined
      : refusalOf(error);
  }
}

/** Makes a placeholder that is known to hold the Pod's room, or leaves none. */
export async function createPlaceholder(api: Api, pod: PlacedPod): Promise<{ placeholder?: Pod; refusal?: Refusal }> {
  let placeholder: Pod;
  try {
    placeholder = (await api.send<Pod>(creation(placeholderFor(pod)))).body;
  } catch (error) {
    return { refusal: refusalOf(error) };
  }
  const path = `${pathOf("Pod", PLACEHOLDERS, nameOf(placeholder))}/status`;
  const failing = {
    method: "PATCH",
    patch: "merge",
    path,
    query: DRY_RUN,
    body: { status: { phase: "Failed" } },
  } as const;
  let holds = false;
  try {
    const refusal = covers(placeholder, pod) ? await tryPolicy(api, failing) : CHANGED;
    holds = !refusal;
    return holds ? { placeholder } : { refusal };
  } finally {
    if (!holds) await deletePlaceholder(api, placeholder);
  }
}

/** What `createPlaceholder` would meet, by dry runs alone. */
export async function previewPlaceholder(api: Api, pod: PlacedPod): Promise<Refusal | undefined> {
  const placeholder = placeholderFor(pod);
  try {
    if (!covers((await api.send<Pod>(creation(placeholder, DRY_RUN))).body, pod)) return CHANGED;
  } catch (error) {
    return refusalOf(error);
  }
  return tryPolicy(api, creation({ ...placeholder, spec: { ...placeholder.spec, nodeSelector: {} } }, DRY_RUN));
}

/** With no grace, since the kubelet cannot confirm the end of a Pod that the policy keeps Pending. */
export async function deletePlaceholder(api: Api, placeholder: Pod): Promise<void> {
  const path = pathOf("Pod", PLACEHOLDERS, nameOf(placeholder));
  await api.send({ method: "DELETE", path, query: { gracePeriodSeconds: "0" } }).catch(unless(404));
}
