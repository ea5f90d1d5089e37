import { dirname, resolve } from "node:path";
import { kustomizationIn, STDIN } from "../../disk/read.ts";
import { foldersUpToRepository } from "../../disk/repository.ts";
import type { Overlays } from "./overlays.ts";

export interface OverlayFinder {
  all(): Promise<Overlays>;
  /** Absent if no kustomization can read this file. */
  around(path: string): Promise<Overlays | undefined>;
}

/** Most runs meet no kustomization, and so never load the code that reads them. */
export function overlayFinder(named: readonly string[]): OverlayFinder {
  let loaded: Promise<Overlays> | undefined;
  const all = () => (loaded ??= import("./overlays.ts").then(({ Overlays }) => new Overlays(named)));
  const byFolder = new Map<string, boolean>();
  return {
    all,
    async around(path) {
      const folder = dirname(resolve(path));
      const found = byFolder.get(folder) ?? foldersUpToRepository(folder).some(kustomizationIn);
      byFolder.set(folder, found);
      return found && path !== STDIN ? all() : undefined;
    },
  };
}
