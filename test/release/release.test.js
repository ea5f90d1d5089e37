// This tree against recorded/, which record.js made from each release. It may add, but neither remove nor reshape.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { connect as connectTls, createServer } from "node:tls";
import { describe, expect, onTestFinished, test } from "vitest";
import { withValue } from "../../src/base/json.ts";
import * as library from "../../src/index.ts";
import { fileWith, kubeconfigFor, mockApi } from "../support/mock-api.js";
import { localCertificate } from "../server/support/https.js";
import { submit } from "../support/admission.js";
import { sidecarsOf } from "../support/workloads.js";
import { RELEASES } from "./support/build.js";
import { effectOfConfig, outcomesOf } from "./support/effects.js";
import { KEY_FIELDS, pemOf } from "./support/keys.js";
import { offeredBy, PARTS } from "./support/offers.js";
import { HEAD, json, serve } from "./support/programs.js";
import { shapeOf } from "./support/shape.js";
import { convertedCronJobs, recorded, recordedPath, releasesWith } from "./support/stored.js";

const missing = (before, now) => before.filter((fact) => !now.includes(fact));

test("a shape may grow, but a field that goes or changes its type is missed", () => {
  const lost = (now) => missing(shapeOf("r", [{ evidence: ["a"], verdict: "work" }]), shapeOf("r", [now]));
  expect(lost({ evidence: ["b"], verdict: "work", more: 1 })).toEqual([]);
  expect(lost({ evidence: [{ text: "a" }], verdict: "work" })).toEqual(["r.evidence[]: string"]);
  expect(lost({ evidence: ["a"], verdict: "main" })).toEqual(["r.verdict = work"]);
});

test.for(Object.keys(PARTS))("all that the releases offer is still there: %s", async (part) => {
  const offered = RELEASES.flatMap((release) => recorded(release, "offered")[part] ?? []);
  expect(offered).not.toEqual([]);
  expect(missing(offered, await offeredBy(HEAD, part))).toEqual([]);
});

/** What an author wrote: the spec, and kubectl's copy of the source. */
function written({ metadata, spec }) {
  const source = metadata.annotations?.["kubectl.kubernetes.io/last-applied-configuration"];
  // The API server stores an absent `metadata` as an empty one.
  const stored = withValue(spec, ["jobTemplate", "spec", "template", "metadata"], {
    ...spec.jobTemplate.spec.template.metadata,
  });
  return { spec: stored, source: source && JSON.parse(source) };
}

describe.each(RELEASES)("the CronJobs that %s converted", (release) => {
  const all = convertedCronJobs(release);

  async function reverted(objects) {
    const intercept = ({ method, body }) =>
      method === "PUT" ? { body } : method === "PATCH" ? { body: {} } : undefined;
    const mock = await mockApi(objects, { intercept });
    expect(await mock.run("revert", "--write")).toMatchObject({ code: 0, stderr: "" });
    const writes = mock.requests.filter(({ method, query }) => method === "PUT" && !query.dryRun);
    return Object.fromEntries(writes.map(({ name, body }) => [name, written(body)]));
  }
  const twins = Object.fromEntries(all.map(({ name, twin }) => [name, written(twin)]));

  test("revert to what their authors wrote", async () => {
    expect(await reverted(all.map(({ converted }) => converted))).toEqual(twins);
  });

  test("take an edit, keep their sidecars, and still revert", async () => {
    const edited = all.map(({ converted }) => {
      const suspend = (object, value) => withValue(object, ["spec", "suspend"], value);
      const { allowed, object } = submit("convert", suspend(converted, true), { oldObject: converted });
      expect({ allowed, sidecars: sidecarsOf(object) }).toEqual({ allowed: true, sidecars: sidecarsOf(converted) });
      return suspend(object, false);
    });
    expect(await reverted(edited)).toEqual(twins);
  });
});

/** A kubeconfig that reaches the mock over TLS, which the server insists on. */
async function overTls({ url }) {
  const front = createServer(await localCertificate(), (socket) => {
    const back = connect(new URL(url).port, "127.0.0.1");
    for (const side of [socket, back]) side.on("error", () => side.destroy());
    socket.pipe(back).pipe(socket);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close());
  return fileWith(kubeconfigFor(`https://127.0.0.1:${front.address().port}`));
}

test.for(RELEASES)("the certificate Secret of %s is served as it is", async (release) => {
  const secret = recorded(release, "secret");
  for (const field of KEY_FIELDS) secret.data[field] = btoa(pemOf(field));
  const { name, namespace, creationTimestamp } = secret.metadata;
  const answers = {
    "/version": { body: { gitVersion: "v1.33.1" } },
    "/api/v1/nodes": { body: { metadata: {}, rows: [], columnDefinitions: [{ name: "Version" }] } },
  };
  const mock = await mockApi([secret], { intercept: ({ query, path }) => (query.watch ? "silence" : answers[path]) });
  const aDayLater = new Date(Date.parse(creationTimestamp) + 86_400_000).toISOString();
  const { port } = await serve(HEAD, [`--cert-secret=${namespace}/${name}`], {
    nodeArgs: ["--no-warnings", "--import", join(import.meta.dirname, "support/clock.js")],
    env: { KUBECONFIG: await overTls(mock), NOW: aDayLater },
  });

  const socket = connectTls({ host: "127.0.0.1", port, rejectUnauthorized: false });
  await once(socket, "secureConnect");
  const served = socket.getPeerX509Certificate();
  socket.destroy();
  expect(served.fingerprint256).toBe(new X509Certificate(atob(secret.data["tls.crt"])).fingerprint256);
  expect(mock.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});

test.for(RELEASES)("a config file of %s has the same effect", async (release) => {
  expect(await effectOfConfig(HEAD, recordedPath(release, "config.yaml"))).toEqual(recorded(release, "config-effect"));
});

describe.each(releasesWith("finished"))("what finish of %s stored", (release) => {
  const { hung, finished, configMap, outcomes } = recorded(release, "finished");
  const saved = (...items) => ["-f", fileWith({ apiVersion: "v1", kind: "List", items })];

  test("a finished Pod keeps its result, and is not finished again", async () => {
    const pods = finished.filter(({ kind }) => kind === "Pod");
    expect(pods.map((pod) => pod.metadata.labels["native-sidecars/finished"])).toEqual(["Failed", "Succeeded"]);
    expect(outcomesOf(library, finished)).toEqual(outcomes);
    const report = await json(HEAD, ["finish", ...saved(...finished, configMap)]);
    expect(report.pods.map(({ action }) => action)).toEqual(["leave", "leave"]);
  });

  test("the marks on a finished Pod are no mistake in a copy of it", () => {
    const pods = finished.filter(({ kind }) => kind === "Pod");
    const rules = pods.flatMap((pod) => library.validate(pod).findings).map(({ rule }) => rule);
    expect(rules).not.toContain("invalid-annotation");
  });

  test("a namespace's ConfigMap still names the helper", async () => {
    const phases = async (...items) => {
      const { pods, warnings } = await json(HEAD, ["finish", "--delay=0s", ...saved(...items)]);
      expect(warnings.join()).not.toContain("ConfigMap");
      return pods.map(({ phase }) => phase);
    };
    expect(await phases(...hung)).toEqual([undefined, undefined]);
    expect(await phases(...hung, configMap)).toEqual(["Failed", "Succeeded"]);
  });
});
