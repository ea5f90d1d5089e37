import { X509Certificate } from "node:crypto";
import { pino } from "pino";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { keepCertificates } from "../../src/certs/certificates.ts";
import { renew } from "../../src/certs/renew.ts";
import { certificatesIn } from "../../src/certs/x509.ts";
import { CONFIGURATIONS } from "../../src/kube/names.ts";
import { pathOf } from "../../src/kube/resources.ts";
import { fakeApi } from "./fake-api.js";

const DAY = 86_400_000;
const SPEC = { host: "native-sidecars.ops.svc", lifetimeMs: 90 * DAY };

const trusts = (bundle, leaf) => certificatesIn(bundle).some((ca) => new X509Certificate(leaf).verify(ca.publicKey));

describe("renewal", () => {
  const start = Date.UTC(2030, 0, 1);
  const onDay = (day, candidates, spec = SPEC) => renew(candidates, spec, start + day * DAY);

  test("the leaf is kept for two thirds of its life, whatever lifetime is asked for now", async () => {
    const first = await onDay(0, []);
    expect(await onDay(59, [first])).toEqual(first);
    expect(await onDay(59, [first], { ...SPEC, lifetimeMs: 365 * DAY })).toEqual(first);
    const second = await onDay(61, [first]);
    expect(second.authority).toEqual(first.authority);
    expect(second.leaf.key).not.toBe(first.leaf.key);
    expect(trusts(first.authority.cert, second.leaf.cert)).toBe(true);
  });

  test("over twenty years, each bundle trusts the leaf before it and its own", async () => {
    let current = await onDay(0, []);
    const signers = new Set();
    for (let day = 25; day < 20 * 365; day += 25) {
      const next = await onDay(day, [current]);
      expect([current, next].map(({ leaf }) => trusts(next.authority.cert, leaf.cert))).toEqual([true, true]);
      expect(certificatesIn(next.authority.cert).length).toBeLessThanOrEqual(2);
      signers.add(next.authority.key);
      current = next;
    }
    expect(signers.size).toBe(3);
  });

  test("an expired authority is replaced, with its leaf", async () => {
    const old = await onDay(0, []);
    const next = await onDay(11 * 365, [old]);
    expect([old, next].map(({ leaf }) => trusts(next.authority.cert, leaf.cert))).toEqual([false, true]);
  });

  test("a leaf for another name, by another authority or with another key is replaced", async () => {
    const [ours, other] = [await onDay(0, []), await onDay(0, [])];
    const misnamed = await onDay(0, [ours], { ...SPEC, host: "elsewhere.svc" });
    for (const leaf of [misnamed.leaf, other.leaf, { ...ours.leaf, key: other.leaf.key }]) {
      const next = await onDay(0, [{ ...ours, leaf }]);
      expect(next.authority).toEqual(ours.authority);
      expect(next.leaf.cert).not.toBe(leaf.cert);
    }
  });
});

