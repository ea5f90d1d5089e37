// What the config says of a container.
import { quote } from "../../base/text.ts";
import { matchesWildcard } from "../../base/wildcard.ts";
import { imageMatches } from "../../catalog/image-name.ts";
import type { Role } from "../../catalog/roles.ts";
import { isShell } from "../../shell/wrappers.ts";
import type { Process } from "../model/process.ts";
import { namesNothing, type Config, type ContainerMatch, type HelperEntry } from "../scope/config.ts";
import type { Scope } from "../scope/scope.ts";
import { hint, stated, type Evidence } from "./evidence.ts";
import { plainlyEnds } from "./hints.ts";
import { neverExits, type Endless } from "./never-exits.ts";

const sameWords = (patterns: readonly string[] | undefined, words: readonly string[] | undefined) =>
  !patterns ||
  (patterns.length === (words?.length ?? 0) && patterns.every((one, at) => matchesWildcard(one, words?.[at] ?? "")));

export const matches = ({ image, name, command, args }: ContainerMatch, process: Process): boolean =>
  (name === undefined || matchesWildcard(name, process.container.name)) &&
  sameWords(command, process.container.command) &&
  sameWords(args, process.container.args) &&
  (image === undefined || imageMatches(image, process.image));

/** Why only an annotation could make a container a helper, if that is so. */
export function configuredWork(
  process: Process,
  { scope, config }: { scope: Scope; config: Config },
): Evidence | undefined {
  if (config.work?.some((entry) => matches(entry, process)))
    return stated("config", "is called work in the config file");
  if (scope.reach !== "annotated") return undefined;
  return config.annotationsOnly
    ? hint("config", "is in a namespace whose config cannot be read")
    : hint("controller", "belongs to a controller that is not known");
}

function namesHelper(entry: HelperEntry, process: Process, init: boolean): boolean {
  if (!matches(entry, process) || namesNothing(entry)) return false;
  // An agent's init step often runs the same command as the agent, with a variable that makes it exit.
  if (entry.command || entry.args || entry.move === false) return !init;
  if (entry.name !== undefined) return true;
  // An image is also used for its tools, so an image alone does not match a script, or an init step with arguments.
  const program = process.container.command?.[0] ?? process.container.args?.[0];
  return entry.image !== undefined && (program === undefined || !(init || plainlyEnds(process) || isShell(program)));
}

export const helperEntryOf = (process: Process, { helpers }: Config, init = false): HelperEntry | undefined =>
  helpers?.find((entry) => namesHelper(entry, process, init));

export function configuredHelper(process: Process, config: Config, init = false): Endless | undefined {
  const entry = helperEntryOf(process, config, init);
  if (!entry) return undefined;
  return {
    evidence: stated("config", `matches the helper ${quote(entry.name ?? entry.image ?? "")} in the config file`),
    role: entry.role ?? neverExits(process)?.role ?? "agent",
  };
}

/** The role of a container that is known to be a helper on other grounds. */
export const roleOf = (process: Process, config: Config): Role | undefined =>
  configuredHelper(process, config)?.role ?? process.behaviour.served[0]?.helper.role ?? neverExits(process)?.role;
