// Updates to what we have rewritten, through each way that people send them.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, test } from "vitest";
import { stringify } from "yaml";
import {
  cronJob,
  job,
  names,
  native,
  PRIVATE,
  PROXY,
  sidecarsOf,
  specOf,
  WORK,
  workloadOf,
} from "../support/workloads.js";
import { busybox, endOf, IDLE, podOf } from "./support/jobs.js";
import { tools } from "./support/local-cluster.js";
import { withWebhook } from "./support/suite.js";

const { cluster, namespace } = withWebhook();

const DB = {
  ...PROXY,
  imagePullPolicy: "Never",
  env: [
    { name: "A", value: "1" },
    { name: "B", value: "2" },
  ],
  resources: { limits: { cpu: "1" }, requests: { cpu: "1" } },
};
const LOGS = { name: "logs", image: "fluent/fluent-bit:3.2" };
const SETUP = { ...PRIVATE, name: "setup" };

const WAYS = {
  apply: { first: ["apply"], again: ["apply"] },
  "apply --server-side": { first: ["apply", "--server-side"], again: ["apply", "--server-side"] },
  replace: { first: ["create"], again: ["replace"] },
};

/** A Job that makes no Pods. It has its own selector, since `replace` cannot work with a generated one. */
function storedJob(containers, options) {
  const object = job(containers, { ...options, labels: { app: "task" } });
  return {
    ...object,
    spec: { ...object.spec, suspend: true, manualSelector: true, selector: { matchLabels: { app: "task" } } },
  };
}

const record = (object) => workloadOf(object).podMetadata.annotations?.["native-sidecars/converted"];
const templateOf = (object) => object.spec.jobTemplate?.spec.template ?? object.spec.template;

describe.concurrent.each(Object.entries(WAYS))("kubectl %s", (_, { first, again }) => {
  async function start(object, mode = "convert") {
    const space = await namespace(mode);
    const send = async (verb, version) =>
      JSON.parse((await space.kubectl([...verb, "-o=json", "-f", "-"], version)).stdout);
    return { space, created: await send(first, object), update: (version) => send(again, version) };
  }

  /** The template that the API server makes of a source with no webhook in the way. */
  async function asWritten(object) {
    const { stdout } = await cluster.kubectl(
      ["-n=default", "create", "--dry-run=server", "-o=json", "-f", "-"],
      object,
    );
    return templateOf(JSON.parse(stdout));
  }

  test.for([
    ["Job", storedJob],
    ["CronJob", cronJob],
  ])("of the same %s changes nothing", async ([, make], { expect }) => {
    const source = make([DB, WORK, LOGS], { initContainers: [SETUP] });
    const { created, update } = await start(source);
    expect(sidecarsOf(created)).toEqual(["db", "logs"]);
    for (const updated of [await update(source), await update(source)]) {
      expect(updated.spec).toEqual(created.spec);
      expect(updated.metadata.generation).toBe(created.metadata.generation);
      expect(updated.metadata.annotations).toEqual(created.metadata.annotations);
    }
  });

  test("changes a helper, and removes one", async ({ expect }) => {
    const { update } = await start(cronJob([DB, WORK, LOGS]));
    const changed = {
      ...PROXY,
      image: PROXY.image.replace("2.14.1", "2.15.0"),
      args: ["shop:a:b"],
      env: [{ name: "B", value: "3" }],
      resources: { requests: { cpu: "2" } },
    };
    const expected = await asWritten(cronJob([WORK], { initContainers: [native(changed)] }));
    expect(sidecarsOf(await update(cronJob([changed, WORK, LOGS])))).toEqual(["db", "logs"]);
    const fewer = await update(cronJob([changed, WORK]));
    expect([specOf(fewer), record(fewer)]).toEqual([expected.spec, "db"]);
    expect(templateOf(await update(cronJob([WORK])))).toEqual(await asWritten(cronJob([WORK])));
  });

  test("of a source that has become native succeeds, and leaves the sidecar to its author", async ({ expect }) => {
    const { update } = await start(cronJob([WORK, DB]));
    const source = cronJob([WORK], { initContainers: [native(DB), SETUP] });
    expect(templateOf(await update(source))).toEqual(await asWritten(source));
    expect(templateOf(await update(source))).toEqual(await asWritten(source));
  });

  test("of a Job whose source has become native succeeds", async ({ expect }) => {
    const { created, update } = await start(storedJob([DB, WORK]));
    const source = storedJob([WORK], { initContainers: [native(DB)] });
    for (const updated of [await update(source), await update(source)]) expect(updated.spec).toEqual(created.spec);
  });

  test("takes our policy off a helper that has become a one-shot init container", async ({ expect }) => {
    const { update } = await start(cronJob([WORK, DB]));
    const source = cronJob([WORK], { initContainers: [{ ...DB, args: ["wait"], env: [DB.env[1]] }] });
    expect(templateOf(await update(source))).toEqual(await asWritten(source));
  });

  test.for([
    ["skip", "true"],
    ["keep", "db"],
  ])("with %s added stores the CronJob as written", async ([key, value], { expect }) => {
    const { update } = await start(cronJob([DB, WORK]));
    const source = cronJob([DB, WORK], { annotations: { [`native-sidecars/${key}`]: value } });
    expect(templateOf(await update(source))).toEqual(await asWritten(source));
  });

  test.for(["convert-pods", "enforce", "warn", "off", undefined])(
    "succeeds once the label is %s",
    async (mode, { expect }) => {
      const [source, jobSource] = [cronJob([DB, WORK]), storedJob([DB, WORK])];
      const { space, update } = await start(source);
      await space.kubectl([...first, "-f", "-"], jobSource);
      await space.relabel(mode);
      expect(templateOf(await update(source))).toEqual(await asWritten(source));
      expect(sidecarsOf(await update(jobSource))).toEqual(["db"]);
    },
  );

  test("never rewrites a Job that was stored before the label", async ({ expect }) => {
    const source = storedJob([WORK, DB]);
    const { space, created, update } = await start(source, null);
    await space.relabel("convert");
    const updated = await update({ ...source, metadata: { name: "task", labels: { team: "shop" } } });
    expect([updated.spec, updated.metadata.labels.team]).toEqual([created.spec, "shop"]);
  });

  test.for(["convert", undefined])(
    "is followed by edits and patches that lose nothing, under label %s",
    async (mode, { expect }) => {
      const metadata = { finalizers: ["example.com/hold"] };
      const { space, created } = await start(cronJob([DB, WORK, LOGS], { metadata }));
      await space.kubectl([...first, "-f", "-"], storedJob([DB, WORK], { metadata }));
      await space.relabel(mode);
      const patch = async (kind, body, type = "strategic") =>
        JSON.parse(
          (await space.kubectl(["patch", kind, "task", `--type=${type}`, "-p", JSON.stringify(body), "-o=json"]))
            .stdout,
        );

      expect(templateOf(await patch("cronjob", { spec: { suspend: true } }))).toEqual(templateOf(created));
      for (const kind of ["cronjob", "job"]) {
        const freed = await patch(kind, { metadata: { finalizers: null } }, "merge");
        expect([freed.metadata.finalizers, specOf(freed).initContainers[0]]).toEqual([
          undefined,
          specOf(created).initContainers[0],
        ]);
      }

      const env = { ...process.env, KUBE_EDITOR: "sed -i s/proxy:2.14.1$/proxy:2.15.0/" };
      await cluster.must("kubectl", ["-n", space.name, "edit", "cronjob", "task"], { env });
      const [db, logs] = specOf(created).initContainers;
      const version = (tag) => ({ ...db, image: db.image.replace("2.14.1", tag) });
      expect(specOf(await space.get("cronjob", "task")).initContainers).toEqual([version("2.15.0"), logs]);

      const containers = [{ name: "db", image: version("2.16.0").image }];
      const patched = specOf(
        await patch("cronjob", { spec: { jobTemplate: { spec: { template: { spec: { containers } } } } } }),
      );
      // Outside `convert`, a container that the author names under `containers` is stored there.
      if (mode) expect(patched.initContainers).toEqual([version("2.16.0"), logs]);
      else
        expect([patched.containers[0], patched.initContainers]).toEqual([
          { ...version("2.16.0"), restartPolicy: undefined },
          [logs],
        ]);
    },
  );
});

