// Which program of the catalog a container or a command runs.
import { type Environment, HIDDEN } from "../workload/environment.ts";
import { baseName, type Image } from "../workload/image.ts";
import { anyHolds, applies, isFlag, isOpaque, matchesAny, parseCommandLine } from "./command-line.ts";
import { describe, asUnsure, unsure } from "./describe.ts";
import type { Entry, Program } from "./entry.ts";
import type { Run } from "./form.ts";
import { findImage, findProgram, type Index, type KnownImage, type KnownProgram } from "./lookup.ts";
import type { Recognition } from "./recognition.ts";

const PYTHON = /^python[\d.]*$/;
/** Interpreter flags that take no value and do not change what is run. */
const PYTHON_SWITCH = /^-[uBEIOsS]+$/;
/** By the custom of the official images, this script sets things up and then becomes the command that it is given. */
const ENTRYPOINT_SCRIPT = "docker-entrypoint.sh";

/** The default commands of Bitnami's and Confluent's images, which manifests often spell out. */
const START_SCRIPT = /^(?:\/opt\/bitnami\/scripts\/[\w-]+\/run\.sh|\/etc\/confluent\/docker\/run)$/;
/** A script can start a program thousands of times, and each start reads the variables again. */
const MAX_VARIABLE_LENGTH = 256;
const MAX_VARIABLE_WORDS = 24;
/** An image under such an owner holds a server for the sake of its tools. */
const TOOL_OWNER = /backup|batch|client|cron|dump|job|migrat|restore|task|tool|util/;

/** The container that a command runs in. */
interface Setting {
  readonly env: Environment;
  readonly image?: Image;
  /** No script goes on after the command. */
  readonly last: boolean;
  /** The ports that the container declares. */
  readonly ports?: readonly number[];
}

interface Place extends Setting {
  /** The entry that the image belongs to. */
  readonly home?: KnownImage;
  /** The command is given to the image's entrypoint. */
  readonly viaEntrypoint?: boolean;
}

const hidingLongValues = (env: Environment): Environment => ({
  open: env.open,
  get(name) {
    const value = env.get(name);
    return typeof value === "string" && value.length > MAX_VARIABLE_LENGTH ? HIDDEN : value;
  },
});

/** A value that cannot be read becomes `$ARGS`, which may hold any flag. */
function argumentsInVariables({ argumentVariables = [] }: Program, env: Environment): string[] {
  const words = argumentVariables.flatMap((name) => {
    const value = env.get(name) ?? "";
    return value === HIDDEN ? ["$ARGS"] : (value.match(/[^\s"']+/g) ?? []);
  });
  return words.length > MAX_VARIABLE_WORDS ? ["$ARGS"] : words;
}

function runOf({ entry, program }: KnownProgram, given: readonly string[], place: Place): Run {
  const own = entry === place.home?.entry;
  const viaEntrypoint = own && place.viaEntrypoint === true;
  const added = viaEntrypoint && program === entry.run[0] ? (entry.entrypointArgs ?? []) : [];
  const env = hidingLongValues(place.env);
  const args = [...added, ...given, ...argumentsInVariables(program, env)];
  const line = parseCommandLine(args, program, env);
  const { image, last } = place;
  return { args, line, viaEntrypoint, last, ownTag: own ? image?.tag : undefined, imageName: image?.name ?? "" };
}

function recognizeModule(index: Index, args: readonly string[], place: Place): Recognition | undefined {
  const at = args.findIndex((word) => !PYTHON_SWITCH.test(word));
  const known = args[at] === "-m" ? index.modules.get(args[at + 1] ?? "") : undefined;
  return known && describe(known, runOf(known, args.slice(at + 2), place));
}

function recognizeCommand(
  index: Index,
  [path = "", ...args]: readonly string[],
  place: Place,
): Recognition | undefined {
  if (PYTHON.test(baseName(path))) return recognizeModule(index, args, place);
  if (place.home && START_SCRIPT.test(path) && args.length === 0)
    return recognizeEntrypoint(index, place.home, [], place);
  const known = findProgram(index, path, place.home);
  if (!known) return undefined;
  const run = runOf(known, args, place);
  const certain = known.match === "certain" || anyHolds(known.program.signs, run.line);
  if (!certain && known.match === "unlikely") return undefined;
  const recognition = describe(known, run);
  if (known.entry.toolbox && recognition.form === "one-shot") return undefined;
  if (certain) return recognition;
  return asUnsure(recognition, `runs a program named like ${known.helper.title}, from a folder of its own`);
}

/** Whether an image's entrypoint takes a first argument for one of its own program's. */
function goesToProgram({ run: [{ serves = [] }], passes = [] }: Entry, word: string): boolean {
  return isFlag(word) || matchesAny(passes, word) || serves.some((form) => form.split(" ")[0] === word);
}

function recognizeEntrypoint(index: Index, home: KnownImage, args: readonly string[], setting: Setting): Recognition {
  const { entry, helper } = home;
  const place = { ...setting, home, viaEntrypoint: true };
  const other: Recognition = { helper, form: "one-shot", evidence: `does not start ${helper.title} itself` };
  const [first] = args;
  if (first !== undefined && !goesToProgram(entry, first)) {
    if (isOpaque(first)) return unsure(helper, "a variable names what it runs");
    return recognizeCommand(index, args, { ...place, viaEntrypoint: !entry.bareWhenNamed }) ?? other;
  }
  if (entry.tags && !matchesAny(entry.tags, setting.image?.tag ?? "")) return other;
  const known = { entry, helper, program: entry.run[0] };
  return describe(known, runOf(known, first === undefined ? (entry.defaultArgs ?? []) : args, place));
}

/** Whether an image that is only named like an entry's shows a second sign of being the same. */
function isCopy(entry: Entry, args: readonly string[], { ports }: Recognition, setting: Setting): boolean {
  const { copies, run } = entry;
  const { image = { name: "", tag: "" }, env } = setting;
  if (ports?.some(({ number }) => setting.ports?.includes(number))) return true;
  if (TOOL_OWNER.test(image.name)) return false;
  const line = parseCommandLine(args, run[0], env);
  return anyHolds(run[0].signs, line) || (copies?.tags.test(image.tag) === true && applies(copies, line));
}

/** What the entrypoint of an image does with `args`. */
export function recognizeImage(index: Index, args: readonly string[], setting: Setting): Recognition | undefined {
  const home = setting.image && findImage(index, setting.image);
  if (!home) return undefined;
  const recognition = recognizeEntrypoint(index, home, args, setting);
  // The arguments of a toolbox are left to be read as any other command.
  if (home.entry.toolbox && (recognition.form === "one-shot" || recognition.helper !== home.helper)) return undefined;
  if (home.certain || isCopy(home.entry, args, recognition, setting)) return recognition;
  const { title } = recognition.helper;
  return asUnsure(recognition, `has an image named like ${title}, but not one whose entrypoint the catalog knows`);
}

/**
 * What a program that is run directly does. Given the container's image, it also knows programs whose names
 * mean little elsewhere, such as `vector` and `agent`.
 */
export function recognizeProgram(index: Index, argv: readonly string[], setting: Setting): Recognition | undefined {
  const found = setting.image && findImage(index, setting.image);
  const home = found?.certain ? found : undefined;
  const { env, image, last } = setting;
  if (baseName(argv[0] ?? "") !== ENTRYPOINT_SCRIPT) return recognizeCommand(index, argv, { env, image, last, home });
  const args = argv.slice(1);
  return home && args.length > 0 ? recognizeImage(index, args, setting) : recognizeCommand(index, args, setting);
}
