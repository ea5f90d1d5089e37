// `why`, `scan` and `finish` for a caller with the role `edit`, and on an installation that is alone or switched off.
// The commands run in this process.
import { afterEach, describe, expect, test, vi } from "vitest";
import { runFinish } from "../../src/commands/finish/run.ts";
import { runScan } from "../../src/commands/scan/run.ts";
import { runWhy } from "../../src/commands/why/run.ts";
import { mockApi, refusal } from "../support/mock-api.js";
import { published } from "../support/published.js";
import { hung } from "./finish-support.js";
import { configurations, namespace, run } from "./objects.js";

const HELPERS = "native-sidecars/helpers";
const ALONE = { "webhook.enabled": "false" };
const MARK = { "native-sidecars/switched-off": "true" };
const NAMING = { helpers: ["companion"], remember: true, write: true };

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

/**
 * `installed` is what the caller may read of the installation, or "hidden". `onAnnotated` stands for the watcher.
 * The caller may patch the status of the Pod `mayFinish` alone, and may read no Deployment and no policy.
 */
async function clusterWith(
  installed,
  { mode = "convert-pods", mayAnnotate = true, mayFinish = "no-pod", onAnnotated, more = [] } = {},
) {
  const [job, pod] = hung("unknown-helper", "x");
  function intercept({ method, path, resource, query, body }) {
    if (resource === "selfsubjectaccessreviews") {
      const { subresource, name } = body.spec.resourceAttributes;
      return { body: { status: { allowed: subresource ? name === mayFinish : mayAnnotate } } };
    }
    if (path.endsWith(`/${mayFinish}/status`)) return { body: {} };
    const isOfInstallation = /webhookconfigurations|kube-public/.test(path);
    if (/deployments|policybindings|status$/.test(path) || (installed === "hidden" && isOfInstallation))
      return refusal(403, "no");
    if (method === "GET") return undefined;
    if (resource === "pods" && !query.dryRun) {
      pod.metadata.annotations = body.metadata.annotations;
      onAnnotated?.(pod);
    }
    return { body };
  }
  const objects = [namespace("shop", mode), job, pod, ...more, ...(installed === "hidden" ? [] : installed)];
  const { kubeconfig, requests } = await mockApi(objects, { intercept });

  async function call(command, flags) {
    let text = "";
    for (const stream of [process.stdout, process.stderr])
      vi.spyOn(stream, "write").mockImplementation((chunk, done) => ((text += chunk), done?.(), true));
    const code = await command({ kubeconfig, requestTimeout: 600, format: "text", after: 60, ...flags });
    return { code, text };
  }
  return {
    pod,
    writes: () => requests.filter(({ method, query }) => method !== "GET" && !query.dryRun),
    finish: (flags, target = "job/x") => call((options) => runFinish(target ?? undefined, options), flags),
    why: () => call((options) => runWhy("job/x", options)),
    scan: () => call(runScan),
  };
}

function finishes(pod) {
  pod.metadata.annotations["native-sidecars/finished"] = pod.status.phase = "Succeeded";
}

const full = (data, annotations) => [...configurations(), published(data, annotations)];

