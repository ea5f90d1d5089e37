// The one client of the API server. The typed calls of @kubernetes/client-node drop the fields that they do not know,
// which `revert` would then erase, and hide the server's warnings. Its watches would not share our credentials.
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import type { KubeConfig } from "@kubernetes/client-node";
import { isRecord, parseJson } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { credentialsOf } from "./credentials.ts";
import { bodyOf, exchange, linesOf, type Query, type Request } from "./http.ts";
import type { ClusterChoice } from "./kubeconfig.ts";
import { retry } from "./retry.ts";

export type { Query, Request };

export interface WatchEvent<T> {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: T;
}

export interface Reply<T> {
  readonly body: T;
  /** The text of the `Warning` headers, where admission warnings arrive. */
  readonly warnings: string;
}

export interface Api {
  /** The namespace of the context. */
  readonly namespace: string;
  /** The time by the API server's clock, as of its last answer. */
  readonly now: () => number;
  send<T>(request: Request): Promise<Reply<T>>;
  /** One watch, until the server ends it or the signal aborts. `follow` builds a lasting one from these. */
  watch<T>(request: Request, onEvent: (event: WatchEvent<T>) => void): Promise<void>;
}

/** A refusal by the API server. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly code: number;
  readonly status: Readonly<Record<string, unknown>>;
  /** The `Retry-After` header. */
  readonly retryAfter: string | undefined;

  constructor(code: number, status: Record<string, unknown>, retryAfter?: string) {
    super(typeof status.message === "string" ? status.message : `the API server answered with HTTP ${code}`);
    this.code = code;
    this.status = status;
    this.retryAfter = retryAfter;
  }
}

export const hasCode = (error: unknown, ...codes: number[]): error is ApiError =>
  error instanceof ApiError && codes.includes(error.code);

/** Turns a refusal with one of these codes into `undefined`. */
export const unless =
  (...codes: number[]) =>
  (error: unknown): undefined => {
    if (!hasCode(error, ...codes)) throw error;
  };

/** Runs a task that reads and then writes, and again if someone else wrote in between. */
export const retryOnConflict = <T>(retries: number, task: () => Promise<T>): Promise<T> =>
  retry(retries, (error) => (hasCode(error, 409) ? 0 : undefined), task);

const MAX_RETRIES = 10;
const MAX_RETRY_SECONDS = 10;

/**
 * As in client-go, a 429 or a 5xx may ask for another attempt. Only 429 and 503 say that the request had no effect, so
 * after any other code a write is not repeated: its caller must learn that it may have been stored.
 */
function pauseAskedBy(error: unknown, { method = "GET" }: Request): number | undefined {
  if (!(error instanceof ApiError)) return undefined;
  const { code, retryAfter = "" } = error;
  const mayRepeat = code === 429 || code === 503 || (code >= 500 && method === "GET");
  if (mayRepeat && /^\d+$/.test(retryAfter)) return 1000 * Math.min(Number(retryAfter), MAX_RETRY_SECONDS);
  return code === 429 ? 1000 : undefined;
}

const WATCH_SECONDS = 300;
/** A `Date` header has whole seconds and arrives late, so a smaller difference says nothing about the clocks. */
const MIN_SKEW_MS = 5000;

/** Finds the cluster as kubectl does, or in a Pod by its service account. */
export async function openApi(choice: ClusterChoice, timeoutSeconds: number): Promise<Api> {
  // The Kubernetes client takes 400 ms and 68 MB to load, which a command that reads only files should not pay.
  const { loadKubeconfig } = await import("./kubeconfig.ts");
  return connect(loadKubeconfig(choice), timeoutSeconds);
}

