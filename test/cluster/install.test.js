// The real Dockerfile, installed both ways, and what happens when parts of it fail. The tests build on each other.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { issueLeaf } from "../../src/certs/x509.ts";
import { checkOutRelease } from "../release/support/build.js";
import { APPLIED } from "../release/support/cronjobs.js";
import { sidecarsOf, specOf } from "../support/workloads.js";
import { connect, until } from "./support/cluster.js";
import { commandOn } from "./support/command.js";
import { buildImage } from "./support/image.js";
import { cronJob, dryRun, HELPER, isConverted, job, WORK } from "./support/install-objects.js";
import { busybox, endOf, startSchedule, stateOf } from "./support/jobs.js";
import { tools } from "./support/local-cluster.js";
import { expectOneReviewToCure } from "./support/one-review.js";
import { eventsOf, POLICY } from "./support/watcher.js";
import { ROOT } from "./support/webhook.js";

const cluster = connect(inject("clusterFolder"));
const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const CONFIGURATIONS = "mutatingwebhookconfigurations,validatingwebhookconfigurations";
const OURS = "--selector=app.kubernetes.io/name=native-sidecars";

const decode = (base64 = "") => Buffer.from(base64, "base64").toString();
const isOwnedByCronJob = ({ metadata }) => metadata.ownerReferences?.[0].kind === "CronJob";
const completes = (namespace, name) =>
  namespace.kubectl(["wait", "--for=condition=Complete", "--timeout=90s", `job/${name}`]);

async function doctorSays(topic) {
  const { checks } = await commandOn(cluster).json("doctor", "-n", "default");
  return checks.filter((check) => check.topic === topic).map(({ status, message }) => `${status}: ${message}`);
}

async function caBundles() {
  const { items } = await cluster.get(CONFIGURATIONS, OURS);
  const webhooks = items.flatMap((item) => item.webhooks);
  return [...new Set(webhooks.map(({ clientConfig }) => decode(clientConfig.caBundle)))];
}

/** Stores a certificate in a namespace, and returns it with the flag that makes the chart use it. */
async function ownCertificate(namespace) {
  const validity = { from: Date.now(), to: Date.now() + 86_400_000 };
  const { cert, key } = await issueLeaf([`native-sidecars.${namespace}.svc`], validity);
  const stringData = { "tls.crt": cert, "tls.key": key };
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "mine", namespace }, stringData };
  await cluster.kubectl(["create", "-f", "-"], secret);
  const certificate = { source: "secret", secretName: "mine", caBundle: cert };
  return { cert, flag: `--set-json=certificate=${JSON.stringify(certificate)}` };
}

