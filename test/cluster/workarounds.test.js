// Jobs whose workaround `fix --remove-workarounds` has taken out, with no webhook.
import { afterAll, beforeAll, describe, inject, test } from "vitest";
import { stringify } from "yaml";
import { job, names } from "../support/workloads.js";
import { signalling } from "../unwrap/support.js";
import { connect } from "./support/cluster.js";
import { commandOn } from "./support/command.js";
import { busybox, endOf, IDLE, podOf, stateOf } from "./support/jobs.js";

const cluster = connect(inject("clusterFolder"));
const PROXY_IMAGE = "gcr.io/cloud-sql-connectors/cloud-sql-proxy:stand-in";
const proxy = (...args) => ({ name: "helper", image: PROXY_IMAGE, args: [...args, "a:b:c"] });

let space;
beforeAll(async () => {
  if (cluster.folder) [space] = await Promise.all([cluster.namespace(), cluster.standIn(PROXY_IMAGE, IDLE)]);
});
afterAll(() => space?.remove());

/** Each takes the work's command. */
const WORKAROUNDS = {
  marker: (work) => [
    [
      signalling(busybox("work", `trap 'touch /signal/done' EXIT\n${work}\n`)),
      signalling(
        busybox("helper", "httpd -f -p 8080 -h /tmp &\nuntil [ -f /signal/done ]; do sleep 1; done\nkill $!\n"),
      ),
    ],
    { volumes: [{ name: "shared", emptyDir: {} }] },
  ],
  "quit-call": (work) => [
    [
      busybox("work", `${work}; rc=$?; wget -qO- --post-data= http://127.0.0.1:9091/quitquitquit; exit $rc`),
      proxy("--quitquitquit"),
    ],
  ],
  signal: (work) => [
    [busybox("work", `${work}; rc=$?; pkill cloud-sql-proxy; exit $rc`), proxy()],
    { shareProcessNamespace: true },
  ],
};

describe.runIf(cluster.folder).concurrent.each(Object.keys(WORKAROUNDS))("without its %s workaround", (kind) => {
  test.for([
    ["Complete", 0],
    ["Failed", 3],
  ])("a Job is %s when its work exits %i", async ([end, code], { expect }) => {
    // As with real work, the script must not show the result: one that can only fail keeps its workaround.
    const [containers, options] = WORKAROUNDS[kind](`awk 'BEGIN { exit ${code} }'`);
    const name = `${kind}-${code}`;
    const source = job(containers, { name, jobSpec: { backoffLimit: 0 }, ...options });
    const { stdout } = await commandOn(cluster).run(["fix", "--remove-workarounds", "-"], { input: stringify(source) });
    expect(stdout).not.toMatch(/\/done|quitquitquit|kill|shareProcessNamespace/);

    await space.apply(stdout);
    expect(await endOf(space, name)).toBe(end);
    const pod = await podOf(space, name);
    expect([names(pod.spec.initContainers), stateOf(pod, "work").terminated.exitCode]).toEqual([["helper"], code]);
  });
});
