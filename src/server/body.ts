// What Fastify does not bound: the cost of parsing a body, and the memory of all bodies together.
import type { Server } from "node:https";
import type { onRequestHookHandler } from "fastify";
import type { Limits } from "./limits.ts";

/** A request that gets a 4xx. Its message never repeats the body, which may hold secrets. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** The limit that a body exceeds, found before the parser spends seconds and hundreds of megabytes on it. */
function excessOf(json: Buffer, limits: Limits): string | undefined {
  // A level of nesting, or a value, takes two bytes at least.
  if (json.length < 2 * Math.min(limits.depth, limits.values)) return undefined;
  let depth = 0;
  let values = 0;
  for (let index = 0; index < json.length; index++) {
    const byte = json[index];
    if (byte === QUOTE) {
      while (++index < json.length && json[index] !== QUOTE) if (json[index] === BACKSLASH) index++;
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      depth--;
    } else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (byte !== COMMA && ++depth > limits.depth) return `nests deeper than ${limits.depth} levels`;
      if (++values > limits.values) return `has more than ${limits.values} values`;
    }
  }
  return undefined;
}

/** `JSON.parse` makes `__proto__` an own key like any other. Fastify's parser would refuse the object. */
export function parseBody(json: Buffer | undefined, limits: Limits): unknown {
  if (!json) return undefined;
  const excess = excessOf(json, limits);
  if (excess) throw new Refusal(400, `the body ${excess}`);
  try {
    return JSON.parse(json.toString());
  } catch (error) {
    const position = / at position \d+(?= \(line |$)/.exec((error as SyntaxError).message)?.[0] ?? "";
    throw new Refusal(400, `the body is not valid JSON${position}`);
  }
}

/** Counts a large body's declared size against the limit until its answer is sent. Small bodies always pass. */
export function limitPendingBodies(limits: Limits): onRequestHookHandler<Server> {
  let pending = 0;
  return ({ headers }, reply, done) => {
    const size = headers["transfer-encoding"] ? limits.bodyBytes : Number(headers["content-length"] ?? 0);
    if (size > limits.smallBodyBytes && size <= limits.bodyBytes) {
      if (pending + size > limits.pendingBytes) throw new Refusal(429, "too many large bodies are being read at once");
      pending += size;
      reply.raw.once("close", () => (pending -= size));
    }
    done();
  };
}
