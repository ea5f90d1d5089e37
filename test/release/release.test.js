// This tree against recorded/, which record.js made from the release. It may add, but neither remove nor reshape.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { connect as connectTls, createServer } from "node:tls";
import { describe, expect, onTestFinished, test } from "vitest";
import { withValue } from "../../src/base/json.ts";
import { fileWith, kubeconfigFor, mockApi } from "../support/mock-api.js";
import { localCertificate } from "../server/support/https.js";
import { submit } from "../support/admission.js";
import { job, PROXY, sidecarsOf, WORK } from "../support/workloads.js";
import { KEY_FIELDS, pemOf } from "./support/keys.js";
import { offeredBy, PARTS } from "./support/offers.js";
import { HEAD, json, run, serve } from "./support/programs.js";
import { shapeOf } from "./support/shape.js";
import { convertedCronJobs, recorded, recordedPath } from "./support/stored.js";

const missing = (before, now) => before.filter((fact) => !now.includes(fact));

test("a shape may grow, but a field that goes or changes its type is missed", () => {
  const lost = (now) => missing(shapeOf("r", [{ evidence: ["a"], verdict: "work" }]), shapeOf("r", [now]));
  expect(lost({ evidence: ["b"], verdict: "work", more: 1 })).toEqual([]);
  expect(lost({ evidence: [{ text: "a" }], verdict: "work" })).toEqual(["r.evidence[]: string"]);
  expect(lost({ evidence: ["a"], verdict: "main" })).toEqual(["r.verdict = work"]);
});

test.for(Object.keys(PARTS))("all that the release offers is still there: %s", async (part) => {
  expect(missing(recorded("offered")[part], await offeredBy(HEAD, part))).toEqual([]);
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

describe("the CronJobs that the release converted", () => {
  const all = convertedCronJobs();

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

test("the release's certificate Secret is served as it is", async () => {
  const secret = recorded("secret");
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

test("a config file of the release has the same effect", async () => {
  const config = ["--config", recordedPath("config.yaml")];
  const helpers = [
    { name: "tunnel", image: "registry.example.com/team/tunnel:1" },
    { name: "log-tail", image: "example.com/tail:1" },
  ];
  const items = [
    job([WORK, ...helpers, { name: "import", image: "fluent/fluent-bit:3.2" }]),
    job([WORK, PROXY], { name: "skipped", labels: { pipeline: "a", stage: "build" } }),
  ];
  const file = fileWith({ apiVersion: "v1", kind: "List", items });
  const findings = (await json(HEAD, ["check", file, ...config])).workloads.flatMap((one) => one.findings);
  expect(findings.map(({ severity, rule, container }) => `${severity} ${rule} ${container}`)).toEqual([
    "warning blocking-helper tunnel",
    "warning blocking-helper log-tail",
  ]);
  const fixed = JSON.parse((await run(HEAD, ["fix", file, ...config])).stdout);
  expect(fixed.items.map((item) => sidecarsOf(item).sort())).toEqual([["log-tail", "tunnel"], []]);
});
