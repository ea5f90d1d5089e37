// Adds an inspector to a Pod.
import { inspectorFor, settingsOf, type InspectorSettings } from "../inspection/inspector.ts";
import type { Inspection } from "../outcome/inspection.ts";
import { nameOf, type Pod } from "../outcome/status.ts";
import { ApiError, hasCode, type Api } from "./api.ts";
import { FIELD_MANAGER, INSPECT_POLICY } from "./names.ts";
import { pathOf } from "./resources.ts";

export type NextInspector = ReturnType<typeof inspectorFor>;

export const nextInspector = ({ count, container }: Inspection, settings: InspectorSettings): NextInspector =>
  inspectorFor(count + 1, container, settings);

async function patchWith(api: Api, pod: Pod, container: object, dryRun?: "All"): Promise<Pod> {
  const { namespace, uid, resourceVersion } = pod.metadata ?? {};
  const path = `${pathOf("Pod", namespace, nameOf(pod))}/ephemeralcontainers`;
  const body = { metadata: { uid, resourceVersion }, spec: { ephemeralContainers: [container] } };
  const query = { fieldManager: FIELD_MANAGER, dryRun };
  return (await api.send<Pod>({ method: "PATCH", patch: "strategic", path, query, body })).body;
}

/** Each call here names the very version of the Pod that was judged, so of two callers only one adds a container. */
export const hasChanged = (error: unknown): boolean => hasCode(error, 404, 409);

export async function addInspector(api: Api, pod: Pod, inspector: NextInspector): Promise<void> {
  await patchWith(api, pod, inspector);
}

/** Whether the policy limits the caller to inspectors. A dry run adds a container that has one variable more. */
export async function isLimitedToInspectors(api: Api, pod: Pod, inspector: NextInspector): Promise<boolean> {
  try {
    await patchWith(api, pod, { ...inspector, env: [{ name: "DRY_RUN" }] }, "All");
    return false;
  } catch (error) {
    if (error instanceof ApiError && error.message.includes(`Policy '${INSPECT_POLICY}'`)) return true;
    throw error;
  }
}

/** Whether no admission webhook would change the inspector. A changed one could never be removed, nor believed. */
export async function isAdmittedUnchanged(api: Api, pod: Pod, inspector: NextInspector): Promise<boolean> {
  const { spec } = await patchWith(api, pod, inspector, "All");
  const stored = spec?.ephemeralContainers?.find(({ name }) => name === inspector.name);
  return stored !== undefined && settingsOf(stored)?.image === inspector.image;
}
