// The summary by image, and the reports by namespace.
import { expect, test } from "vitest";
import { liveJudging } from "../../src/commands/cluster/configs-in-force.ts";
import { scanCsv, scanMarkdown } from "../../src/commands/scan/by-namespace.ts";
import { scan } from "../../src/commands/scan/scan.ts";
import { scanText } from "../../src/commands/scan/text.ts";
import { openApi } from "../../src/kube/api.ts";
import { kubectlFor } from "../../src/outcome/kubectl.ts";
import { mockApi } from "../support/mock-api.js";
import { run } from "./objects.js";

const requests = { cpu: "250m", memory: "256Mi" };
const GIB = 1024 ** 3;

async function scanned(objects) {
  const { kubeconfig } = await mockApi(objects);
  const api = await openApi({ kubeconfig }, 0);
  const judging = await liveJudging(api, undefined, { after: 600 });
  const report = await scan(api, { ...judging, kubectl: kubectlFor(), onProgress() {} });
  const [text, csv, markdown] = [
    scanText(report, undefined, judging.cli),
    scanCsv(report),
    scanMarkdown(report, undefined, 600),
  ].map((lines) => [...lines]);
  return { report, text, csv, markdown };
}

function teams() {
  const [job, pod] = run("sidecar-143", { namespace: "lab", requests });
  pod.metadata.annotations = { "native-sidecars/finished": "Succeeded" };
  return [
    ...run("unknown-helper", { namespace: "lab", minutes: 15, requests }),
    ...run("unknown-helper", { namespace: "lab", name: "young", minutes: 5, requests }),
    ...[1, 2].flatMap((n) => run("blocking-helper", { name: `backup-${n}`, minutes: 60 * n, requests })),
    job,
    pod,
  ];
}

test("the text leads with one row for each image, however many Jobs hang", async () => {
  const { text } = await scanned(teams());
  expect(text.slice(0, 9)).toEqual([
    "Hung Pods by the image that holds them up",
    "",
    "  IMAGE    VERDICT        PODS  NAMESPACES  HOLDING",
    "  busybox  helper         2     1           1 CPU and 1 GiB",
    "  busybox  likely helper  1     1           0.5 CPU and 512 MiB",
    "",
    "  To see which of these Pods can be finished at once: native-sidecars finish -A",
    "  To review all likely helpers in one config: native-sidecars scan --suggest -A",
    "",
  ]);
});

test("that summary fits one screen, however many images there are", async () => {
  const objects = Array.from({ length: 40 }, (_, n) => {
    const [job, pod] = run(n % 2 ? "unknown-helper" : "blocking-helper", { name: `job${n}`, minutes: 15 });
    pod.spec.containers[1].image = `registry.example.com/${"deep/".repeat(20)}helper${n}:1`;
    return [job, pod];
  });
  const { text } = await scanned(objects.flat());
  expect(text).toContain("  and 28 more rows (--format json lists all)");
  expect(text.findIndex((line) => line.includes("scan --suggest"))).toBe(18);
});

test("Pods that have not yet waited for --after are counted apart", async () => {
  const { report, text } = await scanned(run("unknown-helper", { minutes: 5, requests }));
  expect(report).toMatchObject({ hung: [], totals: { pods: 0 }, waiting: { pods: 1, cpuMillicores: 500 } });
  expect(text.join("\n")).toMatch(/^Too early to tell: 1 Pod, holding 0.5 CPU/m);
  expect(text).not.toContain("Nothing is hung now.");
});

test("the Markdown has a row for each namespace, and a table for each that has hung Pods", async () => {
  const { markdown } = await scanned(teams());
  expect(markdown.slice(2, 8)).toEqual([
    "| Namespace | Hung now | May be hung, for under 10m | Freed, by the finished Pods that still exist |",
    "| --- | --- | --- | --- |",
    "| shop | 2 Pods, 1 CPU and 1 GiB | none | none |",
    "| lab | 1 Pod, 0.5 CPU and 512 MiB | 1 Pod, 0.5 CPU and 512 MiB | 1 Pod, 0.25 CPU and 256 MiB |",
    "",
    "## shop",
  ]);
  expect(markdown[11]).toMatch(
    /^\| Job `backup-\*` \| 2 \| 2h\w* \| 1 CPU and 1 GiB \| `helper` \(`busybox`\) \| .*`native-sidecars finish job\/backup-2 -n shop.*` \|$/,
  );
});

test("the CSV has plain numbers, and tells hung, waiting and finished Pods apart", async () => {
  const { stdout, code } = await (await mockApi(teams())).run("scan", "-A", "--format", "csv");
  expect([code, ...stdout.trimEnd().split("\n")]).toEqual([
    1,
    "namespace,state,kind,name,pods,hung_seconds,cpu_cores,memory_bytes,reason,containers,images,next_step,command",
    expect.stringMatching(
      `^shop,hung,Job,backup-\\*,2,7\\d{3},1,${GIB},HelperStillRunning,helper,busybox,.*job/backup-2`,
    ),
    expect.stringMatching(`^lab,hung,Job,unknown-helper,1,\\d+,0.5,${GIB / 2},LikelyHelper,companion,.*--remember`),
    `lab,waiting,,,1,,0.5,${GIB / 2},,,,,`,
    `lab,finished-still-existing,,,1,,0.25,${GIB / 4},,,,,`,
  ]);
});

test("a name stays text in both", async () => {
  const { csv, markdown } = await scanned(run("blocking-helper", { name: '=SUM(1,"2")|<b>`\n' }));
  expect(csv[1]).toContain(`,Job,"'=SUM(1,""2"")|<b>\`\\u000a",1,`);
  expect(markdown.at(-1)).toContain('| Job =SUM(1,"2")\\|\\<b\\>\\`\\\\u000a | 1 |');
  expect(markdown.at(-1).split(/(?<!\\)\|/)).toHaveLength(8);
});

test("the Markdown names a finished Pod whose helper may run on", async () => {
  const [job, pod] = run("blocking-helper");
  const annotations = {
    "native-sidecars/finished": "Succeeded",
    "native-sidecars/finished-at": "2020-01-01T00:00:00Z",
  };
  Object.assign(pod.metadata, {
    annotations,
    labels: { ...pod.metadata.labels, "native-sidecars/finished": "Succeeded" },
  });
  pod.status.phase = "Succeeded";
  const { markdown } = await scanned([job, pod]);
  expect(markdown[2]).toMatch(/^Pod .* was never seen to stop.* kubectl delete /);
});
