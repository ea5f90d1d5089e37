// From twelve hung Jobs to none, with `scan --suggest` and one `helm upgrade`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { until } from "./cluster.js";
import { commandOn } from "./command.js";
import { dryRun, job, WORK } from "./install-objects.js";
import { endOf, podOf, stateOf } from "./jobs.js";

const REGISTRY = "registry.example/private";

/** The entrypoints of images whose names say nothing. */
const HELPERS = {
  alder: "exec httpd -f -p 7000",
  birch: "exec syslogd -n -O /dev/null",
  cedar: "exec crond -f -c /tmp",
};
const SLOW_WORK = { dogwood: "sleep 900" };

const jobWith = (name) => job(name, [WORK, { name, image: `${REGISTRY}/${name}:1`, imagePullPolicy: "Never" }]);

/** `upgrade` runs `helm upgrade` with more flags, on an installation whose watcher then finishes Pods. */
export async function expectOneReviewToCure(cluster, upgrade) {
  const images = Object.entries({ ...HELPERS, ...SLOW_WORK });
  const [spaces] = await Promise.all([
    Promise.all([1, 2, 3, 4].map(() => cluster.namespace("convert"))),
    ...images.map(([name, entrypoint]) => cluster.standIn(`${REGISTRY}/${name}:1`, entrypoint)),
  ]);
  onTestFinished(() => Promise.all(spaces.map((space) => space.remove())));
  const hung = spaces.flatMap((space) => Object.keys(HELPERS).map((name) => [space, name]));
  await Promise.all(
    [...hung, [spaces[0], "dogwood"]].map(async ([space, name]) => {
      await space.apply(jobWith(name));
      await podOf(space, name, (pod) => stateOf(pod, "work")?.terminated && stateOf(pod, name)?.running);
    }),
  );

  const { code, stdout, stderr } = await commandOn(cluster).run(["scan", "--suggest", "--after=0s"]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  const entries = Object.keys(HELPERS).map((name) => ({ image: `${REGISTRY}/${name}`, command: [], args: [] }));
  expect(new Set(parse(stdout).helpers)).toEqual(new Set(entries));
  expect(stdout.match(/covers 4 workloads in 4 namespaces\. Hung now: 4 Pods/g)).toHaveLength(3);
  expect(stdout).toContain(`# - {image: "${REGISTRY}/dogwood"`);

  const file = join(cluster.folder, "suggested.yaml");
  writeFileSync(file, stdout);
  await upgrade(`--set-file=configFile=${file}`);
  for (const [space, name] of hung) expect(await endOf(space, name)).toBe("Complete");

  const { hung: left } = await commandOn(cluster).json("scan", "-A", "--after=0s");
  const ours = left.filter(({ namespace }) => spaces.some(({ name }) => name === namespace));
  expect(ours).toMatchObject([{ name: "dogwood", reason: "LikelyHelper" }]);
  const next = { ...jobWith("alder"), metadata: { name: "next" } };
  await until("the next run to be converted", async () => (await dryRun(spaces[0], next)).converted);
}
