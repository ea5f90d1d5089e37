// One HTTP request to the API server, and the text of its answer.
import http, { type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https, { type RequestOptions } from "node:https";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";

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
  /** Asked after the pause that a busy server asked for. On `false`, the server's refusal stands. */
  readonly isStillWanted?: () => boolean;
}

const PATCH_TYPES = {
  json: "application/json-patch+json",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
};

/** Keeps a load balancer from dropping a quiet watch. */
const KEEP_ALIVE_MS = 30_000;

/** Resolves once the headers have come. If the server is silent for `silentSeconds`, then or later, that is an error. */
export function exchange(server: string, call: Request, options: RequestOptions, silentSeconds: number) {
  const { method = "GET", path, query = {}, body, patch = "json", accept = "application/json", signal } = call;
  return new Promise<IncomingMessage>((resolve, reject) => {
    // The server's address may have a path of its own, as it has behind Rancher.
    const url = new URL(server + path);
    for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, value);
    const headers = {
      ...(options.headers as OutgoingHttpHeaders | undefined),
      accept,
      "accept-encoding": "gzip",
      "content-type": method === "PATCH" ? PATCH_TYPES[patch] : "application/json",
      "user-agent": "native-sidecars",
    };
    const settings = { ...options, method, headers, signal, timeout: silentSeconds * 1000 };
    let response: IncomingMessage | undefined;
    const request = (url.protocol === "http:" ? http : https).request(url, settings, (answer) => {
      resolve((response = answer));
    });
    request.on("error", reject);
    request.on("timeout", () => (response ?? request).destroy(new Error(`no answer for ${silentSeconds}s`)));
    request.setSocketKeepAlive(true, KEEP_ALIVE_MS);
    // With a string for a body, Node.js would encode the headers as it does that string.
    request.end(body === undefined ? undefined : Buffer.from(JSON.stringify(body)));
  });
}

/** An error reaches whoever reads the stream. */
export const bodyOf = (response: IncomingMessage): Readable =>
  response.headers["content-encoding"] === "gzip" ? pipeline(response, createGunzip(), () => undefined) : response;

/** A last line with no end was cut short, and is dropped. */
export async function* linesOf(response: IncomingMessage): AsyncGenerator<string> {
  let unfinished = "";
  for await (const chunk of bodyOf(response).setEncoding("utf8") as AsyncIterable<string>) {
    const [first = "", ...others] = chunk.split("\n");
    const lines = [unfinished + first, ...others];
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
}
