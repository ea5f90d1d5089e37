// Builds the project's Dockerfile with no registry: its base is made from the Node.js 24 of install-tools.
import { execFile } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { script, tools } from "./local-cluster.js";
import { ROOT } from "./webhook.js";

const exec = promisify(execFile);

/** Gives a local cluster's node the image of the tree at `root`, under each of these names. */
export async function buildImage(cluster, names, root = ROOT) {
  // Test files that run on the same cluster share one build of a tree.
  const built = `localhost/native-sidecars-tree:${createHash("sha256").update(root).digest("hex")}`;
  const { stdout } = await cluster.must("ctr", ["-n", "k8s.io", "images", "list", "--quiet"]);
  if (!stdout.includes(built)) await build(cluster, built, root);
  await cluster.must("ctr", ["-n", "k8s.io", "images", "tag", "--force", built, ...names]);
}

async function build(cluster, name, root) {
  const folder = mkdtempSync(join(tmpdir(), "image-"));
  const [base, image] = ["base", "built"].map((name) => `localhost/native-sidecars-${name}:${randomUUID()}`);
  const archive = join(folder, "image.tar");
  try {
    await exec(script("node-image"), [base], {
      env: { ...process.env, PATH: `${tools("node-24")}:${process.env.PATH}` },
    });
    // `npm ci` has left every package in this cache.
    const cache = (await exec("npm", ["config", "get", "cache"])).stdout.trim();
    const flags = ["--isolation=chroot", "--pull-never", `--volume=${cache}:/root/.npm:O`];
    await exec("buildah", ["build", ...flags, `--build-arg=NODE_IMAGE=${base}`, `--tag=${image}`, root]);
    await exec("buildah", ["push", image, `docker-archive:${archive}:${image}`]);
    await cluster.must("ctr", ["-n", "k8s.io", "images", "import", archive]);
    await cluster.must("ctr", ["-n", "k8s.io", "images", "tag", "--force", image, name]);
  } finally {
    await exec("buildah", ["rmi", image, base]).catch(() => {});
    rmSync(folder, { recursive: true, force: true });
  }
}
