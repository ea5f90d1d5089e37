// The one client of the API server. @kubernetes/client-node supplies credentials, TLS, proxies and watches. Its typed
// calls drop the fields that they do not know, which `revert` would then erase, and hide the server's warnings.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https, { type RequestOptions } from "node:https";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import type { KubeConfig } from "@kubernetes/client-node";
import { isRecord, parseJson } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { ClusterChoice } from "./kubeconfig.ts";
import { retry } from "./retry.ts";

export type Query = Readonly<Record<string, string | undefined>>;

export interface Request {
  readonly method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  readonly path: string;
  readonly query?: Query;
  readonly body?: unknown;
  /** What the body of a PATCH is. By default, a JSON Patch. */
  readonly patch?: keyof typeof PATCH_TYPES;
  readonly accept?: string;
  readonly signal?: AbortSignal;
}

const PATCH_TYPES = {
  json: "application/json-patch+json",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
};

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

const MAX_RETRIES = 5;
const MAX_RETRY_SECONDS = 10;

/** Priority and fairness turns a request away before it has any effect, so a write may be sent again too. */
const pauseIfThrottled = (error: unknown): number | undefined =>
  hasCode(error, 429) ? 1000 * Math.min(Number.parseInt(error.retryAfter ?? "") || 1, MAX_RETRY_SECONDS) : undefined;

const CREDENTIALS_MS = 30_000;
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
  const server = (config.getCurrentCluster()?.server ?? "").replace(/\/$/, "");
  // An address may hold a user and a password.
  const address = server.replace(/\/\/[^/]*@/, "//");
  const context = config.getCurrentContext();
  const unreachable = (error: unknown) =>
    new Error(`cannot reach the cluster at ${address} (context ${quote(context)}): ${firstLine(error)}`);
  let skew = 0;
  let credentials: { options: Promise<RequestOptions>; until: number } | undefined;

  /** Shared for a while, since a credential plugin is a process of its own. */
  function authenticate(): Promise<RequestOptions> {
    if (!credentials || credentials.until < Date.now()) {
      const options: RequestOptions = {};
      const applied = config.applyToHTTPSOptions(options).catch((error: unknown) => {
        throw new Error(`cannot get the credentials of context ${quote(context)}: ${firstLine(error)}`);
      });
      credentials = { options: applied.then(() => options), until: Date.now() + CREDENTIALS_MS };
    }
    return credentials.options;
  }

  async function sendOnce<T>(request: Request): Promise<Reply<T>> {
    const options = { ...(await authenticate()), timeout: timeoutSeconds * 1000, signal: request.signal };
    const { response, text } = await exchange(server, request, options).catch((error: unknown) => {
      throw unreachable(error);
    });
    const { statusCode: code = 0, headers } = response;
    const difference = Date.parse(headers.date ?? "") - Date.now();
    skew = Math.abs(difference) > MIN_SKEW_MS ? difference : 0;
    if (code === 401)
      throw new Error(
        `the cluster refused the credentials of context ${quote(context)}: if they expired, log in again`,
      );
    const body = parseJson(text);
    if (code >= 300) throw new ApiError(code, isRecord(body) ? body : {}, headers["retry-after"]);
    if (!isRecord(body)) throw new Error(`${address} does not answer as a Kubernetes API server does`);
    return { body: body as T, warnings: headers.warning ?? "" };
  }

  async function watch<T>({ path, query, signal }: Request, onEvent: (event: WatchEvent<T>) => void): Promise<void> {
    const { Watch } = await import("@kubernetes/client-node");
    if (signal?.aborted) return;
    const ended = new AbortController();
    let failure: Error | undefined;
    function end(error?: Error): void {
      if (!ended.signal.aborted) failure = error;
      ended.abort();
    }
    function receive(type: string, object: Record<string, unknown>): void {
      if (type === "ERROR") end(new ApiError(Number(object.code), object));
      else if (!ended.signal.aborted) onEvent({ type, object } as WatchEvent<T>);
    }
    function closed(error?: { statusCode?: number } | null): void {
      const message = `cannot watch ${path}: ${firstLine(error)}`;
      end(error ? (error.statusCode ? new ApiError(error.statusCode, { message }) : unreachable(error)) : undefined);
    }
    signal?.addEventListener("abort", closed.bind(undefined, null), { signal: ended.signal });
    // A connection that died in silence never brings the server's own timeout.
    const deadline = setTimeout(end, (WATCH_SECONDS + timeoutSeconds) * 1000);
    const parameters = { ...query, allowWatchBookmarks: true, timeoutSeconds: WATCH_SECONDS };
    const opened = new Watch(config).watch(path, parameters, receive, closed).catch(closed);
    await once(ended.signal, "abort");
    clearTimeout(deadline);
    void opened.then((connection) => connection?.abort());
    if (failure) throw failure;
  }

  return {
    namespace: config.getContextObject(context)?.namespace || "default",
    now: () => Date.now() + skew,
    send: <T>(request: Request) => retry(MAX_RETRIES, pauseIfThrottled, () => sendOnce<T>(request)),
    watch,
  };
}

async function exchange(server: string, call: Request, options: RequestOptions) {
  const { method = "GET", path, query = {}, body, patch = "json", accept = "application/json" } = call;
  // The server's address may have a path of its own, as it has behind Rancher.
  const url = new URL(server + path);
  for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, value);
  const headers = {
    ...(options.headers as http.OutgoingHttpHeaders | undefined),
    accept,
    "accept-encoding": "gzip",
    "content-type": method === "PATCH" ? PATCH_TYPES[patch] : "application/json",
    "user-agent": "native-sidecars",
  };
  const request = (url.protocol === "http:" ? http : https).request(url, { ...options, method, headers });
  const failed = new Promise<never>((_, reject) => request.on("error", reject));
  request.on("timeout", () => request.destroy(new Error(`no answer for ${(options.timeout ?? 0) / 1000}s`)));
  request.end(body === undefined ? undefined : JSON.stringify(body));
  const [response] = (await Promise.race([failed, once(request, "response")])) as [IncomingMessage];
  const bytes = await Promise.race([failed, buffer(response)]);
  return { response, text: (response.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes).toString() };
}

function firstLine(error: unknown): string {
  // A host with several addresses fails with an AggregateError that has no message.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  // The message of a JSON error quotes a credential plugin's output.
  if (cause instanceof SyntaxError) return "the plugin's output is not JSON";
  return (cause instanceof Error ? cause.message : String(cause)).trim().split("\n", 1)[0] || "no cause is given";
}
