import type { Role } from "../../catalog/roles.ts";

/** Picks containers. All that is given must match, and `*` stands for any text. */
export interface ContainerMatch {
  /** An image name with no tag. It also matches behind a mirror's prefix. */
  readonly image?: string;
  readonly name?: string;
  /** The whole list, word by word. An empty list matches a container that has none. */
  readonly command?: readonly string[];
  readonly args?: readonly string[];
}

/** One of the user's own helpers. */
export interface HelperEntry extends ContainerMatch {
  readonly role?: Role;
  /** With `false` it stays in `containers`, and is only ever finished. */
  readonly move?: boolean;
  /** Whether the work waits until it is ready. */
  readonly waitFor?: boolean;
}

/** How the objects of one controller or deploy tool are treated. One marker is enough to match. */
export interface ControllerPolicy {
  readonly name: string;
  /** `key`, `key=value`, or several of these joined by `,` that must all hold. */
  readonly labels?: readonly string[];
  readonly annotations?: readonly string[];
  /** `group/Kind` of an owner reference, with `v1` for the core group. */
  readonly owners?: readonly string[];
  /** Field managers, of the request or in `managedFields`. */
  readonly managers?: readonly string[];
  /** `skip`: neither changed nor reported. `pods-only`: the stored object stays as written. */
  readonly policy: "skip" | "pods-only" | "convert";
  /** Names of containers that the controller needs in `containers`; `*` stands for any text. */
  readonly protect?: readonly string[];
  /** Whether the controller takes the first container for the work. */
  readonly protectFirst?: boolean;
  /** A deploy tool acts for a person, so its objects can be rejected. */
  readonly deployTool?: boolean;
}

export type Severity = "error" | "warning";

/** One set of values that `--render` renders a chart with. Paths start at the config file's folder. */
export interface ChartEntry {
  readonly path: string;
  readonly values?: readonly string[];
}

/** The contents of a config file. */
export interface Config {
  readonly helpers?: readonly HelperEntry[];
  /** Containers that are always work. This beats `helpers`. */
  readonly work?: readonly ContainerMatch[];
  /** Whether the work waits until each moved helper is ready, unless the helper's entry says otherwise. */
  readonly waitFor?: boolean;
  /** How long a moved log shipper goes on after the work. 0 switches that off. */
  readonly shipperSeconds?: number;
  /** Added to the built-in policies. An entry with the name of a built-in policy replaces it. */
  readonly controllers?: readonly ControllerPolicy[];
  /** Severities by rule id. */
  readonly rules?: Readonly<Record<string, Severity | "off" | undefined>>;
  /** Only `--render` reads it. */
  readonly charts?: readonly ChartEntry[];
  /** This is not a key of the file. It is set for a namespace whose own config cannot be read. */
  readonly annotationsOnly?: boolean;
}

/** The ConfigMap that holds a namespace's own config. */
export const CONFIG_MAP_NAME = "native-sidecars";

/** What a namespace's ConfigMap may hold. */
export type NamespaceConfig = Pick<Config, "helpers" | "work">;

/**
 * The config in force in one namespace. A broken config may have named any container as work, so only annotations act.
 */
export function withNamespaceConfig(cluster: Config, own: NamespaceConfig | "broken" | undefined): Config {
  if (own === undefined) return cluster;
  if (own === "broken") return { ...cluster, annotationsOnly: true };
  const { helpers = [], work = [] } = own;
  return { ...cluster, helpers: [...helpers, ...(cluster.helpers ?? [])], work: [...work, ...(cluster.work ?? [])] };
}

/** Such an entry would match the work as well as its helpers. An image's `/` is no part of a name either. */
export const namesNothing = ({ image = "", name = "", command, args }: ContainerMatch): boolean =>
  /^[*/]*$/.test(image) && [name, ...(command ?? []), ...(args ?? [])].every((pattern) => /^\**$/.test(pattern));

const MAX_LISTED = 5;

/** What to tell the author of a valid config about the entries that are ignored, if there are any. */
export function ignoredEntriesIn({ helpers = [] }: Config): string | undefined {
  const paths = helpers.flatMap((entry, index) => (namesNothing(entry) ? [`helpers[${index}]`] : []));
  if (paths.length === 0) return undefined;
  const more = paths.length > MAX_LISTED ? ` and ${paths.length - MAX_LISTED} more` : "";
  const subject = `${paths.slice(0, MAX_LISTED).join(", ")}${more} ${paths.length === 1 ? "is" : "are"}`;
  return `${subject} ignored, since "*" alone would match the work too. Give the helper's image or name.`;
}
