import type { Role } from "./roles.ts";

/** What the rest of the detector knows of a catalog entry. */
export interface KnownHelper {
  /** Stable and lower case, such as `cloud-sql-proxy`. */
  readonly id: string;
  /** As it reads in a sentence: "the Cloud SQL Auth Proxy", "PostgreSQL". */
  readonly title: string;
  readonly role: Role;
  /** The names of its processes, as `pkill` would be given them. */
  readonly programs: readonly string[];
  /** It passes requests on to another container or scrapes one, so its probes may need the work. */
  readonly frontsWork?: boolean;
  /** What it loads as it starts. `data` is also what it writes, so that may be the Pod's result. */
  readonly holds?: "data" | "models";
}

/** A TCP port that a program listens on. */
export interface Port {
  readonly number: number;
  /** The kubelet dials the Pod's address, so its probes cannot reach such a port. */
  readonly loopback: boolean;
  /** False if a config file or a hidden value may give it another port or address. */
  readonly certain: boolean;
  /** It opens only one of several defaults, and the manifest does not show which. */
  readonly oneOfSeveral?: true;
}

/** A flag that must be added. Where a script holds the command line, its variable does the same, if it has one. */
export interface Addition {
  readonly flag: string;
  readonly variable?: { readonly name: string; readonly value: string };
}

/** How to tell that a program is ready for its clients. */
export interface Readiness {
  readonly action:
    | { readonly httpGet: { readonly path: string; readonly port: number } }
    | { readonly exec: { readonly command: readonly string[] } };
  /** What switches the check on. If any is added, the program opens the action's port, which must be free in the Pod. */
  readonly needs: readonly Addition[];
}

export interface Recognition {
  readonly helper: KnownHelper;
  /**
   * `serves`: certainly runs until it is stopped. `one-shot`: a client, a check or a single run.
   * `unsure`: it may serve, but a hidden setting or an unconfirmed fact decides.
   */
  readonly form: "serves" | "one-shot" | "unsure";
  /** A phrase that follows the container's name, such as "runs PostgreSQL as a server". It holds none of the user's values. */
  readonly evidence: string;
  /** The flag or variable that switches its quit endpoint on, if one does. */
  readonly quitSwitch?: string;
  readonly ports?: readonly Port[];
  readonly readiness?: Readiness;
  /**
   * The files and folders that it reads its config from by default. It must not start before they are written, and a
   * volume at, above or below one of them may change its `ports` and `readiness`.
   */
  readonly configPaths?: readonly string[];
  /** It hands out the files of a folder, which may hold the work's results. */
  readonly servesFiles?: boolean;
  /** It is a tunnel that lets clients outside the cluster reach a server. */
  readonly publishes?: boolean;
  /** Work that goes on after the Pod's work, as a phrase that follows the container's name. */
  readonly ownWork?: string;
  /** Of a form that `serves`: a file on a volume can make it exit, which is rare but to be expected of an init step. */
  readonly configMayEnd?: boolean;
  /** Of an `unsure` form: whatever is hidden, it either ends soon or only serves. So if it still runs much later, it serves. */
  readonly noLastingWork?: boolean;
}
