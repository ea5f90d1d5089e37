// Stands in for other people's mutating webhooks. Usage: node rival-server.js HOST, with the certificate on stdin.
// A Pod's annotations say what to do: `rival/containers` and `rival/initContainers` hold containers to append, as
// JSON, and `rival/strip` removes the restart policies as an old webhook does by decoding and encoding the Pod.
import { createServer } from "node:https";
import { json } from "node:stream/consumers";

function patchFor({ metadata: { annotations = {} }, spec }) {
  const present = new Set([...spec.containers, ...(spec.initContainers ?? [])].map(({ name }) => name));
  const patch = [];
  for (const list of ["containers", "initContainers"]) {
    const added = JSON.parse(annotations[`rival/${list}`] ?? "[]").filter(({ name }) => !present.has(name));
    if (added.length > 0) patch.push({ op: "add", path: `/spec/${list}`, value: [...(spec[list] ?? []), ...added] });
  }
  spec.initContainers?.forEach(({ restartPolicy }, index) => {
    if (annotations["rival/strip"] && restartPolicy)
      patch.push({ op: "remove", path: `/spec/initContainers/${index}/restartPolicy` });
  });
  const seen = annotations["sidecar.istio.io/nativeSidecar"] ?? "unset";
  return [...patch, { op: "add", path: "/metadata/labels/saw-istio-switch", value: seen }];
}

const server = createServer(await json(process.stdin), async (request, reply) => {
  const { uid, object } = (await json(request)).request;
  const patch = Buffer.from(JSON.stringify(patchFor(object))).toString("base64");
  const response = { uid, allowed: true, patchType: "JSONPatch", patch };
  reply.setHeader("content-type", "application/json");
  reply.end(JSON.stringify({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response }));
});
server.listen(0, process.argv[2], () => console.log(server.address().port));