describe("replicas", () => {
  const SECRET = "/api/v1/namespaces/ops/secrets/tls";
  const PATHS = CONFIGURATIONS.map(({ kind, name }) => pathOf(kind, undefined, name));
  const decode = (base64 = "") => Buffer.from(base64, "base64").toString();
  const eventually = (check) => vi.waitFor(check, 20_000);
  const configuration = () => ({
    webhooks: [
      { name: "ours", clientConfig: { service: { namespace: "ops", name: "native-sidecars" } } },
      { name: "theirs", clientConfig: { service: { namespace: "other", name: "native-sidecars" } } },
    ],
  });
  const bundles = (api) => PATHS.map((path) => decode(api.get(path).webhooks[0].clientConfig.caBundle));

  function installed() {
    const api = fakeApi();
    for (const path of PATHS) api.put(path, configuration());
    return api;
  }

  function replica(api, lifetimeMs = DAY) {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const state = { errors: [], stop: () => stop.abort() };
    state.started = keepCertificates(api, {
      secret: { namespace: "ops", name: "tls" },
      lifetimeMs,
      log: pino({ level: "silent" }),
      use: (leaf) => (state.leaf = leaf.cert),
      signal: stop.signal,
      onError: (error) => state.errors.push(error.message),
    }).then(() => state);
    return state;
  }

  test("that start together agree on one Secret, which the configurations trust", async () => {
    const api = installed();
    const replicas = await Promise.all([1, 2, 3].map(() => replica(api).started));
    const { data } = api.get(SECRET);
    expect(api.conflicts).toBeGreaterThan(0);
    expect(api.writes).toBe(1 + PATHS.length);
    for (const one of replicas) expect(one).toMatchObject({ leaf: decode(data["tls.crt"]), errors: [] });
    expect(bundles(api)).toEqual(PATHS.map(() => decode(data["ca.crt"])));
    expect(api.get(PATHS[0]).webhooks[1]).toEqual(configuration().webhooks[1]);
  });

  test.each([
    ["deleted", () => undefined],
    ["emptied", () => ({})],
    ["given a corrupt key", ({ data }) => ({ data: { ...data, "ca.key": "AAAA" } })],
    ["given a corrupt leaf", ({ data }) => ({ data: { ...data, "tls.crt": data["tls.crt"].slice(0, 200) } })],
  ])("restore a Secret that was %s, as it was", async (_name, damage) => {
    const api = installed();
    await replica(api).started;
    const before = api.get(SECRET);
    api.put(SECRET, damage(before));
    await eventually(() => expect(api.get(SECRET)?.data).toEqual(before.data));
  });

  test("start afresh from a corrupt Secret when none remembers it", async () => {
    const api = installed();
    const first = await replica(api).started;
    first.stop();
    api.put(SECRET, { data: { "ca.crt": "AAAA" } });
    const { leaf } = await replica(api).started;
    expect(bundles(api).map((bundle) => [trusts(bundle, first.leaf), trusts(bundle, leaf)])).toEqual(
      PATHS.map(() => [false, true]),
    );
  });

  test("fill in a configuration that comes later, or was blanked", async () => {
    const api = fakeApi();
    await replica(api).started;
    for (let round = 0; round < 2; round++) {
      for (const path of PATHS) api.put(path, configuration());
      await eventually(() => expect(bundles(api)).toEqual(PATHS.map(() => decode(api.get(SECRET).data["ca.crt"]))));
    }
  });

  test("rotate the leaf by themselves, under the same bundle", async () => {
    const api = installed();
    const replicas = await Promise.all([1, 2].map(() => replica(api, 3000).started));
    const [first, [bundle]] = [replicas[0].leaf, bundles(api)];
    await eventually(() => {
      expect(replicas[0].leaf).not.toBe(first);
      expect(replicas[1].leaf).toBe(replicas[0].leaf);
    });
    expect(trusts(bundle, replicas[0].leaf)).toBe(true);
  });

  test("go by the API server's clock when their own is ahead", async () => {
    const api = installed();
    api.now = () => Date.now() - 100 * DAY;
    const { leaf } = await replica(api).started;
    const { validFrom, validTo } = new X509Certificate(leaf);
    expect([Date.parse(validFrom) < api.now(), api.now() < Date.parse(validTo)]).toEqual([true, true]);
    expect((await replica(api).started).leaf).toBe(leaf);
    expect(api.writes).toBe(1 + PATHS.length);
  });

  test("are not ready while caBundle cannot be set, say why, and recover", async () => {
    const api = installed();
    api.refuse = "webhookconfigurations";
    const one = replica(api);
    await eventually(() => expect(one.errors[0]).toContain("forbidden"));
    expect(await Promise.race([one.started, "not ready"])).toBe("not ready");
    api.refuse = undefined;
    await one.started;
    expect(trusts(bundles(api)[0], one.leaf)).toBe(true);
  });
});
