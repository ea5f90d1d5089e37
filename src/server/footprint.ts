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

/** Nothing outlives its review, so a larger young generation, which V8 grows under load, would only hold more garbage. */
export function stopYoungGenerationGrowing(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}
