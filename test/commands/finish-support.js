// Hung Pods on a mock API server that lets them be finished.
import { mockApi, refusal } from "../support/mock-api.js";
import { run } from "./objects.js";

const DENIAL = "pods is forbidden: ValidatingAdmissionPolicy 'native-sidecars-hold-phase' with binding denied request";

function answerOnPlaceholder(method, body) {
  if (method === "DELETE") return { body: {} };
  if (!body.spec?.nodeSelector["native-sidecars/no-such-node"])
    return refusal(422, "Policy 'native-sidecars-hold-room' denied");
  return { body: { ...body, metadata: { ...body.metadata, name: "placeholder-a", creationTimestamp: new Date() } } };
}

export function hung(situation, name, jobSpec) {
  const [owner, pod] = run(situation, { name, minutes: 5 });
  Object.assign(owner.spec, jobSpec);
  owner.metadata.uid = pod.metadata.ownerReferences[0].uid = `job-${name}`;
  Object.assign(pod.metadata, { uid: `uid-${name}`, resourceVersion: "1" });
  return [owner, pod];
}

/** Applies patches of a Pod's status, and stops its containers. `onPatch` may answer in its place, or change the Pod. */
export async function clusterWith(
  objects,
  { policy = false, holdsRoom = policy, version = "v1.34.3", onPatch, hidden } = {},
) {
  function intercept({ method, path, query, body }) {
    if (path === "/version") return { body: { gitVersion: version } };
    if (policy && path.includes("policybindings")) return { body: {} };
    if (method === "GET") return hidden && path.includes(hidden) ? refusal(403, "no right") : undefined;
    if (path.includes("/native-sidecars-placeholders/"))
      return holdsRoom ? answerOnPlaceholder(method, body) : refusal(404, "");
    if (!path.endsWith("/status")) return { body };
    if (query.dryRun) return policy ? refusal(422, DENIAL) : { body: {} };
    const pod = objects.find(({ metadata }) => metadata.uid === body.metadata.uid);
    const answer = onPatch?.(pod);
    if (answer) return answer;
    Object.assign(pod.status, { phase: body.status.phase, conditions: [] });
    for (const status of pod.status.containerStatuses)
      if (status.state.running) status.state = { terminated: { exitCode: 143 } };
    return { body: pod };
  }
  const mock = await mockApi(objects, { intercept });
  const writes = (suffix = "") =>
    mock.requests.filter(({ method, path, query }) => method !== "GET" && !query.dryRun && path.endsWith(suffix));
  return { ...mock, writes };
}