/** Runs `action` under the load of support/traffic.js, and returns what that saw. */
async function underTraffic(options, action) {
  const program = [join(import.meta.dirname, "support/traffic.js"), JSON.stringify(options)];
  const child = cluster.start(process.execPath, program, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const closed = once(child, "close");
  try {
    await lines.next();
    await action();
    await sleep(1000);
  } finally {
    child.stdin.end();
    await closed;
  }
  const seen = JSON.parse((await lines.next()).value);
  expect(seen.created).toBeGreaterThan(5);
  return seen;
}

/** The API server's own account of the last calls that it gave up on. */
function lostCalls() {
  const log = readFileSync(join(cluster.folder, "log/apiserver.log"), "utf8");
  return (log.match(/^W.*failing open.*/gm) ?? []).slice(-5).join("\n");
}

async function secondsUntil(what, probe) {
  const start = performance.now();
  await until(what, probe, { every: 50 });
  return ((performance.now() - start) / 1000).toFixed(1);
}

describe.skipIf(!cluster.folder)("the image (needs the local node, to load it into)", () => {
  const spaces = {};
  let release;

  beforeAll(async () => {
    const modes = ["convert", "enforce", "warn", "off", "mistyped", "unlabelled"];
    release = await checkOutRelease();
    await Promise.all([
      buildImage(cluster, ["registry.example/native-sidecars:release"], release),
      buildImage(cluster, [`docker.io/library/native-sidecars:${version}`, "registry.example/native-sidecars:test"]),
      ...modes.map(async (mode) => (spaces[mode] = await cluster.namespace(mode === "unlabelled" ? undefined : mode))),
    ]);
  });

  afterAll(async () => {
    await Promise.all(Object.values(spaces).map((namespace) => namespace.remove()));
    rmSync(release, { recursive: true });
  });

  describe("installed with kubectl apply -k", () => {
    const manifests = join(ROOT, "manifests");
    const kubectl = (...args) => cluster.kubectl(["-n", "native-sidecars", ...args]);

    beforeAll(async () => {
      await cluster.kubectl(["apply", "-k", manifests]);
      await kubectl("rollout", "status", "deployment", "--timeout=120s");
      await until("conversion", async () => (await dryRun(spaces.convert)).converted);
    });

    afterAll(() => cluster.kubectl(["delete", "-k", manifests, "--ignore-not-found", "--wait=false"]));

    test.concurrent("a Job with a helper completes in a labelled namespace, and others are left alone", async () => {
      await spaces.convert.apply(job("plain"));
      await completes(spaces.convert, "plain");
      expect(await dryRun(spaces.unlabelled)).toEqual({ converted: false, warnings: "" });
    });

    test.concurrent("it runs on Node.js 24, not as root, read-only and with production packages alone", async () => {
      const script =
        "node -v; id -u; touch /tmp/x 2>&1; ls -d src node_modules/fastify node_modules/typescript 2>/dev/null; true";
      const { stdout } = await kubectl("exec", "deployment/native-sidecars", "--", "sh", "-c", script);
      expect(stdout).toMatch(/^v24\..*\n1000\n.*Read-only file system\nnode_modules\/fastify\n$/);
    });

    test.concurrent("its account reaches its own Secret and configurations, and no others", async () => {
      const account = "--as=system:serviceaccount:native-sidecars:native-sidecars";
      const can = async (request) =>
        (await cluster.run("kubectl", ["auth", "can-i", "-n", "native-sidecars", account, ...request.split(" ")]))
          .code === 0;
      const expected = {
        "patch secrets/native-sidecars-tls": true,
        "patch mutatingwebhookconfigurations/zz-native-sidecars": true,
        "get secrets/other": false,
        "create secrets": false,
        "list secrets": false,
        "patch mutatingwebhookconfigurations/other": false,
        "get pods": false,
      };
      for (const [request, allowed] of Object.entries(expected)) expect(await can(request), request).toBe(allowed);
    });

    test.concurrent("a Job whose Pods will hang gets one Event", async () => {
      await spaces.warn.apply(job("hangs", [WORK, HELPER], { parallelism: 3 }));
      const { metadata } = await spaces.warn.get("job/hangs");
      const selector = `--field-selector=reason=PodWillHang,involvedObject.uid=${metadata.uid}`;
      const events = async () => (await spaces.warn.get("events", selector)).items;
      await until("the Pods and the Event", async () => {
        return (await spaces.warn.get("pods")).items.length === 3 && (await events()).length > 0;
      });
      expect(await events()).toMatchObject([{ type: "Warning", message: expect.stringContaining('"helper"') }]);
      await spaces.warn.kubectl(["delete", "job/hangs", "--wait=false"]);
    });

    test("applying it again keeps caBundle, and the replicas have logged no error", async () => {
      const before = await caBundles();
      await cluster.kubectl(["apply", "-k", manifests]);
      expect(await caBundles()).toEqual(before);
      const { stdout } = await kubectl("logs", OURS, "--tail=-1");
      expect(stdout.match(/"msg":"listening"/g)).toHaveLength(2);
      const watcher = await kubectl("logs", "deployment/native-sidecars-watcher");
      expect(watcher.stdout).toMatch(/"finish":false.*"msg":"watching"/);
      expect(stdout + watcher.stdout).not.toMatch(/"level":"(warn|error)"/);
    });
  });

  describe("installed with Helm, over the release", () => {
    const HOME = "platform";
    const kubectl = (...args) => cluster.kubectl(["-n", HOME, ...args]);
    const install = (root, ...flags) =>
      cluster.must("helm", [
        ...["upgrade", "--install", "native-sidecars", join(root, "manifests/chart"), "-n", HOME, "--wait"],
        ...flags,
      ]);
    const VALUES = [
      "--set=image.repository=registry.example/native-sidecars,image.tag=test,defaultMode=convert",
      "--set=certificate.lifetimeSeconds=20,drainSeconds=3",
      // A replica's share of the CPU follows its request, and it competes here with the whole control plane.
      "--set=resources.requests.cpu=400m",
    ];
    const helm = (...values) => install(ROOT, ...VALUES, "--set=watcher.enabled=false", ...values);
    const replicas = async () => (await cluster.get("-n", HOME, "pods", OURS)).items;
    const secret = async () => (await cluster.get("-n", HOME, "secrets")).items.find(({ data }) => data?.["ca.key"]);
    const isReady = ({ metadata, status }) => !metadata.deletionTimestamp && status.containerStatuses?.[0].ready;
    const streams = () => ({ convert: spaces.unlabelled.name, enforce: spaces.enforce.name });

    async function untilLeafExpires() {
      const { validTo } = new X509Certificate(decode((await secret()).data["tls.crt"]));
      await sleep(Math.max(Date.parse(validTo) - Date.now() + 1000, 0));
    }

    /** Runs `action`, and waits until the old replicas have exited and two new ones are ready. */
    async function replacingReplicas(action) {
      const old = (await replicas()).map(({ metadata }) => metadata.uid);
      await action();
      await until(
        "new replicas",
        async () => {
          const pods = await replicas();
          return pods.length === 2 && pods.every((pod) => isReady(pod) && !old.includes(pod.metadata.uid));
        },
        { seconds: 150, every: 1000 },
      );
    }

    async function expectFlawless(annotate, options, action) {
      const seen = await underTraffic({ ...streams(), ...options }, action);
      await annotate(`${seen.created} Jobs created`);
      expect(seen, lostCalls()).toMatchObject({ failures: [], unconverted: [] });
      return seen;
    }

    async function expectHealing(annotate, action) {
      let seconds;
      const seen = await underTraffic({ convert: spaces.unlabelled.name }, async () => (seconds = await action()));
      await annotate(`healed in ${seconds} s; ${seen.unconverted.length} of ${seen.created} Jobs went unconverted`);
      expect(seen.failures).toEqual([]);
      expect((await dryRun(spaces.unlabelled)).converted).toBe(true);
      return seen;
    }

    /** Applies the release's CronJobs, to a namespace that converts and to one that does not. */
    const applyWithTwins = (edit = () => {}) =>
      Promise.all(
        structuredClone(APPLIED).flatMap(({ source, flags }) => {
          edit(specOf(source));
          return [spaces.earlier, spaces.off].map((namespace) => namespace.apply(source, ...flags));
        }),
      );
    const cronJobsIn = async (namespace) => (await namespace.get("cronjobs")).items;

    beforeAll(async () => {
      const labels = { "pod-security.kubernetes.io/enforce": "restricted", "native-sidecars/mode": "convert" };
      await cluster.kubectl(["create", "-f", "-"], {
        apiVersion: "v1",
        kind: "Namespace",
        metadata: { name: HOME, labels },
      });
      await install(release, ...VALUES, "--set=image.tag=release");
      await until("conversion", async () => (await dryRun(spaces.unlabelled)).converted);
      spaces.earlier = await cluster.namespace("convert");
      await applyWithTwins();
    });

    afterAll(async () => {
      await cluster.run("helm", ["uninstall", "native-sidecars", "-n", HOME, "--wait"]);
      await cluster.kubectl(["delete", "namespace", HOME, "--wait=false"]);
    });

    test("the documented upgrade loses no creation, keeps the CA, and applies a new config", async ({ annotate }) => {
      const tunnel = job("tunnel", [WORK, { name: "a", image: "example.com/tunnel:1" }]);
      expect((await dryRun(spaces.unlabelled, tunnel)).converted).toBe(false);
      const before = await caBundles();
      const values = "--set=image.tag=test,config.helpers[0].image=example.com/tunnel,excludedNamespaces={legacy}";
      await expectFlawless(annotate, {}, () =>
        replacingReplicas(() => install(ROOT, "--reset-then-reuse-values", values)),
      );
      expect(await caBundles()).toEqual(before);
      expect((await dryRun(spaces.unlabelled, tunnel)).converted).toBe(true);
    });

    test.concurrent("the CronJobs that the release converted still apply and revert", async ({ expect }) => {
      const sidecars = async () => (await cronJobsIn(spaces.earlier)).map((one) => sidecarsOf(one).join());
      const expected = ["web,db,logs", "web,db,logs", "db", "db"];
      expect(await sidecars()).toEqual(expected);
      await applyWithTwins();
      await applyWithTwins(({ containers }) => {
        const proxy = containers.find(({ name }) => name === "db");
        proxy.env = [{ name: "CSQL_PROXY_DEBUG", value: "true" }];
      });
      expect(await sidecars()).toEqual(expected);

      await cluster.kubectl(["label", "--overwrite", "namespace", spaces.earlier.name, "native-sidecars/mode=warn"]);
      const revert = () => commandOn(cluster).run(["revert", "--write", "-n", spaces.earlier.name]);
      await until("the new mode to let them be reverted", async () => (await revert()).code === 0);
      const specs = async (namespace) => (await cronJobsIn(namespace)).map(({ spec }) => spec);
      expect(await specs(spaces.earlier)).toEqual(await specs(spaces.off));
    });

    test.concurrent("a Job with a helper completes under defaultMode", async () => {
      await spaces.unlabelled.apply(job("by-default"));
      await completes(spaces.unlabelled, "by-default");
    });

    test.concurrent("off, a mistyped mode, kube-system and its own namespace are left alone", async () => {
      const named = (name) => ({ kubectl: (args, input) => cluster.kubectl(["-n", name, ...args], input) });
      for (const namespace of [spaces.off, spaces.mistyped, named("kube-system"), named(HOME)]) {
        const { converted, warnings } = await dryRun(namespace);
        expect({ converted, ours: warnings.includes("sidecar") }).toEqual({ converted: false, ours: false });
      }
    });

    test("no Job fails or goes unconverted during a rolling restart", async ({ annotate }) => {
      await expectFlawless(annotate, {}, () =>
        replacingReplicas(() => kubectl("rollout", "restart", "deployment/native-sidecars")),
      );
    });

    test("nor while the leaf rotates and the old one expires, with no restart", async ({ annotate }) => {
      const [before, [ca]] = [await replicas(), await caBundles()];
      const hosts = before.map(({ status }) => status.podIP);
      const handshakes = { hosts, ca, name: `native-sidecars.${HOME}.svc` };
      const { serials } = await expectFlawless(annotate, { handshakes }, untilLeafExpires);
      for (const host of hosts) expect(serials[host].length).toBeGreaterThan(1);
      expect((await replicas()).map(({ status }) => status.containerStatuses[0].restartCount)).toEqual([0, 0]);
    });

    test("a deleted Secret comes back with the same CA", async ({ annotate }) => {
      const before = await secret();
      const seen = await expectHealing(annotate, async () => {
        await kubectl("delete", "secret/native-sidecars-tls", "--wait=false");
        return secondsUntil("the Secret", secret);
      });
      const after = await secret();
      expect(after.metadata.uid).not.toBe(before.metadata.uid);
      expect(after.data["ca.crt"]).toBe(before.data["ca.crt"]);
      expect(seen.unconverted).toEqual([]);
    });

    test("a corrupt Secret is repaired", async ({ annotate }) => {
      const { data } = await secret();
      const seen = await expectHealing(annotate, async () => {
        await kubectl("patch", "secret/native-sidecars-tls", "-p", '{"data":{"ca.key":"AAAA","tls.crt":"AAAA"}}');
        return secondsUntil("the repair", async () => (await secret()).data["ca.key"] === data["ca.key"]);
      });
      expect(seen.unconverted).toEqual([]);
    });

    test("a blanked caBundle is filled in", async ({ annotate }) => {
      const [before] = await caBundles();
      await expectHealing(annotate, async () => {
        const list = await cluster.get(CONFIGURATIONS, OURS);
        for (const { clientConfig } of list.items.flatMap(({ webhooks }) => webhooks)) delete clientConfig.caBundle;
        await cluster.kubectl(["replace", "-f", "-"], list);
        return secondsUntil("caBundle", async () => (await caBundles()).join() === before);
      });
    });

    test("a killed replica comes back, even while an upgrade with an invalid config is stuck", async ({ annotate }) => {
      const [{ metadata, status }] = await replicas();
      await helm("--set=config.helperz[0].name=a", "--skip-schema-validation", "--wait=hookOnly");
      await until("the new replica to name the mistake", async () =>
        JSON.stringify((await replicas()).map((pod) => pod.status)).includes("has the unknown key"),
      );
      await until("doctor to notice", async () =>
        (await doctorSays("replicas")).some((line) => /^error: the rollout is stuck.*keeps exiting/.test(line)),
      );
      await expectHealing(annotate, async () => {
        const container = status.containerStatuses[0].containerID.split("//")[1];
        await cluster.must("ctr", ["-n", "k8s.io", "tasks", "kill", "--signal=SIGKILL", container]);
        return secondsUntil("the replica", async () => {
          const pod = await cluster.get("-n", HOME, "pod", metadata.name);
          return pod.status.containerStatuses[0].restartCount === 1 && isReady(pod);
        });
      });
    });

    describe("with no replica left", () => {
      const FINISHING = "--set=watcher.enabled=true,watcher.finish=true,watcher.delaySeconds=1";

      beforeAll(async () => {
        await spaces.enforce.apply(cronJob("report", [WORK], { suspend: true }));
        await helm("--set=replicas=0", FINISHING);
        await until("the replicas to exit", async () => (await replicas()).length === 0);
      });

      test.concurrent("doctor finds the watcher, its policy and the rights in order", async ({ expect }) => {
        expect((await Promise.all(["watcher", "configs"].map(doctorSays))).flat()).toEqual([
          expect.stringMatching(/^ok: .*it reports and finishes/),
          expect.stringMatching(/^ok: the policy .* is installed and bound/),
          expect.stringMatching(/^ok: a placeholder can hold/),
          "ok: the webhook may read the namespaces' configs",
          expect.stringMatching(/^ok: no namespace's config is broken/),
        ]);
      });

      test.concurrent("a CronJob still runs, even under enforce", async () => {
        await startSchedule(spaces.enforce, "report");
        await until(
          "a run to succeed",
          async () => (await spaces.enforce.get("cronjob/report")).status.lastSuccessfulTime,
        );
      });

      test.concurrent("the watcher completes a Job that was admitted unconverted", async ({ expect }) => {
        await spaces.unlabelled.apply(job("missed"));
        expect(await endOf(spaces.unlabelled, "missed")).toBe("Complete");
        expect(await eventsOf(spaces.unlabelled, "missed")).toMatchObject([{ reason: "PodFinished" }]);
      });

      test.concurrent("failed work is tried again, as often as its Job allows", async ({ expect }) => {
        await spaces.convert.apply(job("retried", [busybox("work", "exit 1"), HELPER], { backoffLimit: 1 }));
        expect(await endOf(spaces.convert, "retried")).toBe("Failed");
        expect((await spaces.convert.get("job/retried")).status).toMatchObject({ failed: 2 });
      });

      test.concurrent("a CronJob that forbids two runs at once runs again", async ({ expect }) => {
        await spaces.convert.apply(cronJob("backup", undefined, { suspend: true, concurrencyPolicy: "Forbid" }));
        const runs = async () => (await spaces.convert.get("jobs")).items.filter(isOwnedByCronJob);
        // The first run is that of the last minute, so the second is due while the first still hangs.
        await startSchedule(spaces.convert, "backup", `${new Date(Date.now() - 60_000).getMinutes()} * * * *`);
        await until("the first run", async () => (await runs())[0]);
        await spaces.convert.kubectl(["patch", "cronjob/backup", "-p", '{"spec":{"schedule":"* * * * *"}}']);
        await until("two runs to succeed", async () => (await runs()).filter(({ status }) => status.succeeded)[1]);
        expect((await runs()).map(isConverted)).not.toContain(true);
      });

      test.concurrent("a helm install that waits for its hook succeeds", async ({ expect }) => {
        const chart = join(cluster.folder, "hook-chart");
        const hook = { ...job("hook"), metadata: { name: "hook", annotations: { "helm.sh/hook": "pre-install" } } };
        mkdirSync(join(chart, "templates"), { recursive: true });
        writeFileSync(join(chart, "Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}");
        writeFileSync(join(chart, "templates/hook.yaml"), JSON.stringify(hook));
        await cluster.must("helm", ["install", "shop", chart, "-n", spaces.convert.name, "--timeout=90s"]);
        await until("the Event", async () => (await eventsOf(spaces.convert, "hook")).length > 0);
        expect(await eventsOf(spaces.convert, "hook")).toMatchObject([{ reason: "PodFinished" }]);
      });

      test.concurrent("only a new or changed template under enforce is refused", async () => {
        for (const object of [job("new", [WORK]), cronJob("report", [{ ...WORK, args: ["changed"] }])]) {
          const { stderr } = await spaces.enforce.attempt(["apply", "-f", "-"], object);
          expect(stderr).toContain('failed calling webhook "validate-templates.enforce.native-sidecars"');
        }
        for (const namespace of [spaces.convert, spaces.warn, spaces.unlabelled]) {
          expect(await dryRun(namespace)).toEqual({ converted: false, warnings: "" });
        }
      });

      test("the emergency command lifts that and stops the watcher, and an upgrade brings all back", async () => {
        const command = `kubectl delete ${CONFIGURATIONS} -l app.kubernetes.io/name=native-sidecars`;
        expect(readFileSync(join(ROOT, "docs/reference/outages.md"), "utf8")).toContain(command);
        await cluster.kubectl(command.split(" ").slice(1));
        const create = () => spaces.enforce.attempt(["create", "--dry-run=server", "-f", "-"], job("new"));
        await until("enforce to be lifted", async () => (await create()).code === 0);

        const log = async () => (await kubectl("logs", "deployment/native-sidecars-watcher")).stdout;
        await until("the watcher to stand aside", async () => (await log()).includes("doing nothing"));
        await spaces.convert.apply(job("left"));
        await until("the Pod to be overdue", async () => {
          const [pod] = (await spaces.convert.get("pods", "-l", "job-name=left")).items;
          return pod && Date.now() - Date.parse(stateOf(pod, "work")?.terminated?.finishedAt) > 4000;
        });
        expect((await spaces.convert.get("job/left")).status).toMatchObject({ active: 1 });

        // The replicas then start from a Secret that has expired.
        await untilLeafExpires();
        await helm(FINISHING);
        expect(await endOf(spaces.convert, "left")).toBe("Complete");
        await until("enforce to be back", async () => (await create()).stderr.includes("denied the request"));
      });
    });

    test("scan --suggest and one upgrade end twelve hung Jobs with private helpers, and no slow work", () =>
      expectOneReviewToCure(cluster, (flag) =>
        helm(flag, "--set=watcher.enabled=true,watcher.finish=true,watcher.delaySeconds=1"),
      ));

    test("after the emergency command, an upgrade changes the source of the certificate", async () => {
      const { flag, cert } = await ownCertificate(HOME);
      await cluster.kubectl(["delete", CONFIGURATIONS, OURS]);
      await replacingReplicas(() => helm(flag, "--set=drainSeconds=0"));
      expect(await caBundles()).toEqual([cert]);
      await until("conversion", async () => (await dryRun(spaces.unlabelled)).converted);
    });
  });

  test("installed with Helm 3 on the host's network, it serves a mounted certificate", async ({ onTestFinished }) => {
    const home = await cluster.namespace();
    const helm = (...args) => cluster.must(join(tools("helm-3"), "helm"), ["-n", home.name, ...args]);
    // Whoever has used `finish` before has the policy already, and Helm must not stumble over it.
    await cluster.kubectl(["apply", "-f", POLICY]);
    onTestFinished(() => cluster.kubectl(["delete", "-f", POLICY]));
    onTestFinished(() => helm("uninstall", "own", "--wait").finally(home.remove));
    const { flag } = await ownCertificate(home.name);
    await helm(
      ...["install", "own", join(ROOT, "manifests/chart"), flag],
      "--set=hostNetwork=true,port=10260,replicas=1,drainSeconds=0,watcher.finish=true,watcher.replicas=0",
    );
    await until("conversion", async () => (await dryRun(spaces.convert)).converted);
  });
});
