// The HTTPS side: AdmissionReviews in and out. What they say is up to `admission/`.
import type { Server } from "node:https";
import { finished, setDefaultHighWaterMark } from "node:stream";
import Fastify, { type FastifyInstance, type FastifyReply } from "fastify";
import type { Decision } from "../admission/admit.ts";
import { MODES, type Mode } from "../workload/mode.ts";
import { ShapeError } from "../base/schema.ts";
import { batched } from "./batch.ts";
import { limitPendingBodies, parseBody, Refusal } from "./body.ts";
import { LIMITS, type Limits } from "./limits.ts";

export interface Endpoint {
  readonly path: string;
  readonly route: "mutate" | "validate" | "prepare";
  readonly mode: Mode;
}

const ENDPOINTS: readonly Endpoint[] = [
  ...MODES.map((mode) => ({ path: `/mutate/${mode}`, route: "mutate" as const, mode })),
  ...MODES.map((mode) => ({ path: `/validate/${mode}`, route: "validate" as const, mode })),
  // The early pass is the same in both modes that convert.
  { path: "/prepare", route: "prepare", mode: "convert" },
];

/**
 * No answer may fill its socket's buffer. If the next request came before that buffer's `drain`, Node.js would pause
 * its parser, be handed more by the TLS layer all the same, and reset the connection with HPE_PAUSED.
 */
const SOCKET_BUFFER_BYTES = 1 << 24;

const JSON_TYPE = "application/json; charset=utf-8";

const USAGE = `POST an AdmissionReview to /mutate/MODE, /validate/MODE or /prepare, where MODE is one of ${MODES.join(", ")}`;

export interface Observer {
  /** Called once the answer is on its way. */
  reviewed(endpoint: Endpoint, decision: Decision, seconds: number): void;
  refused(status: number, reason: string): void;
  crashed(error: unknown): void;
}

export interface WebhookOptions {
  readonly decide: (endpoint: Endpoint, review: unknown) => Decision;
  readonly observer: Observer;
  /** While true, each answer ends its connection, so that the API server's next call goes to another replica. */
  readonly isDraining: () => boolean;
  readonly limits?: Limits;
}

interface Call {
  readonly endpoint: Endpoint;
  readonly body?: Buffer;
  readonly reply: FastifyReply;
}

function asRefusal(error: unknown, { bodyBytes }: Limits): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof ShapeError) return new Refusal(400, `not a valid AdmissionReview: ${error.message}`);
  const { statusCode = 500 } = error as { statusCode?: number };
  if (statusCode === 413) return new Refusal(413, `the body is over the limit of ${bodyBytes} bytes`);
  if (statusCode === 415) return new Refusal(415, "the Content-Type must be application/json");
  return statusCode < 500 ? new Refusal(statusCode, "the request is malformed") : undefined;
}

/** The server has no certificate yet: set it with `setSecureContext`. */
export function buildWebhook({
  decide,
  observer,
  isDraining,
  limits = LIMITS,
}: WebhookOptions): FastifyInstance<Server> {
  // A TLS server has no option of its own for this.
  setDefaultHighWaterMark(false, SOCKET_BUFFER_BYTES);
  const app = Fastify({
    https: {
      allowHalfOpen: true,
      handshakeTimeout: limits.requestMs,
      headersTimeout: limits.requestMs,
      requestTimeout: limits.requestMs,
      connectionsCheckingInterval: limits.requestMs / 10,
    },
    requestTimeout: limits.requestMs,
    keepAliveTimeout: limits.idleMs,
    // Closes the connection of a caller that never reads its answer.
    connectionTimeout: limits.idleMs,
    return503OnClosing: false,
    bodyLimit: limits.bodyBytes,
  });
  // A caller may close its sending side after the request. Node.js would then close our side before the answer is sent.
  Object.assign(app.server, { maxConnections: limits.connections, httpAllowHalfOpen: true });

  app.addHook("onRequest", limitPendingBodies(limits));
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, (_request, body, done) => {
    done(null, body);
  });

  function answerTo({ endpoint, body, reply }: Call) {
    const start = performance.now();
    try {
      const decision = decide(endpoint, parseBody(body, limits));
      return { endpoint, reply, decision, text: JSON.stringify(decision.review), ms: performance.now() - start };
    } catch (error) {
      reply.send(error instanceof Error ? error : new Error("a review could not be decided"));
      return undefined;
    }
  }

  const answer = batched<Call>((calls) => {
    const answers = calls.map(answerTo).filter((found) => found !== undefined);
    for (const { reply, text } of answers) {
      if (isDraining()) reply.header("connection", "close");
      reply.header("content-type", JSON_TYPE).send(text);
    }
    for (const { endpoint, decision, ms } of answers) observer.reviewed(endpoint, decision, ms / 1000);
  });

  for (const endpoint of ENDPOINTS) {
    app.post<{ Body: Buffer | undefined }>(endpoint.path, ({ body }, reply) => {
      answer({ endpoint, body, reply });
    });
  }

  function refuse(reply: FastifyReply, { statusCode, message }: Refusal): void {
    observer.refused(statusCode, message);
    const body = Buffer.from(JSON.stringify({ statusCode, message }));
    const { raw, request } = reply.hijack();
    raw.writeHead(statusCode, { "content-type": JSON_TYPE, "content-length": body.length }).write(body);
    // Fastify would close the connection here, and a caller that is still sending would see a reset instead of
    // the reason. So the rest of its body is read and thrown away first.
    finished(request.raw.resume(), () => raw.end());
  }

  app.setNotFoundHandler((_request, reply) => {
    refuse(reply, new Refusal(404, USAGE));
  });
  app.setErrorHandler((error, _request, reply) => {
    const refusal = asRefusal(error, limits);
    if (refusal) {
      refuse(reply, refusal);
      return;
    }
    observer.crashed(error);
    reply.code(500).send({ statusCode: 500, message: "internal error: see the server's log" });
  });
  return app;
}
