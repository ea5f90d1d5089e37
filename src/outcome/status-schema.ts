// The types of the fields in `status.ts`, for objects that come from a file or a caller and not from an API server.
import { assertShape, listOf, record, string, type Shape } from "../base/schema.ts";
import type { Path } from "../base/json.ts";

const integer: Shape = (value) => (Number.isInteger(value) ? undefined : { path: [], expected: "a whole number" });

const state = record({
  waiting: record({ reason: string, message: string }),
  running: record(),
  terminated: record({ exitCode: integer, reason: string, message: string }, ["exitCode"]),
});
const containers = listOf(record({ name: string, state, lastState: state, restartCount: integer }, ["name"]));
const conditions = listOf(record({ type: string, status: string, reason: string, message: string }));

const STATUSES = new Map([
  [
    "Pod",
    record({
      reason: string,
      message: string,
      conditions,
      initContainerStatuses: containers,
      containerStatuses: containers,
      ephemeralContainerStatuses: containers,
    }),
  ],
  ["Job", record({ conditions })],
  ["CronJob", record({ active: listOf(record()) })],
]);

const metadata = record({ name: string, namespace: string, ownerReferences: listOf(record()) });
const restartPolicyRules = listOf(record({ exitCodes: record({ values: listOf(integer) }) }));
const named = listOf(record({ name: string, restartPolicyRules }, ["name"]));
const spec = record({
  concurrencyPolicy: string,
  nodeName: string,
  podFailurePolicy: record({
    rules: listOf(record({ action: string, onExitCodes: record({ values: listOf(integer) }) })),
  }),
  containers: named,
  initContainers: named,
  ephemeralContainers: listOf(record({ name: string, image: string }, ["name"])),
});

/** @throws ShapeError that names a field of the wrong type. */
export function assertStatusShape(kind: string | undefined, object: unknown, path: Path = []): void {
  assertShape(record({ metadata, spec, status: STATUSES.get(kind ?? "") ?? record() }), object, path);
}
