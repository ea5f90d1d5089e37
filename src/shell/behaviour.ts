import type { Environment } from "../workload/environment.ts";
import type { Image } from "../workload/image.ts";

/** What the interpreter needs to know of a program that the catalog recognises. */
export interface Recognized {
  readonly form: "serves" | "one-shot" | "unsure";
  readonly helper: { readonly title: string };
}

export interface Programs<R extends Recognized = Recognized> {
  /**
   * @param inputEnds it reads a pipe or file that ends, and not the container's own input
   * @param last the container ends when it does, so that it would be of no use in the background
   */
  recognizeProgram(
    argv: readonly string[],
    env: Environment,
    image?: Image,
    inputEnds?: boolean,
    last?: boolean,
  ): R | undefined;
  /** What a container with no `command` runs: the entrypoint of its image, given `args`. */
  recognizeImage(image: Image, args: readonly string[], env: Environment, ports?: readonly number[]): R | undefined;
}

/**
 * - `quiet`: builtins, printing, testing and sleeping.
 * - `follow`: follows a file.
 * - `serve`: a catalog program that serves, or may.
 * - `kill`: sends a signal.
 * - `unknown-program`: anything else, which may be somebody's work.
 */
export type Activity = "quiet" | "follow" | "serve" | "kill" | "unknown-program";

/** A range of a script. For a script inside a script, it is that of the outer command. */
export interface Location {
  /** The index of the script among the words of the whole command. */
  readonly word: number;
  readonly start: number;
  readonly end: number;
}

/** One program or builtin that a script may run. Expansions stand in `argv` as they were written. */
export interface Invocation<R extends Recognized = Recognized> {
  readonly argv: readonly string[];
  readonly activity: Activity;
  readonly recognition?: R;
  readonly background: boolean;
  /** It runs under `timeout`. */
  readonly bounded: boolean;
  /** It is in a trap that runs only once the container is ending anyway. */
  readonly atShutdown?: boolean;
  /** Missing for a command that is in no script. */
  readonly location?: Location;
  /** The text that an `echo`, a `printf` or a here-document gives to its standard input. */
  readonly input?: string;
}

export interface FileUse {
  readonly path: string;
  /** `test` asks whether it exists. `follow` fails if it does not; `follow-name` waits for it. */
  readonly use: "write" | "remove" | "test" | "read" | "follow" | "follow-name";
  /** The path may be a folder, and anything below it may be written, as by `tar -x` or `git clone`. */
  readonly tree: boolean;
  readonly location?: Location;
}

/** What a container's command, a probe or a hook does when it runs. */
export interface Behaviour<R extends Recognized = Recognized> {
  readonly ending: "ends" | "never" | "unknown";
  readonly canSucceed: boolean;
  /** What keeps it running, if some path through it is endless: "sleep infinity", "a loop with no way out". */
  readonly endless?: string;
  readonly endlessAt?: Location;
  readonly invocations: readonly Invocation<R>[];
  /** The catalog programs among them that serve, or may. */
  readonly served: readonly R[];
  readonly files: readonly FileUse[];
  /** Only if the setting asks for them: the writes and removals that follow all the work on every successful path. */
  readonly lastActs?: readonly FileUse[];
  /** Its longest single sleep outside a loop, in seconds. */
  readonly longestSleep?: number;
  /** It waits for background jobs. */
  readonly waits?: boolean;
  /** The last plain value that the script gives to each variable. */
  readonly variables: ReadonlyMap<string, string>;
  /** Why the script could not be read, if it could not. */
  readonly unreadable?: string;
  /** What its analysis was charged, in the units of budget.ts. */
  readonly cost: number;
}
