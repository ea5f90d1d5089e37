// Runs a credential plugin as client-go does. @kubernetes/client-node tells a plugin nothing about the call, and keeps
// its prompts from the terminal.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { isatty } from "node:tty";
import { parseJson, valueAt } from "../base/json.ts";
import { printable, quote } from "../base/text.ts";
import { causeOf } from "../disk/problem.ts";

/** The `exec` of a kubeconfig's user. */
export interface ExecPlugin {
  readonly apiVersion?: string;
  readonly command?: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly interactiveMode?: "Never" | "IfAvailable" | "Always";
  readonly provideClusterInfo?: boolean;
}

export interface Credential {
  readonly token?: string;
  readonly cert?: string;
  readonly key?: string;
  /** In milliseconds since 1970. With none, it is good until the server refuses it. */
  readonly expires?: number;
}

/** `cluster` is for a plugin with `provideClusterInfo`. No error quotes the plugin's output, which may be a secret. */
export async function runPlugin(plugin: ExecPlugin, cluster: () => object): Promise<Credential> {
  const { apiVersion, command, interactiveMode, installHint } = plugin;
  if (!command) throw new Error("its exec has no command");
  const name = `the plugin ${quote(command)}`;
  const interactive = interactiveMode !== "Never" && isatty(0);
  if (interactiveMode === "Always" && !interactive) throw new Error(`${name} must prompt, and stdin is not a terminal`);
  const spec = { cluster: plugin.provideClusterInfo ? cluster() : undefined, interactive };
  const env = {
    ...process.env,
    ...Object.fromEntries((plugin.env ?? []).map((one) => [one.name, one.value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion, spec }),
  };
  // Even with no terminal, a plugin may print an address to log in at, and then wait.
  const child = spawn(command, plugin.args ?? [], {
    env,
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  const [output] = await Promise.all([text(child.stdout), once(child, "close")]).catch((error: unknown) => {
    if (valueAt(error, ["code"]) !== "ENOENT") throw new Error(`${name} cannot be run: ${causeOf(error)}`);
    const hint = installHint ? `. ${printable(installHint.trim().replace(/\s+/g, " "))}` : "";
    throw new Error(`${name} was not found${hint}`);
  });
  if (child.exitCode !== 0) throw new Error(`${name} ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`);
  return credentialIn(output, name);
}

function credentialIn(output: string, name: string): Credential {
  const printed = parseJson(output);
  if (printed === undefined) throw new Error(`the output of ${name} is not JSON`);
  const [token, cert, key, expiry] = ["token", "clientCertificateData", "clientKeyData", "expirationTimestamp"]
    .map((field) => valueAt(printed, ["status", field]))
    .map((value) => (typeof value === "string" && value !== "" ? value : undefined));
  if (!token && !(cert && key)) throw new Error(`${name} gave neither a token, nor a certificate with its key`);
  return { token, cert, key, expires: Date.parse(expiry ?? "") || undefined };
}
