// The types of the fields that are read, checked once so that the rest of the code can trust `objects.ts`.
import { listOf, record, scalar, string } from "../base/schema.ts";

/** Far more than a node can run, and few enough that no review holds up the others for long. */
const MAX_CONTAINERS = 1000;

export const CONTAINERS = listOf(record({ name: string }, ["name"]), MAX_CONTAINERS);
const port = record({ port: scalar });
const action = record({ exec: record({ command: listOf(string) }), httpGet: port, tcpSocket: port, grpc: port });

export const METADATA = record({
  labels: record(),
  annotations: record(),
  ownerReferences: listOf(record({ apiVersion: string, kind: string, name: string, uid: string })),
  managedFields: listOf(record({ manager: string })),
});

export const POD_SPEC = record({ containers: CONTAINERS, initContainers: CONTAINERS, volumes: listOf(record()) });

export const JOB_SPEC = record({
  podFailurePolicy: record({
    rules: listOf(record({ action: string, onExitCodes: record({ containerName: string, values: listOf(scalar) }) })),
  }),
});

export const CONTAINER = record({
  image: string,
  command: listOf(string),
  args: listOf(string),
  workingDir: string,
  env: listOf(record({ name: string, value: scalar }, ["name"])),
  envFrom: listOf(record()),
  ports: listOf(record({ containerPort: scalar })),
  volumeMounts: listOf(record({ name: string, mountPath: string, subPath: string }, ["name"])),
  livenessProbe: action,
  readinessProbe: action,
  startupProbe: action,
  lifecycle: record({ postStart: action, preStop: action }),
  restartPolicy: string,
  restartPolicyRules: listOf(record()),
});