describe("a caller who may patch the Pod but not its status", () => {
  test.for([
    ["a full installation", full()],
    ["the watcher alone", [published(ALONE)]],
  ])("hands it to the watcher of %s, as advised", async ([, installed]) => {
    const cluster = await clusterWith(installed, { onAnnotated: finishes });
    for (const { text } of [await cluster.why(), await cluster.scan()]) {
      expect(text).toContain("finish job/x -n shop --helpers companion --remember");
      expect(text).not.toMatch(/pods\/status|may not be read/);
    }
    const preview = await cluster.finish({ ...NAMING, write: false });
    expect([preview.text, cluster.writes()]).toEqual([expect.stringContaining("as Succeeded by the watcher"), []]);

    const text = expect.stringContaining('was finished as Succeeded by the watcher, stopping "companion"');
    expect(await cluster.finish(NAMING)).toEqual({ code: 0, text });
    const metadata = { uid: "uid-x", resourceVersion: "1", annotations: { [HELPERS]: "companion" } };
    expect(cluster.writes()).toMatchObject([{ resource: "configmaps" }, { resource: "pods", body: { metadata } }]);
  });

  test.for([
    ["nothing is installed", [], {}, "o watcher is installed"],
    ["the watcher is not enabled", full({ "watcher.enabled": "false" }), {}, "o watcher is installed"],
    ["it only reports", full({ "watcher.finish": "false" }), {}, "not set to finish"],
    ["the mode is warn", full(), { mode: "warn" }, "nothing in mode warn"],
    ["the namespace is excluded", [published({ ...ALONE, excludedNamespaces: "shop" })], {}, "nothing in mode off"],
    ["the webhooks were deleted", [published()], {}, "watcher is switched off"],
    ["the watcher is marked off", [published(ALONE, MARK)], {}, "watcher is switched off"],
    ["they may only view", full(), { mayAnnotate: false }, "may not annotate"],
  ])("is told who can, and nothing changes, if %s", async ([, installed, options, cause]) => {
    const cluster = await clusterWith(installed, options);
    const advice = new RegExp(`${cause}.*, so the command takes the right to patch pods/status`);
    for (const { text } of [await cluster.why(), await cluster.scan()]) expect(text).toMatch(advice);
    const { code, text } = await cluster.finish(NAMING);
    expect(text).toMatch(new RegExp(`cannot be finished: .*${cause}[^]*\nNothing was changed.\n$`));
    expect([code, cluster.writes()]).toEqual([2, []]);
  });

  test("who cannot see the watcher waits for a bounded time, and is told so", async () => {
    const cluster = await clusterWith("hidden", { onAnnotated: () => vi.useFakeTimers({ toFake: ["Date"] }) });
    expect((await cluster.why()).text).toContain("depends on a watcher");
    const clock = setInterval(() => vi.isFakeTimers() && vi.setSystemTime(Date.now() + 1000), 20);
    const { code, text } = await cluster.finish(NAMING).finally(() => clearInterval(clock));
    expect(text).toMatch(/Waiting up to 30s[^]*may not be read[^]*no watcher has finished it[^]*stays on the Pod/);
    expect([code, cluster.pod.metadata.annotations]).toEqual([1, { [HELPERS]: "companion" }]);
  });

  test("does not wait for a watcher whose delay is long", async () => {
    const { code, text } = await (await clusterWith(full({ "watcher.delaySeconds": "3600" }))).finish(NAMING);
    expect([code, text]).toEqual([1, expect.stringMatching(/^Pod .*still hangs: .*the watcher finishes it in 5\dm/)]);
  });
});

test("a right to patch the status of one named Pod is used", async () => {
  const cluster = await clusterWith([], { mayFinish: "x-x7k2p" });
  const { code, text } = await cluster.finish({ helpers: ["companion"] });
  expect([code, text]).toEqual([0, expect.stringContaining("would be finished as Succeeded, stopping")]);
});

describe("the installation", () => {
  test.for([
    ["deleted webhooks", [published()], /switched off.*apply the chart/],
    ["the annotation", full({}, MARK), /switched off.*annotate -n kube-public .* native-sidecars\/switched-off-/],
  ])("is called switched off after %s", async ([, installed, words]) => {
    const cluster = await clusterWith(installed);
    for (const { text } of [await cluster.why(), await cluster.scan()]) expect(text).toMatch(words);
  });

  test("lends its config to a reader", async () => {
    const cluster = await clusterWith(full({ "config.yaml": "helpers: [{name: companion}]" }));
    expect((await cluster.why()).text).toContain("stuck (HelperStillRunning)");
  });

  test("with the watcher alone is not said to convert anything", async () => {
    const cluster = await clusterWith([published({ ...ALONE, "config.yaml": "helpers: [{name: companion}]" })]);
    const [why, scan] = [await cluster.why(), await cluster.scan()];
    for (const { text } of [why, scan]) expect(text).toContain("installed without the webhook");
    expect(why.text).not.toContain("should be converted");
    expect(scan.text).not.toContain("Depend on native-sidecars");
  });

  test("with the watcher alone keeps finish -A out of its excludedNamespaces", async () => {
    const more = run("blocking-helper", { namespace: "legacy", minutes: 5 });
    const cluster = await clusterWith([published({ ...ALONE, excludedNamespaces: "legacy" })], { more });
    const { text } = await cluster.finish({ allNamespaces: true }, null);
    expect(text).toContain('Left out 1 hung Pod in namespace "legacy", which is excluded by the installation');
  });
});
