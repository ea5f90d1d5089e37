import { spawnSync } from "node:child_process";
import { sep } from "node:path";
import { causeOf } from "../../disk/problem.ts";
import { MAX_FILE_BYTES } from "../../disk/read.ts";

const TIMEOUT_SECONDS = 120;
const MAX_MESSAGE = 600;

/** A chart or kustomization that cannot be rendered. The message is one line. */
export class RenderError extends Error {
  override readonly name = "RenderError";
  /** The Chart.yaml or kustomization.yaml. */
  readonly file: string;
  /** All that the program printed. It may repeat a password, so it is only searched. */
  readonly stderr: string;

  constructor(file: string, message: string, stderr = "") {
    super(message);
    this.file = file;
    this.stderr = stderr;
  }
}

/** What the user's helm or kustomize prints. No shell reads the arguments. @throws RenderError, or Error if there is no such program. */
export function outputOf(file: string, program: string, args: readonly string[], env: NodeJS.ProcessEnv = {}): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    encoding: "utf8",
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    maxBuffer: MAX_FILE_BYTES,
    timeout: TIMEOUT_SECONDS * 1000,
  });
  const code = error && "code" in error ? error.code : undefined;
  if (code === "ENOENT") throw new Error(`--render needs ${program}, which is not on the PATH`);
  if (code === "ETIMEDOUT") throw new RenderError(file, `${program} took more than ${TIMEOUT_SECONDS} s`);
  if (code === "ENOBUFS") throw new RenderError(file, `${program} printed more than the limit of 64 MiB`);
  if (error) throw new RenderError(file, `${program} did not run: ${causeOf(error)}`);
  if (status !== 0)
    throw new RenderError(file, `${program} failed: ${reasonIn(stderr) || `exit code ${status}`}`, stderr);
  return stdout;
}

/**
 * Input that an error message repeats, and that may hold a password: a patch, a generator's literals, and what follows
 * a comma in `--set`.
 */
const REPEATED_INPUT = [
  /(?<=config: )`[^]*`|(?<=\[patch: )"(?:[^"\\]|\\.)*"/g,
  /(?<=literal sources )\[[^]*(?=, expected key=value)/g,
  /(?<=--set data: key (?:map )?)".*"(?= has no value)/g,
];

/** Warnings come before the error, and advice on `--debug` after it. */
function reasonIn(stderr: string): string {
  const error = stderr.slice(Math.max(0, stderr.search(/^Error: /m))).replace(/^Error: |\n+Use --debug[^]*/g, "");
  const masked = REPEATED_INPUT.reduce((text, input) => text.replace(input, "***"), error);
  // Kustomize repeats absolute paths until they crowd out the cause.
  const short = masked.replaceAll(`'${process.cwd()}${sep}`, "'");
  const line = short.replace(/\s+/g, " ").trim();
  return line.length > MAX_MESSAGE ? `${line.slice(0, MAX_MESSAGE / 2)}…${line.slice(-MAX_MESSAGE / 2)}` : line;
}
