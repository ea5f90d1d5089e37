// Follows the guides on a real cluster. test/support/guides.js says how a guide is read.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { openClone, readGuide } from "../support/guides.js";
import { connect } from "./support/cluster.js";
import { buildImage } from "./support/image.js";
import { POLICY } from "./support/watcher.js";
import { ROOT } from "./support/webhook.js";

const cluster = connect(inject("clusterFolder"));
const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** In the README's order, since a guide may build on those before it. */
const GUIDES = readFileSync(join(ROOT, "README.md"), "utf8").match(/(?<=^\| \[.*\]\(docs\/guides\/)[^)]+/gm);

describe.skipIf(!cluster.folder)("the guides (need the local node, to load the image into)", () => {
  const namespaces = async () => (await cluster.get("namespaces")).items.map(({ metadata }) => metadata.name);
  let clone, namespacesBefore;

  beforeAll(async () => {
    expect(GUIDES.toSorted()).toEqual(readdirSync(join(ROOT, "docs/guides")).toSorted());
    clone = openClone(cluster.run, { patienceSeconds: 100 });
    namespacesBefore = await namespaces();
    // This stands in for the guide's `docker build` and `docker push`.
    await buildImage(cluster, [`registry.example.com/native-sidecars:${version}`]);
  });

  afterAll(async () => {
    clone.remove();
    await cluster.run("helm", ["uninstall", "native-sidecars", "-n", "native-sidecars"]);
    await cluster.kubectl(["delete", "--ignore-not-found", "-f", POLICY]);
    const added = (await namespaces()).filter((name) => !namespacesBefore.includes(name));
    if (added.length > 0) await cluster.kubectl(["delete", "namespace", "--ignore-not-found", ...added]);
  });

  test.each(GUIDES)("%s", (name) => clone.follow(readGuide(name)), 5 * 60_000);
});