test.for(["create", "apply"])(
  "the first server-side apply after %s must force its conflicts",
  async (verb, { expect }) => {
    const [space, source] = [await namespace("convert"), cronJob([WORK, DB])];
    await space.kubectl([verb, "-f", "-"], source);
    const created = await space.get("cronjob", "task");
    expect((await space.attempt(["apply", "--server-side", "-f", "-"], source)).stderr).toContain("conflict");
    await space.apply(source, "--server-side", "--force-conflicts");
    await space.apply(source, "--server-side");
    expect((await space.get("cronjob", "task")).spec).toEqual(created.spec);
  },
);

describe.concurrent.each([
  ["3", "helm-3"],
  ["4", "kube"],
])("Helm %s", (_, set) => {
  test("runs a hook Job to its end, and upgrades a CronJob that stays as written", async ({
    expect,
    onTestFinished,
  }) => {
    const chart = mkdtempSync(join(tmpdir(), "chart-"));
    onTestFinished(() => rmSync(chart, { recursive: true }));
    const containers = [busybox("work", "echo {{ .Values.word }}"), busybox("helper", IDLE)];
    const hook = job(containers, {
      metadata: { name: "hook", annotations: { "helm.sh/hook": "pre-install,pre-upgrade" } },
    });
    mkdirSync(join(chart, "templates"));
    writeFileSync(join(chart, "Chart.yaml"), "apiVersion: v2\nname: shop\nversion: 1.0.0\n");
    writeFileSync(join(chart, "templates/hook.yaml"), stringify(hook));
    writeFileSync(join(chart, "templates/cronjob.yaml"), stringify(cronJob(containers)));

    const space = await namespace("convert");
    const program = cluster.folder ? join(tools(set), "helm") : "helm";
    for (const [verb, word] of [
      ["install", "one"],
      ["upgrade", "two"],
    ]) {
      const { stderr } = await cluster.must(program, [
        verb,
        "shop",
        chart,
        "-n",
        space.name,
        `--set=word=${word}`,
        "--timeout=90s",
      ]);
      expect(stderr).toMatch(/stays as written for Helm, and its Pods will be converted/);
      const stored = specOf(await space.get("cronjob", "task"));
      expect([names(stored.containers), stored.containers[0].command[2]]).toEqual([["work", "helper"], `echo ${word}`]);
      expect([await endOf(space, "hook"), sidecarsOf(await space.get("job", "hook"))]).toEqual(["Complete", []]);
    }
    await space.kubectl(["create", "job", "run", "--from=cronjob/task"]);
    expect([await endOf(space, "run"), sidecarsOf(await podOf(space, "run"))]).toEqual(["Complete", ["helper"]]);
  });
});
