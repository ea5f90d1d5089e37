// The types of the fields in `status.ts`, for objects that come from a file and not from an API server.
import { assertShape, listOf, record, scalar, string } from "../workload/shape.ts";
import type { LiveObject } from "./status.ts";

const state = record({
  waiting: record({ reason: string, message: string }),
  running: record(),
  terminated: record({ exitCode: scalar, reason: string }, ["exitCode"]),
});
const containers = listOf(record({ name: string, state, lastState: state }, ["name"]));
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
    }),
  ],
  ["Job", record({ conditions })],
  ["CronJob", record({ active: listOf(record()) })],
]);

/** @throws ShapeError that names a field of the wrong type. */
export function assertStatusShape(object: LiveObject): void {
  const metadata = record({ name: string, namespace: string, ownerReferences: listOf(record()) });
  const status = STATUSES.get(object.kind ?? "") ?? record();
  assertShape(record({ metadata, spec: record({ concurrencyPolicy: string }), status }), object, []);
}
