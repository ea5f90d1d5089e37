// Every alert, evaluated by Prometheus's own promtool. It needs no cluster, only that program.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { tools } from "./support/local-cluster.js";
import { ROOT } from "./support/webhook.js";

const RULES = join(ROOT, "manifests/chart/alerts.yaml");
const DAY = 86_400;

const FAILED_OPEN = 'apiserver_admission_webhook_fail_open_count{name="mutate-pods.convert.native-sidecars"}';
const reviews = (le) => `native_sidecars_review_duration_seconds_bucket{le="${le}"}`;
const hung = (reason, pod = "a") => `native_sidecars_pods_hung{namespace="shop",reason="${reason}",pod="${pod}"}`;

/** One sample a minute, in promtool's notation: `1x9` is ten ones, `0+2x9` rises by two, and `_` is a gap. */
const HEALTHY = {
  native_sidecars_ready: "1x90",
  native_sidecars_cluster_supported: "1x90",
  native_sidecars_namespace_configs_readable: "1x90",
  native_sidecars_certificate_lifetime_seconds: `${90 * DAY}x90`,
  native_sidecars_certificate_expiry_timestamp_seconds: `${29 * DAY}x90`,
  native_sidecars_hanging_pods_total: "7x90",
  'native_sidecars_reviews_total{result="changed"}': "0+100x90",
  'native_sidecars_reviews_total{result="failed"}': "3x90",
  'native_sidecars_background_errors_total{task="events"}': "3x90",
  [reviews(0.25)]: "0+100x90",
  [reviews(1)]: "0+100x90",
  [reviews("+Inf")]: "0+100x90",
  'apiserver_admission_webhook_fail_open_count{name="other.example.com"}': "0+1x90",
  native_sidecars_watcher_ready: "1x90",
  native_sidecars_switched_off: "0x90",
  'native_sidecars_watcher_errors_total{task="pods"}': "3x90",
};

/** The alert, what differs from a healthy installation, the minutes at which it fires, and those at which none does. */
const CASES = [
  ["Down", { native_sidecars_ready: "1x9 0x9 1x9" }, [13], [11, 21]],
  ["Down", { native_sidecars_ready: "1x9 stale" }, [13], [9]],
  ["FailedOpen", { [FAILED_OPEN]: "_x20 1x60" }, [20, 29], [19, 32]],
  ["FailedOpen", { [FAILED_OPEN]: "1x30 2x50" }, [32], [30, 42]],
  ["HangingPods", { native_sidecars_hanging_pods_total: "0x9 1x60" }, [11], [9, 26]],
  ["ClusterTooOld", { native_sidecars_cluster_supported: "1x9 0x9" }, [16], [14]],
  ["ConfigsUnreadable", { native_sidecars_namespace_configs_readable: "1x9 0x9" }, [16], [14]],
  ["CertificateNotRenewed", { native_sidecars_certificate_expiry_timestamp_seconds: `${14 * DAY}x90` }, [6], [4]],
  ["Errors", { 'native_sidecars_reviews_total{result="failed"}': "0+1x90" }, [10], [7]],
  ["Errors", { 'native_sidecars_background_errors_total{task="events"}': "0x9 1x9 1+1x60" }, [30], [14, 19]],
  ["Slow", { [reviews(0.25)]: "0+90x90" }, [12], [9]],
  ["WatcherDown", { native_sidecars_watcher_ready: "1x9 stale" }, [16], [14]],
  ["SwitchedOff", { native_sidecars_switched_off: "0x9 1x19 0x60" }, [16, 29], [14, 31]],
  ["PodsHung", { [hung("HelperStillRunning")]: "1x30 stale" }, [16], [14, 32]],
  ["PodsHung", { [hung("LostRestartPolicy")]: "1x30" }, [16], [14]],
  ["PodsHung", { [hung("SidecarKeepsExiting")]: "1x30" }, [16], [14]],
  ["PodsMayBeHung", { [hung("LikelyHelper")]: "1x90" }, [61], [59]],
  ["PodsMayBeHung", { [hung("MayStillWork")]: "1x90" }, [61], [59]],
  ["PodsMayBeHung", { [hung("InitWaiting")]: "1x90" }, [61], [59]],
  ["CannotFinish", { 'native_sidecars_pods_unfinishable{namespace="shop"}': "2x9 stale" }, [6], [4, 11]],
  ["WatcherErrors", { 'native_sidecars_watcher_errors_total{task="pods"}': "0x9 1x9 1+1x60" }, [30], [14, 19]],
];

function promtool(series, checks) {
  const folder = mkdtempSync(join(tmpdir(), "alerts-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const input = Object.entries({ ...HEALTHY, ...series }).map(([name, values]) => ({ series: name, values }));
  const file = join(folder, "test.yaml");
  writeFileSync(
    file,
    JSON.stringify({ rule_files: [RULES], tests: [{ interval: "1m", input_series: input, ...checks }] }),
  );
  const { status, stdout, stderr } = spawnSync(join(tools("promtool"), "promtool"), ["test", "rules", file]);
  return status === 0 ? "passed" : `${stdout}${stderr}`;
}

const firing = (minute, ...alerts) => ({
  expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
  eval_time: `${minute}m`,
  exp_samples: alerts.map((alert) => ({ labels: `{alertname="NativeSidecars${alert}"}`, value: 1 })),
});

test("a healthy installation has no alert", () => {
  expect(promtool({}, { promql_expr_test: [firing(5), firing(30), firing(90)] })).toBe("passed");
});

test.for(CASES)("%s fires alone, and only then: %j", ([alert, series, fires, quiet]) => {
  const checks = [...fires.map((minute) => firing(minute, alert)), ...quiet.map((minute) => firing(minute))];
  expect(promtool(series, { promql_expr_test: checks })).toBe("passed");
});

test("two watchers do not count a Pod twice, and the alert names the namespace", () => {
  const series = { [hung("HelperStillRunning")]: "2x30", [hung("HelperStillRunning", "b")]: "2x30" };
  const alert = {
    exp_labels: { namespace: "shop", severity: "warning" },
    exp_annotations: {
      summary: "Hung Pods in namespace shop: 3.",
      description: "`native-sidecars scan -n shop` lists them, with the command to run.",
    },
  };
  const check = { eval_time: "20m", alertname: "NativeSidecarsPodsHung", exp_alerts: [alert] };
  expect(promtool({ ...series, [hung("LostRestartPolicy")]: "1x30" }, { alert_rule_test: [check] })).toBe("passed");
});

test("each alert has a case here and a row in the manual", () => {
  const alerts = parse(readFileSync(RULES, "utf8")).groups.flatMap(({ rules }) => rules.map(({ alert }) => alert));
  expect(new Set(CASES.map(([alert]) => `NativeSidecars${alert}`))).toEqual(new Set(alerts));
  expect(
    readFileSync(join(ROOT, "docs/reference/monitoring.md"), "utf8").match(/(?<=^\| `)NativeSidecars\w+/gm),
  ).toEqual(alerts);
});
