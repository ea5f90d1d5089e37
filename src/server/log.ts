import { pino, destination, stdSerializers, type Logger } from "pino";

/**
 * JSON lines on standard output. They are written in batches, off the request path, and what is left is written
 * at exit. If nothing reads them, they are dropped instead of filling the memory.
 */
export const createLog = (level: string): Logger =>
  pino(
    { level, base: null, formatters: { level: (label) => ({ level: label }) }, serializers: { err: serializeError } },
    destination({ sync: false, minLength: 8192, maxLength: 16 * 1024 * 1024, periodicFlush: 100 }),
  );

/** Leaves out an error's other properties, where a library may have put a request or an object. */
function serializeError(error: unknown): object {
  const { type, message, stack } = stdSerializers.err(error instanceof Error ? error : new Error(String(error)));
  return { type, message, stack };
}
