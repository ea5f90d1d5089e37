// Every query of the dashboard, evaluated by promtool on the series that the real registries export. No cluster is used.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { createMetrics } from "../../src/server/metrics.ts";
import { createWatcherMetrics } from "../../src/watcher/metrics.ts";
import { tools } from "./support/local-cluster.js";
import { folderWith, output, run } from "./support/run-tools.js";
import { ROOT } from "./support/webhook.js";

const CHART = join(ROOT, "manifests/chart");
const DASHBOARD = JSON.parse(readFileSync(join(CHART, "dashboard.json"), "utf8"));

/** What one replica of each process exports after a minute with a little of everything. */
async function scrape() {
  const [webhook, watcher] = [createMetrics(), createWatcherMetrics()];
  const record = (namespace, reason, more) => ({
    namespace,
    summary: { hung: { reason, cpu: 0.5, memory: 1024 }, ...more },
  });
  const left = { ...record("shop", "HelperStillRunning", { finishable: true }), obstacle: "no policy" };
  const records = new Map([left, record("shop", "LikelyHelper"), record("lab", "LikelyHelper")].entries());
  watcher.countFrom({ records, queued: () => 0 }, () => "finish");
  watcher.ready.set(1);
  for (const namespace of ["shop", "lab"]) {
    watcher.finished.inc({ namespace, phase: "Succeeded" });
    watcher.freedCpu.inc({ namespace }, 0.25);
    watcher.freedMemory.inc({ namespace }, 512);
    webhook.convertedPods.inc({ namespace }, 3);
  }
  webhook.reviews.inc({ webhook: "mutate", kind: "Job", mode: "convert", result: "changed" }, 60);
  webhook.duration.observe({ webhook: "mutate" }, 0.00005);
  return (await webhook.registry.metrics()) + (await watcher.registry.metrics());
}

/** Two replicas, and ten such minutes. */
const seriesIn = (text) =>
  [...text.matchAll(/^(native_sidecars_\w+)(?:\{(.*)\})? (\S+)$/gm)].flatMap(([, name, labels = "", value]) =>
    ["a", "b"].map((pod) => ({
      series: `${name}{pod="${pod}",${labels}}`,
      values: /_(total|bucket|sum|count)$/.test(name) ? `0+${value}x10` : `${value}x10`,
    })),
  );

const SHOP = '{namespace="shop"}';

/** With the namespace shop chosen. Both replicas see the same hung Pods, and each counts its own finishes. */
const EXPECTED = {
  "Hung Pods": { "{}": 2 },
  "Pods finished in this period": { "{}": 10 },
  "Pods converted in this period": { "{}": 30 },
  "Pods that the watcher cannot finish": { "{}": 1 },
  "Hung Pods by namespace": { [SHOP]: 2 },
  "Hung Pods by reason": { '{reason="HelperStillRunning"}': 1, '{reason="LikelyHelper"}': 1 },
  "CPU held by hung Pods": { [SHOP]: 1 },
  "Memory held by hung Pods": { [SHOP]: 2048 },
  "CPU freed in this period": { [SHOP]: 2.5 },
  "Memory freed in this period": { [SHOP]: 5120 },
  "Reviews, in all namespaces": { '{result="changed"}': 2 },
  "Time for a review, 99th percentile": { '{webhook="mutate"}': 0.000099 },
};

function check(query, samples, namespace = "shop") {
  const expr = query.replaceAll("$namespace", namespace).replace(/\$__(range|rate_interval)/g, "5m");
  const exp_samples = Object.entries(samples).map(([labels, value]) => ({ labels, value }));
  // promtool compares floats exactly.
  return { expr: `round((${expr}) * 1e6) / 1e6`, eval_time: "10m", exp_samples };
}

test("each query gives the right numbers", async () => {
  const { panels, templating } = DASHBOARD;
  expect(panels.map(({ title }) => title)).toEqual(Object.keys(EXPECTED));
  const [, choices] = /^label_values\((.*), namespace\)$/.exec(templating.list[1].query);
  const checks = [
    ...panels.flatMap(({ title, targets }) => targets.map(({ expr }) => check(expr, EXPECTED[title]))),
    check(`group by (namespace) (${choices})`, { [SHOP]: 1, '{namespace="lab"}': 1 }),
    check(panels[0].targets[0].expr, { "{}": 0 }, "healthy"),
  ];
  const switchedOff = "native_sidecars_watcher_ready 1\nnative_sidecars_switched_off 1";
  const tests = [
    { interval: "1m", input_series: seriesIn(await scrape()), promql_expr_test: checks },
    // A watcher that is switched off counts nothing, which must not show as "0 hung".
    { interval: "1m", input_series: seriesIn(switchedOff), promql_expr_test: [check(panels[0].targets[0].expr, {})] },
  ];
  const cwd = folderWith({ "test.yaml": JSON.stringify({ tests }) });
  const { code, stdout, stderr } = await run(join(tools("promtool"), "promtool"), ["test", "rules", "test.yaml"], {
    cwd,
  });
  expect(code, stdout + stderr).toBe(0);
});

test("the chart has it only with dashboard.enabled, under the label that Grafana looks for", async () => {
  const dashboards = async (values) =>
    parseAllDocuments(await output("helm", ["template", "a", CHART, "--kube-version=1.30.0", `--set=${values}`]))
      .map((document) => document.toJS())
      .filter(({ metadata }) => metadata.name === "native-sidecars-dashboard");
  expect(await dashboards("")).toEqual([]);
  const [{ metadata, data }] = await dashboards("dashboard.enabled=true");
  expect([metadata.labels.grafana_dashboard, JSON.parse(data["native-sidecars.json"])]).toEqual(["1", DASHBOARD]);
});
