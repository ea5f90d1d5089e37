import { expect, test } from "vitest";
import { supportOf } from "../../src/kube/versions.ts";

/** Serves one node a page. */
const cluster = (gitVersion, nodes) => ({
  async send({ path, query }) {
    if (path === "/version") return { body: { gitVersion } };
    const page = Number(query.continue ?? 0);
    // The first page should come from the cache, and the API server refuses a version beside a token.
    expect(query.resourceVersion).toBe(page === 0 ? "0" : undefined);
    const body = {
      metadata: page + 1 < nodes.length ? { continue: String(page + 1) } : {},
      columnDefinitions: [{ name: "Name" }, { name: "Status" }, { name: "Version" }],
      rows: page < nodes.length ? [{ cells: [`node-${page}`, "Ready", nodes[page]] }] : null,
    };
    return { body };
  },
});

test.each([
  ["v1.29.0", ["v1.29.0"], undefined],
  ["v1.30.2-gke.1587003", ["v1.29.8-eks-a737599", "v1.100.0+k3s1", "", "v2.0.0"], undefined],
  ["v1.34.3", [], undefined],
  ["v1.28.15-eks-1", [], 'the API server is "v1.28.15-eks-1", and native sidecars need 1.29'],
  ["v1.30.0", ["v1.30.0", "v1.29.0", "v1.9.1"], 'node "node-2" runs "v1.9.1", and native sidecars need 1.29'],
])("API server %s with nodes %j", async (version, nodes, reason) => {
  expect((await supportOf(cluster(version, nodes))).unsupported).toBe(reason);
});

test.each([
  ["v1.30.0", ["v1.30.0"], true],
  ["v1.29.9", ["v1.29.9"], false],
  ["v1.31.0", ["v1.29.9", "v1.31.0"], false],
])("the sleep hook with API server %s and nodes %j", async (version, nodes, sleepHook) => {
  expect(await supportOf(cluster(version, nodes))).toEqual({ sleepHook });
});
