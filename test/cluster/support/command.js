import { join } from "node:path";

const MAIN = join(import.meta.dirname, "../../../dist/cli/main.js");

/** The built command, run where it can reach the cluster. */
export function commandOn(cluster) {
  const run = (args, options) => cluster.run(process.execPath, [MAIN, ...args], options);
  async function json(...args) {
    const result = await run([...args, "--format", "json"]);
    if (!result.stdout) throw new Error(result.stderr);
    return { ...result, ...JSON.parse(result.stdout) };
  }
  return { run, json };
}
