// Whatever the API server accepts as written, it also accepts after our patch.
// CORPUS may name a folder of real manifests, which are tried as well.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { workloadsOf } from "../../src/workload/workload.ts";
import { workloads } from "../support/arbitraries.js";
import { sidecarsOf } from "../support/workloads.js";
import { withWebhook } from "./support/suite.js";

const { namespace } = withWebhook();

const manifestsIn = (folder) =>
  readdirSync(folder)
    .filter((file) => file.endsWith(".yaml"))
    .flatMap((file) => parseAllDocuments(readFileSync(join(folder, file), "utf8"), { uniqueKeys: false, merge: true }))
    .map((document) => document.toJS())
    .filter((object) => ["Job", "CronJob", "Pod"].includes(object?.kind));

/** Few real helpers are certain, so each manifest is also tried with its first container declared the work. */
function withMains(object) {
  const copy = structuredClone(object);
  const [{ path, spec }] = workloadsOf(copy);
  const template = path.reduce((value, key) => value[key], copy);
  template.metadata = {
    ...template.metadata,
    annotations: { ...template.metadata?.annotations, "native-sidecars/mains": spec.containers[0].name },
  };
  return [object, copy];
}

/** What a dry run makes of each object that the API server accepts, by name. */
async function dryRun(space, objects) {
  const items = objects.map((object, index) => ({
    ...object,
    metadata: { ...object.metadata, name: `n${index}`, namespace: undefined },
  }));
  const { stdout, stderr } = await space.attempt(
    ["create", "--dry-run=server", "--validate=false", "-o=jsonpath={}{'\\n'}", "-f", "-"],
    { apiVersion: "v1", kind: "List", items },
  );
  const accepted = stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const denied = [...stderr.matchAll(/denied the request: \w+ "(n\d+)"/g)].map(([, name]) => name);
  return { accepted: new Map(accepted.map((object) => [object.metadata.name, object])), denied };
}

const SOURCES = {
  "generated workloads": () => fc.sample(workloads(undefined, { unknown: false }), { seed: 1, numRuns: 300 }),
  "the cases": () => manifestsIn(join(import.meta.dirname, "../cases")).flatMap(withMains),
  ...(process.env.CORPUS && { "real manifests": () => manifestsIn(process.env.CORPUS).flatMap(withMains) }),
};

describe("the API server accepts after our patch", () => {
  test.each(Object.keys(SOURCES))("%s", async (source) => {
    const objects = SOURCES[source]();
    const [plain, converting] = await Promise.all(
      [undefined, "convert"].map(async (mode) => dryRun(await namespace(mode), objects)),
    );
    // Our validating webhook is called after the API server's own validation, so what it denies has passed that.
    const passed = new Set([...converting.accepted.keys(), ...converting.denied]);
    expect([...plain.accepted.keys()].filter((name) => !passed.has(name))).toEqual([]);

    const converted = [...converting.accepted].filter(
      ([name, object]) =>
        plain.accepted.has(name) && sidecarsOf(object).length > sidecarsOf(plain.accepted.get(name)).length,
    );
    console.log(
      `${source}: ${plain.accepted.size} of ${objects.length} accepted as written, ${converted.length} of those converted`,
    );
    expect(converted.length).toBeGreaterThan(objects.length / 10);
  });
});
