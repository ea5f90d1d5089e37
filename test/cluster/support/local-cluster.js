// The one-node cluster of ../bin, which needs root and the programs that ../bin/install-tools installs.
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const exec = promisify(execFile);

export const script = (name) => join(import.meta.dirname, "../bin", name);

/** The folder with the programs of one set of `install-tools`. */
export const tools = (set) => join(process.env.NATIVE_SIDECARS_TOOLS ?? "/opt/native-sidecars-tools", set, "bin");

export async function startCluster({ set = "kube", node = true } = {}) {
  if (!existsSync(tools(set))) throw new Error(`${tools(set)} is missing: run ${script("install-tools")}`);
  const parent = mkdtempSync(join(tmpdir(), "cluster-"));
  const folder = join(parent, "cluster");
  const down = () => exec(script("down"), [folder]);
  try {
    await exec(script("up"), [folder], { env: { ...process.env, KUBE_BIN: tools(set), NODE: node ? "1" : "0" } });
  } catch (error) {
    await exec(script("down"), [folder, "--keep-logs"]).catch(() => {});
    throw error;
  }
  return {
    folder,
    async stop() {
      if (!existsSync(join(folder, "ready"))) throw new Error(`a program of the cluster exited: see ${folder}/log`);
      await down();
      rmSync(parent, { recursive: true, force: true });
    },
  };
}
