// What a container runs, given its image, `command` and `args`.
import { baseName, parseImage, type Image } from "../../workload/image.ts";
import type { Container } from "../../workload/objects.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import type { KnownHelper, Recognition } from "../../catalog/recognition.ts";
import { environmentOf, type Environment } from "../../workload/environment.ts";
import type * as Shell from "../../shell/behaviour.ts";
import type { CommandReader } from "../../shell/reader.ts";
import { isShell, unwrap } from "../../shell/wrappers.ts";

export type Behaviour = Shell.Behaviour<Recognition>;
export type Invocation = Shell.Invocation<Recognition>;

export interface Process {
  readonly container: Container;
  readonly image: Image;
  /** The helper that its image holds, whatever it runs in it. */
  readonly imageHelper: KnownHelper | undefined;
  readonly env: Environment;
  readonly behaviour: Behaviour;
  /** Its `args` go to an entrypoint that is not known, which may do something else first, or instead. */
  readonly behindEntrypoint: boolean;
  /** The writes and removals that follow all its work, on every path that ends with success. */
  readonly lastActs: () => readonly Shell.FileUse[];
}

/** Official images with no entrypoint, or with one that only runs its arguments. */
const PLAIN_IMAGE =
  /^([^/]+\/|.*\/library\/)?(busybox|alpine|ubuntu|debian|centos|fedora|rockylinux|almalinux|amazonlinux|bash|python|node|ruby|golang|ubi\d*(-minimal|-micro)?)$/;

const MAX_PORTS = 16;

const UNSEEN: Behaviour = {
  ending: "unknown",
  canSucceed: true,
  invocations: [],
  served: [],
  files: [],
  variables: new Map(),
  endless: undefined,
  endlessAt: undefined,
  cost: 0,
};

export function processOf(container: Container, catalog: Catalog, read: CommandReader): Process {
  const image = parseImage(container.image ?? "");
  const imageHelper = catalog.helperOfImage(image);
  const env = environmentOf(container);
  const args = container.args ?? [];
  // With `stdinOnce`, the input is closed when the first client that attached to it leaves.
  const inputOpen = (container.tty === true || container.stdin === true) && container.stdinOnce !== true;
  const run = (findLastActs = false) =>
    read(
      [...(container.command ?? []), ...args].map((word) => expandReferences(word, env)),
      { programs: catalog, image, env, inputOpen, findLastActs },
    );
  const process = (behaviour: Behaviour, behindEntrypoint = false) => ({
    container,
    image,
    imageHelper,
    env,
    behaviour,
    behindEntrypoint,
    lastActs: () => (behaviour.files.length > 0 && run(true).lastActs) || [],
  });
  if (container.command?.length) return process(run());

  const match = catalog.matchOfImage(image);
  if (match && !runsOwnCommand(args)) {
    const ports = container.ports?.slice(0, MAX_PORTS).map(({ containerPort }) => Number(containerPort));
    const behaviour = read(args, { programs: catalog, image, env, ports, toEntrypoint: true });
    // An image such as Airflow's holds a helper among much else, and the catalog knows only that part.
    if (imageHelper || behaviour.served.length > 0) return process(behaviour);
  }
  if (args.length === 0) return process(UNSEEN);
  return process(run(), !PLAIN_IMAGE.test(image.name) && !(imageHelper && match === "certain"));
}

/** Of a container's command, this many characters are searched for a word. */
const MAX_COMMAND_TEXT = 64 * 1024;

export const commandTextOf = ({ command, args }: Container): string =>
  [...(command ?? []), ...(args ?? [])].join(" ").slice(0, MAX_COMMAND_TEXT);

/** Whether `args` plainly replace an image's default command, and are not a subcommand of its entrypoint. */
export function runsOwnCommand(args: readonly string[]): boolean {
  const [program = "", next] = unwrap(args).argv;
  return (
    isShell(program) ||
    baseName(program) === "sleep" ||
    (baseName(program) === "cat" && next === undefined) ||
    (baseName(program) === "tail" && next !== undefined && args.includes("/dev/null"))
  );
}

/** A range of one word of a container's `command` or `args`, as the manifest has it. */
export interface ScriptRange {
  readonly field: "command" | "args";
  readonly index: number;
  readonly start: number;
  readonly end: number;
}

/** Where an invocation's `location`, or a behaviour's `endlessAt`, is in the manifest. */
export function rangeOf({ word, start, end }: Shell.Location, { container }: Process): ScriptRange {
  const inArgs = word - (container.command?.length ?? 0);
  const [field, index] = inArgs < 0 ? (["command", word] as const) : (["args", inArgs] as const);
  // The script was read with each `$$` turned into `$`.
  const range = { field, index, start, end };
  for (const escape of container[field]?.[index]?.matchAll(/\$\$/g) ?? []) {
    if (escape.index < range.start) range.start++;
    if (escape.index < range.end) range.end++;
  }
  return range;
}

const REFERENCE = /\$\$|\$\(([A-Za-z_][\w.-]{0,252})\)/g;

/** The kubelet fills in `$(NAME)` and turns `$$` into `$`. Here a reference becomes `${NAME}`, so no value is read. */
function expandReferences(word: string, env: Environment): string {
  if (!word.includes("$")) return word;
  return word.replace(REFERENCE, (text, name?: string) => {
    if (name === undefined) return "$";
    const defined = env.get(name) !== undefined || (env.open && name === name.toUpperCase());
    return defined ? `\${${name.replace(/\W/g, "_")}}` : text;
  });
}
