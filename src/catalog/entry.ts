import type { KnownHelper } from "./recognition.ts";

/**
 * A test on how a program is run. `--flag` holds if the flag is given and not set to false, and `--flag=value` if it has
 * that value. `$NAME` and `$NAME=value` are the same for a variable. Anything else holds if it is one of the other words.
 * `*` in a value or word stands for any text, and letter case matters only in a name. One dash is as good as two.
 */
export type Term = string;

/** Holds if the container has `envFrom`, which may set any variable. */
export const ENV_FROM: Term = "$*";

export interface Condition {
  /** It applies if one of these holds, or always if there are none. */
  readonly when?: readonly Term[];
  readonly unless?: readonly Term[];
}

/** A reason why a serving form may end all the same. */
export interface Doubt extends Condition {
  /** Completes "runs X, but ...". */
  readonly because: string;
  /**
   * `forks`: it would go to the background, which matters only where a script can go on after it.
   * `ends-soon`: it would do one short step. Left out, it may do work of any length.
   */
  readonly outcome?: "forks" | "ends-soon";
}

/** Work that a serving form still has to do when its clients have gone. */
export interface OwnWork extends Condition {
  /** Completes "runs X, which ...". */
  readonly does: string;
}

/** A TCP port that a program opens. */
export interface Listener extends Condition {
  /** Its default. Several mean that it is one of them. */
  readonly port?: number | readonly number[];
  /** Its default address is loopback: always, unless its entrypoint runs, perhaps in another's image, or in some set-ups. */
  readonly loopback?: true | "without-entrypoint" | "outside-image" | "maybe";
  /** Its port is set in the config file of its own images. Anybody else's image may hold another file. */
  readonly fromConfig?: true;
  /** Flags and `$VARIABLES` whose value is a port, an address or both. The later ones win. */
  readonly setBy?: readonly Term[];
  /** More such variables, by the owner of the images that read them. In any other image they only cast doubt. */
  readonly setIn?: Readonly<Record<string, readonly Term[]>>;
  /** Finds ports in the arguments, in place of the default. It has the groups `port` and perhaps `host`. */
  readonly written?: RegExp;
}

/** A flag and the variable that does the same, as `["--flag=value", "NAME=value"]`. */
export type Switch = readonly [flag: string, variable?: string];

/** An endpoint that answers once the program is ready. */
export interface HttpCheck extends Condition {
  readonly path: string;
  /** Left out, it is on the program's first port. */
  readonly on?: Listener;
  /** What has to be added, unless the flag or its variable is there. */
  readonly needs?: readonly Switch[];
  /** The first version that has those flags, as an image's tag spells it. */
  readonly since?: string;
}

/** A client in the program's own images that asks its first port. */
export interface ExecCheck extends Condition {
  readonly command: readonly string[];
  /** Left out, it reads the port from the same variables as the server. */
  readonly portFlag?: string;
}

/** An environment variable that can make a serving form exit. */
export interface ExitVariable {
  readonly name: string;
  /** Lower case, with `*` for any text. Left out, any value but an empty or false one. */
  readonly values?: readonly string[];
  /** In place of `values`: it exits unless the variable has one of these. */
  readonly unless?: readonly string[];
  /** It is set so often that an `envFrom` may well hold it. */
  readonly common?: boolean;
}

