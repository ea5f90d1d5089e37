// Settings that keep a replica's memory small.
import type { FastifyServerOptions } from "fastify";

function unused(): never {
  throw new Error("no route has a schema: validation by schema would coerce and strip the object");
}

/** Keeps Fastify from loading its schema compilers. */
export const NO_SCHEMAS = {
  schemaController: { compilersFactory: { buildValidator: unused, buildSerializer: unused } },
} satisfies FastifyServerOptions;
