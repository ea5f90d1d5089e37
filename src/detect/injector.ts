import type { Role } from "../catalog/roles.ts";

/**
 * A test on the labels and annotations of a Pod. `key` holds if it is set to anything but a false value, `key=value`
 * if it has that value, and `domain/*` if any key of that domain is there.
 */
export type Setting = string;

/** A webhook that adds a helper to Pods. */
export interface Injector {
  readonly name: string;
  /** The catalog id of its helper, if the catalog has it. */
  readonly id?: string;
  readonly role: Role;
  /** Names of its containers, the usual one first; `*` stands for any text. */
  readonly containers: readonly [string, ...string[]];
  /** A name alone proves nothing: the Pod must have one of these settings or init containers, or run `id`. */
  readonly marks: readonly Setting[];
  /** The image alone is no sign of this injector, since people run it by hand too. */
  readonly needsMark?: boolean;
  /** A config file that we cannot see may make its container exit, so that is judged like any other. */
  readonly mayExit?: boolean;
  /**
   * - `move`: in the finished Pod, since the injector would add a second copy to a template that we had changed.
   * - `leave`: it would add a second copy even then, because it is called again and looks in `containers` only.
   * - `stopped`: its control plane stops the container.
   */
  readonly treatment: "move" | "leave" | "stopped";

  /** The label or annotation that asks for it: with one of `values`, or else with any but a false one. */
  readonly request?: { readonly key: Setting; readonly values?: readonly string[] };
  /** A namespace or the installation can ask too, which a Pod does not show. */
  readonly byNamespace?: boolean;
  /** With one of these it adds no regular container that lasts. */
  readonly unless?: readonly Setting[];

  /** Annotations that, set to "true" before it runs, make it inject a native sidecar. The last is the current one. */
  readonly switches?: readonly string[];
  /** Beside this setting, a switch makes it refuse the Pod. */
  readonly switchConflict?: Setting;
  /** The versions that inject a native sidecar with no switch. */
  readonly nativeFrom?: string;
  /** Its native sidecar goes ahead of the Pod's own init containers. */
  readonly nativeGoesFirst?: boolean;
  /** The annotation that switches its quit endpoint on. */
  readonly quitSwitch?: string;

  /** All traffic goes through its proxy, the kubelet's probes included. */
  readonly redirects?: boolean;
  /** It points HTTP probes at this range of its proxy's ports, which it opens for regular containers only. */
  readonly probePorts?: { readonly from: number; readonly to: number; readonly unless: readonly Setting[] };
  /** Its container mounts volumes for the others. In a template, the setting says that it will be a regular one. */
  readonly mounts?: { readonly regularWith?: Setting };
  /** Which containers get its secrets. Left alone, all do. */
  readonly secrets?: {
    /** The annotation that lists the regular containers which get them. It does not bind init containers. */
    readonly only?: string;
    /** With this there is no init container to fetch them, and no init container gets them. */
    readonly noInitWith: Setting;
    /** The annotation that puts that init container first, where it is otherwise the last. */
    readonly initFirst?: string;
  };
  /** It sets `shareProcessNamespace` for its own ends, always or with this setting. That is then no sign of a workaround. */
  readonly sharesProcesses?: true | Setting;
  /** Where no default container is named, it names the first. */
  readonly namesDefaultContainer?: boolean;
}