/** One executable, and how its arguments decide whether it ends. */
export interface Program {
  /** File names or whole paths. Outside the entry's images a file name needs a system folder, or one of the `signs`. */
  readonly names?: readonly string[];
  /** File names that other software has too. They count only in the entry's images, or with one of the `signs`. */
  readonly localNames?: readonly string[];
  /** Flags, words and variables that a script of the same name would not be given. */
  readonly signs?: readonly Term[];
  /** Its config can run a command, so in anybody else's image it may be what runs the work. */
  readonly runsCommands?: boolean;
  /** What `python -m` is given to run it. */
  readonly modules?: readonly string[];
  /**
   * The serving forms, each a list of terms with spaces between. Its words are the operands, in order, and a last
   * `...` allows more of them. Other flags are always allowed. Left out, it serves with any flags and no operand.
   */
  readonly serves?: readonly string[];
  /** Any of these terms makes any form exit. Help and version flags need no mention. */
  readonly exits?: readonly Term[];
  readonly exitVariables?: readonly ExitVariable[];
  /** Variables whose words it takes for further arguments. */
  readonly argumentVariables?: readonly string[];
  readonly doubts?: readonly Doubt[];
  /** Every form that exits does so soon, and no setting gives it lasting work. */
  readonly brief?: true | Condition;
  /** A file on a volume can make it exit, though few do. */
  readonly configMayEnd?: boolean;
  readonly ownWork?: readonly OwnWork[];
  /** Flags that take no value. A word after any other flag is taken for its value. */
  readonly switches?: readonly string[];
  /** Flags that take a value and may come before the subcommand. After any other flag, a word may be the real subcommand. */
  readonly takesValue?: readonly string[];
  /** Set if short flags can be joined as in `-lk`: the letters that take a value. */
  readonly getopt?: string;
  /** An operand is often a variable, so a variable casts doubt only if it is named like a list of flags. */
  readonly variableOperands?: boolean;
  /** What switches its quit endpoint on. */
  readonly quit?: { readonly flags: readonly string[]; readonly variables?: readonly string[] };
  readonly listens?: readonly Listener[];
  readonly check?: HttpCheck | ExecCheck;
  /** The files and folders that it reads its config from by default. */
  readonly configPaths?: readonly string[];
  /** Any of these terms gives it a config that may change its ports. A variable among them may also come from `envFrom`. */
  readonly configuredBy?: readonly Term[];
  /** It hands out the files of a folder. */
  readonly servesFiles?: true | Condition;
  /** It is a tunnel that lets clients outside the cluster reach a server. */
  readonly publishes?: true | Condition;
  /** Run this way its role is `server`, whatever the entry says. */
  readonly isServer?: Condition;
}

export interface Entry extends Omit<KnownHelper, "programs"> {
  /** Its images. A name with no host is on Docker Hub. */
  readonly images?: readonly string[];
  /** Last path segments that nobody would give to other software, so that they count under any owner. */
  readonly distinctive?: readonly string[];
  /** Images that probably run it, but whose entrypoints are not confirmed. They are never certain. */
  readonly unconfirmed?: readonly string[];
  /**
   * What shows that another owner's image of the same name is a copy, and no tool built on it: a tag that begins like
   * one of its own, and this condition. The program's `signs`, or its port, do as well.
   */
  readonly copies?: Condition & { readonly tags: RegExp };
  /** Its images and programs are mostly run for other things, of which the catalog says nothing. */
  readonly toolbox?: boolean;
  /** Only images with one of these tags start it by default. */
  readonly tags?: readonly string[];
  /** What its images give the first program when the container has no `args`. */
  readonly defaultArgs?: readonly string[];
  /** What the entrypoint of its images puts before the `args`. */
  readonly entrypointArgs?: readonly string[];
  /** Its entrypoint adds nothing when the `args` begin with the program's name. */
  readonly bareWhenNamed?: true;
  /**
   * First `args` that its images hand to the first program, besides flags and serving subcommands.
   * Any other word is taken for the name of another program to run.
   */
  readonly passes?: readonly string[];
  /** The first is the one that its images start. */
  readonly run: readonly [Program, ...Program[]];
  /** Programs that come with it and are not the server. */
  readonly clients?: readonly string[];
  /** Process names that differ from the names of its programs. */
  readonly processes?: readonly string[];
  /**
   * Where its serving form was confirmed: `owner/repository path` on GitHub, or a manual page.
   * An entry with no source is never certain.
   */
  readonly sources: readonly string[];
}

export const CONFIG_MAY_FORK: Doubt = { because: "its config file may send it to the background", outcome: "forks" };

/** Bitnami moved its older images to a second owner. */
export const bitnami = (name: string): string[] => [`bitnami/${name}`, `bitnamilegacy/${name}`];
