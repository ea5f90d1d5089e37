// Commands that are printed for a person to paste.
import { shellWord } from "../base/text.ts";
import { MODE_LABEL, type Mode } from "../workload/mode.ts";
import { DEFAULT_AFTER_SECONDS } from "./diagnosis.ts";

/** Writes a command in which each argument stays one word, whatever it holds. */
export type CommandWriter = (...args: string[]) => string;

export type Kubectl = CommandWriter;

interface Flags {
  readonly kubeconfig?: string;
  readonly context?: string;
}

interface CliFlags extends Flags {
  readonly config?: readonly string[];
  readonly after?: number;
}

const wordsFor = (flags: Record<string, string | readonly string[] | undefined>): string[] =>
  Object.entries(flags).flatMap(([flag, value]) => (value ? [value].flat().map((one) => `--${flag}=${one}`) : []));

/** The flags that chose the cluster are repeated, so that a pasted command cannot reach another one. */
export function kubectlFor({ kubeconfig, context }: Flags = {}): Kubectl {
  return (...args) => ["kubectl", ...wordsFor({ kubeconfig, context }), ...args].map(shellWord).join(" ");
}

/** Our own commands also repeat the flags that bear on a verdict. */
export function cliFor({ kubeconfig, context, config, after: seconds }: CliFlags = {}): CommandWriter {
  const after = seconds === undefined || seconds === DEFAULT_AFTER_SECONDS ? undefined : `${seconds}s`;
  const flags = wordsFor({ kubeconfig, context, config, after });
  return (...args) => ["native-sidecars", ...args, ...flags].map(shellWord).join(" ");
}

export const labelCommand = (kubectl: Kubectl, namespace: string, mode: Mode): string =>
  kubectl("label", "--overwrite", `namespace/${namespace}`, `${MODE_LABEL}=${mode}`);
