// What the commands that run until they are stopped have in common: `serve` and `watch`.
import { once } from "node:events";
import { InvalidArgumentError, Option, type Command } from "commander";
import type { Logger } from "pino";
import type { Config } from "../../detect/scope/config.ts";
import { collect } from "../flags.ts";

/** Time for the log to write its last batch before a forced exit. */
const LAST_WRITE_MS = 1000;

export const integer = (min: number, max: number) => (text: string) => {
  const value = /^\d+$/.test(text) ? Number(text) : NaN;
  if (value >= min && value <= max) return value;
  throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
};

export const port = integer(0, 65535);

export interface LongRunFlags {
  readonly config?: readonly string[];
  readonly logLevel: string;
}

export const addLongRunCommand = (program: Command, name: string, description: string): Command =>
  program
    .command(name)
    .description(description)
    .option("--health-port <port>", "HTTP port for /healthz, /readyz and /metrics", port, 8080)
    .option("--host <address>", "address to listen on (default: all)")
    .option("--config <file>", "a config file; may be repeated", collect)
    .addOption(
      new Option("--log-level <level>", "the least severe lines to log")
        .choices(["trace", "debug", "info", "warn", "error", "fatal", "silent"])
        .default("info"),
    );

/** `stop` resolves on SIGTERM or SIGINT. */
export async function runUntilStopped(
  { config: files, logLevel }: LongRunFlags,
  run: (config: Config | undefined, log: Logger, stop: Promise<unknown>) => Promise<void>,
): Promise<void> {
  const stop = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  const { createLog } = await import("../../server/log.ts");
  const log = createLog(logLevel);
  const { loadConfigs } = await import("../../disk/config-files.ts");
  const warn = (file: string, reason: string): void => {
    log.warn({ file, reason }, "a config entry is ignored");
  };
  const config = files && (await loadConfigs(files, warn));
  await run(config, log, stop);
  // A credential plugin, a silent proxy or the pause before a retry cannot be cancelled, and would keep the process alive.
  setTimeout(() => process.exit(), LAST_WRITE_MS).unref();
}