export function connect(config: KubeConfig, timeoutSeconds: number): Api {
  const { server = "", proxyUrl } = config.getCurrentCluster() ?? {};
  const address = withoutPassword(server);
  const context = quote(config.getCurrentContext());
  const credentials = credentialsOf(config);
  let skew = 0;

  function failAsUnreachable(error: unknown): never {
    const route = proxyUrl ? ` through the proxy ${withoutPassword(proxyUrl)}` : "";
    throw new Error(`cannot reach the cluster at ${address}${route} (context ${context}): ${firstLine(error)}`);
  }

  const jsonOf = (response: IncomingMessage) => text(bodyOf(response)).then(parseJson, failAsUnreachable);

  async function openOnce(request: Request, silentSeconds: number): Promise<IncomingMessage> {
    const offered = credentials.options();
    const options = await offered.catch((error: unknown) => {
      throw new Error(`cannot get the credentials of context ${context}: ${firstLine(error)}`);
    });
    const response = await exchange(server, request, options, silentSeconds).catch(failAsUnreachable);
    const { statusCode: code = 0, headers } = response;
    const difference = Date.parse(headers.date ?? "") - Date.now();
    skew = Math.abs(difference) > MIN_SKEW_MS ? difference : 0;
    if (code < 300) return response;
    const status = await jsonOf(response);
    if (code !== 401) throw new ApiError(code, isRecord(status) ? status : {}, headers["retry-after"]);
    credentials.refused(offered);
    throw new Error(`the cluster refused the credentials of context ${context}: if they expired, log in again`);
  }

  /** Calls and watches both start here. Resolves with an answer that is no refusal, before its body has come. */
  function open(request: Request, silentSeconds: number): Promise<IncomingMessage> {
    let refusal: unknown;
    let isWanted = true;
    function pauseAfter(error: unknown): number | undefined {
      refusal = error;
      return isWanted ? pauseAskedBy(error, request) : undefined;
    }
    return retry(MAX_RETRIES, pauseAfter, (failures) => {
      isWanted = failures === 0 || request.isStillWanted?.() !== false;
      if (!isWanted) throw refusal;
      return openOnce(request, silentSeconds);
    });
  }

  async function send<T>(request: Request): Promise<Reply<T>> {
    const response = await open(request, timeoutSeconds);
    const body = await jsonOf(response);
    if (!isRecord(body)) throw new Error(`${address} does not answer as a Kubernetes API server does`);
    return { body: body as T, warnings: response.headers.warning ?? "" };
  }

  async function* linesOrFailure(response: IncomingMessage): AsyncGenerator<string> {
    try {
      yield* linesOf(response);
    } catch (error) {
      failAsUnreachable(error);
    }
  }

  async function watch<T>(request: Request, onEvent: (event: WatchEvent<T>) => void): Promise<void> {
    const query = { ...request.query, watch: "true", allowWatchBookmarks: "true", timeoutSeconds: `${WATCH_SECONDS}` };
    try {
      // A connection that died in silence never brings the server's own timeout.
      const response = await open({ ...request, query }, WATCH_SECONDS + timeoutSeconds);
      for await (const line of linesOrFailure(response)) {
        if (request.signal?.aborted) return;
        const event = parseJson(line);
        if (!isRecord(event) || !isRecord(event.object)) continue;
        const { type, object } = event;
        if (type === "ERROR") throw new ApiError(Number(object.code), object);
        onEvent({ type, object } as WatchEvent<T>);
      }
    } catch (error) {
      if (!request.signal?.aborted) throw error;
    }
  }

  const namespace = config.getContextObject(config.getCurrentContext())?.namespace || "default";
  return { namespace, now: () => Date.now() + skew, send, watch };
}

/** An address may hold a user and a password. */
const withoutPassword = (address: string): string => address.replace(/^(\w+:\/\/)?.*@/, "$1");

function firstLine(error: unknown): string {
  // A host with several addresses fails with an AggregateError that has no message.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  // The message of a JSON error quotes a credential plugin's output.
  if (cause instanceof SyntaxError) return "the plugin's output is not JSON";
  return (cause instanceof Error ? cause.message : String(cause)).trim().split("\n", 1)[0] || "no cause is given";
}
