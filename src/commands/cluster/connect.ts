// What the commands that work on a live cluster have in common.
import { openApi, type Api } from "../../kube/api.ts";
import type { Forbidden, Unhandled } from "./list-readable.ts";
import { isList } from "../../base/json.ts";
import { printable, quote } from "../../base/text.ts";

export interface ClusterArguments {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly requestTimeout: number;
  /** Only `scan` takes the last two. */
  readonly format: "text" | "json" | "markdown" | "csv";
}

/** `namespace` is undefined for all of them. */
export async function openCluster(options: ClusterArguments): Promise<{ api: Api; namespace: string | undefined }> {
  const api = await openApi(options, options.requestTimeout);
  return { api, namespace: options.allNamespaces ? undefined : options.namespace || api.namespace };
}

export function reportForbidden(forbidden: readonly Forbidden[]): void {
  for (const { namespace, kinds } of forbidden) {
    const what = kinds.map((kind) => `${kind}s`).join(", ");
    process.stderr.write(`native-sidecars: namespace ${quote(namespace)} is forbidden: its ${what} were not read\n`);
  }
}

export function reportUnhandled(objects: readonly Unhandled[]): void {
  for (const { namespace, kind, name, message } of objects)
    process.stderr.write(`native-sidecars: ${printable(`${kind} ${namespace}/${name} was left out: ${message}`)}\n`);
}

/** Each entry of a list is on a line of its own, so that a large report is never one string. */
function* jsonLines(report: object): Generator<string> {
  const fields: [string, unknown][] = Object.entries(report).filter(([, value]) => value !== undefined);
  const comma = (index: number, all: readonly unknown[]) => (index < all.length - 1 ? "," : "");
  yield "{";
  for (const [index, [key, value]] of fields.entries()) {
    const items = isList(value) && value.length > 0 ? value : undefined;
    yield `  "${key}": ${items ? "[" : JSON.stringify(value) + comma(index, fields)}`;
    if (!items) continue;
    for (const [place, item] of items.entries()) yield `    ${JSON.stringify(item)}${comma(place, items)}`;
    yield `  ]${comma(index, fields)}`;
  }
  yield "}";
}

const CHUNK_LENGTH = 64 * 1024;

/** Every line passes through `printable`, so no text from the cluster can move the cursor or forge a line. */
export async function printReport(format: ClusterArguments["format"], report: object, text: Iterable<string>) {
  const write = (chunk: string) => new Promise((resolve) => process.stdout.write(chunk, resolve));
  let chunk = "";
  for (const line of format === "json" ? jsonLines(report) : text) {
    chunk += `${printable(line)}\n`;
    if (chunk.length < CHUNK_LENGTH) continue;
    await write(chunk);
    chunk = "";
  }
  await write(chunk);
}
