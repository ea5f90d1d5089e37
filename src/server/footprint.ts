// Settings that keep a replica's memory small.
import { setFlagsFromString } from "node:v8";
import type { FastifyServerOptions } from "fastify";

function unused(): never {
  throw new Error("no route has a schema: validation by schema would coerce and strip the object");
}

/** Keeps Fastify from loading its schema compilers. */
export const NO_SCHEMAS = {
  schemaController: { compilersFactory: { buildValidator: unused, buildSerializer: unused } },
} satisfies FastifyServerOptions;

/** V8 would let the script analyses that leave the cache pile up to four times the live heap before it collected them. */
export function collectGarbageEarly(): void {
  setFlagsFromString("--heap-growing-percent=50");
}
