// For stress.js: one namespace's config is edited in a loop, while another namespace creates Jobs.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { issueLeaf } from "../dist/certs/x509.js";
import { startServer } from "../scripts/start-server.js";
import { sampleReview, scratchFolder } from "./load.js";

const EDITS = 200;
const EDIT_PAUSE_MS = 5;
export const TITLE = `${EDITS} quick edits of one namespace's 29 KB config`;

const ENTRIES = Array.from({ length: 660 }, (_, index) => `  - { image: example.com/team/helper-${1000 + index} }\n`);

/** Only the last version calls every container work, so a review shows when that version is in force. */
function configMap(version) {
  const text = `helpers:\n${ENTRIES.join("")}${version === EDITS ? 'work: [{ name: "*" }]' : `# ${version}`}\n`;
  const metadata = { namespace: "edited", name: "native-sidecars", resourceVersion: String(version + 1) };
  return { kind: "ConfigMap", metadata, data: { "config.yaml": text } };
}

/** As much of an API server as `serve --cluster` needs. `watch` resolves to the stream of its ConfigMap watch. */
async function startApi(folder) {
  const server = createServer(await issueLeaf(["127.0.0.1"], { from: Date.now(), to: Date.now() + 3_600_000 }));
  const answers = {
    "/version": { gitVersion: "v1.34.0" },
    "/api/v1/nodes": { metadata: {}, rows: [], columnDefinitions: [{ name: "Version" }] },
    "/api/v1/configmaps": { metadata: { resourceVersion: "1" }, items: [configMap(0)] },
  };
  const watch = new Promise((resolve) => {
    server.on("request", (request, response) => {
      const { pathname, searchParams } = new URL(request.url, "https://api");
      if (searchParams.has("watch")) resolve(response);
      else response.end(JSON.stringify(answers[pathname]));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cluster = { server: `https://127.0.0.1:${server.address().port}`, "insecure-skip-tls-verify": true };
  const kubeconfig = join(folder, "kubeconfig");
  const config = {
    "current-context": "bench",
    clusters: [{ name: "bench", cluster }],
    users: [{ name: "bench", user: { token: "token" } }],
    contexts: [{ name: "bench", context: { cluster: "bench", user: "bench" } }],
  };
  writeFileSync(kubeconfig, JSON.stringify(config));
  return { kubeconfig, watch, stop: () => server.close().closeAllConnections() };
}

/** In milliseconds: the slowest review in the other namespace, and the time from the last edit until it is in force. */
export async function editConfig() {
  const folder = scratchFolder();
  const api = await startApi(folder);
  const server = await startServer(folder, { args: ["--cluster"], env: { KUBECONFIG: api.kubeconfig } });
  async function isConvertedIn(namespace) {
    const review = sampleReview();
    review.request.namespace = namespace;
    return (await server.post("/mutate/convert", JSON.stringify(review))).response.patch !== undefined;
  }

  async function edit() {
    const stream = await api.watch;
    for (let version = 1; version <= EDITS; version++) {
      stream.write(`${JSON.stringify({ type: "MODIFIED", object: configMap(version) })}\n`);
      await sleep(EDIT_PAUSE_MS);
    }
    const end = performance.now();
    while (await isConvertedIn("edited")) await sleep(50);
    return performance.now() - end;
  }

  try {
    // This also warms the server up.
    if (!(await isConvertedIn("edited"))) throw new Error("the first version of the config converts nothing");
    let [slowest, done] = [0, false];
    const editing = edit().finally(() => (done = true));
    while (!done) {
      const start = performance.now();
      if (!(await isConvertedIn("other"))) throw new Error("a Job in the other namespace was not converted");
      slowest = Math.max(slowest, performance.now() - start);
      await sleep(EDIT_PAUSE_MS);
    }
    return { slowest, inForce: await editing };
  } finally {
    await server.stop();
    api.stop();
  }
}
